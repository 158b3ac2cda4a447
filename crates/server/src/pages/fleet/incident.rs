//! One incident, and the notes on it.

use askama::Template;
use assay_model::watch::IncidentKind;
use assay_service::NoteRequest;
use assay_service::views::Incident;
use axum::response::{IntoResponse, Redirect, Response};

use crate::extract::{Actor, FormBody, Number};
use crate::pages::form::{Field, Form, Kind, Typed};
use crate::pages::{Frame, Visit, format};

const FIELDS: &[Field] = &[Field::new("text", "Note", "what happened, or what is being done", Kind::Paragraph)];

#[derive(Template)]
#[template(path = "fleet/incident.html")]
struct IncidentPage {
    frame: Frame,
    incident: Incident,
    form: Form,
}

pub(super) async fn page(visit: Visit, Number(id): Number) -> Response {
    show(&visit, id, Form::new("note", FIELDS, Typed::new())).await
}

pub(super) async fn add_note(
    visit: Visit,
    Actor(by): Actor,
    Number(id): Number,
    FormBody(typed): FormBody<Typed>,
) -> Response {
    let mut form = Form::new("note", FIELDS, typed);
    let request = NoteRequest::new(form.typed("text").to_owned(), form.text("public").is_some());
    match visit.service.add_note(id, request, &by, visit.viewer).await {
        Ok(_) => Redirect::to(&format!("/fleet/incidents/{id}")).into_response(),
        Err(refusal) => {
            form.refuse(refusal);
            show(&visit, id, form).await
        }
    }
}

async fn show(visit: &Visit, id: i64, form: Form) -> Response {
    match visit.service.incident(id, visit.viewer).await {
        Ok(incident) => {
            let page = IncidentPage { frame: visit.frame("/fleet"), incident, form };
            visit.show_with(page.form.first_fault(), &page)
        }
        Err(error) => visit.refuse(error.into()),
    }
}
