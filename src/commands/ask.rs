//! Questions about the index. With `--json`, each answer is the REST reply.

use assay_model::{Protocol, Viewer, text};
use assay_service::Query;
use assay_service::views::{AgentDetail, AgentSummary, RankedAgent, Ranking, Stats};

use super::Context;
use super::check::describe_probe;
use super::score::{components_table, out_of};
use crate::cli;
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, Text, bold, clean, dim, figure};

const EMPTY: &str = "Add agents with `assay crawl`, `assay import FILE` or `assay add URL`, then run `assay probe`.";

pub(super) async fn rank(
    context: &Context,
    cli::Rank { board, status, protocol, source, limit, offset }: cli::Rank,
) -> Outcome {
    let query = Query { status, protocol, source, limit, offset };
    let ranking =
        context.with_service(async |service| Ok(service.ranking(&board, &query, Viewer::Operator).await)).await?;
    let ranking = ranking.map_err(|error| {
        if let assay_service::Error::NotFound(board) = error { Failure::usage(board) } else { error.into() }
    })?;
    context.output.print(&ranking, |text, ranking| describe_ranking(text, ranking, offset.unwrap_or(0)))
}

fn describe_ranking(text: &mut Text, ranking: &Ranking, offset: usize) {
    if ranking.agents.is_empty() {
        return text.line("No agent with an endpoint matches. `assay stats` shows what the index holds.");
    }
    let row = |RankedAgent { rank, agent, .. }: &RankedAgent| {
        vec![
            figure(*rank),
            agent.handle.to_string(),
            figure(agent.protocol.map(Protocol::title)),
            agent.status.to_string(),
            figure(score(agent).map(|score| if agent.provisional { format!("*{score}") } else { score })),
            figure(agent.uptime_30d.map(text::percent)),
            figure(agent.p95_latency_ms.map(|ms| text::latency(ms.into()))),
        ]
    };
    text.table(&[">#", "Agent", "Protocol", "Status", ">Score", ">Uptime", ">P95"], ranking.agents.iter().map(row));
    let (last, total) = (offset + ranking.agents.len(), text::thousands(ranking.total as u64));
    let more = if last < ranking.total { format!(" (--offset {last} for more)") } else { String::new() };
    text.line(dim(&format!(
        "\n{}–{last} of {total}{more}. A dash is unmeasured; * is provisional, on under 24 hours.",
        offset + 1
    )));
}

pub(super) async fn explain(context: &Context, agent: &str) -> Outcome {
    context.output.print(
        &context.with_service(async |service| service.explain(agent, Viewer::Operator).await).await?,
        describe_agent,
    )
}

fn describe_agent(text: &mut Text, detail: &AgentDetail) {
    let agent = &detail.ranked.agent;
    text.line(format!("{}  {}", bold(&clean(&agent.name)), dim(&format!("{}, {}", agent.handle, agent.visibility))));
    agent.description.iter().for_each(|description| text.line(text::excerpt(description, 400)));
    let reason = agent.status_reason.as_deref().map(|reason| format!(": {}", clean(reason)));
    text.line(format!("\n{}{}", terminal::status(agent.status), reason.unwrap_or_default()));

    if let Some(best) = detail.endpoints.first() {
        text.field("Endpoint", best.url.as_url().as_str());
        agent.last_probed_at.iter().for_each(|time| text.field("Probed", &format!("{time:.0}")));
        best.latest_probe.iter().for_each(|probe| describe_probe(text, probe));
        if let Some(score) = score(agent) {
            let rank = detail.ranked.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
            let provisional = if agent.provisional { ", provisional" } else { "" };
            text.heading(&format!(
                "Score {score} by {} {}{rank}{provisional}",
                best.score.methodology, best.score.version
            ));
            components_table(text, &best.score.components, |component| best.evidence_for(component));
        }
    }
    if detail.endpoints.len() > 1 {
        text.heading("Other endpoints");
        for other in detail.endpoints.iter().skip(1) {
            let score = figure(other.score.score.map(|score| out_of(score, other.score.max_score)));
            text.line(format!("  {} {score} {}", terminal::status(other.status), other.url));
        }
    }
    text.heading("Listed in");
    for listing in &detail.listings {
        text.field(&listing.source, &format!("{} ({})", listing.key, listing.state));
        listing
            .packages
            .iter()
            .for_each(|package| text.field("", &format!("package {} on {}", package.identifier, package.registry)));
        listing
            .unprobeable
            .iter()
            .for_each(|address| text.field("", &format!("{} is not probed: {}", address.url, address.reason)));
    }
}

pub(super) async fn stats(context: &Context) -> Outcome {
    context
        .output
        .print(&context.with_service(async |service| service.stats(Viewer::Operator).await).await?, describe_stats)
}

fn describe_stats(text: &mut Text, stats: &Stats) {
    if stats.total == 0 {
        return text.line(format!("The index is empty. {EMPTY}"));
    }
    let [with_endpoint, online, probed] =
        [stats.with_endpoint, stats.online, stats.endpoints_probed].map(text::thousands);
    text.line(format!(
        "{}; {with_endpoint} with an endpoint; {online} known to be up.",
        bold(&text::count(stats.total, "agent"))
    ));
    text.line(format!("{}, of which {probed} probed.", text::count(stats.endpoints, "endpoint")));
    let groups: [(_, Vec<(String, u64)>); 3] = [
        (
            "By status, of those with an endpoint",
            stats.by_status.iter().map(|(status, count)| (terminal::status(*status), *count)).collect(),
        ),
        (
            "By protocol",
            stats.by_protocol.iter().map(|(protocol, count)| (protocol.title().to_owned(), *count)).collect(),
        ),
        ("By source", stats.by_source.clone().into_iter().collect()),
    ];
    for (title, counts) in groups.into_iter().filter(|(_, counts)| counts.iter().any(|(_, count)| *count > 0)) {
        text.heading(title);
        counts
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .for_each(|(label, count)| text.line(format!("  {:>7} {label}", text::thousands(count))));
    }
}

fn score(agent: &AgentSummary) -> Option<String> {
    Some(out_of(agent.operational_score?, agent.max_score?))
}
