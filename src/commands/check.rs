use assay_model::{Probe, Protocol, Status, Target, Tier, text};
use assay_probe::Options;
use assay_service::{Check, CheckReport};
use http::{HeaderMap, HeaderName, HeaderValue};

use super::Context;
use crate::cli;
use crate::failure::{Failure, Outcome, verdict};
use crate::terminal::{self, Bar, Text, clean, dim};

pub(super) async fn check(context: &Context, arguments: cli::Check) -> Outcome {
    let bar = Bar::new(format!("Probing {}", arguments.url.label()));
    let check = Check {
        options: Options { headers: headers(&arguments.header)?, ignore: arguments.ignore, ..Options::default() },
        target: Target { call: arguments.call.into(), ..Target::new(arguments.url, arguments.protocol) },
        accept: arguments.accept,
        wait: arguments.wait.map(|period| period.0).unwrap_or_default(),
    };
    let report = check.run(&context.config.service).await;
    drop(bar);
    context.output.print(&report, describe)?;
    verdict(report.passed)
}

/// The error never quotes a header, which is likely to hold a secret.
fn headers(lines: &[String]) -> Result<HeaderMap, Failure> {
    let parse = |line: &str| {
        let (name, value) = line.split_once(':')?;
        Some((name.trim().parse::<HeaderName>().ok()?, value.trim().parse::<HeaderValue>().ok()?))
    };
    lines.iter().map(|line| parse(line).ok_or_else(|| Failure::usage("--header takes `Name: value`"))).collect()
}

fn describe(text: &mut Text, CheckReport { passed, probe, declaration }: &CheckReport) {
    const MOST_NAMED: usize = 12;
    text.line(format!("{}  {}", terminal::status(probe.status), probe.url));
    text.line(format!("{}\n", probe.status.meaning()));
    if let Some(name) = &declaration.name {
        text.field("Name", &format!("{name} {}", declaration.version.as_deref().unwrap_or_default()));
    }
    if let Some(url) = &declaration.card_url {
        let signature = declaration.card_signature.map(|signature| format!(" (signature {signature})"));
        text.field("Card", &format!("{url}{}", signature.unwrap_or_default()));
    }
    let skills: Vec<String> = declaration.skills.iter().map(|skill| skill.name.clone()).collect();
    let skills_label = if probe.protocol == Some(Protocol::A2a) { "Skills" } else { "Tools" };
    for (label, names) in
        [(skills_label, &skills), ("Resources", &declaration.resources), ("Prompts", &declaration.prompts)]
    {
        match names.split_at(names.len().min(MOST_NAMED)) {
            ([], _) => {}
            (named, []) => text.field(label, &named.join(", ")),
            (named, rest) => text.field(label, &format!("{} and {} more", named.join(", "), rest.len())),
        }
    }
    describe_probe(text, probe);
    if !passed && probe.status.is_gated() {
        let credentials = if probe.status == Status::AuthRequired { "give credentials with --header, or " } else { "" };
        text.line(format!("\nTo pass, {credentials}add `--accept {}`.", probe.status));
    }
}

pub(super) fn describe_probe(text: &mut Text, probe: &Probe) {
    probe.particulars().iter().for_each(|(label, value)| text.field(label, value));
    let tiers = [Tier::Declared, Tier::Runtime]
        .into_iter()
        .filter_map(|tier| Some(format!("{tier} {}", text::percent(probe.conformance(tier)?))));
    if !probe.checks.is_empty() {
        text.field("Conformance", &tiers.collect::<Vec<_>>().join(", "));
    }
    if !probe.findings.is_empty() {
        text.heading("Findings");
        text.findings(&probe.findings);
    }
    if let Some(exchange) = &probe.failing_exchange {
        text.heading("The failing exchange");
        exchange.lines().iter().for_each(|(arrow, line)| text.line(format!("  {} {}", dim(arrow), clean(line))));
    }
}
