//! Links between the pages of a list, and between boards.

use assay_model::text;
use assay_scoring::Methodology;
use assay_search::{PublisherGroup, Query, Question, Sort};
use assay_service::Service;
use assay_service::views::{AgentSummary, Page};
use axum::http::Uri;

use crate::Problem;
use crate::api::parameters::pairs;

pub(super) struct Pager {
    pub path: String,
    pub query: Query,
    pub page: Page,
    pub farms: Vec<PublisherGroup>,
}

#[derive(Default)]
pub(super) struct Link {
    pub href: String,
    pub label: String,
    pub class: String,
    pub count: Option<u64>,
    pub is_current: bool,
    /// For the order that is in force: `ascending` or `descending`.
    pub direction: Option<&'static str>,
}

/// Shared links pick up tracking parameters, so a page ignores those that it does not know.
pub(super) fn read_query(question: Question, uri: &Uri) -> Result<Query, Problem> {
    Ok(Query::read(question, pairs(uri).filter(|(name, _)| question.parameter(name).is_some()))?)
}

pub(super) fn board_links(service: &Service, current: &str) -> Vec<Link> {
    let family = current.split('.').next().unwrap_or_default();
    service.methodologies().all().map(|methodology| board_link(methodology, family)).collect()
}

/// Empty for a methodology that has none.
pub(super) fn workload_links(service: &Service, current: &Methodology) -> Vec<Link> {
    let family = service.methodologies().boards().iter().filter(|board| board.family() == current.family());
    let mut links: Vec<Link> = family.map(|board| board_link(board, current.name())).collect();
    match &mut links[..] {
        [overall, _, ..] => overall.label = "Overall".to_owned(),
        _ => links.clear(),
    }
    links
}

fn board_link(methodology: &Methodology, current: &str) -> Link {
    Link {
        href: format!("/rankings/{}", methodology.name()),
        label: methodology.title().to_owned(),
        is_current: methodology.name() == current,
        ..Link::default()
    }
}

impl Pager {
    pub fn range(&self) -> String {
        let Page { offset, total, next_offset } = self.page;
        let [first, last, total] = [offset.saturating_add(1), next_offset.unwrap_or(total), total]
            .map(|number| text::thousands(number as u64));
        format!("{first}–{last} of {total}")
    }

    pub fn previous(&self) -> Option<String> {
        let offset = self.page.offset.saturating_sub(self.query.page_size());
        (self.page.offset > 0).then(|| self.href(self.query.starting_at(offset)))
    }

    pub fn next(&self) -> Option<String> {
        self.page.next_offset.map(|offset| self.href(self.query.starting_at(offset)))
    }

    /// For a farm's first agent on the page, a link to all of that farm's. `agents` end with that one.
    pub fn rest_of_group<'a>(&self, mut agents: impl DoubleEndedIterator<Item = &'a AgentSummary>) -> Option<Link> {
        let publisher = agents.next_back()?.publisher.as_ref()?;
        let farm = self.farms.iter().find(|farm| farm.publisher == *publisher)?;
        agents.all(|earlier| earlier.publisher.as_ref() != Some(publisher)).then(|| Link {
            href: self.href(Query { publisher: Some(publisher.clone()), ..self.query.starting_at(0) }),
            label: format!("One of {} from {}", text::thousands(farm.agents.into()), text::excerpt(publisher, 40)),
            ..Link::default()
        })
    }

    pub fn href(&self, query: Query) -> String {
        address(&self.path, &query)
    }

    /// To the first page in another order, or in the same one turned round.
    pub fn sorted_by(&self, sort: Sort, label: &str, usual: Sort) -> Link {
        let (is_current, is_reversed) = (self.query.sort.unwrap_or(usual) == sort, self.query.reverse == Some(true));
        let ascends = matches!(sort, Sort::Name | Sort::Latency | Sort::Price) != is_reversed;
        let (sort, reverse) = (Some(sort).filter(|sort| *sort != usual), (is_current && !is_reversed).then_some(true));
        Link {
            href: self.href(Query { sort, reverse, ..self.query.starting_at(0) }),
            label: label.to_owned(),
            is_current,
            direction: is_current.then_some(if ascends { "ascending" } else { "descending" }),
            ..Link::default()
        }
    }

    /// The parameters that a form must carry along, when it has fields of its own for `shown`.
    pub fn carried(&self, shown: &[&str]) -> Vec<(&'static str, String)> {
        self.query.starting_at(0).pairs().filter(|(name, _)| !shown.contains(name)).collect()
    }
}

pub(super) fn address(path: &str, query: &Query) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query.pairs()).finish();
    format!("{path}?{query}").trim_end_matches('?').to_owned()
}
