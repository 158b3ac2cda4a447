//! Search, with every facet and constraint in the address.

use askama::Template;
use assay_model::{Visibility, text};
use assay_search::{Exclusion, MatchLevel, Query, Question, Sort, axl};
use assay_service::TREND_DAYS;
use assay_service::views::Route;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};

use super::drawing::bars;
use super::facets::{self, Facet};
use super::form::{Field, Form, Kind, Typed};
use super::listing::{Listing, Row};
use super::paging::{Pager, address};
use super::{Frame, Visit, compare, format};
use crate::Problem;
use crate::api::parameters::pairs;

/// It stands for `min_uptime`, which is a fraction.
const UPTIME: &str = "uptime_percent";
const CONSTRAINTS: &[Field] = &[
    Field::new(UPTIME, "Least uptime", "0 to 100%", Kind::Figure),
    Field::new("max_latency_ms", "Most P95 latency", "0 ms or more", Kind::Figure),
    Field::new("min_score", "Least score", "0 to 100", Kind::Figure),
    Field::new("price_max", "Most price of a call", "$0 or more", Kind::Figure),
    Field::new("trust_min", "Least trust class", "0 to 3", Kind::Figure),
    Field::new("capability", "Tool or skill", "a word of its name", Kind::Line),
];

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage {
    frame: Frame,
    base: String,
    facets: Vec<Facet>,
    form: Form,
    /// Which to use now, for a query with text.
    route: Option<Route>,
    listing: Listing,
}

pub(super) async fn page(visit: Visit, uri: Uri) -> Response {
    let (query, form) = read(&uri);
    // A form sends its blank fields too, which nobody wants in a link.
    if form.first_fault().is_none() && pairs(&uri).any(|(name, value)| name == UPTIME || value.trim().is_empty()) {
        return Redirect::to(&address("/agents", &query)).into_response();
    }
    match load(&visit, query, form).await {
        Ok(page) => visit.show_with(page.form.first_fault(), &page),
        Err(problem) => visit.refuse(problem),
    }
}

/// The query that the sound parameters make, and the form with what was typed and what is wrong with it.
fn read(uri: &Uri) -> (Query, Form) {
    let (mut query, mut form) = (Query::default(), Form::new("search", CONSTRAINTS, Typed::new()));
    // Shared links pick up tracking parameters, so those that are not known are ignored.
    let is_known = |name: &str| name == UPTIME || Question::Search.parameter(name).is_some();
    for (name, typed) in pairs(uri).filter(|(name, value)| is_known(name) && !value.trim().is_empty()) {
        let (parameter, value) = match (&*name, typed.trim()) {
            (UPTIME, percent) => ("min_uptime", format!("{}%", percent.trim_end_matches('%').replace(',', "."))),
            ("price_max", price) => ("price_max", price.trim_start_matches('$').to_owned()),
            ("max_latency_ms", time) => ("max_latency_ms", time.trim_end_matches("ms").to_owned()),
            (name, value) => (name, value.to_owned()),
        };
        let mut narrowed = query.clone();
        match narrowed.set(Question::Search, parameter, &value) {
            Ok(()) => query = narrowed,
            Err(_) if name == UPTIME => form.refuse_field(UPTIME, "expected a percentage from 0 to 100, such as 99.5"),
            Err(fault) if CONSTRAINTS.iter().any(|field| field.name == name) => form.refuse(fault),
            Err(fault) => form.refuse(Problem::new(StatusCode::BAD_REQUEST, fault.message)),
        }
        form.set(&name, typed.into_owned());
    }
    query.pairs().for_each(|(name, value)| form.set(name, value));
    query.min_uptime.into_iter().for_each(|share| form.set(UPTIME, text::trimmed(share * 100.0, 6)));
    (query, form)
}

async fn load(visit @ Visit { service, viewer, .. }: &Visit, query: Query, form: Form) -> Result<SearchPage, Problem> {
    let list = service.agents(&query, *viewer).await?;
    let route = if query.text.is_some() && query.start() == 0 && list.page.total > 0 {
        let shared = query.pairs().filter(|(name, _)| *name != "limit" && Question::Route.parameter(name).is_some());
        Some(service.route(&Query::read(Question::Route, shared)?, *viewer).await?)
    } else {
        None
    };
    let usual_order = if query.text.is_some() { Sort::Relevance } else { Sort::Score };
    let pager = Pager { path: "/agents".to_owned(), query, page: list.page, farms: list.farms };
    Ok(SearchPage {
        frame: visit.frame("/agents"),
        base: visit.base.clone(),
        facets: facets::all(&pager, &list.facets),
        form,
        route,
        listing: Listing {
            rows: list.agents.into_iter().map(Row::found).collect(),
            pager,
            is_ranking: false,
            is_probed: true,
            is_operational: true,
            components: Vec::new(),
            usual_order,
            compared: compare::remembered(visit),
        },
    })
}

impl SearchPage {
    fn query(&self) -> &Query {
        &self.listing.pager.query
    }

    fn is_confident(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.level == MatchLevel::Confident)
    }

    fn carried(&self) -> Vec<(&'static str, String)> {
        self.listing
            .pager
            .carried(&Vec::from_iter(CONSTRAINTS.iter().map(|field| field.name).chain(["q", "min_uptime"])))
    }

    /// Why a route left some agents out, in the words of the filters.
    fn why_not(&self, Exclusion { constraint, reason, .. }: &Exclusion) -> String {
        match (*constraint, self.query().pairs().find(|(name, _)| name == constraint)) {
            ("status", _) => "it is down, or has another status than was asked for".to_owned(),
            (_, Some((name, value))) => format!("it does not meet the filter “{}”", facets::in_words(name, &value)),
            ("auth_required", None) => "it needs a login".to_owned(),
            ("payment_enabled", None) => "it is paid".to_owned(),
            _ => reason.clone(),
        }
    }

    /// The same query for programs.
    fn translations(&self) -> [(&'static str, String); 3] {
        // Without an order of its own, AXL goes by reputation.
        let ordered = Query {
            sort: self.query().sort.or(self.query().text.is_none().then_some(Sort::Score)),
            ..self.query().clone()
        };
        let flag = |(name, value): (&str, String)| match name {
            "q" => None,
            _ => Some(format!(" {}", format::quoted(&format!("--{}={value}", name.replace('_', "-"))))),
        };
        let words =
            self.query().text.as_deref().map(|text| format!(" -- {}", format::quoted(text))).unwrap_or_default();
        let url = |path: &str| format::quoted(&format!("{}{path}", self.base));
        [
            ("REST", format!("curl {}", url(&address("/api/v1/agents", self.query())))),
            ("AXL", format!("curl {} -d {}", url("/v1/search"), format::quoted(&axl::write(&ordered)))),
            ("Terminal", format!("assay search{}{words}", String::from_iter(self.query().pairs().filter_map(flag)))),
        ]
    }

    fn as_csv(&self) -> String {
        address("/api/v1/export", &Query { limit: None, group: None, ..self.query().starting_at(0) })
    }
}
