//! The fleet, its changes, its settings and its backups.

use std::path::PathBuf;

use assay_model::{Period, Viewer, text};
use assay_service::views::{FleetMember, FleetView, Incident, VersionList};
use assay_service::{Credentials, Fleet, Member};
use serde::Serialize;

use super::{Context, operator};
use crate::cli::fleet::{Command, ConfigCommand};
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, Text, bold, dim, figure};

#[derive(Serialize)]
struct Checked {
    file: Option<PathBuf>,
    fleet: usize,
}

#[derive(Serialize)]
struct Copied {
    rows: u64,
}

pub(super) async fn run(context: &Context, command: Command) -> Outcome {
    let copied = |rows, to: String| {
        context
            .output
            .print(&Copied { rows }, |text, _| text.line(format!("Copied {} to {to}.", text::count(rows, "row"))))
    };
    match command {
        Command::Fleet => {
            let fleet = context.with_service(async |service| service.fleet(Viewer::Operator).await).await?;
            let has_settings = !context.config.service.fleet.members.is_empty();
            context.output.print(&fleet, |text, fleet| match (fleet.agents.is_empty(), has_settings) {
                (true, true) => text.line("The agents in your settings are not in the index yet. Run `assay serve` or `assay probe`."),
                (true, false) => text.line("You have no agent of your own yet. Add [fleet.NAME] with a `url` to assay.toml, and run `assay serve`."),
                (false, _) => describe_fleet(text, fleet),
            })
        }
        Command::Drift { agent } => context.output.print(
            &context.with_service(async |service| service.versions(&agent, Viewer::Operator).await).await?,
            describe_versions,
        ),
        Command::Approve { agent, version } => {
            let list =
                context.with_service(async |service| service.approve(&agent, version, Viewer::Operator).await).await?;
            context.output.print(&list, |text, list| {
                match list.versions.iter().find(|it| it.current && it.approved_at.is_none()) {
                    Some(newer) => {
                        text.line(format!("Approved, but it now offers version {}, which is not.", newer.id))
                    }
                    None => text.line("Approved."),
                }
            })
        }
        Command::Config(ConfigCommand::Check) => check(context),
        Command::Token { command } => operator::token(context, command).await,
        Command::Backup { file } => {
            if let assay_store::Database::Sqlite(source) = context.config.database()?
                && !source.exists()
            {
                return Err(Failure::usage(format!("there is no index at {} to back up", source.display())));
            }
            copied(context.with_service(async |service| service.backup(&file).await).await?, file.display().to_string())
        }
        Command::Restore { file } => {
            let database = context.config.database()?;
            copied(assay_service::restore(&file, &database).await?, database.to_string())
        }
    }
}

fn check(Context { config, output, .. }: &Context) -> Outcome {
    let mut faults = config.service.fleet.faults(&config.service.prober().client);
    if let Some(last) = faults.pop() {
        faults.iter().for_each(|fault| terminal::error(fault));
        return Err(Failure::usage(last));
    }
    let Fleet { members, policy, .. } = &config.service.fleet;
    for tag in policy.tags.iter().filter(|tag| members.values().all(|member| !member.tags.contains(tag))) {
        tracing::warn!("no agent in the fleet has the policy's tag `{}`", terminal::clean(tag));
    }
    let is_exposed = |it: &&Member| {
        it.url.as_url().scheme() == "http" && !it.url.is_loopback() && it.credentials != Credentials::default()
    };
    for member in members.values().filter(is_exposed) {
        tracing::warn!("`{}` is plain HTTP, so its credentials are sent in the clear", terminal::clean(&member.name));
    }
    config.database()?;
    assay_service::Methodologies::load(&config.service.methodology_files)?;
    output.print(
        &Checked { file: config.file.clone(), fleet: config.service.fleet.members.len() },
        |text, Checked { file, fleet }| match file {
            Some(file) => text.line(format!(
                "{} is sound, with {} in its fleet.",
                file.display(),
                text::count(*fleet as u64, "agent")
            )),
            None => text.line("There is no assay.toml here, and the other settings are sound. --config names a file."),
        },
    )
}

fn describe_fleet(text: &mut Text, FleetView { agents, incidents }: &FleetView) {
    let row = |it: &FleetMember| {
        let notes = it
            .troubles
            .iter()
            .map(|trouble| trouble.phrases()[0].to_owned())
            .chain(it.agent.withdrawn.iter().map(|why| format!("withdrawn: {why}")));
        let (uptime, owner) =
            (figure(it.agent.uptime_30d.map(text::percent)), it.agent.provider.clone().unwrap_or_default());
        vec![
            it.agent.handle.to_string(),
            it.agent.status.to_string(),
            uptime,
            owner,
            notes.collect::<Vec<_>>().join("; "),
        ]
    };
    text.table(&["Agent", "Status", ">Uptime", "Owner", "Notes"], agents.iter().map(row));
    if !incidents.is_empty() {
        let row = |Incident { agent, trouble, started_at, ended_at, cause, .. }: &Incident| {
            let length = ended_at
                .map_or("open".to_owned(), |end| Period(end.duration_since(*started_at).unsigned_abs()).roughly());
            vec![
                started_at.strftime("%Y-%m-%d %H:%M").to_string(),
                length,
                agent.handle.to_string(),
                trouble.to_string(),
                cause.clone(),
            ]
        };
        text.heading("Incidents");
        text.table(&["Began (UTC)", ">Lasted", "Agent", "Trouble", "Cause"], incidents.iter().map(row));
    }
}

fn describe_versions(text: &mut Text, VersionList { versions, .. }: &VersionList) {
    if versions.is_empty() {
        text.line("It has no version: only your own agents have any, once they have answered.");
    }
    for it in versions {
        let state =
            [Some(if it.approved_at.is_some() { "approved" } else { "not approved" }), it.current.then_some("current")];
        let state = state.into_iter().flatten().collect::<Vec<_>>().join(", ");
        text.line(format!(
            "{}, {state} {}",
            bold(&format!("Version {}", it.id)),
            dim(&format!("(first seen {:.0})", it.first_seen_at))
        ));
        it.differences
            .iter()
            .flat_map(|difference| difference.lines())
            .for_each(|line| text.line(format!("  {}", text::excerpt(&line, usize::MAX))));
    }
}
