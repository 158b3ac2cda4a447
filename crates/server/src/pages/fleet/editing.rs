//! Adding, testing and changing an agent of the operator's. The form takes a URL, and never a command.

use askama::Template;
use assay_model::{EndpointUrl, Period, Protocol, text};
use assay_service::views::AgentSummary;
use assay_service::{CheckReport, DefinedIn, Member, OwnAgent};
use axum::response::{IntoResponse, Redirect, Response};

use crate::Problem;
use crate::extract::{FormBody, Name, Operator};
use crate::pages::form::Kind::{Line, Paragraph};
use crate::pages::form::{Field, Form, Kind, Typed};
use crate::pages::{Frame, Visit, agent, format};

const ID: &str = "own-agent";
const FIELDS: &[Field] = &[
    Field::new("url", "URL", "an MCP server's, or an A2A agent's or its card's; it may be on a private network", Line),
    Field::new("name", "Name", "optional; without one it has the name that it gives itself", Line),
    Field::new("description", "Description", "optional", Paragraph),
    Field::new("owner", "Owner", "optional; the team that answers for it", Line),
    Field::new("tags", "Tags", "optional, with commas between", Line),
    Field::new("interval", "Probe it every", "10s or more, such as 1m; left blank, as often as any other agent", Line),
];

#[derive(Template)]
#[template(path = "fleet/edit.html")]
struct EditPage {
    frame: Frame,
    /// The one that is being changed.
    agent: Option<AgentSummary>,
    form: Form,
    /// What a test of the URL found.
    trial: Option<CheckReport>,
}

pub(super) async fn blank(visit: Visit) -> Response {
    let form = Form::filled(ID, FIELDS, [("interval", Some(Period(Member::USUAL_INTERVAL).to_string()))]);
    visit.show(visit.require_operator().map(|()| EditPage {
        frame: visit.frame("/fleet"),
        agent: None,
        form,
        trial: None,
    }))
}

pub(super) async fn filled(visit: Visit, Name(name): Name) -> Response {
    let loading = async {
        visit.require_operator()?;
        let agent = visit.service.summary(&name, visit.viewer).await?;
        Ok::<_, Problem>((agent, visit.service.defined_in(&name, visit.viewer).await?))
    };
    match loading.await {
        Ok((agent, Some(DefinedIn::Database(own)))) => visit.show(Ok(EditPage {
            frame: visit.frame("/fleet"),
            agent: Some(agent),
            form: as_typed(*own),
            trial: None,
        })),
        // Its own page says why not.
        Ok(_) => Redirect::to(&agent::address(&name)).into_response(),
        Err(problem) => visit.refuse(problem),
    }
}

pub(super) async fn add(visit: Visit, _: Operator, FormBody(typed): FormBody<Typed>) -> Response {
    submit(&visit, None, Form::new(ID, FIELDS, typed)).await
}

pub(super) async fn change(visit: Visit, _: Operator, Name(name): Name, FormBody(typed): FormBody<Typed>) -> Response {
    match visit.service.summary(&name, visit.viewer).await {
        Ok(agent) => submit(&visit, Some(agent), Form::new(ID, FIELDS, typed)).await,
        Err(error) => visit.refuse(error.into()),
    }
}

async fn submit(
    visit @ &Visit { ref service, viewer, .. }: &Visit,
    agent: Option<AgentSummary>,
    mut form: Form,
) -> Response {
    let mut trial = None;
    match read(&mut form) {
        Some(own) if form.typed("intent") == "test" => {
            trial = service.try_own(own.url, own.protocol, viewer).await.map_err(|error| form.refuse(error)).ok();
        }
        Some(own) => match service.save_own(agent.as_ref().map(|agent| agent.id.0.as_str()), own, viewer).await {
            Ok(saved) => return Redirect::to(&agent::address(saved.handle.as_str())).into_response(),
            Err(error) => form.refuse(error),
        },
        None => {}
    }
    let page = EditPage { frame: visit.frame("/fleet"), agent, form, trial };
    visit.show_with(page.form.first_fault(), &page)
}

impl EditPage {
    /// Whether its URL has turned out to be of a stranger's agent.
    fn is_of_a_stranger(&self) -> bool {
        self.form.text("takes_over").is_some()
            || self.form.first_fault().is_some_and(|it| it.field.as_deref() == Some("takes_over"))
    }
}

/// `None` if there is any fault, all of which are noted in the form.
fn read(form: &mut Form) -> Option<OwnAgent> {
    if form.text("url").is_none() {
        form.refuse_field("url", "give its URL");
    }
    let (url, protocol) = (form.parse::<EndpointUrl>("url"), form.parse::<Protocol>("protocol"));
    let interval = form.parse::<Period>("interval").map(|period| period.0);
    if let Some(Err(fault)) = url.as_ref().zip(interval).map(|(url, interval)| Member::admit_interval(url, interval)) {
        form.refuse_field("interval", fault);
    }
    let mut own = OwnAgent::new(url.filter(|_| form.first_fault().is_none())?);
    (own.name, own.description, own.owner) = (form.text("name"), form.text("description"), form.text("owner"));
    (own.protocol, own.interval, own.public) = (protocol, interval, form.text("public").is_some());
    own.takes_over = form.text("takes_over").is_some();
    own.tags = form.typed("tags").split(',').map(str::to_owned).collect();
    Some(own)
}

fn as_typed(own: OwnAgent) -> Form {
    let values = [
        ("url", Some(own.url.to_string())),
        ("name", own.name),
        ("description", own.description),
        ("owner", own.owner),
        ("tags", Some(own.tags.join(", "))),
        ("interval", own.interval.map(|interval| Period(interval).to_string())),
        ("protocol", own.protocol.map(|protocol| protocol.to_string())),
        ("public", own.public.then(|| "on".to_owned())),
    ];
    Form::filled(ID, FIELDS, values)
}
