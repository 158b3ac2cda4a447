//! Moving a token into a cookie, from the link that `serve` prints or from a form.

use askama::Template;
use assay_model::Viewer;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Frame, Visit, format};
use crate::Problem;
use crate::extract::{FormBody, Params, TOKEN_COOKIE};

const THIRTY_DAYS: u32 = 30 * 86_400;

#[derive(Deserialize)]
pub(super) struct Credentials {
    token: Option<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    frame: Frame,
    refusal: Option<Problem>,
}

pub(super) async fn by_form(visit: Visit, headers: HeaderMap, FormBody(given): FormBody<Credentials>) -> Response {
    by_link(visit, headers, Params(given)).await
}

pub(super) async fn by_link(visit: Visit, headers: HeaderMap, Params(given): Params<Credentials>) -> Response {
    let form = |refusal| visit.show(Ok(SignInPage { frame: visit.frame(""), refusal }));
    let Some(token) = given.token.as_deref().map(str::trim) else { return form(None) };
    match visit.service.viewer_with(token).await {
        Ok(Viewer::Operator | Viewer::Reader) => with_cookie(token, THIRTY_DAYS, &headers),
        Ok(Viewer::Anyone) => {
            let refusal = Problem::new(
                StatusCode::UNAUTHORIZED,
                "that token is not a current one; `assay token` prints a new link",
            );
            (refusal.status_code(), form(Some(refusal))).into_response()
        }
        Err(error) => visit.refuse(error.into()),
    }
}

pub(super) async fn sign_out(headers: HeaderMap) -> Response {
    with_cookie("", 0, &headers)
}

fn with_cookie(token: &str, seconds: u32, request: &HeaderMap) -> Response {
    let secure = if request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "; Secure" } else { "" };
    let cookie = format!("{TOKEN_COOKIE}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}
