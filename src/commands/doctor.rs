//! `assay doctor`

use std::path::{Path, PathBuf};

use assay_model::{EndpointUrl, text};
use assay_service::Settings;
use assay_service::doctor::{Diagnosis, Examined, Outcome, Part, SavedReplies, SavedReply};

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{CommandResult, Failure, verdict};
use crate::terminal::{self, Bar, Text, Tone, bold, dim};

const EXAMPLES: &[&str] = &["doctor", "doctor --all-sources --save replies"];

/// Check this machine, and ask each source and collector one small question; exits 1 on a failure
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    /// Keep the replies here, without secrets, for a bug report
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Judge the replies in such a folder, and contact nothing
    #[arg(long, value_name = "FOLDER", conflicts_with = "save")]
    replay: Option<PathBuf>,
}

pub async fn run(context: &Context, Args { save, replay }: Args) -> CommandResult {
    let (settings, bar) = (&context.config.service, Bar::new("Checking".to_owned()));
    let diagnosis = match replay {
        Some(folder) => Diagnosis::of_services(&replaying(&folder, settings.clone()).await?).await,
        None => Diagnosis::of(&context.config.database()?, settings).await,
    };
    drop(bar);
    context.output.print(&diagnosis, describe)?;
    if let Some(folder) = save {
        let count = diagnosis.save(&folder).map_err(|error| Failure::unwritable(&folder, error))?;
        let services = text::count(count as u64, "service");
        terminal::note(&format!(
            "The replies of {services} are in {}. Read them before you share them.",
            folder.display()
        ));
    }
    verdict(diagnosis.passed)
}

/// `settings` with only the services that the folder has replies of, each at a stand-in that gives them.
async fn replaying(folder: &Path, mut settings: Settings) -> Result<Settings, Failure> {
    let (sources, collectors) = (std::mem::take(&mut settings.sources), std::mem::take(&mut settings.collectors));
    let mut saved = SavedReplies::read_all(folder).map_err(|reason| Failure::unreadable(folder, reason))?;
    saved.sort_by(|a, b| a.name.cmp(&b.name));
    for SavedReplies { part, name, replies, .. } in saved {
        let key = replies.iter().any(|reply| reply.had_key).then(|| "replayed:replayed".to_owned());
        let recorded = |it: SavedReply| (it.status, it.headers.get("content-type").cloned(), it.body);
        let origin = assay_demo::replay(replies.into_iter().map(recorded).collect()).await?;
        let url: EndpointUrl = origin.parse().map_err(Failure::failed)?;
        let unknown = || Failure::unreadable(folder, format!("no {part} is called `{}`", text::excerpt(&name, 80)));
        if part == Part::Source {
            let mut source = sources.iter().find(|it| it.name == name).ok_or_else(unknown)?.clone();
            (source.url, source.enabled, source.key) = (Some(url), Some(true), key);
            settings.sources.push(source);
        } else {
            let mut collector = collectors.iter().find(|it| it.kind.name == name).ok_or_else(unknown)?.clone();
            (collector.enabled, collector.key) = (Some(true), key);
            collector.redirect(&url);
            settings.collectors.push(collector);
        }
    }
    (settings.net.policy.offline, settings.net.name_servers) = (true, Vec::new());
    Ok(settings)
}

fn describe(text: &mut Text, Diagnosis { checks, .. }: &Diagnosis) {
    let width = checks.iter().map(|check| check.name.len()).max().unwrap_or_default();
    for group in checks.chunk_by(|a, b| a.part == b.part) {
        text.line(bold(match group[0].part {
            Part::Machine => "This machine",
            Part::Source => "Sources",
            _ => "Collectors",
        }));
        for Examined { name, result, .. } in group {
            let word = format!("{:<7}", result.outcome);
            let word = match result.outcome {
                Outcome::Ok => Tone::Good.paint(&word),
                Outcome::Failed => Tone::Bad.paint(&word),
                Outcome::Warning => Tone::Doubtful.paint(&word),
                _ => dim(&word),
            };
            let label = format!("  {word} {name:<width$} ");
            text.labelled(&label, width + 11, &result.seen);
            result.fix.iter().for_each(|fix| text.indented(width + 11, fix));
        }
        text.line("");
    }
    let count = |outcome| checks.iter().filter(|check| check.result.outcome == outcome).count();
    let [ok, failed, warnings, skipped] = [Outcome::Ok, Outcome::Failed, Outcome::Warning, Outcome::Skipped].map(count);
    text.line(format!("{ok} passed, {failed} failed, {warnings} warned, {skipped} skipped."));
}
