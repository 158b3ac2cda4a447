//! The REST API. Its OpenAPI document is generated from these same routes.

mod agents;
mod alerts;
mod curation;
mod directory;
mod download;
mod fleet;
mod history;
mod incidents;
mod ledger;
pub(crate) mod parameters;
mod rankings;
mod registry;
mod search;
mod snapshots;
mod stats;
mod unknown;
mod versions;

use axum::routing::get;
use axum::{Json, Router};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ContentBuilder, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, Problem, axl, monitoring};
pub(crate) use unknown::{KnownParameters, refuse_unknown};

type Reply<T> = Result<Json<T>, Problem>;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Assay",
        description = "An index of AI agents, ranked on evidence. `null` always means unmeasured. \
            Reads are open unless the index is private; a token also shows private agents."
    ),
    tags((name = "search"), (name = "agents"), (name = "rankings"), (name = "ledger"), (name = "fleet"), (name = "registry"), (name = "index"), (name = "axl-directory")),
    components(schemas(Problem, assay_ledger::Statement))
)]
struct Document;

/// With the parameters that each route takes.
pub(crate) fn router() -> (Router<App>, KnownParameters) {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(search::route))
        .routes(routes!(search::search))
        .routes(routes!(search::discover))
        .routes(routes!(search::compare))
        .routes(routes!(search::export))
        .routes(routes!(search::report_outcome))
        .routes(routes!(axl::search_in_axl))
        .routes(routes!(agents::list_agents, agents::add_agent))
        .routes(routes!(agents::get_agent, agents::remove_agent))
        .routes(routes!(agents::get_status))
        .routes(routes!(agents::get_capabilities))
        .routes(routes!(agents::get_history))
        .routes(routes!(agents::get_forecast))
        .routes(routes!(agents::recheck_agent))
        .routes(routes!(curation::merge_agents))
        .routes(routes!(curation::split_agent))
        .routes(routes!(curation::list_blocks))
        .routes(routes!(curation::block_host, curation::unblock_host))
        .routes(routes!(fleet::get_fleet))
        .routes(routes!(fleet::get_fleet_history))
        .routes(routes!(fleet::get_report))
        .routes(routes!(fleet::get_client_config))
        .routes(routes!(incidents::get_incident))
        .routes(routes!(incidents::add_note))
        .routes(routes!(alerts::list_alerts))
        .routes(routes!(alerts::list_channels))
        .routes(routes!(alerts::list_silences, alerts::add_silence, alerts::end_silences))
        .routes(routes!(versions::list_versions))
        .routes(routes!(versions::approve_version))
        .routes(routes!(versions::reject_version))
        .routes(routes!(registry::list_servers))
        .routes(routes!(registry::list_server_versions))
        .routes(routes!(registry::get_server_version))
        .routes(routes!(ledger::register))
        .routes(routes!(ledger::verify_registration))
        .routes(routes!(ledger::get_registration))
        .routes(routes!(ledger::get_ledger))
        .routes(routes!(ledger::download_ledger, ledger::submit))
        .routes(routes!(ledger::get_reputation))
        .routes(routes!(ledger::list_tasks))
        .routes(routes!(ledger::get_task))
        .routes(routes!(ledger::prepare_citation))
        .routes(routes!(directory::get_profile))
        .routes(routes!(directory::register_agent))
        .routes(routes!(directory::list_capabilities))
        .routes(routes!(directory::list_trending))
        .routes(routes!(rankings::get_ranking))
        .routes(routes!(rankings::export_ranking))
        .routes(routes!(rankings::get_movers))
        .routes(routes!(rankings::get_backtest))
        .routes(routes!(history::get_past_ranking))
        .routes(routes!(history::get_past_agent))
        .routes(routes!(history::get_change))
        .routes(routes!(snapshots::list_snapshots))
        .routes(routes!(snapshots::download_snapshot))
        .routes(routes!(rankings::list_methodologies))
        .routes(routes!(rankings::get_methodology))
        .routes(routes!(stats::list_sources))
        .routes(routes!(stats::get_stats))
        .routes(routes!(stats::get_shares))
        .split_for_parts();
    describe_errors_and_token(&mut document);
    let known = KnownParameters::of(&document)
        .also("/metrics", &[], false)
        .also("/alerts.atom", &["agent", "owner", "tag"], false)
        // READMEs add one of their own, to get past a cache.
        .also("/agents/{handle}/badge.svg", &["show"], true);
    let router = router.merge(registry::older_routes()).merge(monitoring::router());
    (router.route("/openapi.json", get(async move || Json(document))), known)
}

/// Every route fails in the same form, so it is said once here.
fn describe_errors_and_token(document: &mut utoipa::openapi::OpenApi) {
    let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let problem =
        ResponseBuilder::new().description("What went wrong").content("application/problem+json", content).build();
    let unread = ResponseBuilder::new().description("The URL is over 64 KiB, and was refused unread").build();
    let long_head =
        ResponseBuilder::new().description("The URL and headers are over 96 KiB, and were refused unread").build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), problem.clone().into());
            operation.responses.responses.insert("414".to_owned(), unread.clone().into());
            operation.responses.responses.insert("431".to_owned(), long_head.clone().into());
        }
    }
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("operator", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
}
