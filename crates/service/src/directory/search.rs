//! Asking with a [`Query`]: a list or an export.

use assay_model::{CATALOG_SOURCE, OPERATOR_SOURCE, REGISTRATION_SOURCE, Viewer, text};
use assay_search::{Found, Hit, MatchLevel, Query, Question, ReadModel, Request};
use assay_sources::FILE_SOURCE;
use tokio::runtime::{Handle, RuntimeFlavor};

use super::Directory;
use crate::views::{AgentList, AgentSummary, Page};
use crate::{Error, Result};

impl Directory {
    pub async fn agents(&self, query: &Query, viewer: Viewer) -> Result<AgentList> {
        let answer = |read_model: &ReadModel, request: &Request<'_>| {
            Ok((read_model.search(Question::Search, request)?, unmatched_excludes(query, read_model, request)))
        };
        let (Found { total, hits, facets, farms, semantic_coverage }, unmatched_excludes) =
            self.ask(query, viewer, answer).await?;
        let best = hits.iter().filter_map(|hit| hit.confidence).fold(0.0, f32::max);
        let (page, level) = (Page::of(query, total), query.text.as_ref().map(|_| MatchLevel::of(best)));
        let agents = hits.iter().map(AgentSummary::found).collect();
        Ok(AgentList { page, agents, facets, farms, semantic_coverage, level, unmatched_excludes })
    }

    /// Every match, as of one moment.
    pub async fn export(&self, query: &Query, viewer: Viewer) -> Result<Vec<Hit>> {
        self.whole_index().await?;
        Ok(self.ask(query, viewer, |read_model, request| read_model.search(Question::Export, request)).await?.hits)
    }

    pub async fn ask<T>(
        &self,
        query: &Query,
        viewer: Viewer,
        answer: impl FnOnce(&ReadModel, &Request<'_>) -> assay_search::Result<T>,
    ) -> Result<T> {
        let sources = || {
            self.settings.sources.iter().map(|source| source.name.as_str()).chain([
                CATALOG_SOURCE,
                FILE_SOURCE,
                OPERATOR_SOURCE,
                REGISTRATION_SOURCE,
            ])
        };
        // One that has left the settings, or came with a snapshot, may still have listings.
        for source in query.source.iter().filter(|source| !sources().any(|known| known == *source)) {
            if !self.index().await?.read().has_source(source) {
                return Err(Error::invalid("source", text::unknown("source", source, sources())));
            }
        }
        // A name in a registry has a slash in it, which few other texts of one word have.
        let is_registry_name =
            |text: &&String| text.contains('/') && !text.contains(char::is_whitespace) && !text.contains("://");
        let (mut resolved, mut named) = (query.clone(), None);
        for (name, resolved) in
            query.exclude.iter().zip(&mut resolved.exclude).filter(|(name, _)| is_registry_name(name))
        {
            if let Some(id) = self.agent_listed_as(name).await? {
                *resolved = id.0;
            }
        }
        if let Some(name) = query.text.as_ref().filter(is_registry_name) {
            named = self.agent_listed_as(name).await?;
        }
        let meaning = self.meaning_of(query.text.as_deref()).await?;
        let index = if query.text.is_some() { self.searchable_index().await? } else { self.index().await? };
        let _turn = self.query_turns.acquire().await;
        let (now, meaning, named) = (self.clock.now(), meaning.as_ref(), named.as_ref());
        let answer =
            apart_from_tasks(|| answer(&index.read(), &Request { query: &resolved, viewer, now, meaning, named }));
        if index.is_damaged() {
            return Err(cache_is_damaged());
        }
        Ok(answer?)
    }
}

pub(crate) fn cache_is_damaged() -> Error {
    Error::Interrupted("the cache is damaged, and is being replaced; ask again".to_owned())
}

/// Hands this thread's other tasks to a new one first, so that a long scan is not timed as a probe's latency.
pub(crate) fn apart_from_tasks<T>(work: impl FnOnce() -> T) -> T {
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::MultiThread => tokio::task::block_in_place(work),
        _ => work(),
    }
}

/// As `query` spells them, since the request has ids in place of some.
pub(crate) fn unmatched_excludes(query: &Query, read_model: &ReadModel, request: &Request<'_>) -> Vec<String> {
    read_model.unmatched_exclusions(request).into_iter().map(|position| query.exclude[position].clone()).collect()
}
