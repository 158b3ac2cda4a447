//! What every request passes through on its way to the routes, and every reply on its way back.
//!
//! These are plain calls. As layers of the router they took a third of the time of a small request, since axum
//! clones all that lies beneath a layer each time that it is passed.

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request};
use axum::response::Response;
use tower_http::timeout::DeadlineBody;

use crate::connections::Site;
use crate::{App, access, headers, pages};

/// They say nothing of the index, and whatever watches a server has no token.
const HEALTH_CHECKS: [&str; 2] = ["/healthz", "/readyz"];

#[derive(Clone)]
pub(crate) struct Guarded {
    pub app: App,
    pub router: Router,
}

impl Site for Guarded {
    async fn answer(&self, mut request: Request) -> Response {
        let Self { app, router } = self;
        DefaultBodyLimit::max(app.settings.request_size).apply(&mut request);
        let request = request.map(|body| {
            if body.is_end_stream() { body } else { Body::new(DeadlineBody::new(app.settings.request_time, body)) }
        });
        let route = |request| router.answer(request);
        let guard = |request: Request| async move {
            if HEALTH_CHECKS.contains(&request.uri().path()) {
                return route(request).await;
            }
            pages::refusals_as_pages(app, request, |request| access::guard(app, request, route)).await
        };
        headers::harden(headers::keep_out_of_history(request, |request| headers::revalidate(request, guard)).await)
    }
}

/// The rest of a request's way.
pub(crate) trait Next: FnOnce(Request) -> Self::Reply {
    type Reply: Future<Output = Response>;
}

impl<F: FnOnce(Request) -> R, R: Future<Output = Response>> Next for F {
    type Reply = R;
}
