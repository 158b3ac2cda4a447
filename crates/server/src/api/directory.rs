//! The routes that the `axl-directory` client calls, beside `/search` and `/stats`.

use assay_service::views::{AgentDetail, AgentSummary, Registered};
use assay_service::{Registration, Service};
use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Reply, agents};
use crate::extract::{Caller, JsonBody, Name};
use crate::throttle::Costly;

/// The same as `/api/v1/agents/{id}`
#[utoipa::path(get, path = "/api/v1/agent/{id}", tag = "axl-directory", params(("id" = String, Path, description = "An id or a handle")),
    responses((status = OK, description = "The agent", body = AgentDetail)))]
pub(super) async fn get_profile(service: State<Service>, caller: Caller, id: Name) -> Reply<AgentDetail> {
    agents::get_agent(service, caller, id).await
}

/// The same as `/api/v1/register`
#[utoipa::path(post, path = "/api/v1/agent/register", tag = "axl-directory", request_body = Registration,
    responses((status = OK, description = "The agent", body = Registered)))]
pub(super) async fn register_agent(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
    JsonBody(registration): JsonBody<Registration>,
) -> Reply<Registered> {
    Ok(Json(service.register(registration, viewer).await?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct CapabilityList {
    capabilities: Vec<CapabilityCount>,
}

#[derive(Serialize, ToSchema)]
struct CapabilityCount {
    name: String,
    agents: u64,
}

/// List the 200 commonest capabilities
#[utoipa::path(get, path = "/api/v1/capabilities", tag = "axl-directory", responses((status = OK, description = "The commonest first", body = CapabilityList)))]
pub(super) async fn list_capabilities(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
) -> Reply<CapabilityList> {
    let counts = service.common_capabilities(viewer).await?.into_iter();
    Ok(Json(CapabilityList { capabilities: counts.map(|(name, agents)| CapabilityCount { name, agents }).collect() }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct TrendingList {
    agents: Vec<Trending>,
}

#[derive(Serialize, ToSchema)]
struct Trending {
    /// Those of the last seven days that count.
    citations: u64,
    #[serde(flatten)]
    agent: AgentSummary,
}

/// List the agents that were cited most in the last week
#[utoipa::path(get, path = "/api/v1/trending", tag = "axl-directory", responses((status = OK, description = "By the citations' weight", body = TrendingList)))]
pub(super) async fn list_trending(State(service): State<Service>, Caller(viewer): Caller) -> Reply<TrendingList> {
    let agents = service.trending(viewer).await?.into_iter().map(|(agent, citations)| Trending { citations, agent });
    Ok(Json(TrendingList { agents: agents.collect() }))
}
