//! Parameters that a route does not take. One that is ignored in silence reads as a filter that matched everything.

use std::collections::HashMap;

use assay_model::text;
use assay_search::Question;
use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderValue, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::{OpenApi, RefOr};

use super::parameters::pairs;
use crate::Problem;

/// Other people's clients add parameters of their own to these, so they are named in a header and not refused.
const LENIENT_TAGS: [&str; 2] = ["registry", "axl-directory"];
const IGNORED: &str = "assay-ignored-parameters";

/// By method and path.
pub(crate) struct KnownParameters(HashMap<Method, HashMap<String, Taken>>);

#[derive(Clone)]
struct Taken {
    names: Vec<String>,
    is_lenient: bool,
}

impl KnownParameters {
    pub(super) fn of(document: &OpenApi) -> Self {
        let mut known = Self(HashMap::new());
        for (path, item) in &document.paths.paths {
            let operations = [
                (Method::GET, &item.get),
                (Method::POST, &item.post),
                (Method::PUT, &item.put),
                (Method::DELETE, &item.delete),
            ];
            for (method, operation) in operations {
                let Some(taken) = operation.as_ref().and_then(Taken::by) else { continue };
                let paths = [path.clone(), path.replace("/v0.1/", "/v0/")];
                known.0.entry(method).or_default().extend(paths.map(|path| (path, taken.clone())));
            }
        }
        known
    }

    /// For a route that is not in the document.
    pub(super) fn also(mut self, path: &str, names: &[&str], is_lenient: bool) -> Self {
        let names = names.iter().map(|name| (*name).to_owned()).collect();
        self.0.entry(Method::GET).or_default().insert(path.to_owned(), Taken { names, is_lenient });
        self
    }
}

impl Taken {
    /// `None` for a search, which knows its parameters' other names and judges them itself.
    fn by(operation: &Operation) -> Option<Self> {
        let written_out =
            operation.parameters.iter().flatten().filter_map(|it| if let RefOr::T(it) = it { Some(it) } else { None });
        let in_query = written_out.filter(|parameter| parameter.parameter_in == ParameterIn::Query);
        let names: Vec<String> = in_query.map(|parameter| parameter.name.clone()).collect();
        let is_question =
            |question: Question| question.parameters().all(|parameter| names.iter().any(|name| name == parameter.name));
        let is_search =
            [Question::Search, Question::Board, Question::Route, Question::Export].into_iter().any(is_question);
        let is_lenient = operation.tags.iter().flatten().any(|tag| LENIENT_TAGS.contains(&tag.as_str()));
        (!is_search).then_some(Self { names, is_lenient })
    }
}

pub(crate) async fn refuse_unknown(known: &KnownParameters, request: Request, next: Next) -> Response {
    let route = request.uri().query().and(request.extensions().get::<MatchedPath>());
    let Some(taken) = route.and_then(|path| known.0.get(request.method())?.get(path.as_str())) else {
        return next.run(request).await;
    };
    let names = pairs(request.uri()).map(|(name, _)| name);
    let unknown: Vec<String> = names
        .filter(|name| !taken.names.iter().any(|it| it == name))
        .map(|name| text::excerpt(&name, 40))
        .take(10)
        .collect();
    match unknown.first() {
        None => next.run(request).await,
        Some(_) if taken.is_lenient => {
            let mut response = next.run(request).await;
            let listed: String = unknown.join(", ").chars().filter(char::is_ascii).collect();
            response.headers_mut().extend(
                HeaderValue::try_from(listed).map(|value| (axum::http::HeaderName::from_static(IGNORED), value)),
            );
            response
        }
        Some(name) if taken.names.is_empty() => {
            Problem::in_field(name, format!("unknown parameter `{name}`; this route takes none")).into_response()
        }
        Some(name) => Problem::in_field(name, text::unknown("parameter", name, taken.names.iter().map(String::as_str)))
            .into_response(),
    }
}
