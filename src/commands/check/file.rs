//! `assay check --file`: every server in a client's settings.

use std::path::PathBuf;

use assay_model::{Finding, Protocol, Status, Target, text, variables};
use assay_probe::Options;
use assay_probe::rules::UNUSABLE_ENTRY;
use assay_process::{Launch, Variable};
use assay_service::Check;
use assay_sources::client_settings::{Client, ClientSettings, Connection, Server, Surroundings};
use futures_util::future::join_all;
use serde::Serialize;
use tokio::sync::Semaphore;

use super::gate::Judged;
use super::one::describe_failures;
use super::{Terms, header};
use crate::build_report::{self, Case, Suite};
use crate::context::Context;
use crate::failure::{CommandResult, Failure, verdict};
use crate::shutdown::unless_interrupted;
use crate::terminal::{self, Bar, Text, bold, clean, dim, figure};

const AT_ONCE: usize = 8;

#[derive(Serialize)]
struct Checked {
    passed: bool,
    servers: Vec<CheckedServer>,
    /// The names of those that are turned off, and so were not checked.
    disabled: Vec<String>,
}

#[derive(Serialize)]
struct CheckedServer {
    /// As the settings call it.
    name: String,
    file: String,
    /// As it calls itself.
    server_name: Option<String>,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Probed(#[serde(serialize_with = "without_name")] Box<Judged>),
    /// The client could not use its entry either.
    Unusable {
        passed: bool,
        status: Status,
        findings: [Finding; 1],
        #[serde(skip)]
        cases: Vec<Case>,
    },
}

pub(super) async fn run(context: &Context, file: Option<PathBuf>, yes: bool, terms: &Terms) -> CommandResult {
    let own =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let variables = own.chain(terms.variables.iter().map(|it| (it.name.clone(), it.value.clone())));
    let surroundings = Surroundings::new(std::env::current_dir()?, dirs::home_dir(), variables.collect());
    let files = match file {
        Some(file) => {
            let settings =
                ClientSettings::read(&file, &surroundings).map_err(|reason| Failure::unreadable(&file, reason))?;
            vec![(file, settings)]
        }
        None => offer(&surroundings, yes)?,
    };
    let (mut servers, mut disabled) = (Vec::new(), Vec::new());
    for (file, settings) in files {
        servers.extend(settings.servers.into_iter().map(|server| (file.display().to_string(), server)));
        disabled.extend(settings.disabled);
    }
    if servers.is_empty() {
        return Err(Failure::usage("those settings have no server that is turned on"));
    }
    if !yes {
        confirm(servers.iter().map(|(_, server)| server))?;
    }

    let (bar, turns) =
        (Bar::new(format!("Checking {}", text::count(servers.len() as u64, "server"))), Semaphore::new(AT_ONCE));
    let checks = servers.into_iter().map(async |(file, server)| {
        let _turn = turns.acquire().await;
        check(file, server, terms, context).await
    });
    let servers = unless_interrupted(join_all(checks)).await?;
    drop(bar);
    let checked = Checked { passed: servers.iter().all(|server| server.outcome.has_passed()), servers, disabled };
    context.output.print(&checked, describe)?;
    let suites =
        Vec::from_iter(checked.servers.iter().map(|it| Suite { name: it.name.clone(), cases: it.outcome.cases() }));
    terms.gate.flags.report.publish(&suites, context.output)?;
    verdict(checked.passed)
}

/// The settings on this machine that the user picks. `yes` picks all.
fn offer(surroundings: &Surroundings, yes: bool) -> Result<Vec<(PathBuf, ClientSettings)>, Failure> {
    let places = Client::places(&surroundings.folder, surroundings.home.as_deref(), dirs::config_dir().as_deref());
    let read = |file: PathBuf| Some((file.clone(), ClientSettings::read(&file, surroundings).ok()?));
    let mut found: Vec<_> = places.into_iter().filter_map(read).filter(|(_, it)| !it.servers.is_empty()).collect();
    if found.is_empty() {
        return Err(Failure::usage(
            "no client on this machine has settings with MCP servers; name a file after --file",
        ));
    }
    for (number, (file, ClientSettings { client, servers, .. })) in (1..).zip(&found) {
        let count = text::count(servers.len() as u64, "server");
        terminal::note(&format!("{number}. {}: {} ({count})", client.name, clean(&file.display().to_string())));
    }
    let answer =
        if yes { "all".to_owned() } else { terminal::ask("Which shall be checked? Give its number, or `all`:")? };
    match answer.parse::<usize>() {
        Ok(number) if (1..=found.len()).contains(&number) => Ok(vec![found.swap_remove(number - 1)]),
        _ if answer == "all" => Ok(found),
        _ => Err(Failure::usage("nothing was checked; name a file after --file, or add --yes to check them all")),
    }
}

fn confirm<'a>(servers: impl Iterator<Item = &'a Server>) -> Result<(), Failure> {
    // Nothing is cut short, since the end of a command runs as surely as its start.
    let line = |server: &Server| {
        Some(format!("  {}: {}", bold(&clean(&server.name)), text::excerpt(server.shown_command.as_ref()?, usize::MAX)))
    };
    let commands: Vec<String> = servers.filter_map(line).collect();
    if commands.is_empty() {
        return Ok(());
    }
    terminal::note(&format!("These commands would run as you, with no sandbox:\n{}", commands.join("\n")));
    if terminal::confirm("Run them?")? {
        Ok(())
    } else {
        Err(Failure::usage("nothing was run; add --yes to run them without being asked"))
    }
}

async fn check(file: String, server: Server, terms: &Terms, context: &Context) -> CheckedServer {
    let Server { name, connection, secrets, .. } = server;
    match connection.and_then(|connection| check_of(&name, connection, terms)) {
        Ok(mut check) => {
            check.options.secrets = secrets;
            super::use_login(context, &mut check).await;
            let report = check.run(&context.config.service).await;
            CheckedServer {
                name,
                file,
                server_name: report.declaration.name.clone(),
                outcome: Outcome::Probed(terms.gate.judge(report).into()),
            }
        }
        Err(reason) => {
            let (status, findings) = (Status::Unknown, [UNUSABLE_ENTRY.finding(&reason)]);
            let passed = terms.accept.contains(&status);
            let cases =
                vec![Case::new("status", status.to_string(), build_report::Outcome::of(passed)).saying([reason])];
            let outcome = Outcome::Unusable { passed, status, findings, cases };
            CheckedServer { name, file, server_name: None, outcome }
        }
    }
}

fn check_of(name: &str, connection: Connection, terms: &Terms) -> Result<Check, String> {
    Ok(match connection {
        Connection::Remote { url, transport, headers } => {
            let headers = headers.iter().map(|(name, value)| header(name, value)).collect::<Option<_>>();
            let options =
                Options { headers: headers.ok_or("one of its headers cannot be sent")?, ..Options::default() };
            terms.of(Target { transport, ..Target::new(url, Some(Protocol::Mcp)) }, options)
        }
        Connection::Command { program, arguments, variables, folder } => {
            let variables =
                variables.iter().map(|(name, value)| Variable::new(name, value, variables::holds_secret(name, value)));
            terms.of_command(name, Launch::new(program, arguments).with_variables(variables).in_folder(Some(folder)))
        }
    })
}

/// A report's `name` is the server's own, and would clash with the one in the settings.
fn without_name<S: serde::Serializer>(report: &Judged, serializer: S) -> Result<S::Ok, S::Error> {
    let mut json = serde_json::to_value(report).map_err(serde::ser::Error::custom)?;
    json.as_object_mut().map(|fields| fields.remove("name"));
    json.serialize(serializer)
}

impl Outcome {
    fn has_passed(&self) -> bool {
        match self {
            Self::Probed(judged) => judged.report.passed,
            Self::Unusable { passed, .. } => *passed,
        }
    }

    fn cases(&self) -> &[Case] {
        match self {
            Self::Probed(judged) => &judged.cases,
            Self::Unusable { cases, .. } => cases,
        }
    }

    fn findings(&self) -> &[Finding] {
        match self {
            Self::Probed(judged) => &judged.report.probe.findings,
            Self::Unusable { findings, .. } => findings,
        }
    }

    fn cells(&self) -> [String; 5] {
        let Self::Probed(judged) = self else {
            return [&*Status::Unknown.to_string(), "-", "-", "-", "-"].map(str::to_owned);
        };
        let report = &judged.report;
        let (probe, process) = (&report.probe, report.probe.process.as_deref());
        let has_listed = matches!(probe.status, Status::Operational | Status::Degraded);
        [
            probe.status.to_string(),
            if process.is_some() { "stdio" } else { "HTTP" }.to_owned(),
            figure(has_listed.then_some(report.declaration.skills.len())),
            figure(process.map_or(probe.timings.reply_ms, |process| process.first_reply_ms).map(text::latency)),
            figure(process.and_then(|process| process.memory_in_words())),
        ]
    }
}

fn describe(text: &mut Text, Checked { servers, disabled, .. }: &Checked) {
    let rows = servers.iter().map(|server| [server.name.clone()].into_iter().chain(server.outcome.cells()).collect());
    text.table(&["Server", "Status", "?Over", ">Tools", "?>First reply", "?>Memory"], rows);
    for CheckedServer { name, outcome, .. } in servers {
        let is_worth_telling =
            |finding: &&Finding| finding.severity != assay_model::Severity::Info || !outcome.has_passed();
        let findings: Vec<Finding> = outcome.findings().iter().filter(is_worth_telling).cloned().collect();
        let fails_gate = !outcome.has_passed() && outcome.cases().first().is_some_and(|status| !status.has_failed());
        if !findings.is_empty() || fails_gate {
            text.heading(&clean(name));
            text.findings(&findings);
        }
        if fails_gate {
            describe_failures(text, outcome.cases());
        }
    }
    let passed = servers.iter().filter(|server| server.outcome.has_passed()).count();
    text.line(format!("\n{passed} of {} passed.", servers.len()));
    if !disabled.is_empty() {
        text.line(dim(&format!("Turned off, and not checked: {}.", clean(&disabled.join(", ")))));
    }
}
