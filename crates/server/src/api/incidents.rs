use assay_model::Viewer;
use assay_service::views::Incident;
use assay_service::{NoteRequest, Service};
use axum::Json;
use axum::extract::State;

use super::Reply;
use crate::extract::{Actor, Caller, JsonBody, Number};

/// Get an incident, with its notes
#[utoipa::path(get, path = "/api/v1/incidents/{id}", tag = "fleet", params(("id" = i64, Path)),
    responses((status = OK, description = "The incident", body = Incident)))]
pub(super) async fn get_incident(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Number(id): Number,
) -> Reply<Incident> {
    Ok(Json(service.incident(id, viewer).await?))
}

/// Write a note on an incident
#[utoipa::path(post, path = "/api/v1/incidents/{id}/notes", tag = "fleet", security(("operator" = [])), params(("id" = i64, Path)),
    request_body = NoteRequest, responses((status = OK, description = "The incident", body = Incident)))]
pub(super) async fn add_note(
    State(service): State<Service>,
    Actor(by): Actor,
    Number(id): Number,
    JsonBody(request): JsonBody<NoteRequest>,
) -> Reply<Incident> {
    Ok(Json(service.add_note(id, request, &by, Viewer::Operator).await?))
}
