//! Agents side by side.

mod table;

use askama::Template;
use assay_model::{Visibility, text};
use assay_search::Query;
use assay_service::Error;
use assay_service::views::{Comparison, Named};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};

use super::{Frame, Visit, cookie, format};
use crate::Problem;
use crate::api::parameters::pairs;
use table::{Mark, Table};

const MOST: usize = Comparison::MOST_AGENTS;
const MOST_SUGGESTED: usize = 5;

#[derive(Template)]
#[template(path = "compare.html")]
struct ComparePage {
    frame: Frame,
    chosen: Vec<Named>,
    /// Once there are two.
    table: Option<Table>,
    /// What was asked for and not added.
    misses: Vec<Miss>,
    has_too_many: bool,
}

struct Miss {
    typed: String,
    /// Several have that very name, as opposed to none.
    is_ambiguous: bool,
    suggestions: Vec<Named>,
}

pub(super) async fn page(visit: Visit, uri: Uri) -> Response {
    let values = |wanted| Vec::from_iter(pairs(&uri).filter(|(name, _)| name == wanted).map(|(_, value)| value));
    let mut names: Vec<String> = match &values("agents")[..] {
        [] => remembered(&visit),
        lists => lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect(),
    };
    // A name may have a comma in it.
    names.extend(values("add").into_iter().map(String::from));
    match load(&visit, names.iter().map(|name| name.trim()).filter(|name| !name.is_empty())).await {
        Ok(page) => ([cookie::COMPARED.set(&page.handles())], visit.show(Ok(page))).into_response(),
        Err(problem) => visit.refuse(problem),
    }
}

/// The handles that this browser last compared.
pub(super) fn remembered(visit: &Visit) -> Vec<String> {
    visit.cookies.get(cookie::COMPARED).iter().flat_map(|list| list.split(',')).take(MOST).map(str::to_owned).collect()
}

async fn load(visit: &Visit, mut names: impl Iterator<Item = &str>) -> Result<ComparePage, Problem> {
    let (mut chosen, mut misses) = (Vec::<Named>::new(), Vec::new());
    while chosen.len() < MOST
        && misses.len() < MOST
        && let Some(name) = names.next()
    {
        match find(visit, name).await? {
            Ok(agent) if chosen.iter().any(|known| known.id == agent.id) => {}
            Ok(agent) => chosen.push(agent),
            Err(miss) => misses.push(miss),
        }
    }
    let table = if chosen.len() > 1 { Some(Table::load(visit, &chosen).await?) } else { None };
    Ok(ComparePage { frame: visit.frame("/compare"), chosen, table, misses, has_too_many: names.next().is_some() })
}

/// By its handle or its very name. Anything less is only suggested.
async fn find(&Visit { ref service, viewer, .. }: &Visit, name: &str) -> Result<Result<Named, Miss>, Problem> {
    match service.summary(name, viewer).await {
        Err(Error::NotFound(_)) => {}
        found => return Ok(Ok(found?.into())),
    }
    let mut suggestions = service.agents_named(name, MOST_SUGGESTED, viewer).await?;
    let is_ambiguous = !suggestions.is_empty();
    if suggestions.len() == 1 {
        return Ok(Ok(suggestions.remove(0)));
    } else if !is_ambiguous {
        let query = Query { text: Some(text::excerpt(name, 200)), limit: Some(MOST_SUGGESTED), ..Query::default() };
        suggestions = service.agents(&query, viewer).await?.agents.into_iter().map(Named::from).collect();
    }
    Ok(Err(Miss { typed: text::excerpt(name, 80), is_ambiguous, suggestions }))
}

impl ComparePage {
    fn handles(&self) -> String {
        handles(&self.chosen)
    }

    fn with(&self, other: &Named) -> String {
        format!("/compare?agents={}", handles(self.chosen.iter().chain([other])))
    }

    fn without(&self, other: &Named) -> String {
        format!("/compare?agents={}", handles(self.chosen.iter().filter(|agent| agent.id != other.id)))
    }
}

fn handles<'a>(agents: impl IntoIterator<Item = &'a Named>) -> String {
    Vec::from_iter(agents.into_iter().map(|agent| agent.handle.as_str())).join(",")
}
