use assay_model::{Tally, Viewer, Visibility};
use assay_service::{Addition, ImportReport, ListingFile};
use serde::Serialize;

use super::Context;
use crate::cli;
use crate::failure::Outcome;
use crate::terminal::{Bar, Text, bold, clean};

pub(super) async fn add(context: &Context, cli::Add { url, name, protocol, public, call }: cli::Add) -> Outcome {
    let addition = Addition { url, name, protocol, public, call: call.into() };
    let agent = context.with_service(async |service| service.add(addition, Viewer::Operator).await).await?;
    context.output.print(&agent, |text, agent| {
        let audience = if agent.visibility == Visibility::Private {
            "only the operator (--public shows it to everyone)"
        } else {
            "everyone"
        };
        text.line(format!("Added {}, visible to {audience}.", bold(agent.handle.as_str())));
        text.line(format!("`assay serve` probes it from now on; `assay probe {}` does so once.", agent.handle));
    })
}

pub(super) async fn remove(context: &Context, agent: &str) -> Outcome {
    let removed = context.with_service(async |service| service.remove(agent, Viewer::Operator).await).await?;
    context.output.print(&removed, |text, agent| {
        text.line(format!(
            "Removed {}. Crawls will leave it out; `assay add` or `assay import` brings it back.",
            bold(agent.handle.as_str())
        ));
    })
}

#[derive(Serialize)]
struct Imported {
    #[serde(flatten)]
    total: Tally,
    files: Vec<ImportReport>,
}

pub(super) async fn import(context: &Context, arguments: cli::Import) -> Outcome {
    let visibility = if arguments.public { Visibility::Public } else { Visibility::Private };
    let reading = Bar::new("Reading".to_owned());
    let files = arguments.files.iter().map(|path| ListingFile::read(path)).collect::<Result<Vec<_>, _>>()?;
    drop(reading);

    let import = async |service: &assay_service::Service| {
        let mut imported = Imported { total: Tally::default(), files: Vec::new() };
        for file in files {
            let (file, bar) =
                (if arguments.own { file.adopted(visibility) } else { file }, Bar::new("Importing".to_owned()));
            let report = service.import(file, &|done, total| bar.update(done, total)).await?;
            imported.total.absorb(report.tally.clone());
            imported.files.push(report);
        }
        Ok(imported)
    };
    context.output.print(&context.with_service(import).await?, |text, imported| {
        imported.files.iter().for_each(|report| describe_tally(text, &report.file, &report.tally));
    })
}

pub(super) fn describe_tally(text: &mut Text, subject: &str, tally: &Tally) {
    text.line(format!("{}: {}", bold(&clean(subject)), tally.summary()));
    for skipped in &tally.skipped_records {
        text.line(format!("  skipped {}: {}", skipped.record, clean(&skipped.reason)));
    }
    let unnamed = tally.skipped.saturating_sub(tally.skipped_records.len() as u64);
    if unnamed > 0 {
        text.line(format!("  and {unnamed} more"));
    }
}
