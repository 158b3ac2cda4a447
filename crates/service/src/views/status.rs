use assay_model::{AgentId, Declaration, EndpointUrl, Finding, Handle, Payment, Probe, Protocol, Skill, Status};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::AgentSummary;
use super::agent::status_reason;
use assay_search::Entry;

/// The latest probe of an agent's best endpoint.
#[derive(Debug, Serialize, ToSchema)]
pub struct AgentStatus {
    pub agent_id: AgentId,
    pub handle: Handle,
    pub endpoint_url: Option<EndpointUrl>,
    pub status: Status,
    pub status_reason: Option<String>,
    /// Whether the status counts as up.
    pub is_alive: Option<bool>,
    pub http_status: Option<u16>,
    /// Of the timed call, or else of the first reply.
    pub response_time_ms: Option<f64>,
    pub tls_valid: Option<bool>,
    /// The highest tier measured: 1 availability, 2 conformance, 3 performance.
    pub probe_tier: u8,
    pub timestamp: Option<Timestamp>,
    pub findings: Vec<Finding>,
}

impl AgentStatus {
    pub(crate) fn new(entry: &Entry, latest: Option<&Probe>) -> Self {
        // The probe was read after the entry, and may be the newer.
        let status = latest.map_or(entry.status(), |probe| probe.status);
        let cause = |probe: &Probe| probe.cause().map(|cause| cause.seen.clone());
        Self {
            agent_id: entry.agent.id.clone(),
            handle: entry.agent.handle.clone(),
            endpoint_url: entry.best().map(|best| best.endpoint.target.url.clone()),
            status,
            status_reason: latest.map_or_else(|| status_reason(entry.health()), cause),
            is_alive: status.is_up(),
            http_status: latest.and_then(|probe| probe.http_status),
            response_time_ms: latest
                .and_then(|probe| probe.timed_call.as_ref().map(|call| call.latency_ms).or(probe.timings.reply_ms)),
            tls_valid: latest.and_then(|probe| probe.tls_valid),
            probe_tier: latest.map_or(0, Probe::tier_reached),
            timestamp: latest.map(|probe| probe.probed_at),
            findings: latest.map(|probe| probe.findings.clone()).unwrap_or_default(),
        }
    }
}

/// What an agent can do.
#[derive(Debug, Serialize, ToSchema)]
pub struct Capabilities {
    pub agent_id: AgentId,
    pub protocol: Option<Protocol>,
    pub auth_required: Option<bool>,
    pub payment: Option<Payment>,
    pub according_to: Provenance,
    #[serde(flatten)]
    pub declaration: Declaration,
}

/// The endpoint's own word is used once it has been heard; until then, its listing's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    Endpoint,
    Listing,
}

impl Capabilities {
    pub(crate) fn declared(entry: &Entry, declaration: Declaration) -> Self {
        let summary = AgentSummary::of(entry);
        Self {
            agent_id: summary.id,
            protocol: summary.protocol,
            auth_required: summary.auth_required,
            payment: entry.health().and_then(|health| health.payment.clone()),
            according_to: Provenance::Endpoint,
            declaration: Declaration { name: declaration.name.or(Some(summary.name)), ..declaration },
        }
    }

    pub(crate) fn listed(entry: &Entry, skills: Vec<Skill>) -> Self {
        let declaration =
            Declaration { description: entry.agent.profile.description.clone(), skills, ..Declaration::default() };
        Self { according_to: Provenance::Listing, ..Self::declared(entry, declaration) }
    }
}
