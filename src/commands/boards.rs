//! Boards, and agents' places on them. With `--json`, each answer is the REST reply.

use assay_model::{Viewer, text};
use assay_scoring::operational;
use assay_service::views::{
    AgentHistory, BoardScore, Compared, Comparison, Mover, Movers, RankedAgent, Ranking, SignalView,
};
use assay_service::{DayQuery, Error, MoverQuery};

use super::Context;
use super::find::{FIGURES, ask, describe_page, figures};
use super::score::{components_table, out_of};
use crate::cli;
use crate::failure::{Failure, Outcome};
use crate::terminal::{Text, dim, figure};

pub(super) async fn rank(context: Context, cli::Rank { board, as_of, methodology, flags }: cli::Rank) -> Outcome {
    let query = flags.query()?;
    if let Some((name, _)) = query
        .pairs()
        .find(|(name, _)| *name != "limit" && (methodology.is_some() || (as_of.is_some() && *name != "offset")))
    {
        return Err(Failure::usage(format!("`{name}` does not go with --as-of or --methodology")));
    } else if let Some(file) = methodology {
        return super::methodology::rank(context, file, board, query.page_size()).await;
    }
    let (context, board) = (&context, board.unwrap_or(operational::NAME.to_owned()));
    if let Some(day) = as_of {
        return super::past::rank(context, &board, day, DayQuery { limit: query.limit, offset: query.offset }).await;
    }
    let ranking = ask(context, &query, async |service| Ok(service.ranking(&board, &query, Viewer::Operator).await));
    context.output.print(&ranking.await?.map_err(unknown_board)?, |text, Ranking { board, page, agents, farms, .. }| {
        if board == operational::NAME {
            let rows = agents.iter().map(|ranked| {
                [figure(ranked.rank), spread(ranked)].into_iter().chain(figures(&ranked.agent)).collect()
            });
            return describe_page(text, &[&[">#", "?>May be"], &FIGURES[..]].concat(), rows.collect(), page, farms);
        }
        describe_page(
            text,
            &[">#", "?>May be", "Agent", ">Score", "?>Range", "?>Measured", "?Notes"],
            agents.iter().map(row).collect(),
            page,
            farms,
        );
        if agents.iter().all(|ranked| ranked.score.is_none()) && query.pairs().next().is_none() {
            text.line(match board.as_str() {
                "reputation" => "`assay register` and `assay claim` put an agent on this board.",
                _ => "`assay collect` loads the catalog and gathers its signals.",
            });
        }
    })
}

fn spread(ranked: &RankedAgent) -> String {
    ranked.uncertainty.map(|it| it.in_brief()).unwrap_or_default()
}

fn row(
    ranked @ RankedAgent { rank, agent, score, range, coverage, reasons, cautions, stack, pulse, .. }: &RankedAgent,
) -> Vec<String> {
    let layers = stack.iter().map(|stack| stack.layers.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
    let best = pulse.iter().filter(|pulse| !pulse.workloads.is_empty()).filter_map(|pulse| pulse.workload);
    vec![
        figure(*rank),
        spread(ranked),
        agent.handle.to_string(),
        figure(score.zip(agent.max_score).map(|(score, most)| out_of(score, most))),
        range.map(|[low, high]| format!("{low}–{high}")).unwrap_or_default(),
        format!("{:.0}%", coverage * 100.0),
        layers
            .chain(best.map(|workload| workload.to_string()))
            .chain(cautions.iter().chain(reasons.first()).cloned())
            .collect::<Vec<_>>()
            .join("; "),
    ]
}

pub(super) async fn movers(context: &Context, cli::Movers { board, days, direction, limit }: cli::Movers) -> Outcome {
    let query = MoverQuery { days, direction, limit };
    let movers =
        context.with_service(async |service| Ok(service.movers(&board, query, Viewer::Operator).await)).await?;
    context.output.print(&movers.map_err(unknown_board)?, |text, Movers { since, agents, .. }| {
        let Some(since) = since.map(|day| day.strftime("%Y-%m-%d")) else {
            return text.line(
                "There is no earlier day to compare with yet. `assay serve` and `assay collect` keep each day's.",
            );
        };
        if agents.is_empty() {
            return text.line(format!("No rank has changed that way since {since}."));
        }
        let row = |Mover { change, rank, previous_rank, score, previous_score, agent }: &Mover| {
            vec![
                format!("{change:+}"),
                agent.handle.to_string(),
                format!("{previous_rank} → {rank}"),
                format!("{previous_score} → {score}"),
            ]
        };
        text.table(&[">Places", "Agent", ">Rank", ">Score"], agents.iter().map(row));
        text.line(dim(&format!("\nSince {since}.")));
    })
}

pub(super) async fn compare(context: &Context, agents: &[String]) -> Outcome {
    let comparison = context.with_service(async |service| service.compare(agents, Viewer::Operator).await).await?;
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
            add(first.title.clone(), &standing);
            for (position, component) in first.score.components.iter().enumerate() {
                add(format!("· {}", component.title), &|placed| {
                    let part = placed.score.components.get(position)?;
                    part.value.map(|_| out_of(part.points, part.max_points))
                });
            }
        }
        let headings: Vec<String> =
            agents.iter().map(|compared| format!(">{}", compared.ranked.agent.handle)).collect();
        text.table(&std::iter::once("").chain(headings.iter().map(String::as_str)).collect::<Vec<_>>(), rows);
    })
}

pub(super) async fn history(context: &Context, agent: &str) -> Outcome {
    let history = context.with_service(async |service| service.history(agent, Viewer::Operator).await).await?;
    context.output.print(&history, |text, AgentHistory { boards, .. }| {
        let mut scored = boards.iter().filter(|history| !history.days.is_empty()).peekable();
        if scored.peek().is_none() {
            text.line("It has had no score on any board.");
        }
        for history in scored {
            text.heading(&history.board);
            let rows = history
                .days
                .iter()
                .map(|day| vec![day.start.strftime("%Y-%m-%d").to_string(), figure(day.rank), day.score.to_string()]);
            text.table(&["Day", ">Rank", ">Score"], rows);
        }
    })
}

/// The part of an explanation that rests on signals.
pub(super) fn describe_evidence(text: &mut Text, boards: &[BoardScore], signals: &[SignalView]) {
    for placed in boards {
        let BoardScore { board, title, score, stack, pulse, .. } = placed;
        let range =
            score.range.map(|[low, high]| format!(", between {low} and {high} with the rest")).unwrap_or_default();
        text.heading(&format!(
            "{title}: {}{range} ({board} {})",
            standing(placed).unwrap_or("no score".to_owned()),
            score.version
        ));
        score.reasons.iter().for_each(|reason| text.line(format!("Not ranked: {reason}")));
        score.cautions.iter().for_each(|caution| text.line(format!("Caution: {caution}.")));
        stack.iter().for_each(|stack| text.line(format!("Evidence: {}", stack.evidence)));
        if let Some(pulse) = pulse {
            for it in &pulse.workloads {
                text.line(format!("{}: {}, rank {} ({})", it.title, figure(it.score), figure(it.rank), it.board));
            }
            text.line(pulse.hearing());
        }
        if score.score.is_some() {
            components_table(text, &score.components, |component| component.evidence());
        }
    }
    if !signals.is_empty() {
        let row = |signal: &SignalView| {
            let shared = (signal.shared_with > 0)
                .then(|| format!("shared with {}", text::count(signal.shared_with as u64, "other")));
            let about =
                [signal.basis.clone().or(signal.subject.clone()), shared, signal.why_not_counted().map(str::to_owned)];
            vec![
                signal.name.to_string(),
                signal.name.show(signal.value),
                signal.source.clone(),
                signal.measured_at.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default(),
                about.into_iter().flatten().collect::<Vec<_>>().join("; "),
            ]
        };
        text.heading("Signals");
        text.table(&["Signal", ">Value", "From", "?Measured (UTC)", "?Of"], signals.iter().map(row));
    }
}

fn standing(BoardScore { rank, score, .. }: &BoardScore) -> Option<String> {
    Some(out_of(score.score?, score.max_score) + &rank.map(|rank| format!(", rank {rank}")).unwrap_or_default())
}

fn unknown_board(error: Error) -> Failure {
    if let Error::NotFound(board) = error { Failure::usage(board) } else { error.into() }
}
