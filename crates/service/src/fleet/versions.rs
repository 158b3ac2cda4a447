//! Showing versions.

use std::cmp::Reverse;

use assay_model::drift::{Decision, Review, Version};
use assay_model::{EndpointId, EndpointUrl, Viewer};
use assay_search::Entry;
use assay_store::VersionKey;
use serde::Deserialize;
use utoipa::IntoParams;

use super::FleetMonitor;
use crate::views::{VersionList, VersionView};
use crate::{Error, Result};

/// For each version.
const MOST_DIFFERENCES: usize = 200;
const MOST_QUOTED: usize = 96 << 10;
/// A page ends early once its differences come to this, or the offerings that it has compared to `MOST_COMPARED`.
const MOST_SHOWN: usize = 512 << 10;
const MOST_COMPARED: usize = 16 << 20;

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[non_exhaustive]
pub struct VersionQuery {
    /// Only those with a lower `number`. A page's `next_before` leads to the next.
    pub before: Option<i64>,
    /// 50 unless given. A page of large differences has fewer.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
    /// Only those that it offers now, or only the others.
    pub current: Option<bool>,
}

impl VersionQuery {
    pub fn new(before: Option<i64>, limit: Option<usize>) -> Self {
        Self { before, limit, current: None }
    }

    pub fn current() -> Self {
        Self { current: Some(true), ..Self::default() }
    }
}

impl FleetMonitor {
    pub async fn versions(&self, agent: &str, viewer: Viewer) -> Result<VersionList> {
        self.version_page(agent, VersionQuery::default(), viewer).await
    }

    pub async fn version_page(&self, agent: &str, query: VersionQuery, viewer: Viewer) -> Result<VersionList> {
        let limit = Some(query.limit.unwrap_or(50)).filter(|limit| (1..=100).contains(limit));
        let limit = limit.ok_or_else(|| Error::invalid("limit", "`limit`: expected a whole number from 1 to 100"))?;
        let entry = self.find(agent, viewer).await?;
        let (keys, mut reviews) = (self.version_keys(&entry).await?, Vec::new());
        // Who approves is the operator's business.
        for (endpoint, _) in versioned(&entry).into_iter().filter(|_| viewer != Viewer::Anyone) {
            reviews.extend(self.store.reviews(endpoint).await?);
        }
        let mut list = VersionList { agent_id: entry.agent.id.clone(), versions: Vec::new(), next_before: None };
        let (mut shown, mut compared) = (0, 0);
        let is_wanted = |key: &VersionKey| {
            query.before.is_none_or(|before| key.number < before) && query.current.is_none_or(|is| is == key.is_current)
        };
        for (key, url) in keys.iter().filter(|(key, _)| is_wanted(key)) {
            if list.versions.len() == limit || shown > MOST_SHOWN || compared > MOST_COMPARED {
                list.next_before = list.versions.last().map(|last| last.number);
                break;
            }
            // The last that was approved, so that a change cannot be slipped in behind a harmless one.
            let is_earlier = |it: &VersionKey| it.is_approved && it.endpoint == key.endpoint && it.id < key.id;
            let approved = match keys.iter().map(|(key, _)| *key).find(is_earlier) {
                Some(key) => self.store.version(key).await?,
                None => None,
            };
            let Some(version) = self.store.version(*key).await? else { continue };
            compared += approved.iter().chain([&version]).map(size_of_tools).sum::<usize>();
            let its_reviews =
                reviews.iter().filter(|(id, _)| *id == key.id).map(|(_, review)| review.clone()).collect();
            let view = VersionView { rejected: key.is_rejected, ..view(version, approved, url.clone(), its_reviews) };
            shown += view.differences.iter().flat_map(|it| it.lines()).map(|line| line.len()).sum::<usize>();
            list.versions.push(view);
        }
        Ok(list)
    }

    /// Newest first.
    pub(super) async fn version_keys(&self, entry: &Entry) -> Result<Vec<(VersionKey, EndpointUrl)>> {
        let mut keys = Vec::new();
        for (endpoint, url) in versioned(entry) {
            keys.extend(self.store.version_keys(endpoint).await?.into_iter().map(|key| (key, url.clone())));
        }
        keys.sort_by_key(|(key, _)| Reverse((key.number, key.id)));
        Ok(keys)
    }
}

fn view(version: Version, approved: Option<Version>, endpoint_url: EndpointUrl, reviews: Vec<Review>) -> VersionView {
    let Version { id, number, first_seen_at, approved_at, is_current, offering } = version;
    let diff = approved.as_ref().map(|approved| approved.offering.diff(&offering)).unwrap_or_default();
    let diff = diff.abridged(MOST_DIFFERENCES, MOST_QUOTED);
    VersionView {
        id,
        number,
        endpoint_url,
        first_seen_at,
        approved_at,
        approved_by: reviews.last().filter(|last| last.decision == Decision::Approved).map(|last| last.by.clone()),
        rejected: false,
        reviews,
        current: is_current,
        compared_with: approved.as_ref().map(|approved| approved.id),
        compared_with_number: approved.map(|approved| approved.number),
        class: diff.classes.first().copied(),
        classes: diff.classes,
        differences: diff.differences,
    }
}

fn size_of_tools(version: &Version) -> usize {
    let texts = version.offering.skills.iter().flat_map(|skill| {
        [
            skill.description.as_deref(),
            skill.input_schema.as_ref().map(|it| it.text()),
            skill.details.as_ref().map(|it| it.text()),
        ]
    });
    texts.flatten().map(str::len).sum()
}

/// The operator's own endpoints, and any package that has been tested.
fn versioned(entry: &Entry) -> Vec<(EndpointId, EndpointUrl)> {
    let own = entry.endpoints.iter().map(|scored| &scored.endpoint).filter(|endpoint| endpoint.target.own);
    let package = entry.agent.profile.tested_package.iter();
    own.map(|endpoint| (endpoint.id, endpoint.target.url.clone()))
        .chain(package.map(|tested| (tested.id, EndpointUrl::of_command(entry.agent.handle.as_str()))))
        .collect()
}
