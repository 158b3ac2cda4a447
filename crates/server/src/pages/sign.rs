//! Signing a registration or a claim with a wallet.

use askama::Template;
use assay_ledger::{Act, Signed, Statement, Wallet};
use assay_service::Error;
use assay_service::views::{Named, Registered};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::register::last_listed;
use super::{Frame, Visit, format};
use crate::Problem;
use crate::extract::FormBody;
use crate::throttle::Lasting;

#[derive(Template)]
#[template(path = "sign.html")]
struct SignPage {
    frame: Frame,
    signed: Signed,
    /// Of an agent that has just been listed.
    handle: Option<String>,
    /// The wallet's agent, which signing will change.
    replaces: Option<Named>,
    refusal: Option<Problem>,
}

/// As it was typed: a signature of spaces must not cost the message.
#[derive(Deserialize)]
pub(super) struct Answer {
    message: String,
    #[serde(default)]
    signature: String,
}

/// The page that asks for a signature of `message`.
pub(super) fn ask(visit: &Visit, message: &str, Registered { handle, replaces, .. }: &Registered) -> Response {
    visit.show(Ok(SignPage {
        frame: visit.frame("/register"),
        signed: Signed { message: message.to_owned(), signature: String::new() },
        handle: handle.as_ref().filter(|_| replaces.is_none()).map(ToString::to_string),
        replaces: replaces.clone(),
        refusal: None,
    }))
}

pub(super) async fn submit(
    visit: Visit,
    allowance: Result<Lasting, Problem>,
    FormBody(Answer { message, signature }): FormBody<Answer>,
) -> Response {
    let signed = Signed { message, signature: signature.trim().to_owned() };
    if let Some(page) = ask_again_if_corrected(&visit, &signed.message).await {
        return visit.show_with(page.refusal.as_ref(), &page);
    }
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
    let page =
        SignPage { frame: visit.frame("/register"), signed, handle: None, replaces: None, refusal: Some(refusal) };
    visit.show_with(page.refusal.as_ref(), &page)
}

/// Signing a text from before a correction would list the mistake again, as a second agent.
async fn ask_again_if_corrected(visit: &Visit, message: &str) -> Option<SignPage> {
    let (Statement { wallet, act, .. }, latest) = (Statement::read(message).ok()?, last_listed(visit).await);
    if latest.wallet != Some(wallet) || !matches!(&act, Act::Register(details) if *details != latest.details) {
        return None;
    }
    let message = visit.service.message_to_sign(wallet, Act::Register(latest.details)).await.ok()?;
    Some(SignPage {
        frame: visit.frame("/register"),
        signed: Signed { message, signature: String::new() },
        handle: latest.agent.map(|agent| agent.handle.0),
        replaces: None,
        refusal: Some(Problem::new(
            StatusCode::CONFLICT,
            "you have registered again since that text was made; sign this one",
        )),
    })
}

pub(super) fn to_agent(handle: Option<&str>) -> Response {
    Redirect::to(&handle.map_or("/agents?sort=newest".to_owned(), |handle| format!("/agents/{handle}"))).into_response()
}

pub(super) fn read_wallet(text: &str) -> Result<Wallet, Problem> {
    text.trim().parse().map_err(|fault| Problem::in_field("wallet", format!("`wallet`: {fault}")))
}

/// The wallet that is to sign `message`.
pub(super) fn signer(message: &str) -> String {
    Statement::read(message).map(|statement| statement.wallet.to_string()).unwrap_or_default()
}
