//! Questions about the index. Each answers only with what its viewer may see.

use assay_model::history::DayNumber;
use assay_model::{Protocol, Status, Viewer, text};
use assay_scoring::{Score, operational};
use assay_sources::{FILE_SOURCE, REGISTRIES};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::crawling::next_crawl;
use crate::index::{Entry, Scored};
use crate::views::{
    AgentDetail, AgentHistory, AgentList, AgentStatus, AgentSummary, Capabilities, EndpointDetail, ListingView,
    RankedAgent, Ranking, SourceList, SourceView, Stats,
};
use crate::{Error, Result, Service};

/// Which agents to list. Filters apply before the page is cut.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Query {
    pub status: Option<Status>,
    pub protocol: Option<Protocol>,
    /// A registry's name, `file` or `operator`.
    pub source: Option<String>,
    /// Agents on a page; 50 unless given.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
    /// Agents to skip.
    pub offset: Option<usize>,
}

impl Query {
    pub const DEFAULT_LIMIT: usize = 50;
    pub const LARGEST_LIMIT: usize = 100;

    /// The page of `items` that it asks for, and how many match in all.
    fn select<T>(&self, items: impl Iterator<Item = T>, entry: impl Fn(&T) -> &Entry) -> Result<(Vec<T>, usize)> {
        let limit = self.limit.unwrap_or(Self::DEFAULT_LIMIT);
        if !(1..=Self::LARGEST_LIMIT).contains(&limit) {
            return Err(Error::invalid(
                "limit",
                format!("`limit` must be from 1 to {}; use `offset` for more", Self::LARGEST_LIMIT),
            ));
        }
        let sources =
            || REGISTRIES.iter().map(|registry| registry.name()).chain([FILE_SOURCE, assay_model::OPERATOR_SOURCE]);
        if let Some(source) = self.source.as_deref().filter(|source| !sources().any(|known| known == *source)) {
            return Err(Error::invalid("source", text::unknown("source", source, sources())));
        }
        let (mut page, mut total) = (Vec::new(), 0);
        for item in items.filter(|item| self.matches(entry(item))) {
            if total >= self.offset.unwrap_or(0) && page.len() < limit {
                page.push(item);
            }
            total += 1;
        }
        Ok((page, total))
    }

    fn matches(&self, entry: &Entry) -> bool {
        self.status.is_none_or(|status| entry.status() == status)
            && self.protocol.is_none_or(|protocol| entry.protocol() == Some(protocol))
            && self.source.as_ref().is_none_or(|source| entry.agent.profile.sources.contains(source))
    }
}

impl Service {
    /// Every agent, by operational points.
    pub async fn agents(&self, query: &Query, viewer: Viewer) -> Result<AgentList> {
        let index = self.index().await?;
        let (page, total) = query.select(index.visible(viewer), |entry| entry)?;
        Ok(AgentList { total, agents: page.into_iter().map(|entry| AgentSummary::of(entry)).collect() })
    }

    /// A board: the ranked agents, then those that still lack evidence.
    pub async fn ranking(&self, board: &str, query: &Query, viewer: Viewer) -> Result<Ranking> {
        if board != operational::NAME {
            return Err(Error::NotFound(text::unknown("board", board, [operational::NAME])));
        }
        let (index, methodology) = (self.index().await?, &self.methodologies().operational);
        let (page, total) = query.select(index.board(viewer), |(_, entry)| entry)?;
        let agents =
            page.into_iter().map(|(rank, entry)| RankedAgent::new(rank, entry, self.score_of(entry.best()))).collect();
        Ok(Ranking {
            board: board.to_owned(),
            methodology: methodology.name().to_owned(),
            version: methodology.version().to_owned(),
            total,
            agents,
        })
    }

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
        let rank = self
            .index()
            .await?
            .board(viewer)
            .find(|(_, other)| other.agent.id == entry.agent.id)
            .and_then(|(rank, _)| rank);
        Ok(AgentDetail {
            ranked: RankedAgent::new(rank, &entry, self.score_of(entry.best())),
            first_seen_at: entry.agent.first_seen_at,
            endpoints,
            listings: self.store().listings_of(&entry.agent.id).await?.into_iter().map(ListingView::from).collect(),
        })
    }

    pub async fn status(&self, agent: &str, viewer: Viewer) -> Result<AgentStatus> {
        let entry = self.find(agent, viewer).await?;
        let probe = match entry.best() {
            Some(best) => self.store().latest_probe(best.endpoint.id).await?,
            None => None,
        };
        Ok(AgentStatus::new(&entry, probe))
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
        let (entry, now) = (self.find(agent, viewer).await?, Timestamp::now());
        let history = match entry.best() {
            Some(best) => self.store().history(best.endpoint.id, DayNumber::of(now)).await?,
            None => Default::default(),
        };
        Ok(AgentHistory::new(&entry, history, now))
    }

    pub async fn stats(&self, viewer: Viewer) -> Result<Stats> {
        Ok(Stats::of(self.index().await?.visible(viewer).map(|entry| &**entry)))
    }

    pub async fn sources(&self, viewer: Viewer) -> Result<SourceList> {
        let mut sources = Vec::new();
        for source in &self.settings().sources {
            // A crawl by hand from another address is still this source's last crawl.
            let (name, enabled) = (source.registry.name(), self.settings().is_enabled(source));
            let state = self.store().crawl_state(name).await?;
            let next = next_crawl(&state, self.settings()).filter(|_| enabled && state.url == source.address());
            sources.push(
                SourceView::new(source, enabled, self.store().count_listings(name).await?, state, next)
                    .shown_to(viewer),
            );
        }
        Ok(SourceList { sources })
    }

    fn score_of(&self, scored: Option<&Scored>) -> Score {
        let facts = scored.map(|scored| operational::facts(&scored.endpoint.health.window));
        self.methodologies().operational.score(&facts.unwrap_or_default())
    }
}
