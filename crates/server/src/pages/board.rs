//! A board, and above the payments stack's its map.

use askama::Template;
use assay_model::{Population, Visibility, text};
use assay_scoring::{ComponentDescription, Description, operational};
use assay_search::{Query, Question, Sort};
use assay_service::TREND_DAYS;
use assay_service::views::{RankedAgent, SignalOrigin};
use axum::http::Uri;
use axum::response::Response;

use super::drawing::bars;
use super::listing::{Listing, Row};
use super::paging::{Link, Pager, address, board_links, read_query, workload_links};
use super::{Frame, Visit, compare, facets, format};
use crate::Problem;
use crate::extract::Name;

#[derive(Template)]
#[template(path = "board.html")]
struct BoardPage {
    frame: Frame,
    about: Description,
    family: String,
    is_forecast: bool,
    boards: Vec<Link>,
    workloads: Vec<Link>,
    narrowings: Vec<Link>,
    /// Every project, for the map of the payments stack.
    projects: Vec<RankedAgent>,
    listing: Listing,
}

pub(super) async fn page(visit: Visit, Name(board): Name, uri: Uri) -> Response {
    visit.show(load(&visit, &board, &uri).await)
}

async fn load(visit @ Visit { service, viewer, .. }: &Visit, board: &str, uri: &Uri) -> Result<BoardPage, Problem> {
    let query = read_query(Question::Board, uri)?;
    let ranking = service.ranking(board, &query, *viewer).await?;
    let (methodology, earlier) = (service.methodologies().named(board)?, service.recent_scores(&ranking).await?);
    let projects = if methodology.population() == Some(Population::PaymentsStack) {
        service.ranking(board, &Query { limit: Some(Query::LARGEST_LIMIT), ..Query::default() }, *viewer).await?.agents
    } else {
        Vec::new()
    };
    let pager = Pager { path: format!("/rankings/{}", ranking.board), query, page: ranking.page, farms: ranking.farms };
    let (about, is_probed) = (methodology.describe(), methodology.population().is_none());
    let narrowings = [facets::protocols, facets::statuses].into_iter().flat_map(|links| links(&pager, &ranking.facets));
    Ok(BoardPage {
        frame: visit.frame("/rankings/operational"),
        family: methodology.family().to_owned(),
        is_forecast: methodology.is_hourly(),
        boards: board_links(service, &ranking.board),
        workloads: workload_links(service, methodology),
        narrowings: narrowings.filter(|_| is_probed).collect(),
        projects,
        listing: Listing {
            rows: ranking.agents.into_iter().zip(earlier).map(|(agent, earlier)| Row::ranked(agent, earlier)).collect(),
            pager,
            is_ranking: true,
            is_probed,
            is_operational: methodology.name() == operational::NAME,
            components: about.components.clone(),
            usual_order: Sort::Score,
            compared: compare::remembered(visit),
        },
        about,
    })
}

impl BoardPage {
    fn projects_in(&self, layer: &ComponentDescription) -> Vec<&RankedAgent> {
        let covers = |project: &&RankedAgent| {
            project.stack.iter().flat_map(|stack| &stack.layers).any(|it| it.to_string() == layer.name)
        };
        self.projects.iter().filter(covers).collect()
    }

    fn as_json(&self) -> String {
        address(&format!("/api/v1{}", self.listing.pager.path), &self.listing.pager.query)
    }
}
