//! The operator's own agents: watching them, changing them, and telling the public how they are.

mod actions;
mod dashboard;
mod editing;
mod incident;
mod report;
mod status;

use assay_model::Viewer;
use assay_service::Service;
use assay_service::views::{AgentHistory, FleetStatus};
use axum::Router;
use axum::routing::get;

use super::agent::back_to_page;
use crate::{App, Problem};

/// Each costs a query, so in a large fleet the rest are left to their own pages.
const MOST_STRIPS: usize = 100;

pub(super) fn router() -> Router<App> {
    Router::new()
        .route("/fleet", get(dashboard::page))
        .route("/fleet/new", get(editing::blank).post(editing::add))
        .route("/fleet/report", get(report::page))
        .route("/fleet/incidents/{id}", get(incident::page).post(incident::add_note))
        .route("/status", get(status::page))
        .route("/agents/{handle}/edit", get(editing::filled).post(editing::change))
        .route("/agents/{handle}/remove", get(actions::confirm_removal).post(actions::remove))
        .route("/agents/{handle}/release", get(back_to_page).post(actions::release))
        .route("/agents/{handle}/approve", get(back_to_page).post(actions::approve))
        .route("/agents/{handle}/reject", get(back_to_page).post(actions::reject))
        .route("/agents/{handle}/silence", get(back_to_page).post(actions::silence))
        .route("/agents/{handle}/unsilence", get(back_to_page).post(actions::unsilence))
}

/// The recent days of the fleet's first agents, in its order.
async fn uptimes(service: &Service, fleet: &FleetStatus, viewer: Viewer) -> Result<Vec<AgentHistory>, Problem> {
    let mut uptimes = Vec::new();
    for member in fleet.agents.iter().take(MOST_STRIPS) {
        uptimes.push(service.uptime(&member.agent.id.0, viewer).await?);
    }
    Ok(uptimes)
}
