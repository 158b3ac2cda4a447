//! One agent: its verdict first, then the evidence.

mod breakdown;
mod recheck;
mod snippets;
mod steps;

use std::collections::BTreeMap;

use askama::Template;
use assay_model::watch::IncidentKind;
use assay_model::{
    ClientVerdict, ListingState, OPERATOR_SOURCE, Probe, ProcessReport, Protocol, Skill, StartVerdict, Visibility, text,
};
use assay_service::views::{
    AgentDetail, AgentHistory, AgentSummary, Capabilities, EndpointDetail, FleetStatus, Provenance, VersionList,
};
use assay_service::{DefinedIn, Error, MemberFilter, Paging, TimeRange, VersionQuery};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::drawing::{bars, citations, series};
use super::{Frame, Visit, cookie, format};
use crate::Problem;
use crate::extract::{Name, Params};
use breakdown::Breakdown;
use recheck::Outcome;
pub(super) use recheck::recheck;
use snippets::Snippet;

#[derive(Template)]
#[template(path = "agent/page.html")]
struct AgentPage {
    frame: Frame,
    base: String,
    detail: AgentDetail,
    capabilities: Capabilities,
    history: AgentHistory,
    scores: Vec<Breakdown>,
    /// The current ones first, however old they are.
    versions: VersionList,
    /// For an agent of the operator's: itself alone, and its incidents.
    watched: Option<FleetStatus>,
    defined_in: Option<DefinedIn>,
    /// The names of the headers that a caller must fill in.
    needed_headers: Vec<String>,
    rechecked: Option<Outcome>,
    /// Of one of its buttons.
    refusal: Option<Problem>,
}

#[derive(Deserialize)]
pub(super) struct Older {
    versions_before: Option<i64>,
}

pub(super) async fn page(visit: Visit, Name(name): Name, Params(older): Params<Older>) -> Response {
    match load(&visit, &name, older.versions_before).await {
        // An id, or the handle of an agent that has since been merged.
        Ok(page) if page.agent().handle.as_str() != name => {
            Redirect::temporary(&address(page.agent().handle.as_str())).into_response()
        }
        page => {
            let rechecked = Outcome::remembered(&visit, &name);
            let said_once = AppendHeaders(rechecked.map(|_| cookie::RECHECKED.clear()));
            (said_once, visit.show(page.map(|page| AgentPage { rechecked, ..page }))).into_response()
        }
    }
}

/// For a button's address that is opened as a page, as after signing in.
pub(super) async fn back_to_page(Name(name): Name) -> Redirect {
    Redirect::to(&address(&name))
}

pub(super) fn address(name: &str) -> String {
    format!("/agents/{}", String::from_iter(form_urlencoded::byte_serialize(name.as_bytes())))
}

pub(super) async fn with_refusal(visit: &Visit, name: &str, refusal: Problem) -> Response {
    match load(visit, name, None).await {
        Ok(page) => visit.show_with(Some(&refusal.clone()), &AgentPage { refusal: Some(refusal), ..page }),
        // Someone who may not see the agent is told only what anyone would be.
        Err(_) => visit.refuse(refusal),
    }
}

async fn load(
    visit @ &Visit { ref service, viewer, .. }: &Visit,
    name: &str,
    versions_before: Option<i64>,
) -> Result<AgentPage, Problem> {
    // First, so that nothing else on the page is older than its incidents.
    let watched = watched(visit, &service.summary(name, viewer).await?).await?;
    let (detail, history) = (service.explain(name, viewer).await?, service.history(name, viewer).await?);
    let is_own = detail.listings.iter().any(|listing| listing.source == OPERATOR_SOURCE);
    Ok(AgentPage {
        frame: visit.frame(""),
        base: visit.base.clone(),
        scores: Breakdown::all(visit, &detail, &history).await?,
        versions: versions(visit, name, versions_before).await?,
        watched,
        defined_in: if is_own { service.defined_in(name, viewer).await? } else { None },
        needed_headers: snippets::needed_headers(&service.fleet_settings(), &detail),
        capabilities: service.capabilities(name, viewer).await?,
        detail,
        history,
        rechecked: None,
        refusal: None,
    })
}

async fn versions(
    &Visit { ref service, viewer, .. }: &Visit,
    name: &str,
    before: Option<i64>,
) -> Result<VersionList, Problem> {
    let mut others = VersionQuery::new(before, Some(AgentPage::VERSIONS_SHOWN));
    others.current = Some(false);
    let mut list = service.version_page(name, others, viewer).await?;
    list.versions.splice(..0, service.version_page(name, VersionQuery::current(), viewer).await?.versions);
    Ok(list)
}

async fn watched(
    &Visit { ref service, viewer, .. }: &Visit,
    agent: &AgentSummary,
) -> Result<Option<FleetStatus>, Problem> {
    let (alone, latest) = (
        MemberFilter::new(std::slice::from_ref(&agent.id.0), &[], &[]),
        Paging::new(None, Some(AgentPage::INCIDENTS_SHOWN)),
    );
    match service.fleet_status(&alone, &TimeRange::default(), latest, viewer).await {
        // It has no endpoint to watch.
        Err(Error::Invalid { .. }) => Ok(None),
        status => Ok(Some(status?)),
    }
}

impl AgentPage {
    const LISTINGS_SHOWN: usize = 10;
    const VERSIONS_SHOWN: usize = 10;
    const INCIDENTS_SHOWN: usize = 5;
    const SKILLS_OPEN: usize = 8;
    const SKILLS_SHOWN: usize = 1000;

    fn agent(&self) -> &AgentSummary {
        &self.detail.ranked.agent
    }

    fn best(&self) -> Option<&EndpointDetail> {
        self.detail.endpoints.first()
    }

    fn probe(&self) -> Option<&Probe> {
        self.best().map_or_else(|| self.detail.package_test.as_ref()?.probe.as_ref(), |best| best.latest_probe.as_ref())
    }

    fn package_process(&self) -> Option<&ProcessReport> {
        self.detail.package_test.as_ref()?.probe.as_ref()?.process.as_deref()
    }

    fn skills_title(&self) -> &'static str {
        if self.agent().protocol == Some(Protocol::A2a) { "Skills" } else { "Tools" }
    }

    /// A tool's arguments, with a `?` after each that may be left out.
    fn arguments(&self, tool: &Skill) -> Option<String> {
        let schema: serde_json::Value = serde_json::from_str(tool.input_schema.as_ref()?.text()).ok()?;
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let names = schema["properties"]
            .as_object()?
            .keys()
            .map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" }));
        Some(text::excerpt(&names.collect::<Vec<_>>().join(", "), 300))
    }

    fn price(&self) -> Option<String> {
        let stated = self.capabilities.payment.as_ref().map(|payment| payment.summary());
        stated.or(self.agent().price_usd.map(|price| match price {
            0.0 => "Asks for no payment".to_owned(),
            _ => format!("{} a call, as registered", format::dollars(price)),
        }))
    }

    fn fields_by_source(&self) -> BTreeMap<&str, Vec<&'static str>> {
        let mut fields: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.detail
            .field_sources
            .known()
            .into_iter()
            .for_each(|(field, source)| fields.entry(source).or_default().push(field));
        fields
    }

    fn ways_to_connect(&self) -> Vec<Snippet> {
        let remote = self.best().filter(|best| !best.url.is_command());
        let by_url =
            remote.map(|best| snippets::to_connect(self.agent(), best, &self.capabilities, &self.needed_headers));
        let by_command = self.detail.package_test.as_ref().map(|test| snippets::to_run(self.agent(), test));
        by_url.into_iter().chain(by_command).flatten().collect()
    }

    /// Why the text to connect with may lead nowhere.
    fn warning(&self) -> Option<String> {
        let agent = self.agent();
        let has_failed =
            self.best().is_none() && agent.start_test.as_ref().is_some_and(|test| test.verdict == StartVerdict::Fails);
        if agent.status.is_up() == Some(false) {
            Some(format!("its status is “{}”, so this will not work until it recovers", format::status(agent.status)))
        } else if let Some(why) = &agent.withdrawn {
            Some(format!("the operator has withdrawn it, because {why}"))
        } else if agent.retired {
            Some("no source lists it any longer, so this may be out of date".to_owned())
        } else {
            has_failed.then(|| "its package did not start when it was tested".to_owned())
        }
    }

    fn silenced_until(&self) -> Option<jiff::Timestamp> {
        self.watched.as_ref()?.agents.first()?.silenced_until
    }

    fn badge_snippets(&self) -> [Snippet; 2] {
        snippets::for_badge(&format!("{}/agents/{}", self.base, self.agent().handle))
    }
}
