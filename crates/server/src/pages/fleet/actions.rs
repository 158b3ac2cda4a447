//! The buttons on an agent's page. Each leads back to that page, with its refusal if there is one.

use askama::Template;
use assay_model::OPERATOR_SOURCE;
use assay_model::drift::Decision;
use assay_service::views::AgentSummary;
use assay_service::{DefinedIn, MemberFilter, ReviewRequest, SilenceRequest};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::Problem;
use crate::extract::{Actor, FormBody, Name};
use crate::pages::{Frame, Visit, agent};

type Submitted<T> = Result<FormBody<T>, Problem>;

#[derive(Deserialize)]
pub(super) struct Quiet {
    length: String,
    reason: Option<String>,
}

#[derive(Template)]
#[template(path = "fleet/remove.html")]
struct RemovalPage {
    frame: Frame,
    agent: AgentSummary,
    defined_in: Option<DefinedIn>,
    other_sources: Vec<String>,
}

pub(super) async fn approve(
    visit: Visit,
    actor: Result<Actor, Problem>,
    Name(name): Name,
    form: Submitted<ReviewRequest>,
) -> Response {
    review(&visit, actor, &name, Decision::Approved, form).await
}

pub(super) async fn reject(
    visit: Visit,
    actor: Result<Actor, Problem>,
    Name(name): Name,
    form: Submitted<ReviewRequest>,
) -> Response {
    review(&visit, actor, &name, Decision::Rejected, form).await
}

async fn review(
    visit: &Visit,
    actor: Result<Actor, Problem>,
    name: &str,
    decision: Decision,
    form: Submitted<ReviewRequest>,
) -> Response {
    let reviewing = async { Ok(visit.service.review(name, decision, form?.0, &actor?.0, visit.viewer).await?) };
    conclude(visit, name, "versions", reviewing.await).await
}

pub(super) async fn silence(
    visit: Visit,
    actor: Result<Actor, Problem>,
    Name(name): Name,
    form: Submitted<Quiet>,
) -> Response {
    let silencing = async {
        let (Actor(by), FormBody(Quiet { length, reason }), mut request) = (actor?, form?, SilenceRequest::default());
        (request.agents, request.length, request.reason) = (vec![name.clone()], length, reason);
        Ok(visit.service.silence(request, &by, visit.viewer).await?)
    };
    conclude(&visit, &name, "manage", silencing.await).await
}

pub(super) async fn unsilence(visit: Visit, Name(name): Name) -> Response {
    let ended =
        visit.service.end_silences(&MemberFilter::new(std::slice::from_ref(&name), &[], &[]), visit.viewer).await;
    conclude(&visit, &name, "manage", ended.map_err(Problem::from)).await
}

pub(super) async fn confirm_removal(visit: Visit, Name(name): Name) -> Response {
    let loading = async {
        visit.require_operator()?;
        let (agent, defined_in) =
            (visit.service.summary(&name, visit.viewer).await?, visit.service.defined_in(&name, visit.viewer).await?);
        let other_sources = agent.sources.iter().filter(|source| *source != OPERATOR_SOURCE).cloned().collect();
        Ok(RemovalPage { frame: visit.frame("/fleet"), agent, defined_in, other_sources })
    };
    visit.show(loading.await)
}

pub(super) async fn remove(visit: Visit, Name(name): Name) -> Response {
    match visit.service.remove(&name, visit.viewer).await {
        Ok(agent) if agent.sources.iter().any(|source| source == OPERATOR_SOURCE) => {
            Redirect::to("/fleet").into_response()
        }
        Ok(_) => Redirect::to("/agents").into_response(),
        Err(refusal) => visit.refuse(refusal.into()),
    }
}

pub(super) async fn release(visit: Visit, Name(name): Name) -> Response {
    match visit.service.release_own(&name, visit.viewer).await {
        Ok(()) => Redirect::to("/fleet").into_response(),
        Err(refusal) => visit.refuse(refusal.into()),
    }
}

async fn conclude<T>(visit: &Visit, name: &str, section: &str, outcome: Result<T, Problem>) -> Response {
    match outcome.map(drop) {
        Ok(()) => Redirect::to(&format!("{}#{section}", agent::address(name))).into_response(),
        Err(refusal) => agent::with_refusal(visit, name, refusal).await,
    }
}
