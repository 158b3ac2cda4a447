//! Streamable HTTP, with no sessions: every request stands alone in both eras of the protocol.

use std::net::SocketAddr;
use std::sync::Arc;

use assay_model::Viewer;
use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::routing::post;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::{Server, Session};
use crate::api::parameters::pairs;
use crate::extract::{Caller, WholeBody};
use crate::throttle::Client;
use crate::{App, Problem, access};

pub(crate) const PATH: &str = "/api/mcp/v1";

pub(crate) fn router(app: &App, address: SocketAddr) -> Router<App> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(app.settings.request_size)
        .disable_allowed_hosts();
    let transport = StreamableHttpService::new(|| Ok(Server(None)), Arc::new(NeverSessionManager::default()), config);
    let handle = async move |State(app): State<App>,
                             Caller(viewer): Caller,
                             mut parts: Parts,
                             WholeBody(body): WholeBody| {
        // The protocol asks for this. A server that is open to its network cannot know all its names.
        if address.ip().is_loopback() {
            access::refuse_foreign_host(&parts.headers, &app.settings, |ip| ip.is_loopback())?;
        }
        let allowance = (viewer != Viewer::Operator).then(|| (app.throttle.clone(), Client::of(&parts, &app.settings)));
        let named = pairs(&parts.uri)
            .find(|(name, names)| name == "tools" && !names.is_empty())
            .map(|(_, names)| names.parse());
        let toolset = named.transpose().map_err(|fault: String| Problem::in_field("tools", fault))?.unwrap_or_default();
        parts.extensions.insert(Session { service: app.service.clone(), viewer, allowance, toolset });
        Ok::<_, Problem>(transport.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
    };
    Router::new().route(PATH, post(handle))
}
