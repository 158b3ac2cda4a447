//! `assay compare`

use assay_model::Viewer;
use assay_service::views::{BoardScore, Compared, Comparison};

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::CommandResult;
use crate::print::agents::{FIGURES, figures};
use crate::print::scores::{out_of, score_and_rank};
use crate::terminal::figure;

const EXAMPLES: &[&str] = &["compare weather sky-watch"];

/// Show 2 to 5 agents side by side
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    #[arg(value_name = "AGENT", required = true)]
    agents: Vec<String>,
}

pub async fn run(context: &Context, Args { agents }: Args) -> CommandResult {
    let comparison = context.with_service(async |service| service.compare(&agents, Viewer::Operator).await).await?;
    context.output.print(&comparison, |text, Comparison { agents }| {
        let across = |label: &str, cell: &dyn Fn(&Compared) -> Option<String>| {
            std::iter::once(label.to_owned()).chain(agents.iter().map(|agent| figure(cell(agent)))).collect::<Vec<_>>()
        };
        let mut rows = Vec::new();
        if comparison.has_endpoints() {
            for (column, heading) in FIGURES.iter().enumerate().skip(1) {
                rows.push(across(heading.trim_start_matches('>'), &|it| {
                    Some(figures(&it.ranked.agent)[column].clone())
                }));
            }
        }
        for (first, everyone) in comparison.boards() {
            let mut add = |label: String, cell: &dyn Fn(&BoardScore) -> Option<String>| {
                rows.push(
                    std::iter::once(label).chain(everyone.iter().map(|placed| figure(placed.and_then(cell)))).collect(),
                );
            };
            add(first.title.clone(), &score_and_rank);
            for (position, component) in first.score.components.iter().enumerate() {
                add(format!("· {}", component.title), &|placed| {
                    let part = placed.score.components.get(position)?;
                    let assumed = if part.assumed { "assumed " } else { "" };
                    part.value.map(|_| format!("{assumed}{}", out_of(part.points, part.max_points)))
                });
            }
        }
        let headings: Vec<String> =
            agents.iter().map(|compared| format!(">{}", compared.ranked.agent.handle)).collect();
        text.table(&std::iter::once("").chain(headings.iter().map(String::as_str)).collect::<Vec<_>>(), rows);
    })
}
