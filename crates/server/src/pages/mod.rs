//! Server-rendered pages. They need no JavaScript, and templates escape every value.

mod agent;
mod backtest;
mod board;
mod claim;
mod compare;
mod cookie;
mod drawing;
mod facets;
mod fleet;
mod form;
mod format;
mod home;
mod listing;
mod methodology;
mod paging;
mod refusal;
mod register;
mod search;
mod sign;
mod sign_in;
mod snapshots;
mod sources;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use askama::Template;
use assay_model::Viewer;
use assay_service::{Error, Service};
use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};

use crate::extract::Caller;
use crate::{App, Problem, discovery};
use cookie::Cookies;
pub(crate) use refusal::{is_browser, refusals_as_pages};

const STYLES: &str = concat!(
    include_str!("../../static/base.css"),
    include_str!("../../static/drawing.css"),
    include_str!("../../static/pages.css")
);
const SCRIPT: &str = include_str!("../../static/assay.js");

pub(crate) fn router() -> Router<App> {
    Router::new()
        .route("/", get(home::page))
        .route("/rankings", get(async || Redirect::temporary("/rankings/operational")))
        .route("/rankings/{board}", get(board::page))
        .route("/rankings/{board}/backtest", get(backtest::page))
        .route("/agents", get(search::page))
        .route("/agents/{handle}", get(agent::page))
        .route("/agents/{handle}/recheck", get(agent::back_to_page).post(agent::recheck))
        .route("/agents/{handle}/claim", get(claim::page))
        .route("/register", get(register::page).post(register::submit))
        .route("/sign", get(async || Redirect::to("/register")).post(sign::submit))
        .merge(fleet::router())
        .route("/compare", get(compare::page))
        .route("/methodology", get(methodology::all))
        .route("/methodology/{name}", get(methodology::one))
        .route("/snapshots", get(snapshots::page))
        .route("/sources", get(sources::page))
        .route("/sign-in", get(sign_in::by_link).post(sign_in::by_form))
        .route("/sign-out", get(async || Redirect::to("/")).post(sign_in::sign_out))
        .route("/static/assay.css", asset("text/css; charset=utf-8", STYLES))
        .route("/static/assay.js", asset("text/javascript; charset=utf-8", SCRIPT))
        .route("/static/icon.svg", asset("image/svg+xml", include_str!("../../static/icon.svg")))
}

/// One request for a page.
struct Visit {
    service: Service,
    viewer: Viewer,
    /// Where the visitor reaches this server.
    base: String,
    cookies: Cookies,
}

impl FromRequestParts<App> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let Caller(viewer) =
            Caller::from_request_parts(parts, app).await.map_err(|problem| error(&app.service, problem))?;
        let (base, cookies) = (discovery::base_url(app, &parts.headers), Cookies::of(&parts.headers));
        Ok(Self { service: app.service.clone(), viewer, base, cookies })
    }
}

impl Visit {
    fn frame(&self, section: &'static str) -> Frame {
        Frame::new(&self.service, self.viewer, section)
    }

    /// The page, or its failure as a page.
    fn show(&self, page: Result<impl Template, Problem>) -> Response {
        page.map_or_else(|problem| self.refuse(problem), |page| render(&page))
    }

    /// A page that says why its form was refused has the status of that refusal.
    fn show_with(&self, refusal: Option<&Problem>, page: &impl Template) -> Response {
        (refusal.map_or(StatusCode::OK, Problem::status_code), render(page)).into_response()
    }

    fn refuse(&self, problem: Problem) -> Response {
        refusal::page(self.frame(""), problem)
    }

    fn require_operator(&self) -> Result<(), Problem> {
        if self.viewer == Viewer::Operator { Ok(()) } else { Err(Error::OperatorOnly.into()) }
    }
}

/// What surrounds every page.
struct Frame {
    section: &'static str,
    is_demo: bool,
    is_operator: bool,
    is_signed_in: bool,
}

impl Frame {
    const SECTIONS: [(&str, &str); 7] = [
        ("Boards", "/rankings/operational"),
        ("Search", "/agents"),
        ("Compare", "/compare"),
        ("Fleet", "/fleet"),
        ("Method", "/methodology"),
        ("Sources", "/sources"),
        ("Register", "/register"),
    ];
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    fn new(service: &Service, viewer: Viewer, section: &'static str) -> Self {
        let is_demo = service.settings().is_demo;
        Self { section, is_demo, is_operator: viewer == Viewer::Operator, is_signed_in: viewer != Viewer::Anyone }
    }

    /// Changes with the styles and the script, so that no browser keeps an old one.
    fn edition(&self) -> u64 {
        static EDITION: LazyLock<u64> = LazyLock::new(|| {
            let mut hasher = DefaultHasher::new();
            (STYLES, SCRIPT).hash(&mut hasher);
            hasher.finish()
        });
        *EDITION
    }
}

pub(crate) fn error(service: &Service, problem: Problem) -> Response {
    refusal::page(Frame::new(service, Viewer::Anyone, ""), problem)
}

fn render(page: &impl Template) -> Response {
    match page.render() {
        Ok(html) => Html(html).into_response(),
        Err(error) => Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

fn asset(content_type: &'static str, body: &'static str) -> MethodRouter<App> {
    get(async move || ([(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "public, max-age=86400")], body))
}
