//! Reading requests, with refusals that name the field at fault.

use assay_model::{Period, Viewer, text};
use assay_service::Error;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;
use tower_http::timeout::TimeoutError;

use crate::{App, Problem, Settings, access};

pub(crate) const TOKEN_COOKIE: &str = "assay_token";

/// Who is asking. An address proves nothing behind a reverse proxy, so only the token counts.
pub(crate) struct Caller(pub Viewer);

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let (service, settings) = (&app.service, &app.settings);
        Ok(Self(match Presented::by(parts, settings) {
            Some(Presented::Bearer(token)) => match service.viewer_with(token).await? {
                Viewer::Anyone => {
                    return Err(Problem::new(
                        StatusCode::UNAUTHORIZED,
                        "that is not a token of this index; `assay token` makes one",
                    ));
                }
                viewer => viewer,
            },
            Some(Presented::Cookie(token)) => service.viewer_with(token).await?,
            None if parts.extensions.get::<access::KnownReader>().is_some() => Viewer::Reader,
            None => Viewer::Anyone,
        }))
    }
}

/// The token that a request carries.
enum Presented<'a> {
    Bearer(&'a str),
    Cookie(&'a str),
}

impl<'a> Presented<'a> {
    fn by(parts: &'a Parts, settings: &Settings) -> Option<Self> {
        let values = |name| parts.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let bearer = values(header::AUTHORIZATION)
            .filter_map(|value| value.split_once(' '))
            .find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // The cookie changes things only from our own pages, so that another site's form cannot.
        let cookie = || {
            values(header::COOKIE)
                .flat_map(|value| value.split(';'))
                .filter_map(|cookie| cookie.trim().split_once('='))
                .filter(|_| parts.method.is_safe() || access::is_our_own_form(&parts.headers, settings))
                .find(|(name, _)| *name == TOKEN_COOKIE)
        };
        bearer.map(|(_, token)| Self::Bearer(token.trim())).or_else(|| Some(Self::Cookie(cookie()?.1)))
    }
}

/// The operator, by the name of the token, for what is recorded with who did it.
pub(crate) struct Actor(pub String);

impl FromRequestParts<App> for Actor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        Operator::from_request_parts(parts, app).await?;
        let (Presented::Bearer(token) | Presented::Cookie(token)) =
            Presented::by(parts, &app.settings).ok_or(Error::OperatorOnly)?;
        Ok(Self(app.service.token_name(token).await?.ok_or(Error::OperatorOnly)?))
    }
}

/// Refuses anyone else before the body is read.
pub(crate) struct Operator;

impl FromRequestParts<App> for Operator {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let Caller(viewer) = Caller::from_request_parts(parts, app).await?;
        if viewer == Viewer::Operator { Ok(Self) } else { Err(Error::OperatorOnly.into()) }
    }
}

/// The one variable part of a path.
pub(crate) struct Name(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Name {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let name = Path::from_request_parts(parts, state)
            .await
            .map_err(|_| Problem::in_field("path", "the path is not valid UTF-8"))?;
        Ok(Self(name.0))
    }
}

/// The same, where it is a whole number.
pub(crate) struct Number(pub i64);

impl<S: Send + Sync> FromRequestParts<S> for Number {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Name(name) = Name::from_request_parts(parts, state).await?;
        name.parse().map(Self).map_err(|_| Problem::in_field("id", "the id in the address is not a whole number"))
    }
}

pub(crate) struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs)).map(Self).map_err(at_fault)
    }
}

/// A body within the limit, whatever type it claims to be.
pub(crate) struct WholeBody(pub Bytes);

impl FromRequest<App> for WholeBody {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self, Problem> {
        Bytes::from_request(request, app).await.map(Self).map_err(|rejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => Problem::new(
                status,
                format!("the body is larger than {} bytes (`limits.request_size`)", app.settings.request_size),
            ),
            _ if is_late(&rejection) => Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                format!("the body took over {} to arrive (`limits.request_time`)", Period(app.settings.request_time)),
            ),
            status => Problem::new(status, rejection.body_text()),
        })
    }
}

fn is_late(error: &(dyn std::error::Error + 'static)) -> bool {
    error.is::<TimeoutError>() || error.source().is_some_and(is_late)
}

pub(crate) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self, Problem> {
        let WholeBody(body) = WholeBody::from_request(request, app).await?;
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&body)).map(Self).map_err(at_fault)
    }
}

/// A form's fields. One that was left blank is absent.
pub(crate) struct FormBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for FormBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self, Problem> {
        let WholeBody(body) = WholeBody::from_request(request, app).await?;
        let filled = form_urlencoded::parse(&body).filter(|(_, value)| !value.trim().is_empty());
        let filled = form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
        let fields = serde_urlencoded::Deserializer::new(form_urlencoded::parse(filled.as_bytes()));
        serde_path_to_error::deserialize(fields).map(Self).map_err(at_fault)
    }
}

pub(crate) fn at_fault<E: std::fmt::Display>(error: serde_path_to_error::Error<E>) -> Problem {
    let (field, reason) =
        (text::excerpt(&error.path().to_string(), 80), text::excerpt(&error.inner().to_string(), 300));
    // A missing or repeated field has no path, but the message quotes its name.
    match (field.as_str(), reason.split('`').nth(1).filter(|_| reason.contains("field"))) {
        ("." | "?", Some(named)) => Problem::in_field(named, &reason),
        ("." | "?", None) => Problem::new(StatusCode::BAD_REQUEST, reason),
        _ => Problem::in_field(&field, format!("`{field}`: {reason}")),
    }
}
