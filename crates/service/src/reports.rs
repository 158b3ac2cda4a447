//! Questions about one agent, or the whole index. Each answers only with what its viewer may see.

use std::sync::Arc;

use assay_model::history::{DayNumber, History};
use assay_model::{Clock, Compatibility, Endpoint, EndpointId, Probe, Protocol, Viewer};
use assay_probe::compatibility;
use assay_scoring::{Score, operational};
use assay_search::{Entry, LiveBoard, Scored};
use assay_store::Store;
use jiff::Timestamp;
use quick_cache::sync::Cache;

use crate::context::Context;
use crate::directory::Directory;
use crate::feedback::FeedbackLog;
use crate::fleet::FleetMonitor;
use crate::ledger::Ledger;
use crate::maintenance::FLEET_DAYS_KEPT;
use crate::rankings::{self, Rankings};
use crate::snapshots::Snapshots;
use crate::views::{
    AgentDetail, AgentHistory, AgentStatus, AgentSummary, Capabilities, Compared, Comparison, Conformance,
    EndpointDetail, FieldSources, FleetHistory, ListingView, MemberHistory, Named, RankedAgent, ScoreBreakdown, Stats,
};
use crate::{Error, MemberFilter, Methodologies, Result, TimeRange};

pub(crate) struct Reports {
    store: Store,
    methodologies: Arc<Methodologies>,
    clock: Clock,
    directory: Arc<Directory>,
    fleet: Arc<FleetMonitor>,
    rankings: Arc<Rankings>,
    ledger: Arc<Ledger>,
    feedback: Arc<FeedbackLog>,
    snapshots: Arc<Snapshots>,
    /// By the time that the read model has for each.
    latest_probes: Cache<(EndpointId, Timestamp), Arc<Probe>>,
    /// By the digest of the tools, or else the time at which they were listed.
    assessments: Cache<(EndpointId, Option<u64>, Option<Timestamp>), Compatibility>,
}

impl Reports {
    pub fn new(
        context: &Context,
        directory: &Arc<Directory>,
        fleet: &Arc<FleetMonitor>,
        rankings: &Arc<Rankings>,
        ledger: &Arc<Ledger>,
        feedback: &Arc<FeedbackLog>,
        snapshots: &Arc<Snapshots>,
    ) -> Self {
        Self {
            store: context.store.clone(),
            methodologies: context.methodologies.clone(),
            clock: context.clock.clone(),
            directory: directory.clone(),
            fleet: fleet.clone(),
            rankings: rankings.clone(),
            ledger: ledger.clone(),
            feedback: feedback.clone(),
            snapshots: snapshots.clone(),
            latest_probes: Cache::new(10_000),
            assessments: Cache::new(1000),
        }
    }

    /// An agent with the reason for every number.
    pub async fn explain(&self, agent: &str, viewer: Viewer) -> Result<AgentDetail> {
        let entry = self.directory.find(agent, viewer).await?;
        let mut endpoints = Vec::new();
        for scored in &entry.endpoints {
            endpoints.push(EndpointDetail::new(
                scored,
                self.score_of(Some(scored)),
                self.store.latest_probe(scored.endpoint.id).await?.map(|probe| probe.shown_to(viewer)),
            ));
        }
        let (ranked, window) = (self.ranked(&entry, viewer).await?, entry.health().map(|health| &health.window));
        let (history, methodology) = (self.history_of(&entry).await?, &self.methodologies.operational);
        let links = self.directory.index().await?.read().links(&entry, viewer);
        let boards = self.rankings.board_scores(&entry, viewer).await?;
        let scores =
            endpoints.first().map(|best| &best.score).into_iter().chain(boards.iter().map(|placed| &placed.score));
        Ok(AgentDetail {
            links,
            gains: scores.flat_map(Score::gains).collect(),
            boards,
            signals: self.rankings.signals_of(&entry).await?,
            reputation: self.ledger.reputation_of(&entry, viewer).await?,
            chain_feedback: self.ledger.chain_feedback(&entry).await?,
            field_sources: FieldSources::of(&entry),
            score_breakdown: ScoreBreakdown::of(&ranked.components),
            conformance_status: window.and_then(Conformance::of),
            trend: window
                .and_then(|window| operational::trend(&history, window.timed_call, methodology, self.clock.now())),
            feedback: self.feedback.feedback_on(&entry, viewer).await?,
            ranked,
            tags: entry.agent.profile.tags.clone(),
            first_seen_at: entry.agent.first_seen_at,
            endpoints,
            compatibility: self.compatibility(&entry).await?,
            check_run: entry.health().and_then(|health| health.check_run.clone()).map(|run| run.shown_to(viewer)),
            package_test: match entry.start_test() {
                Some(_) => self.store.start_test(&entry.agent.id).await?.map(|(_, _, test)| test),
                None => None,
            },
            listings: self.store.listings_of(&entry.agent.id).await?.into_iter().map(ListingView::from).collect(),
        })
    }

    async fn compatibility(&self, entry: &Entry) -> Result<Compatibility> {
        let probed = entry.best().filter(|best| best.skills.is_some()).map(|Scored { endpoint, .. }| {
            let digest = endpoint.health.clients.as_ref().map(|summary| summary.digest);
            (endpoint.id, digest, endpoint.health.probed_at.filter(|_| digest.is_none()))
        });
        let tested = entry.agent.profile.tested_package.as_ref().map(|it| (it.id, None, Some(it.summary.tested_at)));
        let Some(key) = probed.or(tested).filter(|_| entry.protocol() == Some(Protocol::Mcp)) else {
            return Ok(Compatibility::default());
        };
        let assess = async { Ok(compatibility::assess(&self.store.declaration(key.0).await?.unwrap_or_default())) };
        self.assessments.get_or_insert_async(&key, assess).await
    }

    pub async fn summary(&self, agent: &str, viewer: Viewer) -> Result<AgentSummary> {
        Ok(AgentSummary::of(&*self.directory.find(agent, viewer).await?))
    }

    /// Those that have exactly this name, whatever its case. By handle, and at most `limit`.
    pub async fn agents_named(&self, name: &str, limit: usize, viewer: Viewer) -> Result<Vec<Named>> {
        let read_model = self.directory.index().await?.read();
        let mut found = read_model.entries_named(name.trim(), viewer);
        found.sort_unstable_by_key(|entry| &entry.agent.handle);
        Ok(found.into_iter().take(limit).map(|entry| Named::of(entry)).collect())
    }

    pub async fn status(&self, agent: &str, viewer: Viewer) -> Result<AgentStatus> {
        let entry = self.directory.find(agent, viewer).await?;
        let probe = match entry.best() {
            Some(best) => self.latest_probe(&best.endpoint).await?,
            None => None,
        };
        Ok(AgentStatus::new(&entry, probe.as_deref()))
    }

    /// Without its failing exchange. Monitors poll the same few statuses, so it is kept until there is a later one.
    async fn latest_probe(&self, endpoint: &Endpoint) -> Result<Option<Arc<Probe>>> {
        let Some(key) = endpoint.health.probed_at.map(|time| (endpoint.id, time)) else { return Ok(None) };
        if let Some(known) = self.latest_probes.get(&key) {
            return Ok(Some(known));
        }
        let probe = Box::pin(self.store.latest_probe(endpoint.id)).await?;
        let probe = probe.map(|probe| Arc::new(Probe { failing_exchange: None, ..probe }));
        Ok(probe.inspect(|probe| self.latest_probes.insert(key, probe.clone())))
    }

    pub async fn capabilities(&self, agent: &str, viewer: Viewer) -> Result<Capabilities> {
        let entry = self.directory.find(agent, viewer).await?;
        let of_package = entry.agent.profile.tested_package.as_ref().map(|tested| tested.id);
        let mut declaration = None;
        for id in entry.best().map(|best| best.endpoint.id).into_iter().chain(of_package) {
            if declaration.is_none() {
                declaration = self.store.declaration(id).await?;
            }
        }
        Ok(match declaration {
            Some(declaration) => Capabilities::declared(&entry, declaration),
            None => {
                let lead = self.store.listings_of(&entry.agent.id).await?.into_iter().next();
                Capabilities::listed(&entry, lead.map(|record| record.listing.skills).unwrap_or_default())
            }
        })
    }

    pub async fn history(&self, agent: &str, viewer: Viewer) -> Result<AgentHistory> {
        self.history_within(agent, &TimeRange::default(), viewer).await
    }

    pub async fn history_within(&self, agent: &str, range: &TimeRange, viewer: Viewer) -> Result<AgentHistory> {
        let entry = self.directory.find(agent, viewer).await?;
        let history = AgentHistory {
            boards: self.rankings.board_history(&entry).await?,
            signals: self.rankings.signal_history(&entry).await?,
            ..self.uptime_of(&entry, range).await?
        };
        Ok(history.within(&range.bounds()?))
    }

    /// The same with its probes alone.
    pub async fn uptime(&self, agent: &str, viewer: Viewer) -> Result<AgentHistory> {
        self.uptime_of(&*self.directory.find(agent, viewer).await?, &TimeRange::default()).await
    }

    /// The days of each of the operator's own.
    pub async fn fleet_history(
        &self,
        filter: &MemberFilter,
        range: &TimeRange,
        viewer: Viewer,
    ) -> Result<FleetHistory> {
        let mut agents = Vec::new();
        range.bounds()?;
        for entry in &self.fleet.active_members(filter, viewer).await? {
            agents.push(MemberHistory { agent: Named::of(entry), days: self.uptime_of(entry, range).await?.days });
        }
        Ok(FleetHistory { agents })
    }

    /// With no `from`, of the 30 days up to `to`. It goes back no further than any days are kept.
    async fn uptime_of(&self, entry: &Entry, range: &TimeRange) -> Result<AgentHistory> {
        let (time, now) = (range.bounds()?, self.clock.now());
        let last = DayNumber::of(now.min(time.end - std::time::Duration::from_millis(1)));
        let first = if range.from.is_some() { DayNumber::of(time.start) } else { last.window_start() };
        let first = first.max(DayNumber(DayNumber::of(now).0 - FLEET_DAYS_KEPT));
        let history = match entry.best() {
            Some(best) if range.from.is_some() || range.to.is_some() => {
                self.store.long_history(best.endpoint.id, first, last).await?
            }
            _ => self.history_of(entry).await?,
        };
        Ok(AgentHistory::new(entry, history, first.0..=last.0, now))
    }

    /// Agents side by side, in the order given.
    pub async fn compare(&self, agents: &[String], viewer: Viewer) -> Result<Comparison> {
        let (named, most) = (agents.len(), Comparison::MOST_AGENTS);
        if !(2..=most).contains(&named) {
            return Err(Error::invalid("agents", format!("name from 2 to {most} agents to compare, not {named}")));
        }
        let mut compared = Vec::new();
        for agent in agents {
            let entry = self.directory.find(agent, viewer).await?;
            compared.push(Compared {
                ranked: self.ranked(&entry, viewer).await?,
                boards: self.rankings.board_scores(&entry, viewer).await?,
            });
        }
        Ok(Comparison { agents: compared })
    }

    pub async fn stats(&self, viewer: Viewer) -> Result<Stats> {
        let origin = self.snapshots.origin().await?;
        Ok(Stats { origin, ..Stats::of(self.directory.index().await?.read().counts(viewer)) })
    }

    /// The commonest first, with how many agents have each.
    pub async fn common_capabilities(&self, viewer: Viewer) -> Result<Vec<(String, u64)>> {
        const MOST: usize = 200;
        Ok(self.directory.index().await?.read().common_capabilities(viewer, MOST))
    }

    async fn ranked(&self, entry: &Entry, viewer: Viewer) -> Result<RankedAgent> {
        let (read_model, board) =
            (self.directory.index().await?.read(), LiveBoard::new(&self.methodologies.operational));
        Ok(RankedAgent {
            uncertainty: rankings::uncertainty(&board, &read_model, entry, viewer),
            ..RankedAgent::new(read_model.rank(entry, viewer), entry, self.score_of(entry.best()))
        })
    }

    async fn history_of(&self, entry: &Entry) -> Result<History> {
        let Some(best) = entry.best() else { return Ok(History::default()) };
        Ok(self.store.history(best.endpoint.id).await?)
    }

    fn score_of(&self, scored: Option<&Scored>) -> Score {
        let facts = scored.map(|scored| operational::facts(&scored.endpoint.health.window));
        self.methodologies.operational.score(&facts.unwrap_or_default())
    }
}
