//! Questions about one agent, or the whole index. Each answers only with what its viewer may see.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::history::History;
use assay_model::{Endpoint, Probe, Viewer};
use assay_scoring::{Score, operational};
use assay_search::{Entry, Scored};
use jiff::Timestamp;

use crate::crawling::next_crawl;
use crate::views::{
    AgentDetail, AgentHistory, AgentStatus, AgentSummary, Capabilities, Compared, Comparison, Conformance,
    EndpointDetail, FieldSources, ListingView, RankedAgent, ScoreBreakdown, SourceList, SourceView, Stats,
};
use crate::{Error, Result, Service};

impl Service {
    /// An agent with the reason for every number.
    pub async fn explain(&self, agent: &str, viewer: Viewer) -> Result<AgentDetail> {
        let entry = self.find(agent, viewer).await?;
        let mut endpoints = Vec::new();
        for scored in &entry.endpoints {
            endpoints.push(EndpointDetail::new(
                scored,
                self.score_of(Some(scored)),
                self.store().latest_probe(scored.endpoint.id).await?.map(|probe| probe.shown_to(viewer)),
            ));
        }
        let (ranked, window) = (self.ranked(&entry, viewer).await?, entry.health().map(|health| &health.window));
        let (history, methodology) = (self.history_of(&entry).await?, &self.methodologies().operational);
        let links = self.index().await?.read().links(&entry, viewer);
        let boards = self.board_scores(&entry, viewer).await?;
        let scores =
            endpoints.first().map(|best| &best.score).into_iter().chain(boards.iter().map(|placed| &placed.score));
        Ok(AgentDetail {
            links,
            gains: scores.flat_map(Score::gains).collect(),
            boards,
            signals: self.signals_of(&entry).await?,
            reputation: self.reputation_of(&entry, viewer).await?,
            chain_feedback: self.chain_feedback(&entry).await?,
            field_sources: FieldSources::of(&entry),
            score_breakdown: ScoreBreakdown::of(&ranked.components),
            conformance_status: window.and_then(Conformance::of),
            trend: window
                .and_then(|window| operational::trend(&history, window.timed_call, methodology, Timestamp::now())),
            feedback: self.feedback_on(&entry, viewer).await?,
            ranked,
            tags: entry.agent.profile.tags.clone(),
            first_seen_at: entry.agent.first_seen_at,
            endpoints,
            listings: self.store().listings_of(&entry.agent.id).await?.into_iter().map(ListingView::from).collect(),
        })
    }

    pub async fn summary(&self, agent: &str, viewer: Viewer) -> Result<AgentSummary> {
        Ok(AgentSummary::of(&*self.find(agent, viewer).await?))
    }

    pub async fn status(&self, agent: &str, viewer: Viewer) -> Result<AgentStatus> {
        let entry = self.find(agent, viewer).await?;
        let probe = match entry.best() {
            Some(best) => self.latest_probe(&best.endpoint).await?,
            None => None,
        };
        Ok(AgentStatus::new(&entry, probe.as_deref()))
    }

    /// Without its failing exchange. Monitors poll the same few statuses, so it is kept until there is a later one.
    async fn latest_probe(&self, endpoint: &Endpoint) -> Result<Option<Arc<Probe>>> {
        let Some(key) = endpoint.health.probed_at.map(|time| (endpoint.id, time)) else { return Ok(None) };
        if let Some(known) = self.0.latest_probes.get(&key) {
            return Ok(Some(known));
        }
        let probe = Box::pin(self.store().latest_probe(endpoint.id)).await?;
        let probe = probe.map(|probe| Arc::new(Probe { failing_exchange: None, ..probe }));
        Ok(probe.inspect(|probe| self.0.latest_probes.insert(key, probe.clone())))
    }

    pub async fn capabilities(&self, agent: &str, viewer: Viewer) -> Result<Capabilities> {
        let entry = self.find(agent, viewer).await?;
        let declaration = match entry.best() {
            Some(best) => self.store().declaration(best.endpoint.id).await?,
            None => None,
        };
        Ok(match declaration {
            Some(declaration) => Capabilities::declared(&entry, declaration),
            None => {
                let lead = self.store().listings_of(&entry.agent.id).await?.into_iter().next();
                Capabilities::listed(&entry, lead.map(|record| record.listing.skills).unwrap_or_default())
            }
        })
    }

    pub async fn history(&self, agent: &str, viewer: Viewer) -> Result<AgentHistory> {
        let entry = self.find(agent, viewer).await?;
        Ok(AgentHistory {
            boards: self.board_history(&entry).await?,
            signals: self.signal_history(&entry).await?,
            ..self.uptime_of(&entry).await?
        })
    }

    /// The same with its probes alone.
    pub async fn uptime(&self, agent: &str, viewer: Viewer) -> Result<AgentHistory> {
        self.uptime_of(&*self.find(agent, viewer).await?).await
    }

    async fn uptime_of(&self, entry: &Entry) -> Result<AgentHistory> {
        Ok(AgentHistory::new(entry, self.history_of(entry).await?, Timestamp::now()))
    }

    /// Agents side by side, in the order given.
    pub async fn compare(&self, agents: &[String], viewer: Viewer) -> Result<Comparison> {
        let (named, most) = (agents.len(), Comparison::MOST_AGENTS);
        if !(2..=most).contains(&named) {
            return Err(Error::invalid("agents", format!("name from 2 to {most} agents to compare, not {named}")));
        }
        let mut compared = Vec::new();
        for agent in agents {
            let entry = self.find(agent, viewer).await?;
            compared.push(Compared {
                ranked: self.ranked(&entry, viewer).await?,
                boards: self.board_scores(&entry, viewer).await?,
            });
        }
        Ok(Comparison { agents: compared })
    }

    pub async fn stats(&self, viewer: Viewer) -> Result<Stats> {
        let origin = self.origin().await?;
        Ok(Stats { origin, ..Stats::of(self.index().await?.read().census(viewer)) })
    }

    /// The commonest first, with how many agents have each.
    pub async fn common_capabilities(&self, viewer: Viewer) -> Result<Vec<(String, u64)>> {
        const MOST: usize = 200;
        let (catalog, mut counts) = (self.index().await?.read(), HashMap::<&str, u64>::new());
        catalog
            .entries(viewer)
            .flat_map(|entry| entry.capabilities_at(0))
            .for_each(|name| *counts.entry(name).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|(name, count)| (std::cmp::Reverse(*count), *name));
        Ok(counts.into_iter().take(MOST).map(|(name, count)| (name.to_owned(), count)).collect())
    }

    pub async fn sources(&self, viewer: Viewer) -> Result<SourceList> {
        let mut sources = Vec::new();
        for source in &self.settings().sources {
            // A crawl by hand from another address is still this source's last crawl.
            let (state, enabled) = (self.store().crawl_state(&source.name).await?, self.settings().is_enabled(source));
            let next = next_crawl(&state, source, self.settings()).filter(|_| enabled && state.url == source.address());
            sources.push(
                SourceView::new(source, enabled, self.store().count_listings(&source.name).await?, state, next)
                    .shown_to(viewer),
            );
        }
        Ok(SourceList { sources, collectors: self.collectors(viewer).await? })
    }

    async fn ranked(&self, entry: &Entry, viewer: Viewer) -> Result<RankedAgent> {
        let rank = self.index().await?.read().rank(entry, viewer);
        Ok(RankedAgent::new(rank, entry, self.score_of(entry.best())))
    }

    async fn history_of(&self, entry: &Entry) -> Result<History> {
        let Some(best) = entry.best() else { return Ok(History::default()) };
        Ok(self.store().history(best.endpoint.id).await?)
    }

    pub(crate) fn score_of(&self, scored: Option<&Scored>) -> Score {
        let facts = scored.map(|scored| operational::facts(&scored.endpoint.health.window));
        self.methodologies().operational.score(&facts.unwrap_or_default())
    }
}
