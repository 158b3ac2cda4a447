use std::collections::BTreeMap;

use assay_ledger::TagSummary;
use assay_model::{
    AgentId, Arrangement, CheckRun, Compatibility, Credit, EndpointUrl, Framework, Handle, Health, ListingState, Owner,
    Package, Probe, Protocol, RawJson, Record, Signal, StartSummary, StartTest, Status, Unprobeable, Visibility,
    Window,
};
use assay_scoring::{ComponentScore, Score, operational};
use assay_search::{Boards, Category, Entry, Factors, Hit, LinkView, Scored};
use jiff::Timestamp;
use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;

use super::{
    BoardScore, Conformance, FeedbackSummary, FieldSources, RankedAgent, ReputationView, ScoreBreakdown, SignalView,
};

/// An agent, as its best endpoint shows it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AgentSummary {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
    pub description: Option<String>,
    pub provider: Option<String>,
    pub protocol: Option<Protocol>,
    /// `null` where there is nothing to probe, as for a package. A command of the operator's has `stdio:NAME`.
    pub endpoint_url: Option<EndpointUrl>,
    pub status: Status,
    /// Why it is degraded, down or unmeasured.
    pub status_reason: Option<String>,
    pub last_probed_at: Option<Timestamp>,
    /// Whether its package started in its latest test; `null` without one.
    pub starts: Option<bool>,
    /// That test. Absent without one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_test: Option<StartSummary>,
    pub operational_score: Option<f64>,
    /// The operational points that were measured: 100, or 45 behind a login or a paywall. In another board's
    /// ranking, what that board's `score` is out of.
    pub max_score: Option<f64>,
    /// Less than 24 hours have been observed.
    pub provisional: bool,
    pub uptime_30d: Option<f64>,
    pub p95_latency_ms: Option<u32>,
    pub auth_required: Option<bool>,
    /// Its endpoint states payment terms, or it was registered with a price.
    pub payment_enabled: Option<bool>,
    /// Of one call. If it answers without payment terms, the lowest that it was registered with, or else 0.
    pub price_usd: Option<f64>,
    /// 0 without a ledger record.
    pub trust_class: u8,
    /// Its score on the `reputation` board; `null` without an owner.
    pub reputation_score: Option<f64>,
    pub owner: Option<Owner>,
    pub skill_count: Option<u64>,
    /// The first 20, in alphabetical order.
    pub capabilities: Vec<String>,
    pub categories: Vec<Category>,
    pub frameworks: Vec<Framework>,
    pub sources: Vec<String>,
    /// The domain of its endpoint, or without one its provider.
    pub publisher: Option<String>,
    /// To be shown beside it, by the licence of the source that describes it.
    pub credit: Option<Credit>,
    pub deprecated: bool,
    /// No source lists it any longer, so it is not probed.
    pub retired: bool,
    pub visibility: Visibility,
    /// Why the operator's policy keeps it out of routes and the registry.
    pub withdrawn: Option<String>,
    /// How well it matches the query's text, as a share of the best match. Absent without text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<f64>,
    /// The chance that it does the task, in a search or a route with text. It says nothing of whether it is up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// With `explain`: what that follows from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factors: Option<Factors>,
    /// With `explain`: the tool or skill that fits best, or up to eight that fit equally.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub matched_tools: Vec<String>,
    /// In an export: the value that counts, of each signal that is measured.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(ignore, value_type = Object)]
    pub signals: BTreeMap<Signal, f64>,
    /// For a list that is ordered by it. JSON has it in [`AgentDetail`].
    #[serde(skip)]
    pub first_seen_at: Timestamp,
}

impl AgentSummary {
    pub(crate) fn of(entry: &Entry) -> Self {
        Self::at(entry, 0, None)
    }

    pub(crate) fn found(hit: &Hit) -> Self {
        let (factors, tools) = hit.explanation.clone().unzip();
        let (confidence, matched_tools) = (hit.confidence.map(thousandths), tools.unwrap_or_default());
        Self { confidence, factors, matched_tools, ..Self::at(&hit.entry, 0, hit.relevance) }
    }

    pub(crate) fn exported(hit: &Hit, boards: &Boards) -> Self {
        let known = boards.signals(&hit.entry.agent.id);
        let values =
            known.into_iter().flat_map(|known| Signal::VARIANTS.iter().filter_map(|it| Some((*it, known.value(*it)?))));
        Self { signals: values.collect(), ..Self::found(hit) }
    }

    /// The agent as the endpoint in one `place` shows it.
    pub(super) fn at(entry: &Entry, place: usize, relevance: Option<f32>) -> Self {
        const CAPABILITIES_SHOWN: usize = 20;
        let (agent, scored) = (&entry.agent, entry.endpoints.get(place));
        let health = scored.map(|scored| &scored.endpoint.health);
        Self {
            id: agent.id.clone(),
            handle: agent.handle.clone(),
            name: entry.name().to_owned(),
            description: entry.description().map(str::to_owned),
            provider: agent.profile.provider.clone(),
            protocol: entry.protocol_at(place),
            endpoint_url: scored.map(|scored| scored.endpoint.target.url.clone()),
            status: health.map_or(Status::Unknown, |health| health.status),
            status_reason: status_reason(health),
            last_probed_at: health.and_then(|health| health.probed_at),
            starts: entry.start_test().and_then(|test| test.verdict.starts()),
            start_test: entry.start_test().cloned(),
            operational_score: scored.and_then(|scored| scored.score),
            max_score: scored.and_then(|scored| scored.score.map(|_| scored.max_score)),
            provisional: health.is_none_or(|health| operational::is_provisional(&health.window)),
            uptime_30d: health.and_then(|health| health.window.uptime),
            p95_latency_ms: health.and_then(|health| health.window.p95_latency_ms),
            auth_required: scored.and_then(|scored| entry.asks_for_credentials(scored)),
            payment_enabled: entry.asks_for_payment(place),
            price_usd: entry.priced_at(place).map(|(price, _)| price),
            trust_class: entry.trust_class(),
            reputation_score: entry.reputation.map(|(_, score)| (score * 1e4).round() / 1e4),
            owner: agent.profile.owner.clone(),
            skill_count: health.and_then(|health| health.skill_count).or_else(|| entry.start_test()?.tool_count),
            capabilities: entry.capabilities_at(place).take(CAPABILITIES_SHOWN).map(str::to_owned).collect(),
            categories: entry.categories().collect(),
            frameworks: entry.frameworks().collect(),
            sources: agent.profile.sources.clone(),
            publisher: entry.publisher().map(str::to_owned),
            credit: agent.profile.credit.clone(),
            retired: agent.profile.retired,
            deprecated: agent.profile.deprecated,
            withdrawn: entry.withdrawn.clone(),
            visibility: agent.profile.visibility,
            relevance: relevance.map(thousandths),
            confidence: None,
            factors: None,
            matched_tools: Vec::new(),
            signals: BTreeMap::new(),
            first_seen_at: agent.first_seen_at,
        }
    }
}

pub(super) fn thousandths(share: f32) -> f64 {
    (f64::from(share) * 1000.0).round() / 1000.0
}

pub(super) fn status_reason(health: Option<&Health>) -> Option<String> {
    match health {
        None => Some("it has no endpoint to probe".to_owned()),
        Some(health) if health.probed_at.is_none() => Some("it has not been probed yet".to_owned()),
        Some(health) => health.cause.clone(),
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AgentDetail {
    #[serde(flatten)]
    pub ranked: RankedAgent,
    pub score_breakdown: ScoreBreakdown,
    pub conformance_status: Option<Conformance>,
    /// The last seven days against the rest of the 30, by five points or more.
    pub trend: Option<operational::Trend>,
    /// Its place on each of the other boards that it is on.
    pub boards: Vec<BoardScore>,
    /// On each board, the components that could add the most.
    pub gains: Vec<assay_scoring::Gain>,
    /// The values behind those.
    pub signals: Vec<SignalView>,
    /// Its owner's record in the ledger.
    pub reputation: Option<ReputationView>,
    /// ERC-8004 feedback on its identities, by tag.
    pub chain_feedback: Vec<TagSummary>,
    pub feedback: FeedbackSummary,
    pub field_sources: FieldSources,
    /// Its repository and packages.
    pub links: Vec<LinkView>,
    /// As its listing gives them.
    pub tags: Vec<String>,
    pub first_seen_at: Timestamp,
    /// Best first.
    pub endpoints: Vec<EndpointDetail>,
    #[serde(flatten)]
    pub compatibility: Compatibility,
    /// The latest run of its checks, for an agent in the fleet.
    pub check_run: Option<CheckRun>,
    /// The latest start test of its package, in full.
    pub package_test: Option<StartTest>,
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
    /// What the source says that its name is.
    pub name: Option<String>,
    pub state: ListingState,
    /// Whether the operator merged it, or set it apart.
    pub arranged: Option<&'static str>,
    pub credit: Option<Credit>,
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
            name: listing.name,
            state: listing.state,
            arranged: listing.arrangement.map(|how| if how == Arrangement::Apart { "apart" } else { "merged" }),
            credit: listing.credit,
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
