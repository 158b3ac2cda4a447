//! An agent as the read model holds it.

use std::cmp::Reverse;

use assay_model::{
    Agent, AgentId, CallCheckResult, ClientApp, Endpoint, EndpointId, EndpointUrl, Framework, Handle, Health,
    OPERATOR_SOURCE, Profile, Protocol, REGISTRATION_SOURCE, Reputation, Skill, StartSummary, Status, Window,
};
use assay_scoring::{BoardMember, Facts, Methodology, operational};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Category;
use crate::document::Document;
use crate::labels::{Capabilities, Topics};

#[derive(Clone)]
pub struct Entry {
    pub agent: Agent,
    /// Best first.
    pub endpoints: Vec<Scored>,
    /// Its owner's, with the score that it earns.
    pub reputation: Option<(Reputation, f64)>,
    /// Why the operator's policy keeps it out of routes and the registry.
    pub withdrawn: Option<String>,
    /// Tasks that its table in the settings says it does.
    pub examples: Vec<String>,
    pub(crate) topics: Topics,
    /// One for each endpoint, or one for an agent with none.
    pub(crate) capabilities: Vec<Capabilities>,
}

/// An endpoint and the figures of its operational score. The breakdown is redone when it is asked for.
#[derive(Clone, PartialEq)]
pub struct Scored {
    pub endpoint: Endpoint,
    /// An outline of its skills or tools, once it has declared any.
    pub skills: Option<Vec<Skill>>,
    pub score: Option<f64>,
    pub max_score: f64,
    /// What ranks compare; `None` until it is evidence-ready.
    pub merit: Option<f64>,
    /// What that may truly be.
    pub bounds: [f64; 2],
}

/// Whose word a field is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StatedBy {
    Endpoint,
    Listing,
}

/// The operational board's order: by points, then status, then latency. The least is the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SortKey(Reverse<u64>, Status, u32);

impl Entry {
    pub fn new(
        agent: Agent,
        endpoints: Vec<(Endpoint, Option<Vec<Skill>>)>,
        methodology: &Methodology,
        now: Timestamp,
    ) -> Self {
        let score = |(mut endpoint, skills): (Endpoint, _)| {
            if operational::has_expired(&endpoint.health.window, now) {
                endpoint.health.window = Window::default();
            }
            let score = methodology.assess_one(&operational::facts(&endpoint.health.window), None);
            let merit = score.unrounded.filter(|_| score.evidence_ready);
            let extremes = merit.zip(merit.and_then(|_| endpoint.health.window.extremes()));
            let bounds = extremes.map_or([0.0; 2], |(merit, extremes)| methodology.widen([merit; 2], &extremes));
            Scored { endpoint, skills, score: score.score, max_score: score.max_score, merit, bounds }
        };
        let mut endpoints: Vec<Scored> = endpoints.into_iter().map(score).collect();
        endpoints.shrink_to_fit();
        // An agent with any endpoint that works is not down, whatever the others once scored.
        let is_up = |scored: &Scored| scored.endpoint.health.status.is_up() == Some(true);
        endpoints.sort_by_key(|scored| (!is_up(scored), SortKey::of(Some(scored)), scored.endpoint.id));

        let mut entry = Self { agent, endpoints, ..Self::blank() };
        let profile = &entry.agent.profile;
        let capabilities: Vec<_> =
            entry.places().map(|place| Capabilities::of(entry.skills_at(place), &profile.tags)).collect();
        (entry.topics, entry.capabilities) =
            (Topics::of(&entry.document_at(0), &capabilities, &profile.frameworks), capabilities);
        entry
    }

    pub(crate) fn blank() -> Self {
        let (id, handle) = (AgentId(String::new()), Handle(String::new()));
        Self {
            agent: Agent { id, handle, profile: Profile::default(), first_seen_at: Timestamp::UNIX_EPOCH },
            endpoints: Vec::new(),
            reputation: None,
            withdrawn: None,
            examples: Vec::new(),
            topics: Topics::default(),
            capabilities: Vec::new(),
        }
    }

    pub fn best(&self) -> Option<&Scored> {
        self.endpoints.first()
    }

    /// Whoever sees a private agent is taken to have the credentials that it is probed with. A stranger is not.
    pub fn asks_for_credentials(&self, Scored { endpoint, .. }: &Scored) -> Option<bool> {
        let has_credentials = endpoint.target.has_credentials || endpoint.health.is_logged_in;
        let is_gated = has_credentials && self.agent.profile.visibility == assay_model::Visibility::Public;
        endpoint.health.auth_required.map(|was_turned_away| was_turned_away || is_gated)
    }

    pub fn health(&self) -> Option<&Health> {
        self.best().map(|best| &best.endpoint.health)
    }

    /// What the probes of its best endpoint show.
    pub(crate) fn probe_facts(&self) -> Facts {
        self.health().map(|health| health.window.facts()).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        let label = || self.best().map(|best| best.endpoint.target.url.label());
        self.named().map(|(name, _)| name).or_else(label).unwrap_or(self.agent.handle.as_str())
    }

    pub fn description(&self) -> Option<&str> {
        self.described().map(|(description, _)| description)
    }

    /// An MCP server's own name is meant for programs, so a listing's stands over it. An A2A card's is meant for people,
    /// and is fresher than a directory's copy of it. One that a template or an SDK gave comes last.
    pub fn named(&self) -> Option<(&str, StatedBy)> {
        let Profile { name, voice, .. } = &self.agent.profile;
        let declared = self.health().and_then(|health| Some((health.declared_name.as_deref()?, StatedBy::Endpoint)));
        let listed = name.as_deref().map(|name| (name, StatedBy::Listing));
        let is_chosen = voice == OPERATOR_SOURCE || voice == REGISTRATION_SOURCE;
        let gives_way = |name| !is_chosen && (is_placeholder(name) || self.protocol() == Some(Protocol::A2a));
        let telling = declared.filter(|(name, _)| !is_placeholder(name));
        listed.filter(|(name, _)| !gives_way(name)).or(telling).or(listed).or(declared)
    }

    /// An MCP server's instructions are written for a model, so they describe it only where nothing else does.
    pub fn described(&self) -> Option<(&str, StatedBy)> {
        let declared = self.health().and_then(|health| health.declared_description.as_deref());
        let instructions = || Some((self.health()?.declared_instructions.as_deref()?, StatedBy::Endpoint));
        let declared = declared.map(|text| (text, StatedBy::Endpoint));
        let listed = self.agent.profile.description.as_deref().map(|text| (text, StatedBy::Listing));
        // The operator's word or a proven owner's, then the endpoint's, then a stranger's listing.
        let first = if self.is_vouched_for() { listed.or(declared) } else { declared.or(listed) };
        first.or_else(instructions)
    }

    fn is_vouched_for(&self) -> bool {
        let Profile { voice, owner, .. } = &self.agent.profile;
        voice == OPERATOR_SOURCE
            || (voice == REGISTRATION_SOURCE && owner.as_ref().is_some_and(|owner| owner.proof.is_some()))
    }

    /// Who runs it, as far as can be told: its endpoint's domain, or else whom its listing names.
    pub fn publisher(&self) -> Option<&str> {
        let url = self.best().map(|best| &best.endpoint.target.url).filter(|url| !url.is_command());
        url.map(EndpointUrl::party).or(self.agent.profile.provider.as_deref())
    }

    pub fn status(&self) -> Status {
        self.health().map_or(Status::Unknown, |health| health.status)
    }

    pub fn protocol(&self) -> Option<Protocol> {
        self.protocol_at(0)
    }

    pub fn merit(&self) -> Option<f64> {
        self.best()?.merit
    }

    pub fn trust_class(&self) -> u8 {
        self.reputation.map_or(0, |(reputation, _)| reputation.class())
    }

    /// What the endpoint asks for. Where it asks for nothing, the price that it was registered with.
    pub fn priced_at(&self, place: usize) -> Option<(f64, StatedBy)> {
        let health = self.endpoints.get(place).map(|scored| &scored.endpoint.health);
        let listed = self.agent.profile.price_usd.filter(|_| health.is_none_or(|health| health.payment.is_none()));
        listed
            .map(|price| (price, StatedBy::Listing))
            .or(health.and_then(Health::price_usd).map(|price| (price, StatedBy::Endpoint)))
    }

    /// By its endpoint's terms, or by the price that it was registered with.
    pub fn asks_for_payment(&self, place: usize) -> Option<bool> {
        if self.agent.profile.price_usd.is_some_and(|price| price > 0.0) {
            return Some(true);
        }
        self.endpoints.get(place)?.endpoint.health.payment_enabled()
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        self.topics.categories.iter()
    }

    pub fn frameworks(&self) -> impl Iterator<Item = Framework> {
        self.topics.frameworks.iter()
    }

    pub fn capabilities_at(&self, place: usize) -> impl Iterator<Item = &str> {
        self.capabilities.get(place).into_iter().flat_map(|it| Capabilities::shown_in(it.as_str()))
    }

    /// Positions among its endpoints. An agent with none still has one place, to be found by.
    pub(crate) fn places(&self) -> std::ops::Range<usize> {
        0..self.endpoints.len().max(1)
    }

    pub(crate) fn endpoint_at(&self, place: usize) -> Option<EndpointId> {
        self.endpoints.get(place).map(|scored| scored.endpoint.id)
    }

    /// Where each endpoint is probed, and where it is called.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = &EndpointUrl> {
        self.endpoints.iter().flat_map(|Scored { endpoint, .. }| [&endpoint.target.url, endpoint.call_url()])
    }

    /// The repositories and packages that it links to, and the one that it is.
    pub(crate) fn linked_names(&self) -> impl Iterator<Item = &String> {
        self.agent.profile.links.iter().map(|link| &link.to).chain(&self.agent.profile.same_as)
    }

    pub(crate) fn failed_checks_at(&self, place: usize) -> impl Iterator<Item = &CallCheckResult> {
        let run = self.endpoints.get(place).and_then(|scored| scored.endpoint.health.check_run.as_ref());
        run.into_iter().flat_map(|run| run.failed())
    }

    pub fn protocol_at(&self, place: usize) -> Option<Protocol> {
        let endpoint = self.endpoints.get(place).map(|scored| &scored.endpoint);
        endpoint
            .and_then(|endpoint| endpoint.health.protocol.or(endpoint.target.protocol))
            .or(self.agent.profile.protocol)
    }

    pub fn start_test(&self) -> Option<&StartSummary> {
        self.agent.profile.tested_package.as_ref().map(|tested| &tested.summary)
    }

    /// Whether none of `clients` refuses its tools. With no tools seen, that is not known.
    pub fn works_in(&self, place: usize, clients: &[ClientApp]) -> bool {
        let probed =
            self.endpoints.get(place).and_then(|scored| Some(&scored.endpoint.health.clients.as_ref()?.failing));
        let failing = probed.or_else(|| self.start_test()?.failing_clients.as_ref());
        failing.is_some_and(|failing| clients.iter().all(|client| !failing.contains(client)))
    }

    /// The endpoint's own word once it has been heard; until then its package's, or else its listing's.
    pub fn skills_at(&self, place: usize) -> &[Skill] {
        let Profile { tested_package, skills, .. } = &self.agent.profile;
        let declared = self.endpoints.get(place).and_then(|scored| scored.skills.as_ref());
        declared.or_else(|| tested_package.as_ref()?.skills.as_ref()).unwrap_or(skills)
    }

    pub(crate) fn document_at(&self, place: usize) -> Document<'_> {
        let (name, description, profile) = (self.name(), self.description(), &self.agent.profile);
        let health = self.endpoints.get(place).map(|scored| &scored.endpoint.health);
        let mut names =
            [profile.name.as_deref(), health.and_then(|health| health.declared_name.as_deref())].into_iter().flatten();
        let declared =
            health.into_iter().flat_map(|health| [&health.declared_description, &health.declared_instructions]);
        let mut descriptions = std::iter::once(&profile.description).chain(declared).filter_map(Option::as_deref);
        Document {
            name,
            description,
            other_name: names.find(|other| !other.eq_ignore_ascii_case(name) && !is_placeholder(other)),
            other_description: descriptions
                .find(|other| !description.is_some_and(|shown| shown.starts_with(other.trim_end_matches('…')))),
            // Most of a namespace such as `io.github.alice` says nothing of the agent.
            provider: profile.provider.as_deref().and_then(|provider| provider.rsplit('.').next()),
            tags: &profile.tags,
            skills: self.skills_at(place),
            examples: [&self.examples, &profile.confirmed_tasks],
            visibility: self.agent.profile.visibility,
        }
    }
}

impl Scored {
    /// The low end of the 95% interval, which a short record keeps low however clean it is.
    pub fn uptime_lower_bound(&self) -> Option<f64> {
        self.endpoint.health.window.uptime_interval.map(|[low, _]| low)
    }
}

impl SortKey {
    /// Anything that is ranked comes before an endpoint that is not, and that before no endpoint.
    pub fn of(scored: Option<&Scored>) -> Self {
        let Some(Scored { endpoint: Endpoint { health, .. }, merit, .. }) = scored else {
            return Self(Reverse(0), Status::Unknown, u32::MAX);
        };
        // The bits of a number that is not negative are in the same order as its value.
        let points = merit.map_or(1, |merit| merit.abs().to_bits() + 2);
        Self(Reverse(points), health.status, health.window.p95_latency_ms.unwrap_or(u32::MAX))
    }

    pub fn without_points(self) -> Self {
        Self(Reverse(0), self.1, self.2)
    }

    pub fn merit(self) -> Option<f64> {
        self.0.0.checked_sub(2).map(f64::from_bits)
    }
}

fn is_placeholder(name: &str) -> bool {
    const WORDS: [&str; 22] = [
        "a2a",
        "agent",
        "api",
        "app",
        "default",
        "demo",
        "example",
        "fastmcp",
        "http",
        "mcp",
        "mcpserver",
        "my",
        "on",
        "remote",
        "server",
        "servers",
        "service",
        "stateless",
        "streamable",
        "test",
        "typescript",
        "vercel",
    ];
    let mut words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| word.contains(char::is_alphabetic));
    words.all(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}
