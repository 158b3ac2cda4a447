//! Links that narrow a list by one value, or widen it again.

use std::collections::BTreeMap;
use std::fmt::Display;

use assay_model::{ClientApp, Protocol, Status, text};
use assay_search::{Facets, Query, Question};

use super::format;
use super::paging::{Link, Pager};

const MOST_SHOWN: usize = 8;
/// The parameters that are not filters.
const OF_THE_LIST: [&str; 6] = ["q", "sort", "reverse", "limit", "group", "explain"];

pub(super) struct Facet {
    pub title: &'static str,
    pub links: Vec<Link>,
}

/// Those that have a value among the matches.
pub(super) fn all(pager: &Pager, facets: &Facets) -> Vec<Facet> {
    let either = |name, counts| links(pager, name, counts, |is: &bool| in_words(name, &is.to_string()));
    let mut access = either("auth_required", &facets.auth_required);
    access.extend(either("payment_enabled", &facets.payment_enabled));
    let all = [
        ("Status", statuses(pager, facets)),
        ("Protocol", protocols(pager, facets)),
        ("Access", access),
        ("Package", either("starts", &facets.starts)),
        ("Category", commonest(links(pager, "category", &facets.category, ToString::to_string))),
        ("Framework", commonest(links(pager, "framework", &facets.framework, ToString::to_string))),
        ("Source", commonest(links(pager, "source", &facets.source, String::clone))),
    ];
    all.into_iter().filter(|(_, links)| !links.is_empty()).map(|(title, links)| Facet { title, links }).collect()
}

pub(super) fn statuses(pager: &Pager, facets: &Facets) -> Vec<Link> {
    let links = links(pager, "status", &facets.status, |status| format::status(status).to_owned());
    links
        .into_iter()
        .zip(facets.status.keys())
        .map(|(link, status)| Link { class: status.to_string(), ..link })
        .collect()
}

pub(super) fn protocols(pager: &Pager, facets: &Facets) -> Vec<Link> {
    links(pager, "protocol", &facets.protocol, |protocol| protocol.title().to_owned())
}

/// Each filter in force, as a link that takes it off.
pub(super) fn in_force(pager: &Pager) -> Vec<Link> {
    let filters = pager.carried(&OF_THE_LIST);
    let link = |(name, value): &(&str, String)| Link {
        href: pager.href(query_of(pager.carried(&[name]))),
        label: in_words(name, value),
        ..Link::default()
    };
    filters.iter().map(link).collect()
}

/// To the same list with no filter. `None` if it has none.
pub(super) fn cleared(pager: &Pager) -> Option<String> {
    let (kept, filters): (Vec<_>, Vec<_>) =
        pager.carried(&[]).into_iter().partition(|(name, _)| OF_THE_LIST.contains(name));
    (!filters.is_empty()).then(|| pager.href(query_of(kept)))
}

/// A filter, in the words that the rest of the page uses.
pub(super) fn in_words(name: &str, value: &str) -> String {
    let either = |yes: &str, no: &str| if value == "true" { yes } else { no }.to_owned();
    let each = |conjunction, word: fn(&str) -> Option<&'static str>| {
        Vec::from_iter(value.split(',').map(|it| word(it).unwrap_or(it))).join(conjunction)
    };
    let percent = || text::trimmed(value.parse::<f64>().unwrap_or_default() * 100.0, 4);
    match name {
        "status" => each(" or ", |it| it.parse::<Status>().ok().map(format::status)),
        "protocol" => each(" or ", |it| it.parse().ok().map(Protocol::title)),
        "client" => format!("Works in {}", each(" and ", |it| it.parse().ok().map(ClientApp::title))),
        "auth_required" => either("Needs login", "No login"),
        "payment_enabled" => either("Paid", "Free"),
        "starts" => either("Starts", "Does not start"),
        "retired" => either("Retired", "Not retired"),
        "evidence_ready" => either("Ranked", "Not ranked"),
        "min_uptime" => format!("Uptime of {}% or more", percent()),
        "min_confidence" => format!("{}% likely or more", percent()),
        "min_score" => format!("Score of {value} or more"),
        "trust_min" => format!("Trust class {value} or more"),
        "max_latency_ms" => format!("P95 latency up to {value} ms"),
        "price_min" => format!("${value} a call or more"),
        "price_max" => format!("Up to ${value} a call"),
        "max_age_s" => format!("Probed within {value} seconds"),
        "capability" => format!("Tool or skill: {}", each(" and ", |_| None)),
        "exclude" => format!("Without {}", each(" or ", |_| None)),
        "category" => format!("Category: {}", each(" and ", |_| None)),
        _ => format!("{}{}: {}", name[..1].to_uppercase(), &name[1..], each(" or ", |_| None)),
    }
}

fn links<T: Display>(
    pager: &Pager,
    name: &'static str,
    counts: &BTreeMap<T, u64>,
    label: impl Fn(&T) -> String,
) -> Vec<Link> {
    let chosen = pager.query.pairs().find(|(known, _)| *known == name).map(|(_, values)| values).unwrap_or_default();
    let link = |(value, count): (&T, &u64)| {
        let (written, mut pairs) = (value.to_string(), pager.carried(&[name]));
        let is_current = chosen.split(',').any(|it| it == written);
        pairs.extend(chosen.split(',').filter(|it| *it != written).map(|other| (name, other.to_owned())));
        pairs.extend((!is_current).then_some((name, written)));
        Link {
            href: pager.href(query_of(pairs)),
            label: label(value),
            count: Some(*count),
            is_current,
            ..Link::default()
        }
    };
    counts.iter().map(link).collect()
}

fn commonest(mut links: Vec<Link>) -> Vec<Link> {
    links.sort_by_key(|link| std::cmp::Reverse((link.is_current, link.count)));
    links.truncate(MOST_SHOWN);
    links
}

/// The pairs are a query's own, from a search or from a board.
fn query_of(pairs: Vec<(&str, String)>) -> Query {
    Query::read(Question::Search, pairs.clone()).or_else(|_| Query::read(Question::Board, pairs)).unwrap_or_default()
}
