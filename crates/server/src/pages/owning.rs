//! Registering an agent, claiming one, and signing for either.

use askama::Template;
use assay_ledger::{Act, Signed, Statement, Wallet};
use assay_model::{Viewer, text};
use assay_service::views::{AgentSummary, Registered};
use assay_service::{Capabilities, Dollars, Error, Pricing, Registration};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Frame, Visit, format, status_of};
use crate::Problem;
use crate::extract::{FormBody, Name, Params};
use crate::throttle::{Costly, Lasting};

/// As it was typed, so that a refusal loses none of it.
#[derive(Default, Clone, Deserialize)]
#[serde(default)]
pub(super) struct Draft {
    name: Option<String>,
    endpoint: Option<String>,
    description: Option<String>,
    capabilities: Option<String>,
    pricing: Option<String>,
    wallet: Option<String>,
}

#[derive(Template)]
#[template(path = "register.html")]
struct RegisterPage {
    frame: Frame,
    base: String,
    draft: Draft,
    refusal: Option<Problem>,
}

#[derive(Template)]
#[template(path = "claim.html")]
struct ClaimPage {
    frame: Frame,
    base: String,
    agent: AgentSummary,
    wallet: String,
    /// Once the wallet is known.
    message: Option<String>,
    refusal: Option<Problem>,
}

#[derive(Template)]
#[template(path = "sign.html")]
struct SignPage {
    frame: Frame,
    signed: Signed,
    /// Of an agent that has just been listed.
    handle: Option<String>,
    refusal: Option<Problem>,
}

pub(super) async fn blank(visit: Visit) -> Response {
    form(&visit, Draft::default(), None)
}

pub(super) async fn register(
    visit: Visit,
    allowance: Result<Costly, Problem>,
    draft: Result<FormBody<Draft>, Problem>,
) -> Response {
    let draft = match draft {
        Ok(FormBody(draft)) => draft,
        Err(problem) => return visit.refuse(problem),
    };
    let registering = async {
        allowance?;
        Ok(visit.service.register(draft.clone().into_registration()?, visit.viewer).await?)
    };
    match registering.await {
        Ok(Registered { handle, challenge: Some(message), .. }) => {
            let signed = Signed { message, signature: String::new() };
            visit.show(Ok(SignPage {
                frame: visit.frame("/register"),
                signed,
                handle: handle.map(|it| it.0),
                refusal: None,
            }))
        }
        Ok(Registered { handle, .. }) => to_agent(handle.as_ref().map(|handle| handle.as_str())),
        Err(refusal) => form(&visit, draft, Some(refusal)),
    }
}

fn form(visit: &Visit, draft: Draft, refusal: Option<Problem>) -> Response {
    let status = status_of(refusal.as_ref());
    (status, visit.show(Ok(RegisterPage { frame: visit.frame("/register"), base: visit.base.clone(), draft, refusal })))
        .into_response()
}

pub(super) async fn claim(visit: Visit, Name(name): Name, Params(draft): Params<Draft>) -> Response {
    let loading = async {
        // The ledger is public, so a private agent cannot be named in it.
        let (agent, wallet) = (visit.service.summary(&name, Viewer::Anyone).await?, draft.wallet.unwrap_or_default());
        let (message, refusal) =
            match Some(wallet.trim()).filter(|wallet| !wallet.is_empty()).map(read_wallet).transpose() {
                Ok(Some(wallet)) => {
                    (Some(visit.service.message_to_sign(wallet, Act::Claim { agent: agent.id.0.clone() }).await?), None)
                }
                other => (None, other.err()),
            };
        Ok(ClaimPage { frame: visit.frame("/register"), base: visit.base.clone(), agent, wallet, message, refusal })
    };
    visit.show(loading.await)
}

pub(super) async fn sign(
    visit: Visit,
    allowance: Result<Lasting, Problem>,
    signed: Result<FormBody<Signed>, Problem>,
) -> Response {
    let signed = match signed {
        Ok(FormBody(signed)) => Signed { signature: signed.signature.trim().to_owned(), ..signed },
        Err(problem) => return visit.refuse(problem),
    };
    let (service, viewer, submitted) = (visit.service.clone(), visit.viewer, signed.clone());
    let submitting = async {
        allowance?;
        // On its own task, so that a client that hangs up cannot stop it halfway.
        Ok(tokio::spawn(async move { service.submit(submitted, viewer).await }).await.map_err(Error::from)??)
    };
    let refusal: Problem = match submitting.await {
        Ok(acknowledged) => return to_agent(acknowledged.signer.agent.as_ref().map(|agent| agent.handle.as_str())),
        Err(refusal) => refusal,
    };
    let status = refusal.status_code();
    (status, visit.show(Ok(SignPage { frame: visit.frame("/register"), signed, handle: None, refusal: Some(refusal) })))
        .into_response()
}

fn to_agent(handle: Option<&str>) -> Response {
    Redirect::to(&handle.map_or("/agents?sort=newest".to_owned(), |handle| format!("/agents/{handle}"))).into_response()
}

fn read_wallet(text: &str) -> Result<Wallet, Problem> {
    text.trim().parse().map_err(|fault| Problem::in_field("wallet", format!("`wallet`: {fault}")))
}

/// The wallet that is to sign `message`.
fn signer(message: &str) -> String {
    Statement::read(message).map(|statement| statement.wallet.to_string()).unwrap_or_default()
}

impl Draft {
    fn into_registration(self) -> Result<Registration, Problem> {
        Ok(Registration {
            wallet: self.wallet.as_deref().map(read_wallet).transpose()?,
            name: self.name,
            description: self.description,
            endpoint: self.endpoint.map(|url| url.trim().to_owned()),
            protocol: None,
            capabilities: self.capabilities.map(Capabilities::Joined),
            pricing: self.pricing.map(|price| Pricing::Flat(Dollars::Text(price))),
            axl_support: None,
        })
    }
}

impl RegisterPage {
    fn is_at_fault(&self, field: &str) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| refusal.field.as_deref() == Some(field))
    }
}
