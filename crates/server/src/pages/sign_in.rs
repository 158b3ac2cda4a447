//! Moving a token into a cookie, from the link that `serve` prints or from a form.

use askama::Template;
use assay_model::Viewer;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Frame, Visit, cookie};
use crate::extract::{FormBody, Params, TOKEN_COOKIE};

const THIRTY_DAYS: u32 = 30 * 86_400;

#[derive(Deserialize)]
pub(super) struct Credentials {
    /// Or the whole link that has it.
    token: Option<String>,
    /// The page to return to.
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    frame: Frame,
    next: String,
    is_refused: bool,
}

pub(super) async fn by_form(visit: Visit, headers: HeaderMap, FormBody(given): FormBody<Credentials>) -> Response {
    by_link(visit, headers, Params(given)).await
}

pub(super) async fn by_link(visit: Visit, headers: HeaderMap, Params(given): Params<Credentials>) -> Response {
    let came_from =
        || Some(headers.get(header::REFERER)?.to_str().ok()?.parse::<Uri>().ok()?.path_and_query()?.to_string());
    let next = given.next.or_else(|| came_from().filter(|_| given.token.is_none())).filter(|page| is_our_page(page));
    let next = next.unwrap_or("/".to_owned());
    let form = |is_refused| visit.show(Ok(SignInPage { frame: visit.frame(""), next: next.clone(), is_refused }));
    let Some(token) = given.token.as_deref().and_then(|given| given.trim().rsplit("token=").next()) else {
        return form(false);
    };
    match visit.service.viewer_with(token).await {
        Ok(Viewer::Operator | Viewer::Reader) => with_cookie(token, THIRTY_DAYS, &headers, &next),
        Ok(Viewer::Anyone) => (StatusCode::UNAUTHORIZED, form(true)).into_response(),
        Err(error) => visit.refuse(error.into()),
    }
}

pub(super) async fn sign_out(headers: HeaderMap) -> Response {
    // What was compared may name private agents.
    (AppendHeaders([cookie::COMPARED.clear()]), with_cookie("", 0, &headers, "/")).into_response()
}

/// A browser takes `//` or `/\` for the start of another site's name.
fn is_our_page(page: &str) -> bool {
    let is_plain = page.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    is_plain && page.starts_with('/') && !page.starts_with("//") && !page.starts_with("/sign")
}

fn with_cookie(token: &str, seconds: u32, request: &HeaderMap, next: &str) -> Response {
    let secure = if request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "; Secure" } else { "" };
    let cookie = format!("{TOKEN_COOKIE}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}
