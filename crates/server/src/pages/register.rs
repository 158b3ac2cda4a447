//! Registering an agent, and correcting a registration that nobody has signed.

use askama::Template;
use assay_ledger::{Details, Wallet};
use assay_service::views::{Named, Registered, StandingRegistration};
use assay_service::{Capabilities, Dollars, Pricing, Registration};
use axum::http::Uri;
use axum::response::{AppendHeaders, IntoResponse, Response};

use super::form::Kind::{Figure, Line, Paragraph};
use super::form::{Field, Form, Kind, Typed};
use super::sign::{self, to_agent};
use super::{Frame, Visit, cookie, format};
use crate::Problem;
use crate::extract::FormBody;
use crate::throttle::Costly;

const ID: &str = "registration";
const FIELDS: &[Field] = &[
    Field::new("endpoint", "Endpoint", "an MCP server's URL, or an A2A agent's URL or card", Line),
    Field::new("name", "Name", "needed if it has no endpoint", Line),
    Field::new("description", "Description", "optional", Paragraph),
    Field::new("capabilities", "Capabilities", "optional; up to 50, with commas between", Line),
    Field::new("pricing", "Price of a call", "optional, in dollars", Figure),
    Field::new(
        "wallet",
        "Wallet",
        "optional, Ethereum or Solana; with one you own the listing, and earn reputation",
        Line,
    ),
];
/// The intent of a form that was filled in with the earlier registration, so that a blank field was cleared on purpose.
const WHOLE: &str = "rewrite";
const INTERNAL: &str = "this is an address on a private network, and a registration is public; \
    the index's operator can add it to the fleet, where it stays private";

#[derive(Template)]
#[template(path = "register.html")]
struct RegisterPage {
    frame: Frame,
    base: String,
    form: Form,
    /// What this browser listed last, while it can be corrected.
    earlier: Option<Named>,
    /// It is not plain whether the form corrects that, or lists another agent.
    asks_which: bool,
}

pub(super) async fn page(visit: Visit, uri: Uri) -> Response {
    let StandingRegistration { details, agent, wallet, .. } = last_listed(&visit).await;
    let is_correction = uri.query() == Some("correct") && agent.is_some();
    let form = if is_correction { as_typed(details, wallet) } else { Form::new(ID, FIELDS, Typed::new()) };
    show(&visit, form, agent, false)
}

pub(super) async fn submit(
    visit: Visit,
    allowance: Result<Costly, Problem>,
    FormBody(typed): FormBody<Typed>,
) -> Response {
    let (mut form, earlier) = (Form::new(ID, FIELDS, typed), last_listed(&visit).await);
    let (mut wallet, mut details) = read(&visit, &mut form);
    if let Err(refusal) = allowance {
        form.refuse(refusal);
    }
    if form.first_fault().is_some() {
        return show(&visit, form, earlier.agent, false);
    }
    let is_same =
        details == earlier.details || (details.endpoint.is_some() && details.endpoint == earlier.details.endpoint);
    let is_correction = match form.typed("intent") {
        _ if earlier.agent.is_none() => false,
        "another" => false,
        "correct" | WHOLE => true,
        _ if is_same => true,
        _ => return show(&visit, form, earlier.agent, true),
    };
    if is_correction && form.typed("intent") != WHOLE {
        (wallet, details) = (wallet.or(earlier.wallet), details.over(&earlier.details));
    }
    match register(&visit, wallet, details, is_correction).await {
        Ok(registered) => {
            let key = registered.correction_key.as_deref().map(|key| cookie::REGISTERED.set(key));
            let next = match &registered.challenge {
                Some(message) => sign::ask(&visit, message, &registered),
                None => to_agent(registered.handle.as_ref().map(|handle| handle.as_str())),
            };
            (AppendHeaders(key), next).into_response()
        }
        Err(refusal) => {
            form.refuse(refusal);
            show(&visit, form, earlier.agent, false)
        }
    }
}

async fn register(
    visit: &Visit,
    wallet: Option<Wallet>,
    mut details: Details,
    is_correction: bool,
) -> Result<Registered, Problem> {
    let (service, corrects) = (&visit.service, visit.cookies.get(cookie::REGISTERED).filter(|_| is_correction));
    // A field that was left blank must not erase what the wallet has said.
    if let Some(wallet) = wallet.filter(|_| !is_correction) {
        let standing = service.standing_registration(wallet, details.endpoint.clone(), visit.viewer).await?;
        details = details.over(&standing.details);
    }
    Ok(service.register_details(wallet, details, corrects.as_deref(), visit.viewer).await?)
}

/// Notes every fault in the form.
fn read(visit: &Visit, form: &mut Form) -> (Option<Wallet>, Details) {
    let wallet = form.parse("wallet");
    let registration = Registration {
        wallet,
        name: form.text("name"),
        description: form.text("description"),
        endpoint: form.text("endpoint"),
        protocol: None,
        capabilities: form.text("capabilities").map(Capabilities::Joined),
        pricing: form.text("pricing").map(|price| Pricing::Flat(Dollars::Text(price))),
        axl_support: None,
    };
    let (details, faults) = registration.read();
    faults.into_iter().for_each(|fault| form.refuse(fault));
    if details.endpoint.as_ref().is_some_and(|url| visit.service.settings().net.policy.is_internal(url.as_url())) {
        form.refuse_field("endpoint", INTERNAL);
    }
    // A wallet's listing may have them already.
    if wallet.is_none() && details.name.is_none() && form.text("endpoint").is_none() {
        form.refuse_field("name", "give a name, or an endpoint");
    }
    (wallet, details)
}

fn as_typed(
    Details { name, description, endpoint, capabilities, pricing, .. }: Details,
    wallet: Option<Wallet>,
) -> Form {
    let values = [
        ("endpoint", endpoint.map(String::from)),
        ("name", name),
        ("description", description),
        ("capabilities", Some(capabilities.join(", "))),
        ("pricing", pricing.values().next().map(f64::to_string)),
        ("wallet", wallet.map(|wallet| wallet.to_string())),
        ("intent", Some(WHOLE.to_owned())),
    ];
    Form::filled(ID, FIELDS, values)
}

/// If it cannot be looked up, registering will say why.
pub(super) async fn last_listed(visit: &Visit) -> StandingRegistration {
    let Some(key) = visit.cookies.get(cookie::REGISTERED) else { return StandingRegistration::default() };
    visit.service.correctable(&key, visit.viewer).await.unwrap_or_default()
}

fn show(visit: &Visit, form: Form, earlier: Option<Named>, asks_which: bool) -> Response {
    let page = RegisterPage { frame: visit.frame("/register"), base: visit.base.clone(), form, earlier, asks_which };
    visit.show_with(page.form.first_fault(), &page)
}
