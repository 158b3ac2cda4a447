//! An entry as bytes. It is JSON, since the model's types leave out empty fields, which only that can read back.

use assay_model::{
    Agent, AgentId, Endpoint, EndpointId, Handle, Health, Profile, Reputation, Skill, StartSummary, Target,
    TestedPackage,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::labels::{Capabilities, Topics};
use crate::{Entry, Scored};

#[derive(Serialize, Deserialize)]
struct EncodedEntry {
    id: AgentId,
    handle: Handle,
    profile: Profile,
    /// A profile's own JSON leaves out these two.
    package: Option<EncodedPackage>,
    tasks: Vec<String>,
    first_seen_at: Timestamp,
    endpoints: Vec<EncodedEndpoint>,
    reputation: Option<(Reputation, f64)>,
    withdrawn: Option<String>,
    examples: Vec<String>,
    topics: Topics,
    capabilities: Vec<Capabilities>,
}

#[derive(Serialize, Deserialize)]
struct EncodedPackage(i64, StartSummary, Option<Vec<Skill>>, bool);

#[derive(Serialize, Deserialize)]
struct EncodedEndpoint {
    id: i64,
    target: Target,
    health: Health,
    /// Whether its version is unapproved, and whether it was rejected. A health's own JSON leaves them out.
    drift: (bool, bool),
    skills: Option<Vec<Skill>>,
    score: Option<f64>,
    max_score: f64,
    merit: Option<f64>,
    bounds: [f64; 2],
}

pub(crate) fn encode(entry: &Entry) -> serde_json::Result<Vec<u8>> {
    let Entry { agent, endpoints, reputation, withdrawn, examples, topics, capabilities } = entry.clone();
    let Agent { id, handle, mut profile, first_seen_at } = agent;
    let package = profile.tested_package.take();
    let bytes = serde_json::to_vec(&EncodedEntry {
        id,
        handle,
        package: package.map(|it| EncodedPackage(it.id.0, it.summary, it.skills, it.has_unapproved_drift)),
        tasks: std::mem::take(&mut profile.confirmed_tasks),
        profile,
        first_seen_at,
        endpoints: endpoints.into_iter().map(EncodedEndpoint::from).collect(),
        reputation,
        withdrawn,
        examples,
        topics,
        capabilities,
    })?;
    debug_assert!(
        decode(&bytes).is_ok_and(|again| again.agent == entry.agent && again.endpoints == entry.endpoints),
        "a field of `{}` is lost in the cache",
        entry.agent.handle
    );
    Ok(bytes)
}

pub(crate) fn decode(bytes: &[u8]) -> serde_json::Result<Entry> {
    let it: EncodedEntry = serde_json::from_slice(bytes)?;
    let tested_package = it.package.map(|EncodedPackage(id, summary, skills, has_drift)| {
        Box::new(TestedPackage::new(EndpointId(id), summary, skills, has_drift))
    });
    let profile = Profile { tested_package, confirmed_tasks: it.tasks, ..it.profile };
    let mut endpoints: Vec<Scored> = it.endpoints.into_iter().map(Scored::from).collect();
    endpoints.shrink_to_fit();
    Ok(Entry {
        agent: Agent { id: it.id, handle: it.handle, profile, first_seen_at: it.first_seen_at },
        endpoints,
        reputation: it.reputation,
        withdrawn: it.withdrawn,
        examples: it.examples,
        topics: it.topics,
        capabilities: it.capabilities,
    })
}

impl From<Scored> for EncodedEndpoint {
    fn from(Scored { endpoint, skills, score, max_score, merit, bounds }: Scored) -> Self {
        let Endpoint { id, target, health } = endpoint;
        let drift = (health.has_unapproved_drift, health.has_rejected_version);
        Self { id: id.0, target, health, drift, skills, score, max_score, merit, bounds }
    }
}

impl From<EncodedEndpoint> for Scored {
    fn from(encoded: EncodedEndpoint) -> Self {
        let EncodedEndpoint { id, target, mut health, drift, skills, score, max_score, merit, bounds } = encoded;
        (health.has_unapproved_drift, health.has_rejected_version) = drift;
        Self { endpoint: Endpoint { id: EndpointId(id), target, health }, skills, score, max_score, merit, bounds }
    }
}
