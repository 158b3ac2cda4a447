//! The leaderboard, and the directory of every agent.

use askama::Template;
use assay_model::{Protocol, Status, Viewer, Visibility, text};
use assay_scoring::operational;
use assay_service::views::{AgentSummary, SourceView, Stats};
use assay_service::{Query, Service};
use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use strum::VariantArray;

use super::charts::{self, Segment};
use super::{Frame, format, show};
use crate::Problem;
use crate::extract::{Caller, Name, page_query};

#[derive(Template)]
#[template(path = "board.html")]
struct BoardPage {
    frame: Frame,
    /// False for the directory, which has no ranks and includes packages.
    is_ranking: bool,
    stats: Stats,
    sources: Vec<SourceView>,
    rows: Vec<Row>,
    total: usize,
    path: String,
    query: Query,
}

struct Row {
    rank: Option<usize>,
    agent: AgentSummary,
    bar: Vec<Segment>,
}

struct Link {
    href: String,
    label: String,
    class: String,
    count: Option<u64>,
    is_current: bool,
}

pub(super) async fn home(State(service): State<Service>, Caller(viewer): Caller, uri: Uri) -> Response {
    show(&service, load(&service, Some(operational::NAME), "/".to_owned(), uri, viewer).await)
}

pub(super) async fn ranking(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(board): Name,
    uri: Uri,
) -> Response {
    show(&service, load(&service, Some(&board), format!("/rankings/{board}"), uri, viewer).await)
}

pub(super) async fn directory(State(service): State<Service>, Caller(viewer): Caller, uri: Uri) -> Response {
    show(&service, load(&service, None, "/agents".to_owned(), uri, viewer).await)
}

async fn load(
    service: &Service,
    board: Option<&str>,
    path: String,
    uri: Uri,
    viewer: Viewer,
) -> Result<BoardPage, Problem> {
    let query = page_query(&uri)?;
    let (total, rows) = if let Some(board) = board {
        let ranking = service.ranking(board, &query, viewer).await?;
        let rows = ranking.agents.into_iter().map(|ranked| Row {
            rank: ranked.rank,
            bar: charts::score_bar(&ranked.components),
            agent: ranked.agent,
        });
        (ranking.total, rows.collect())
    } else {
        let list = service.agents(&query, viewer).await?;
        (list.total, list.agents.into_iter().map(|agent| Row { rank: None, agent, bar: Vec::new() }).collect())
    };
    Ok(BoardPage {
        frame: Frame::new(service, if board.is_some() { "/" } else { "/agents" }, viewer),
        is_ranking: board.is_some(),
        stats: service.stats(viewer).await?,
        sources: service.sources(viewer).await?.sources.into_iter().filter(|source| source.enabled).collect(),
        rows,
        total,
        path,
        query,
    })
}

impl BoardPage {
    fn failed_sources(&self) -> Vec<&SourceView> {
        self.sources.iter().filter(|source| source.error.is_some()).collect()
    }

    fn is_first_crawl(&self) -> bool {
        self.sources.iter().any(|source| source.error.is_none() && source.last_success_at.is_none())
    }

    fn status_links(&self) -> Vec<Link> {
        let link = |(status, count): (&Status, &u64)| {
            let is_current = self.query.status == Some(*status);
            let href =
                self.href(Query { status: Some(*status).filter(|_| !is_current), offset: None, ..self.query.clone() });
            Link {
                href,
                label: format::status(status).to_owned(),
                class: status.to_string(),
                count: Some(*count),
                is_current,
            }
        };
        self.stats.by_status.iter().map(link).filter(|link| link.count > Some(0) || link.is_current).collect()
    }

    fn protocol_links(&self) -> Vec<Link> {
        let link = |protocol: Option<Protocol>| Link {
            href: self.href(Query { protocol, offset: None, ..self.query.clone() }),
            label: protocol.map_or("All", Protocol::title).to_owned(),
            class: String::new(),
            count: None,
            is_current: self.query.protocol == protocol,
        };
        std::iter::once(None).chain(Protocol::VARIANTS.iter().copied().map(Some)).map(link).collect()
    }

    fn offset(&self) -> usize {
        self.query.offset.unwrap_or(0)
    }

    fn range(&self) -> String {
        let [first, last, total] = [self.offset() + 1, self.offset() + self.rows.len(), self.total]
            .map(|number| text::thousands(number as u64));
        format!("{first}–{last} of {total}")
    }

    fn previous_page(&self) -> Option<String> {
        let offset = self.offset().saturating_sub(self.query.limit.unwrap_or(Query::DEFAULT_LIMIT));
        (self.offset() > 0)
            .then(|| self.href(Query { offset: Some(offset).filter(|offset| *offset > 0), ..self.query.clone() }))
    }

    fn next_page(&self) -> Option<String> {
        let offset = self.offset() + self.rows.len();
        (offset < self.total).then(|| self.href(Query { offset: Some(offset), ..self.query.clone() }))
    }

    fn href(&self, query: Query) -> String {
        format!("{}?{}", self.path, serde_urlencoded::to_string(query).unwrap_or_default())
            .trim_end_matches('?')
            .to_owned()
    }
}
