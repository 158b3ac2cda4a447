//! `assay drift`

use assay_model::{Viewer, text};
use assay_service::views::VersionList;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::Outcome;
use crate::terminal::{Text, bold, dim};

const EXAMPLES: &[&str] = &["drift billing"];

/// Show how what an agent of yours offers has changed
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    agent: String,
}

pub async fn run(context: &Context, Args { agent }: Args) -> Outcome {
    let list = context.with_service(async |service| service.versions(&agent, Viewer::Operator).await).await?;
    context.output.print(&list, describe_versions)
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
