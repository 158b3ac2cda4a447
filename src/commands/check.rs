//! `assay check`

use assay_model::{EndpointUrl, Period, Protocol, Status, Target, text};
use assay_probe::Options;
use assay_probe::rules::RULES;
use assay_service::{Check, CheckReport};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::cli::call::Call;
use crate::cli::help::examples;
use crate::cli::values::one_of;
use crate::context::Context;
use crate::failure::{Failure, Outcome, verdict};
use crate::print::probe::describe_probe;
use crate::terminal::{self, Bar, Text};

const EXAMPLES: &[&str] =
    &["check http://localhost:8000/mcp", "check https://agent.example --wait 30s --accept auth_required"];

/// Probe one URL, with no database; exits 0 only if it is operational
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    /// An MCP endpoint, or an A2A agent's endpoint, base URL or card
    url: EndpointUrl,
    /// [default: detected]
    #[arg(long, ignore_case = true, value_parser = one_of::<Protocol>())]
    protocol: Option<Protocol>,
    /// Send this header, to the URL's own origin only (repeatable)
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Keep trying this long while the server is not up, such as 30s
    #[arg(long, value_name = "TIME")]
    wait: Option<Period>,
    /// Exit 0 for this status too (repeatable)
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = one_of::<Status>())]
    accept: Vec<Status>,
    /// Leave out findings with this code (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code)]
    ignore: Vec<String>,
    #[command(flatten)]
    call: Call,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let bar = Bar::new(format!("Probing {}", args.url.label()));
    let check = Check {
        options: Options { headers: headers(&args.header)?, ignore: args.ignore, ..Options::default() },
        target: Target { call: args.call.into(), ..Target::new(args.url, args.protocol) },
        accept: args.accept,
        wait: args.wait.map(|period| period.0).unwrap_or_default(),
    };
    let report = check.run(&context.config.service).await;
    drop(bar);
    context.output.print(&report, describe)?;
    verdict(report.passed)
}

fn finding_code(code: &str) -> Result<String, String> {
    let codes = || RULES.iter().map(|rule| rule.code);
    if codes().any(|known| known == code) { Ok(code.to_owned()) } else { Err(text::unknown("code", code, codes())) }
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
