//! Refusals in words for people, wherever a browser meets one.

use askama::Template;
use askama::filters::HtmlSafeOutput;
use assay_model::{Period, Viewer};
use axum::extract::{FromRequestParts, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::{Frame, format, render};
use crate::extract::Caller;
use crate::middleware::Next;
use crate::{App, Problem};

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    problem: Problem,
}

/// Some libraries also put HTML first, but they take anything, and none asks for XHTML.
pub(crate) fn is_browser(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|types| types.to_str().ok());
    accepted.is_some_and(|types| types == "text/html" || types.contains("application/xhtml+xml"))
}

/// Shows a browser a page in the place of any problem document, be it a limit's, an extractor's or the API's.
pub(crate) async fn refusals_as_pages(app: &App, request: Request, next: impl Next) -> Response {
    if !is_browser(request.headers()) {
        return next(request).await;
    }
    let (mut parts, body) = request.into_parts();
    let mut response = next(Request::from_parts(parts.clone(), body)).await;
    let Some(problem) = response.extensions_mut().remove::<Problem>() else { return response };
    let viewer = Caller::from_request_parts(&mut parts, app).await.map_or(Viewer::Anyone, |Caller(viewer)| viewer);
    let mut headers = std::mem::take(response.headers_mut());
    headers.remove(header::CONTENT_TYPE);
    headers.remove(header::CONTENT_LENGTH);
    (headers, page(Frame::new(&app.service, viewer, ""), problem)).into_response()
}

pub(super) fn page(frame: Frame, problem: Problem) -> Response {
    (problem.status_code(), render(&ErrorPage { frame, problem })).into_response()
}

impl ErrorPage {
    fn heading(&self) -> &'static str {
        match self.problem.status_code() {
            StatusCode::UNAUTHORIZED if self.frame.is_signed_in => "Only the operator may do this",
            StatusCode::UNAUTHORIZED => "Sign in first",
            StatusCode::FORBIDDEN => "This is not allowed",
            StatusCode::NOT_FOUND => "Nothing is here",
            StatusCode::TOO_MANY_REQUESTS => "Please wait a little",
            status if status.is_server_error() => "The index cannot answer now",
            _ => "That could not be done",
        }
    }
}

impl Problem {
    /// It names no header, and says how long to wait.
    pub(super) fn in_words(&self) -> HtmlSafeOutput<String> {
        if self.status_code() == StatusCode::UNAUTHORIZED {
            return format::sentence(
                "this needs a token that allows it. `assay token` prints the operator's, and a reader's only reads",
            );
        }
        let prefix = self.field.as_ref().map(|field| format!("`{field}`: ")).unwrap_or_default();
        let wait = self.retry_after.map(|wait| format!(". Try again in {}", wait_in_words(wait))).unwrap_or_default();
        format::sentence(format!("{}{wait}", self.detail.strip_prefix(&prefix).unwrap_or(&self.detail)))
    }
}

/// Rounded up, so that waiting that long is enough.
pub(super) fn wait_in_words(wait: std::time::Duration) -> String {
    let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
    let rounded = if seconds > 60 { seconds.next_multiple_of(60) } else { seconds.max(1) };
    Period(std::time::Duration::from_secs(rounded)).to_string()
}
