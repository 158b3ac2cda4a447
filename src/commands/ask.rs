//! Questions about one agent, or the whole index. With `--json`, each answer is the REST reply.

use assay_model::{Viewer, text};
use assay_scoring::Gain;
use assay_search::LinkView;
use assay_service::FeedbackSummary;
use assay_service::views::{AgentDetail, AgentSummary, Stats};

use super::Context;
use super::boards::describe_evidence;
use super::check::describe_probe;
use super::score::{components_table, out_of};
use crate::failure::Outcome;
use crate::terminal::{self, Text, bold, clean, dim, figure};

const EMPTY: &str = "Add agents with `assay crawl`, `assay import FILE` or `assay add URL`, then run `assay probe`.";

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
    if agent.retired {
        text.line("\nRetired: no source lists it any longer, and this is its last record.");
    }
    agent
        .withdrawn
        .iter()
        .for_each(|why| text.line(format!("\nWithdrawn from routes and the registry: {}.", clean(why))));
    let reason = agent.status_reason.as_deref().map(|reason| format!(": {}", clean(reason)));
    if !detail.endpoints.is_empty() || detail.boards.is_empty() {
        text.line(format!("\n{}{}", terminal::status(agent.status), reason.unwrap_or_default()));
    }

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
    if let Some(reputation) = &detail.reputation {
        text.line("");
        super::ledger::describe_reputation(text, reputation);
    }
    if !detail.chain_feedback.is_empty() {
        text.heading("Feedback on chain, not scored");
        let rows = detail
            .chain_feedback
            .iter()
            .map(|it| vec![it.tag.clone(), it.count.to_string(), it.clients.to_string(), it.median.to_string()]);
        text.table(&["Tag", ">Entries", ">Wallets", ">Median"], rows);
    }
    describe_evidence(text, &detail.boards, &detail.signals);
    if !detail.gains.is_empty() {
        let row = |it: &Gain| {
            let how = if it.measured { "at its best" } else { "once measured, at its best" };
            vec![it.board.clone(), it.title.clone(), format!("+{}", it.points), how.to_owned()]
        };
        text.heading("What would gain the most");
        text.table(&["Board", "Component", ">Points", "If"], detail.gains.iter().map(row));
    }
    if !detail.feedback.recent.is_empty() {
        let FeedbackSummary { successes, failures, recent } = &detail.feedback;
        text.heading(&format!("Callers' reports: {successes} worked, {failures} failed"));
        for report in recent.iter().filter(|report| !report.success) {
            let said = report.error_message.as_ref().or(report.task_category.as_ref());
            text.line(format!("  {:.0} {}", report.reported_at, said.map_or("failed".to_owned(), |said| clean(said))));
        }
    }
    if !detail.links.is_empty() {
        text.heading("Code");
    }
    for LinkView { link, shared_with } in &detail.links {
        let how = link.corroborated_by.map_or("claimed, not corroborated".to_owned(), |how| how.to_string());
        let shared = (*shared_with > 0).then(|| format!("; shared with {}", text::count(*shared_with as u64, "other")));
        text.line(format!("  {} {}", clean(&link.to), dim(&format!("({how}{})", shared.unwrap_or_default()))));
    }
    text.heading("Where each field is from");
    detail.field_sources.known().into_iter().for_each(|(field, source)| text.field(field, source));
    text.heading("Listed in");
    for listing in &detail.listings {
        let arranged = listing.arranged.map(|how| format!(", {how} by the operator")).unwrap_or_default();
        text.field(&listing.source, &format!("{} ({}{arranged})", listing.key, listing.state));
        listing.credit.iter().for_each(|credit| text.field("", &format!("data from {}: {}", credit.name, credit.url)));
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
    if let Some(origin) = &stats.origin {
        text.line(format!("Started from a snapshot of {:.0}, signed by {}.", origin.made_at, origin.key));
    }
    let protocols = stats.by_protocol.iter().map(|(protocol, count)| (protocol.title().to_owned(), *count));
    let groups: [(_, Vec<(String, u64)>); 3] = [
        (
            "By status, of those with an endpoint",
            stats.by_status.iter().map(|(status, count)| (terminal::status(*status), *count)).collect(),
        ),
        ("By protocol", protocols.chain([("not detected".to_owned(), stats.protocol_undetected)]).collect()),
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

pub(super) fn score(agent: &AgentSummary) -> Option<String> {
    Some(out_of(agent.operational_score?, agent.max_score?))
}
