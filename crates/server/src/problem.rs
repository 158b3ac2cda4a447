//! Errors as RFC 9457 problem documents.

use std::time::Duration;

use assay_ledger::Refusal;
use assay_search::{QueryError, axl};
use assay_service::Error;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Problem {
    pub title: &'static str,
    pub status: u16,
    pub detail: String,
    /// The parameter or field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Why a signed message was refused, such as `forged`, `replayed`, `expired` or `wrong_party`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    /// In an AXL query, the character at fault, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or("Error"),
            status: status.as_u16(),
            detail: detail.into(),
            field: None,
            code: None,
            position: None,
            retry_after: None,
        }
    }

    pub fn in_field(field: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..Self::new(StatusCode::BAD_REQUEST, detail) }
    }

    pub fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(detail) => Self::new(StatusCode::NOT_FOUND, detail),
            Error::Invalid { field, message } => Self::in_field(field, message),
            Error::TooSoon { message, wait } => {
                Self { retry_after: Some(wait), ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
            }
            Error::OperatorOnly => {
                Self::new(StatusCode::UNAUTHORIZED, "this needs the operator's token, as `Authorization: Bearer TOKEN`")
            }
            Error::Refused(refusal) => {
                let status = match refusal {
                    Refusal::Malformed(_) | Refusal::OtherIndex | Refusal::Expired(_) => StatusCode::BAD_REQUEST,
                    Refusal::BadSignature(_) | Refusal::Forged | Refusal::WrongParty(_) | Refusal::Unproven(_) => {
                        StatusCode::FORBIDDEN
                    }
                    Refusal::UnknownTask | Refusal::NoListing => StatusCode::NOT_FOUND,
                    Refusal::Replayed | Refusal::WrongState { .. } | Refusal::AlreadyCited => StatusCode::CONFLICT,
                };
                Self { code: Some(refusal.code()), ..Self::new(status, refusal.to_string()) }
            }
            Error::Store(_)
            | Error::Ledger(_)
            | Error::Definition(_)
            | Error::Search(_)
            | Error::Model(_)
            | Error::Login(_)
            | Error::Unwritable { .. }
            | Error::Interrupted(_) => {
                tracing::error!("a request failed: {error}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the index cannot answer now; its log has the cause")
            }
        }
    }
}

impl From<QueryError> for Problem {
    fn from(error: QueryError) -> Self {
        Self::in_field(error.parameter, error.message)
    }
}

impl From<axl::Error> for Problem {
    fn from(error: axl::Error) -> Self {
        let problem = Self::new(StatusCode::BAD_REQUEST, error.to_string());
        Self { field: error.key, position: Some(error.position), ..problem }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry_after =
            self.retry_after.map(|wait| [(header::RETRY_AFTER, (wait.as_millis().div_ceil(1000)).to_string())]);
        let challenge =
            (self.status_code() == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let media_type = [(header::CONTENT_TYPE, "application/problem+json")];
        // The extension lets a browser be shown a page in its place.
        (self.status_code(), retry_after, challenge, media_type, Extension(self.clone()), Json(self)).into_response()
    }
}
