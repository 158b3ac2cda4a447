use assay_model::{
    AgentId, EndpointUrl, Handle, ListingState, Package, Probe, Protocol, RawJson, Record, Status, Unprobeable,
    Visibility, Window,
};
use assay_scoring::{ComponentScore, Score, operational};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::index::{Entry, Scored};

/// An agent, as its best endpoint shows it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AgentSummary {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
    pub description: Option<String>,
    pub provider: Option<String>,
    pub protocol: Option<Protocol>,
    /// `null` where there is nothing to probe, as for a package.
    pub endpoint_url: Option<EndpointUrl>,
    pub status: Status,
    /// Why it is degraded, down or unmeasured.
    pub status_reason: Option<String>,
    pub last_probed_at: Option<Timestamp>,
    pub operational_score: Option<f64>,
    /// The points that were measured: 100, or 45 behind a login or a paywall.
    pub max_score: Option<f64>,
    /// Less than 24 hours have been observed.
    pub provisional: bool,
    pub uptime_30d: Option<f64>,
    pub p95_latency_ms: Option<u32>,
    pub auth_required: Option<bool>,
    pub payment_enabled: Option<bool>,
    pub price_usd: Option<f64>,
    pub skill_count: Option<u64>,
    pub sources: Vec<String>,
    pub deprecated: bool,
    pub visibility: Visibility,
}

impl AgentSummary {
    pub(crate) fn of(entry: &Entry) -> Self {
        let (agent, best, health) = (&entry.agent, entry.best(), entry.health());
        let url = best.map(|best| &best.endpoint.target.url);
        let name =
            agent.profile.name.as_deref().or_else(|| health?.declared_name.as_deref()).or(url.map(EndpointUrl::label));
        let status_reason = match health {
            None => Some("it has no endpoint to probe".to_owned()),
            Some(health) if health.probed_at.is_none() => Some("it has not been probed yet".to_owned()),
            Some(health) => health.cause.clone(),
        };
        Self {
            id: agent.id.clone(),
            handle: agent.handle.clone(),
            name: name.unwrap_or(agent.handle.as_str()).to_owned(),
            description: agent.profile.description.clone().or_else(|| health?.declared_description.clone()),
            provider: agent.profile.provider.clone(),
            protocol: entry.protocol(),
            endpoint_url: url.cloned(),
            status: entry.status(),
            status_reason,
            last_probed_at: health.and_then(|health| health.probed_at),
            operational_score: best.and_then(|best| best.score),
            max_score: best.and_then(|best| best.score.map(|_| best.max_score)),
            provisional: health.is_none_or(|health| operational::is_provisional(&health.window)),
            uptime_30d: health.and_then(|health| health.window.uptime),
            p95_latency_ms: health.and_then(|health| health.window.p95_latency_ms),
            auth_required: health.and_then(|health| health.auth_required),
            payment_enabled: health.and_then(|health| health.last_up_at.map(|_| health.payment.is_some())),
            price_usd: health.and_then(|health| health.payment.as_ref()?.price.price_usd),
            skill_count: health.and_then(|health| health.skill_count),
            sources: agent.profile.sources.clone(),
            deprecated: agent.profile.deprecated,
            visibility: agent.profile.visibility,
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AgentList {
    /// How many agents match, on all pages.
    pub total: usize,
    pub agents: Vec<AgentSummary>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Ranking {
    pub board: String,
    pub methodology: String,
    pub version: String,
    /// How many agents match, on all pages, ranked or not.
    pub total: usize,
    pub agents: Vec<RankedAgent>,
}

/// An agent with its place on a board, and the working of its score.
#[derive(Debug, Serialize, ToSchema)]
pub struct RankedAgent {
    /// Ties share a rank. `null` until it is evidence-ready.
    pub rank: Option<usize>,
    #[serde(flatten)]
    pub agent: AgentSummary,
    pub score: Option<f64>,
    pub coverage: f64,
    pub evidence_ready: bool,
    /// What it lacks to be ranked.
    pub reasons: Vec<String>,
    pub components: Vec<ComponentScore>,
}

impl RankedAgent {
    pub(crate) fn new(rank: Option<usize>, entry: &Entry, score: Score) -> Self {
        let Score { score, coverage, evidence_ready, reasons, components, .. } = score;
        Self { rank, agent: AgentSummary::of(entry), score, coverage, evidence_ready, reasons, components }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AgentDetail {
    #[serde(flatten)]
    pub ranked: RankedAgent,
    pub first_seen_at: Timestamp,
    /// Best first.
    pub endpoints: Vec<EndpointDetail>,
    /// The one that describes the agent first.
    pub listings: Vec<ListingView>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct EndpointDetail {
    pub url: EndpointUrl,
    pub status: Status,
    pub score: Score,
    /// The evidence that the score was computed from.
    pub window: Window,
    pub latest_probe: Option<Probe>,
}

impl EndpointDetail {
    pub(crate) fn new(Scored { endpoint, .. }: &Scored, score: Score, latest_probe: Option<Probe>) -> Self {
        Self {
            url: endpoint.target.url.clone(),
            status: endpoint.health.status,
            score,
            window: endpoint.health.window.clone(),
            latest_probe,
        }
    }

    /// The evidence behind one component of its score, in words; `None` where unmeasured.
    pub fn evidence_for(&self, component: &ComponentScore) -> Option<String> {
        operational::evidence(&self.window, component.inputs.keys().next()?)
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ListingView {
    pub source: String,
    /// What the source calls it.
    pub key: String,
    pub state: ListingState,
    pub version: Option<String>,
    pub homepage: Option<String>,
    pub repository: Option<String>,
    pub packages: Vec<Package>,
    pub unprobeable: Vec<Unprobeable>,
    pub updated_at: Option<Timestamp>,
    /// The source's own record.
    #[schema(value_type = Option<Object>)]
    pub received: Option<RawJson>,
}

impl From<Record> for ListingView {
    fn from(Record { listing, raw }: Record) -> Self {
        Self {
            source: listing.source,
            key: listing.key,
            state: listing.state,
            version: listing.version,
            homepage: listing.homepage,
            repository: listing.repository,
            packages: listing.packages,
            unprobeable: listing.unprobeable,
            updated_at: listing.updated_at,
            received: RawJson::parse(raw),
        }
    }
}
