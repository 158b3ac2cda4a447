//! Reading methodologies, and trying one's own.

use std::path::{Path, PathBuf};

use assay_model::{Viewer, text};
use assay_scoring::{Description, Methodology, Shift, operational};
use assay_service::views::{Reweighed, Reweighing};
use assay_service::{Methodologies, Service};

use super::Context;
use crate::cli::audit::MethodologyCommand;
use crate::failure::{Failure, Outcome};
use crate::terminal::{dim, figure};

pub(super) fn run(context: &Context, command: MethodologyCommand) -> Outcome {
    let loaded = || Methodologies::load(&context.config.service.methodology_files);
    match command {
        MethodologyCommand::List => {
            let all: Vec<Description> = loaded()?.all().map(Methodology::describe).collect();
            context.output.print(&serde_json::json!({"methodologies": all}), |text, _| {
                text.table(
                    &["Name", "Version", "Ranks by"],
                    all.iter().map(|it| vec![it.name.clone(), it.version.clone(), it.summary.clone()]),
                );
            })
        }
        MethodologyCommand::Show { name } => {
            let methodology = loaded()?.named(&name).map_err(Failure::usage)?.clone();
            context
                .output
                .print(&methodology.describe(), |text, _| methodology.source().lines().for_each(|line| text.line(line)))
        }
        MethodologyCommand::Check { file } => context.output.print(&read(&file)?.describe(), |text, it| {
            text.line(format!("`{}` is sound. {}\n", it.name, it.missing.meaning()));
            let rows =
                it.components.iter().map(|part| vec![part.name.clone(), part.weight.to_string(), part.formula.clone()]);
            text.table(&["Component", ">Weight", "Value"], rows);
        }),
    }
}

pub(super) async fn rank(mut context: Context, file: PathBuf, base: Option<String>, limit: usize) -> Outcome {
    let own = read(&file)?;
    let base = base.as_deref().or(own.extends()).unwrap_or(operational::NAME);
    // The settings may load this same file, or an earlier draft of it.
    let files = &mut context.config.service.methodology_files;
    files.retain(|other| read(other).is_ok_and(|other| other.name() != own.name()));
    files.push(file);
    let board =
        base.split_once('.').map_or(own.name().to_owned(), |(_, workload)| format!("{}.{workload}", own.name()));
    let reweigh = async |service: &Service| {
        service.reweigh(service.methodologies().named(&board)?.clone(), base, limit, Viewer::Operator).await
    };
    let reweighing = context.with_service(reweigh).await?;
    context.output.print(&reweighing, |text, Reweighing { methodology, base, total, moved, agents }| {
        let row = |it: &Reweighed| {
            let places = it
                .base_rank
                .zip(it.rank)
                .map(|(was, is)| if was == is { "=".to_owned() } else { format!("{:+}", was as i64 - is as i64) });
            let cause =
                |shift: &Shift| format!("{} {:+.4}", shift.component, shift.from_evidence + shift.from_methodology);
            let why = it.components.iter().take(3).map(cause).collect::<Vec<_>>().join(", ");
            vec![
                figure(it.rank),
                figure(places),
                it.agent.handle.to_string(),
                format!("{} → {}", figure(it.base_score), it.score),
                why,
            ]
        };
        text.table(&[">#", ">Moves", "Agent", ">Score", "Why"], agents.iter().map(row));
        text.line(dim(&format!(
            "\nBy {methodology} against {base}, {} of {} change rank.",
            text::thousands(*moved as u64),
            text::count(*total as u64, "agent")
        )));
    })
}

fn read(file: &Path) -> Result<Methodology, Failure> {
    Methodologies::load(&[file.to_owned()])?
        .all()
        .last()
        .cloned()
        .ok_or_else(|| Failure::unreadable(file, "it defines nothing"))
}
