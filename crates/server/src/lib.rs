//! Assay over HTTP: the REST API and the pages. Both only translate the service's use cases.

mod api;
mod extract;
mod pages;
mod problem;

use std::io;
use std::time::Duration;

use assay_service::Service;
use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use problem::Problem;

pub fn router(service: Service) -> Router {
    let largest_body = service.settings().request_size;
    api::router()
        .merge(pages::router())
        .route("/healthz", get(async || "ok\n"))
        .fallback(not_found)
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
        })
        .layer(DefaultBodyLimit::max(largest_body))
        .layer(axum::middleware::map_response(harden))
        .with_state(service)
}

/// Serves until `stop`, then gives requests in flight a moment to finish.
pub async fn serve(listener: TcpListener, service: Service, stop: CancellationToken) -> io::Result<()> {
    const GRACE: Duration = Duration::from_secs(2);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = axum::serve(listener, router(service)).with_graceful_shutdown(stop.clone().cancelled_owned());
    let out_of_time = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        outcome = server => outcome,
        () = out_of_time => Ok(()),
    }
}

async fn not_found(State(service): State<Service>, uri: Uri) -> Response {
    let problem =
        Problem::new(StatusCode::NOT_FOUND, "there is nothing at this address; /openapi.json lists the routes");
    if uri.path().starts_with("/api/") || uri.path().starts_with("/v") {
        problem.into_response()
    } else {
        pages::error(&service, problem)
    }
}

/// Pages show strangers' text, so they may run no script and load nothing from elsewhere.
async fn harden(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    // The operator sees more at the same address, so no shared cache may keep a reply.
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("private, no-cache"));
    response
}
