//! What every reply says about caching, and about what a browser may do with it.

use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tower_http::cors::{Any, CorsLayer};

use crate::extract::TOKEN_COOKIE;
use crate::middleware::Next;

/// Pages show strangers' text, so they run no script but our one file, and load nothing from elsewhere.
pub(crate) fn harden(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; \
        form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    let headers = response.headers_mut();
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    // The operator sees more at the same address, so no shared cache may keep a reply.
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("private, no-cache"));
    response
}

/// Otherwise Back would show private pages after signing out.
pub(crate) async fn keep_out_of_history(request: Request, next: impl Next) -> Response {
    let mut cookies = request.headers().get_all(header::COOKIE).into_iter().filter_map(|cookies| cookies.to_str().ok());
    let is_signed_in = cookies.any(|cookies| cookies.contains(TOKEN_COOKIE));
    let mut response = next(request).await;
    if is_signed_in {
        response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    }
    response
}

/// Any site may read. A wildcard never exposes a reply that was made for the operator's cookie.
pub(crate) fn open_to_other_sites() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::HEAD])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::IF_NONE_MATCH])
        .expose_headers([header::ETAG, header::RETRY_AFTER])
        .max_age(Duration::from_hours(1))
}

/// Tags each whole reply to a read, and sends nothing to a client that has it already.
pub(crate) async fn revalidate(request: Request, next: impl Next) -> Response {
    let is_read = request.method() == Method::GET;
    let known = request.headers().get(header::IF_NONE_MATCH).cloned();
    let (mut head, body) = next(request).await.into_parts();
    if !is_read || head.status != StatusCode::OK || body.size_hint().exact().is_none() {
        return Response::from_parts(head, body);
    }
    let Ok(bytes) = axum::body::to_bytes(body, usize::MAX).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    let tag = format!("\"{:016x}\"", hasher.finish());
    let mut known = known.iter().filter_map(|tags| tags.to_str().ok()).flat_map(|tags| tags.split(','));
    // A proxy that compresses makes the tag weak.
    let is_current = known.any(|known| known.trim().trim_start_matches("W/") == tag || known.trim() == "*");
    head.headers.extend(HeaderValue::try_from(tag).map(|tag| (header::ETAG, tag)));
    if is_current {
        head.status = StatusCode::NOT_MODIFIED;
        head.headers.remove(header::CONTENT_LENGTH);
    }
    Response::from_parts(head, if is_current { Body::empty() } else { bytes.into() })
}
