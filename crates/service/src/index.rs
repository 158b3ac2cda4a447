//! The read model: every agent in memory, in the operational board's order, following the store.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{self, AtomicBool};
use std::time::Duration;

use assay_model::{Agent, AgentId, Endpoint, EndpointUrl, Health, Status, Viewer, Window, text};
use assay_scoring::{Methodology, operational};
use assay_sources::{FILE_SOURCE, REGISTRIES};
use assay_store::{AgentChange, Changes};
use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::{Error, Result, Service};

/// How stale an answer may be.
const FRESH_FOR: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Cache {
    current: Mutex<(Arc<Index>, Option<Instant>)>,
    invalidated: AtomicBool,
}

#[derive(Default, Clone)]
pub(crate) struct Index {
    revision: i64,
    ordered: Vec<Arc<Entry>>,
    /// By id and by handle.
    names: HashMap<Arc<str>, Name>,
}

#[derive(Clone)]
enum Name {
    Of(Arc<Entry>),
    MergedInto(AgentId),
}

pub(crate) struct Entry {
    pub agent: Agent,
    /// Best first.
    pub endpoints: Vec<Scored>,
}

/// An endpoint and the figures of its operational score. The working is redone when it is asked for.
pub(crate) struct Scored {
    pub endpoint: Endpoint,
    pub score: Option<f64>,
    pub max_score: f64,
    /// What ranks compare; `None` until it is evidence-ready.
    pub merit: Option<f64>,
}

impl Cache {
    /// Makes the next read see this process's own writes.
    pub fn invalidate(&self) {
        self.invalidated.store(true, atomic::Ordering::Release);
    }
}

impl Service {
    pub(crate) async fn index(&self) -> Result<Arc<Index>> {
        let mut current = self.0.index.current.lock().await;
        let (index, checked) = &mut *current;
        if self.0.index.invalidated.swap(false, atomic::Ordering::AcqRel)
            || checked.is_none_or(|at| at.elapsed() > FRESH_FOR)
        {
            *checked = None;
            let changes = self.store().changes_since(index.revision).await?;
            if !changes.agents.is_empty() {
                Arc::make_mut(index).apply(changes, &self.methodologies().operational, Timestamp::now());
            }
            *checked = Some(Instant::now());
        }
        Ok(index.clone())
    }

    /// An agent by id or handle, or else by an endpoint's URL or its name in a registry.
    pub(crate) async fn find(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        let index = self.index().await?;
        let mut found = index.named(name).or_else(|| index.at_url(name));
        for source in REGISTRIES.iter().map(|registry| registry.name()).chain([FILE_SOURCE]) {
            if found.is_none() {
                found = self.store().agent_listed_as(source, name).await?.and_then(|id| index.named(&id.0));
            }
        }
        found.filter(|entry| viewer.sees(entry.agent.profile.visibility)).cloned().ok_or_else(|| {
            let typed = text::excerpt(name, 80);
            let near = index
                .visible(viewer)
                .map(|entry| entry.agent.handle.as_str())
                .filter(|handle| handle.len().abs_diff(typed.len()) <= 3);
            let hint = text::closest(&typed, near).map(|handle| format!("; did you mean `{handle}`?"));
            Error::NotFound(format!("no agent is called `{typed}`{}", hint.unwrap_or_default()))
        })
    }
}

impl Index {
    pub fn visible(&self, viewer: Viewer) -> impl Iterator<Item = &Arc<Entry>> {
        self.ordered.iter().filter(move |entry| viewer.sees(entry.agent.profile.visibility))
    }

    /// The agents with an endpoint, each with its rank among those that the viewer sees. Ties share one.
    pub fn board(&self, viewer: Viewer) -> impl Iterator<Item = (Option<usize>, &Arc<Entry>)> {
        let mut leader = (0, None);
        self.visible(viewer).filter(|entry| entry.best().is_some()).zip(1..).map(move |(entry, place)| {
            if entry.merit() != leader.1 {
                leader = (place, entry.merit());
            }
            (entry.merit().map(|_| leader.0), entry)
        })
    }

    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.ordered.iter().flat_map(|entry| &entry.endpoints).map(|scored| &scored.endpoint)
    }

    fn named(&self, name: &str) -> Option<&Arc<Entry>> {
        const LONGEST_CHAIN: usize = 32;
        let mut found = self.names.get(name.to_ascii_lowercase().as_str())?;
        for _ in 0..LONGEST_CHAIN {
            match found {
                Name::Of(entry) => return Some(entry),
                Name::MergedInto(id) => found = self.names.get(id.0.as_str())?,
            }
        }
        None
    }

    fn at_url(&self, url: &str) -> Option<&Arc<Entry>> {
        let key = url.parse::<EndpointUrl>().ok()?.key();
        self.ordered.iter().find(|entry| entry.endpoints.iter().any(|scored| scored.endpoint.target.url.key() == key))
    }

    fn apply(&mut self, changes: Changes, methodology: &Methodology, now: Timestamp) {
        let mut replaced = std::collections::HashSet::new();
        let mut arrivals = Vec::new();
        for change in changes.agents {
            let (id, handle, name) = match change {
                AgentChange::Live(agent, endpoints) => {
                    let entry = Arc::new(Entry::new(agent, endpoints, methodology, now));
                    arrivals.push(entry.clone());
                    (entry.agent.id.clone(), entry.agent.handle.clone(), Some(Name::Of(entry)))
                }
                AgentChange::Ended { id, handle, merged_into } => (id, handle, merged_into.map(Name::MergedInto)),
            };
            for key in [id.0.as_str(), handle.as_str()] {
                match &name {
                    Some(name) => self.names.insert(key.into(), name.clone()),
                    None => self.names.remove(key),
                };
            }
            replaced.insert(id);
        }
        self.ordered.retain(|entry| !replaced.contains(&entry.agent.id));
        self.ordered.append(&mut arrivals);
        // A stable sort is close to linear on a list that is mostly in order.
        self.ordered.sort_by(|a, b| compare(a.best(), b.best()).then_with(|| a.agent.handle.cmp(&b.agent.handle)));
        self.revision = changes.revision;
    }
}

impl Entry {
    fn new(agent: Agent, endpoints: Vec<Endpoint>, methodology: &Methodology, now: Timestamp) -> Self {
        let score = |mut endpoint: Endpoint| {
            if operational::has_expired(&endpoint.health.window, now) {
                endpoint.health.window = Window::default();
            }
            let score = methodology.score(&operational::facts(&endpoint.health.window));
            Scored {
                endpoint,
                score: score.score,
                max_score: score.max_score,
                merit: score.unrounded.filter(|_| score.evidence_ready),
            }
        };
        let mut endpoints: Vec<Scored> = endpoints.into_iter().map(score).collect();
        // An agent with any endpoint that works is not down, whatever the others once scored.
        let is_up = |scored: &Scored| scored.endpoint.health.status.is_up() == Some(true);
        endpoints.sort_by(|a, b| {
            is_up(b).cmp(&is_up(a)).then(compare(Some(a), Some(b))).then(a.endpoint.id.cmp(&b.endpoint.id))
        });
        Self { agent, endpoints }
    }

    pub fn best(&self) -> Option<&Scored> {
        self.endpoints.first()
    }

    pub fn health(&self) -> Option<&Health> {
        self.best().map(|best| &best.endpoint.health)
    }

    pub fn status(&self) -> Status {
        self.health().map_or(Status::Unknown, |health| health.status)
    }

    pub fn protocol(&self) -> Option<assay_model::Protocol> {
        let best = self.best().map(|best| &best.endpoint);
        best.and_then(|endpoint| endpoint.health.protocol.or(endpoint.target.protocol)).or(self.agent.profile.protocol)
    }

    fn merit(&self) -> Option<f64> {
        self.best()?.merit
    }
}

/// By points, then status, then latency; anything measured before nothing.
fn compare(a: Option<&Scored>, b: Option<&Scored>) -> Ordering {
    let merit = |scored: Option<&Scored>| scored.map_or(-2.0, |scored| scored.merit.unwrap_or(-1.0));
    let rest = |scored: Option<&Scored>| {
        scored
            .map(|scored| &scored.endpoint.health)
            .map(|health| (health.status, health.window.p95_latency_ms.unwrap_or(u32::MAX)))
    };
    merit(b).total_cmp(&merit(a)).then_with(|| rest(a).cmp(&rest(b)))
}
