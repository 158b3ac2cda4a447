#![allow(clippy::unwrap_used)]

mod axl;
mod boards;
mod cache;
mod filters;
mod identity;
mod labels;
mod routing;
mod text;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use assay_model::{
    Agent, AgentId, Endpoint, EndpointId, Handle, Health, Profile, Protocol, Skill, Status, Target, Viewer, Window,
};
use assay_scoring::Methodology;
use assay_scoring::statistics::wilson_interval;
use assay_search::{Change, Entry, Found, Index, Query, Question, Request, Routing};
use jiff::Timestamp;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// An agent, which starts out flawless, with one endpoint on a host of its own.
#[derive(Debug, Clone)]
struct Made {
    agent: Agent,
    endpoints: Vec<(Endpoint, Option<Vec<Skill>>)>,
}

fn agent(name: &str, description: &str) -> Made {
    let handle = Handle::from_text(name).unwrap();
    let profile = Profile {
        name: Some(name.to_owned()),
        description: Some(description.to_owned()),
        protocol: Some(Protocol::Mcp),
        sources: vec!["file".to_owned()],
        ..Profile::default()
    };
    let url = format!("https://{handle}.example/mcp");
    let agent = Agent { id: AgentId(format!("id-{handle}")), handle, profile, first_seen_at: NOW };
    Made { agent, endpoints: Vec::new() }.and_at(&url)
}

impl Made {
    /// Adds an endpoint, which the other methods then change.
    fn and_at(mut self, url: &str) -> Self {
        let window = Window {
            as_of: Some(NOW),
            declared_conformance: Some(1.0),
            runtime_conformance: Some(1.0),
            p95_latency_ms: Some(100),
            ..Window::default()
        };
        let health = Health {
            status: Status::Operational,
            probed_at: Some(NOW),
            last_up_at: Some(NOW),
            auth_required: Some(false),
            window,
            ..Health::default()
        };
        let (id, target) = (EndpointId(self.endpoints.len() as i64 + 1), Target::new(url.parse().unwrap(), None));
        self.endpoints.push((Endpoint { id, target, health }, None));
        self.up(1.0, 1000)
    }

    fn at(self, url: &str) -> Self {
        Self { endpoints: Vec::new(), ..self }.and_at(url)
    }

    fn package(self) -> Self {
        Self { endpoints: Vec::new(), ..self }
    }

    fn health(mut self, change: impl FnOnce(&mut Health)) -> Self {
        change(&mut self.endpoints.last_mut().unwrap().0.health);
        self
    }

    fn profile(mut self, change: impl FnOnce(&mut Profile)) -> Self {
        change(&mut self.agent.profile);
        self
    }

    fn up(self, uptime: f64, probes: u64) -> Self {
        self.health(|Health { window, .. }| {
            (window.uptime, window.probes) = (Some(uptime), probes);
            window.uptime_interval = Some(wilson_interval(uptime, probes));
        })
    }

    fn status(self, status: Status) -> Self {
        self.health(|health| (health.status, health.auth_required) = (status, Some(status == Status::AuthRequired)))
    }

    fn p95(self, milliseconds: u32) -> Self {
        self.health(|health| health.window.p95_latency_ms = Some(milliseconds))
    }

    fn costs(self, price_usd: Option<f64>) -> Self {
        let price = assay_model::Price { price_usd, ..Default::default() };
        let protocol = assay_model::PaymentProtocol::X402;
        let payment = assay_model::Payment { protocol, version: None, declared: false, price, alternatives: vec![] };
        self.status(Status::PaymentRequired).health(|health| health.payment = Some(payment))
    }

    fn unprobed(self) -> Self {
        self.health(|health| *health = Health::default())
    }

    fn tools(mut self, tools: &[(&str, &str)]) -> Self {
        let skill = |(name, about): &(&str, &str)| Skill {
            name: name.to_string(),
            description: Some(about.to_string()),
            ..Skill::default()
        };
        self.endpoints.last_mut().unwrap().1 = Some(tools.iter().map(skill).collect());
        self
    }

    fn entry(self) -> Arc<Entry> {
        static OPERATIONAL: LazyLock<Methodology> = LazyLock::new(|| {
            assay_scoring::built_in().unwrap().into_iter().find(|known| known.name() == "operational").unwrap()
        });
        Arc::new(Entry::new(self.agent, self.endpoints, &OPERATIONAL, NOW))
    }
}

fn index(agents: impl IntoIterator<Item = Made>) -> Index {
    let index = Index::default();
    index.apply(agents.into_iter().map(|made| Change::Live(made.entry())).collect()).unwrap();
    index.index_text().unwrap();
    index
}

/// `parameters` are `name=value`, with `&` between.
fn query(question: Question, parameters: &str) -> Query {
    Query::read(question, parameters.split('&').filter_map(|pair| pair.split_once('='))).unwrap()
}

fn request(query: &Query) -> Request<'_> {
    Request { query, viewer: Viewer::Anyone, now: NOW, meaning: None, named: None }
}

fn search(index: &Index, parameters: &str) -> Found {
    index.read().search(Question::Search, &request(&query(Question::Search, parameters))).unwrap()
}

/// The handles that a search finds, with spaces between.
fn found(index: &Index, parameters: &str) -> String {
    handles(search(index, parameters).hits.iter().map(|hit| &hit.entry))
}

fn route(index: &Index, parameters: &str) -> Routing {
    index.read().route(&request(&query(Question::Route, parameters)), Duration::from_mins(30)).unwrap()
}

fn handles<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) -> String {
    entries.map(|entry| entry.agent.handle.as_str()).collect::<Vec<_>>().join(" ")
}
