//! Assay's surfaces: REST, AXL, MCP and the pages. They only translate the service's use cases.

mod access;
mod api;
mod axl;
mod connections;
mod discovery;
pub mod export;
mod extract;
mod headers;
mod login;
pub mod mcp;
mod middleware;
mod monitoring;
mod pages;
mod problem;
mod throttle;

use std::io;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use assay_model::EndpointUrl;
use assay_service::Service;
use axum::Router;
use axum::extract::{FromRef, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{from_fn, map_request_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::future::BoxFuture;
use ipnet::IpNet;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use login::await_redirect;
use middleware::Guarded;
use problem::Problem;
use throttle::Throttle;

#[derive(Debug, Clone)]
pub struct Settings {
    /// Where users reach this server, if not at the address that they ask for.
    pub public_url: Option<EndpointUrl>,
    /// Its other names, such as an ingress's and a Kubernetes Service's.
    pub hosts: Vec<String>,
    /// Reverse proxies, whose word on the client's address is taken.
    pub trusted_proxies: Vec<IpNet>,
    /// Every read needs a token.
    pub private: bool,
    /// These may read the registry's API as if they had one, since some editors cannot send it.
    pub registry_readers: Vec<IpNet>,
    /// The origins whose pages may read what those addresses are sent.
    pub registry_origins: Vec<String>,
    /// The largest body that is read.
    pub request_size: usize,
    /// The most that all large bodies may take together.
    pub request_memory: usize,
    /// The most that are open at once.
    pub connections: usize,
    /// The longest wait for the head of a request, and for its body.
    pub request_time: Duration,
    /// For each client; 0 is no limit.
    pub requests_per_minute: u32,
    /// The same for reports, re-checks, registrations and exports.
    pub costly_requests_per_minute: u32,
    /// And for signed messages to the ledger.
    pub events_per_minute: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            public_url: None,
            hosts: Vec::new(),
            trusted_proxies: Vec::new(),
            private: false,
            registry_readers: Vec::new(),
            // VS Code's, which no web page can claim.
            registry_origins: vec!["vscode-file://vscode-app".to_owned()],
            request_size: 1 << 20,
            request_memory: 64 << 20,
            connections: 4096,
            request_time: Duration::from_secs(30),
            requests_per_minute: 3000,
            costly_requests_per_minute: 60,
            events_per_minute: 600,
        }
    }
}

/// What every handler may draw on. It is one pointer, since the router clones it many times for each request.
#[derive(Clone)]
struct App(Arc<Shared>);

struct Shared {
    service: Service,
    settings: Arc<Settings>,
    throttle: Arc<Throttle>,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl FromRef<App> for Service {
    fn from_ref(app: &App) -> Self {
        app.service.clone()
    }
}

/// Serves until `stop`, then gives requests in flight a moment to finish.
pub async fn serve(
    listener: TcpListener,
    service: Service,
    settings: Settings,
    stop: CancellationToken,
) -> io::Result<()> {
    let app =
        App(Arc::new(Shared { service, throttle: Arc::new(Throttle::new(&settings)), settings: Arc::new(settings) }));
    serve_app(listener, app, stop).await
}

/// Boxed, so that the HTTP server is compiled in this crate and not in each that awaits it.
fn serve_app(listener: TcpListener, app: App, stop: CancellationToken) -> BoxFuture<'static, io::Result<()>> {
    Box::pin(async move {
        let site = Guarded { router: router(app.clone(), listener.local_addr()?), app: app.clone() };
        tokio::join!(
            connections::accept(listener, site, &app.settings, &stop),
            stop.run_until_cancelled(app.throttle.evict_idle_clients())
        );
        Ok(())
    })
}

fn router(app: App, address: SocketAddr) -> Router {
    let wrong_method = async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method");
    let (api, parameters) = api::router();
    let (of_app, parameters) = (app.clone(), Arc::new(parameters));
    // One layer for both, since each costs a small request a twentieth of its time.
    let admit_program = from_fn(move |request, next| {
        let (app, parameters) = (of_app.clone(), parameters.clone());
        async move {
            let request = throttle::admit(State(app), request).await?;
            Ok::<_, Problem>(api::refuse_unknown(&parameters, request, next).await)
        }
    });
    let for_programs = api.merge(discovery::router()).method_not_allowed_fallback(wrong_method);
    let others = pages::router().merge(mcp::router(&app, address)).method_not_allowed_fallback(wrong_method);
    for_programs
        // Outside the limit, so that a script on another site can read why it was refused.
        .layer((headers::open_to_other_sites(), admit_program))
        .merge(others.layer(map_request_with_state(app.clone(), throttle::admit)))
        .fallback(not_found)
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(monitoring::readiness))
        .with_state(app)
}

async fn not_found(State(service): State<Service>, uri: Uri, headers: HeaderMap) -> Response {
    let is_of_api = uri.path().starts_with("/api/") || uri.path().starts_with("/v");
    let hint = if is_of_api { "; /openapi.json lists the routes" } else { "" };
    let problem = Problem::new(StatusCode::NOT_FOUND, format!("there is nothing at this address{hint}"));
    if is_of_api || pages::is_browser(&headers) { problem.into_response() } else { pages::error(&service, problem) }
}
