use assay_ledger::{Digest, Signed};
use assay_model::EndpointUrl;
use assay_service::views::{
    Acknowledgement, LedgerSummary, Registered, ReputationView, StandingRegistration, TaskList, TaskView, Transaction,
};
use assay_service::{Answered, Error, Registration, Service, TaskQuery};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Reply;
use crate::Problem;
use crate::extract::{Caller, JsonBody, Name, Params};
use crate::throttle::{Costly, Lasting};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Correction {
    /// The `correction_key` of an earlier registration that has no owner. This one takes its place.
    corrects: Option<String>,
}

/// Register an agent
///
/// It is listed at once, and probed once; after that only if it spoke its protocol. To own the listing, sign the
/// `challenge` and send the signature to `/api/v1/register/verify`.
#[utoipa::path(post, path = "/api/v1/register", tag = "ledger", params(Correction), request_body = Registration,
    responses((status = OK, description = "The agent, and the text to sign", body = Registered)))]
pub(super) async fn register(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
    Params(Correction { corrects }): Params<Correction>,
    JsonBody(registration): JsonBody<Registration>,
) -> Reply<Registered> {
    Ok(Json(service.register_details(registration.wallet, registration.details()?, corrects.as_deref(), viewer).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct RegisteredAt {
    /// Where to look for a registration that the wallet has not signed yet.
    #[param(value_type = Option<String>)]
    endpoint: Option<EndpointUrl>,
}

/// Get what a wallet has registered, which its next registration replaces
#[utoipa::path(get, path = "/api/v1/registrations/{wallet}", tag = "ledger", params(("wallet" = String, Path), RegisteredAt),
    responses((status = OK, description = "Its details, and its agent", body = StandingRegistration)))]
pub(super) async fn get_registration(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(wallet): Name,
    Params(RegisteredAt { endpoint }): Params<RegisteredAt>,
) -> Reply<StandingRegistration> {
    let wallet = wallet.parse().map_err(|fault| Problem::in_field("wallet", format!("`wallet`: {fault}")))?;
    Ok(Json(service.standing_registration(wallet, endpoint, viewer).await?))
}

/// Prove a registration's wallet
#[utoipa::path(post, path = "/api/v1/register/verify", tag = "ledger", request_body = Answered,
    responses((status = OK, description = "Its line in the ledger", body = Acknowledgement)))]
pub(super) async fn verify_registration(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
    JsonBody(answer): JsonBody<Answered>,
) -> Reply<Acknowledgement> {
    Ok(Json(service.verify_registration(answer, viewer).await?))
}

/// Get the ledger's name, length and last hash
#[utoipa::path(get, path = "/api/v1/ledger", tag = "ledger", responses((status = OK, description = "The ledger", body = LedgerSummary)))]
pub(super) async fn get_ledger(State(service): State<Service>) -> Reply<LedgerSummary> {
    Ok(Json(service.ledger().await?))
}

/// Register, claim, withdraw, take a step in a task, or cite, by a signed `Statement`
#[utoipa::path(post, path = "/api/v1/ledger/events", tag = "ledger", request_body = Signed,
    responses((status = OK, description = "Its line in the ledger", body = Acknowledgement)))]
pub(super) async fn submit(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Lasting,
    JsonBody(signed): JsonBody<Signed>,
) -> Reply<Acknowledgement> {
    // On its own task, so that a client that hangs up cannot stop it halfway.
    Ok(Json(tokio::spawn(async move { service.submit(signed, viewer).await }).await.map_err(Error::from)??))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Rest {
    /// The last line that is not wanted.
    after: Option<u32>,
}

/// Download the ledger, which `assay ledger check` checks
#[utoipa::path(get, path = "/api/v1/ledger/events", tag = "ledger", params(Rest),
    responses((status = OK, description = "A line of JSON for each event", content_type = "application/jsonl")))]
pub(super) async fn download_ledger(
    State(service): State<Service>,
    _: Costly,
    Params(Rest { after }): Params<Rest>,
) -> Response {
    let pages = futures_util::stream::try_unfold((service, u64::from(after.unwrap_or(0))), async |(service, last)| {
        let lines = service.ledger_lines(last).await?;
        Ok::<_, Error>((!lines.is_empty()).then(|| (lines.join("\n") + "\n", (service, last + lines.len() as u64))))
    });
    ([(header::CONTENT_TYPE, "application/jsonl")], Body::from_stream(pages)).into_response()
}

/// Get a wallet's trust class, record and citations
#[utoipa::path(get, path = "/api/v1/reputation/{party}", tag = "ledger", params(("party" = String, Path, description = "A wallet, or an agent's id or handle")),
    responses((status = OK, description = "The reputation", body = ReputationView)))]
pub(super) async fn get_reputation(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(party): Name,
) -> Reply<ReputationView> {
    Ok(Json(service.reputation(&party, viewer).await?))
}

/// List tasks
#[utoipa::path(get, path = "/api/v1/tasks", tag = "ledger", params(TaskQuery), responses((status = OK, description = "A page of tasks", body = TaskList)))]
pub(super) async fn list_tasks(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Params(query): Params<TaskQuery>,
) -> Reply<TaskList> {
    Ok(Json(service.tasks(query, viewer).await?))
}

/// Get a task
#[utoipa::path(get, path = "/api/v1/tasks/{task}", tag = "ledger", params(("task" = String, Path)), responses((status = OK, description = "The task", body = TaskView)))]
pub(super) async fn get_task(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(task): Name,
) -> Reply<TaskView> {
    Ok(Json(service.task(task_id(&task)?, viewer).await?))
}

/// Prepare the transaction that cites a task's worker on chain
#[utoipa::path(get, path = "/api/v1/tasks/{task}/citation", tag = "ledger", params(("task" = String, Path)),
    responses((status = OK, description = "An ERC-8004 call", body = Transaction)))]
pub(super) async fn prepare_citation(State(service): State<Service>, Name(task): Name) -> Reply<Transaction> {
    Ok(Json(service.citation_transaction(task_id(&task)?).await?))
}

fn task_id(text: &str) -> Result<Digest, Problem> {
    text.parse().map_err(|fault| Problem::in_field("task", format!("a task's id: {fault}")))
}
