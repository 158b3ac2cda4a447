//! What a person, a model or an MCP client reads to learn what this server offers.

use std::sync::Arc;

use askama::Template;
use assay_search::{Parameter, Question, Shape};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use utoipa_swagger_ui::Config;

use crate::{App, Problem, mcp};

pub(crate) fn router() -> Router<App> {
    let manifest =
        async |State(app): State<App>, headers| Json(mcp::Manifest::new(&base_url(&app, &headers), &app.settings));
    Router::new()
        .route("/docs", get(docs))
        .route("/docs/{file}", get(docs_file))
        .route("/llms.txt", get(llms_txt))
        .route("/.well-known/mcp.json", get(manifest))
}

/// The setting, or else the address that this request was sent to.
pub(crate) fn base_url(app: &App, headers: &HeaderMap) -> String {
    let asked = || {
        let host: axum::http::uri::Authority = headers.get(header::HOST)?.as_bytes().try_into().ok()?;
        let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        Some(format!("{}://{host}", if is_secure { "https" } else { "http" }))
    };
    app.settings.public_url.as_ref().map(|url| url.key()).or_else(asked).unwrap_or_default()
}

/// Swagger UI, from this binary. It is the one page that needs a script, and inline styles.
async fn docs() -> impl IntoResponse {
    const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
        connect-src 'self'; base-uri 'none'; frame-ancestors 'none'";
    ([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(include_str!("../static/docs.html")))
}

async fn docs_file(Path(file): Path<String>) -> Response {
    let config = Config::from("/openapi.json").use_base_layout().validator_url("none").try_it_out_enabled(true);
    let is_served = file.starts_with("swagger-") && !file.contains(['/', '\\']);
    match is_served.then(|| utoipa_swagger_ui::serve(&file, Arc::new(config))) {
        Some(Ok(Some(file))) => ([(header::CONTENT_TYPE, file.content_type)], file.bytes).into_response(),
        _ => Problem::new(StatusCode::NOT_FOUND, "there is no such file").into_response(),
    }
}

#[derive(Template)]
#[template(path = "llms.txt", escape = "none")]
struct Guide {
    base: String,
    tools: Vec<mcp::ToolSummary>,
}

impl Guide {
    fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        let only_routes = Question::Route.parameters().filter(|route| Question::Search.parameter(route.name).is_none());
        Question::Search.parameters().chain(only_routes)
    }

    fn choices(&self, parameter: &Parameter) -> String {
        match parameter.shape {
            Shape::Choice(choices) => format!(" Values: {}.", choices.join(", ")),
            _ => String::new(),
        }
    }
}

async fn llms_txt(State(app): State<App>, headers: HeaderMap) -> Result<String, Problem> {
    let guide = Guide { base: base_url(&app, &headers), tools: mcp::ToolSummary::all() };
    guide.render().map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}
