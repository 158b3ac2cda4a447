//! Who may ask at all: other sites never, and on a private index only those with a token.

use std::net::IpAddr;

use assay_model::{Viewer, text};
use axum::extract::{FromRequestParts, Request};
use axum::http::uri::{Authority, Uri};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::extract::Caller;
use crate::middleware::Next;
use crate::throttle::Client;
use crate::{App, Problem, Settings};

/// What signing in needs. None of it says anything of the index.
const OPEN: [&str; 5] = ["/sign-in", "/sign-out", "/static/assay.css", "/static/assay.js", "/static/icon.svg"];

/// The request came from an address that may read the registry.
#[derive(Clone)]
pub(crate) struct KnownReader;

pub(crate) async fn guard(app: &App, request: Request, next: impl Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let (settings, path) = (&app.settings, parts.uri.path().to_owned());
    if (path.starts_with("/v0.1/") || path.starts_with("/v0/"))
        && Client::of(&parts, settings).is_within(&settings.registry_readers)
    {
        parts.extensions.insert(KnownReader);
    }
    let check = async {
        // An address is trusted only under a name of ours, or another site could borrow a reader's browser.
        if settings.private || parts.extensions.get::<KnownReader>().is_some() {
            refuse_foreign_host(&parts.headers, settings, |_| true)?;
        }
        // An AXL query is posted, and is a read all the same.
        if !parts.method.is_safe() && path != "/v1/search" {
            refuse_foreign_origin(&parts.headers, settings)?;
        }
        let needs_token = settings.private && parts.method != Method::OPTIONS && !OPEN.contains(&&*path);
        if needs_token && Caller::from_request_parts(&mut parts, app).await?.0 == Viewer::Anyone {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "this index is private; send `Authorization: Bearer TOKEN`, or open the link that `assay token` prints",
            ));
        }
        Ok(())
    };
    match check.await {
        Ok(()) => {
            let is_by_address = parts.extensions.get::<KnownReader>().is_some();
            let is_allowed = |origin: &&HeaderValue| settings.registry_origins.iter().any(|known| known == *origin);
            let editor = parts.headers.get(header::ORIGIN).filter(is_allowed).cloned();
            let mut response = next(Request::from_parts(parts, body)).await;
            // A page of another site in a reader's browser has the reader's address.
            if is_by_address {
                let headers = response.headers_mut();
                headers.remove(header::ACCESS_CONTROL_ALLOW_ORIGIN);
                headers.extend(editor.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
                headers.append(header::VARY, HeaderValue::from_static("origin"));
            }
            response
        }
        Err(problem) => problem.into_response(),
    }
}

/// Against DNS rebinding. `is_ours` says which addresses count as this server's.
pub(crate) fn refuse_foreign_host(
    headers: &HeaderMap,
    settings: &Settings,
    is_ours: fn(IpAddr) -> bool,
) -> Result<(), Problem> {
    let asked = value(headers, header::HOST).unwrap_or_default();
    if asked.parse().is_ok_and(|asked: Authority| is_our_name(asked.host(), settings, is_ours)) {
        Ok(())
    } else {
        Err(foreign("host", &asked))
    }
}

fn refuse_foreign_origin(headers: &HeaderMap, settings: &Settings) -> Result<(), Problem> {
    let is_local_tool =
        |origin: Uri| origin.host().is_some_and(|host| is_our_name(host, settings, |ip| ip.is_loopback()));
    match value(headers, header::ORIGIN) {
        Some(origin) if !is_our_own_form(headers, settings) && !origin.parse().is_ok_and(is_local_tool) => {
            Err(foreign("origin", &origin))
        }
        _ => Ok(()),
    }
}

/// Whether a browser says that one of this server's own pages sent it.
pub(crate) fn is_our_own_form(headers: &HeaderMap, settings: &Settings) -> bool {
    let Some(origin) = value(headers, header::ORIGIN) else { return false };
    origin.split_once("://").map(|(_, site)| site) == value(headers, header::HOST).as_deref()
        || settings.public_url.as_ref().is_some_and(|url| url.as_url().origin().ascii_serialization() == origin)
}

fn is_our_name(host: &str, settings: &Settings, is_ours: fn(IpAddr) -> bool) -> bool {
    host == "localhost"
        || settings.hosts.iter().any(|name| name.eq_ignore_ascii_case(host.trim_end_matches('.')))
        || settings.public_url.as_ref().is_some_and(|url| url.as_url().host_str() == Some(host))
        || host.trim_matches(['[', ']']).parse().is_ok_and(is_ours)
}

fn value(headers: &HeaderMap, name: header::HeaderName) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase())
}

fn foreign(what: &str, seen: &str) -> Problem {
    Problem::new(
        StatusCode::FORBIDDEN,
        format!(
            "the {what} `{}` is not this server's; if it is, set `public_url`, or add it to `hosts`",
            text::excerpt(seen, 80)
        ),
    )
}
