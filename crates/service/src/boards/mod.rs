//! Boards, and an agent's place and evidence on them.

mod cache;
mod history;
mod hours;
mod lagging;
mod movers;
mod past;
mod reweighing;
mod specimens;
mod trends;

use assay_model::{Population, Viewer, text};
use assay_scoring::{Methodology, Spread, operational};
use assay_search::{Board, Boards, Catalog, Entry, Found, Query, Question, Request};
use jiff::Timestamp;

pub(crate) use cache::Cache;
pub use hours::{BacktestQuery, ForecastQuery};
pub use movers::{Direction, MoverQuery};
pub use past::{ChangeQuery, DayQuery};
pub use trends::{RecentScores, TREND_DAYS};

use crate::views::{
    BoardScore, MethodologyView, Page, Pulse, RankedAgent, Ranking, SignalView, Uncertainty, WorkloadScore,
};
use crate::{Error, Result, Service};

impl Service {
    /// A board: the ranked agents, then those that still lack evidence. Filters leave each its rank.
    pub async fn ranking(&self, board: &str, query: &Query, viewer: Viewer) -> Result<Ranking> {
        let methodology = self.board_named(board)?;
        let boards = if methodology.name() != operational::NAME { Some(self.boards().await?) } else { None };
        let on_signals = boards.as_ref().and_then(|boards| Some((boards, boards.named(methodology.name())?)));
        let rank = |catalog: &Catalog, request: &Request<'_>| match on_signals {
            Some((boards, board)) => {
                let found = catalog.search_board(board, request)?;
                let agents = with_uncertainty(&found, board.spread(viewer), |entry| {
                    let bounds = board.placing(&entry.agent.id).map(|placing| placing.assessment.bounds);
                    (RankedAgent::on(entry, self.placed(boards, board, entry, viewer)), bounds)
                });
                Ok((found, agents))
            }
            None => {
                let found = catalog.search(Question::Board, request)?;
                let agents = with_uncertainty(&found, catalog.spread(viewer), |entry| {
                    let ranked = RankedAgent::new(catalog.rank(entry, viewer), entry, self.score_of(entry.best()));
                    (ranked, entry.best().map(|best| best.bounds))
                });
                Ok((found, agents))
            }
        };
        let (found, agents) = self.ask(query, viewer, rank).await?;
        Ok(Ranking {
            board: methodology.name().to_owned(),
            methodology: methodology.name().to_owned(),
            version: methodology.version().to_owned(),
            page: Page::of(query, found.total),
            facets: found.facets,
            farms: found.farms,
            agents,
        })
    }

    /// Every methodology in full, with how many agents it tracks and ranks now.
    pub async fn describe_methodologies(&self, viewer: Viewer) -> Result<Vec<MethodologyView>> {
        let mut views = Vec::new();
        for methodology in self.methodologies().all() {
            views.push(self.describe_methodology(methodology.name(), viewer).await?);
        }
        Ok(views)
    }

    pub async fn describe_methodology(&self, name: &str, viewer: Viewer) -> Result<MethodologyView> {
        let (methodology, boards, index) =
            (self.methodologies().named(name)?, self.boards().await?, self.index().await?);
        let readiness: Vec<bool> = match boards.named(methodology.name()) {
            Some(board) => board.placings(viewer).map(|(_, placing)| placing.assessment.evidence_ready).collect(),
            None => index.read().entries(viewer).filter_map(|entry| Some(entry.best()?.merit.is_some())).collect(),
        };
        Ok(MethodologyView::new(methodology.describe(), &readiness))
    }

    /// An agent on each board that rests on signals and that it is on.
    pub(crate) async fn board_scores(&self, entry: &Entry, viewer: Viewer) -> Result<Vec<BoardScore>> {
        let boards = self.boards().await?;
        let on = boards
            .all()
            .iter()
            .filter(|board| board.methodology().workload().is_none() && board.placing(&entry.agent.id).is_some());
        Ok(on.map(|board| self.placed(&boards, board, entry, viewer)).collect())
    }

    pub(crate) async fn signals_of(&self, entry: &Entry) -> Result<Vec<SignalView>> {
        let boards = self.boards().await?;
        let Some(dossier) = boards.dossier(&entry.agent.id) else { return Ok(Vec::new()) };
        let readings = self.store().readings_of(&[&dossier.subjects[..], &dossier.operators].concat()).await?;
        Ok(SignalView::all(dossier, &readings, boards.interests(), Timestamp::now()))
    }

    fn placed(&self, boards: &Boards, board: &Board, entry: &Entry, viewer: Viewer) -> BoardScore {
        let mut placed = placed(boards, board, entry, viewer);
        if board.methodology().population() == Some(Population::Reputation) {
            placed.score.cautions =
                Vec::from_iter(self.settings().ledger.anchors.is_empty().then(|| "Unanchored".to_owned()));
        }
        if placed.pulse.is_some()
            && placed.score.score.is_some()
            && placed.score.components.iter().any(|it| it.name == "velocity" && it.value.is_none())
        {
            placed.score.cautions.push("No posts heard".to_owned());
        }
        placed
    }

    fn board_named(&self, name: &str) -> Result<&Methodology> {
        let names = self.methodologies().boards().iter().map(Methodology::name);
        self.methodologies().named(name).map_err(|_| Error::NotFound(text::unknown("board", name, names)))
    }
}

/// `place` gives an agent its rank, and the bounds of its score.
fn with_uncertainty(
    found: &Found,
    spread: &Spread,
    place: impl Fn(&Entry) -> (RankedAgent, Option<[f64; 2]>),
) -> Vec<RankedAgent> {
    let mut previous: Option<[f64; 2]> = None;
    let complete = |(ranked, bounds): (RankedAgent, Option<[f64; 2]>)| {
        let bounds = bounds.filter(|_| ranked.rank.is_some());
        let previous = std::mem::replace(&mut previous, bounds);
        let uncertainty = bounds.map(|[low, high]| Uncertainty {
            score_interval: [low, high].map(|end| (end * 1e4).round() / 1e4),
            rank_interval: spread.ranks([low, high]),
            overlaps_previous: previous.is_some_and(|other| other[0] <= high && low <= other[1]),
        });
        RankedAgent { uncertainty, ..ranked }
    };
    found.hits.iter().map(|hit| place(&hit.entry)).map(complete).collect()
}

fn placed(boards: &Boards, board: &Board, entry: &Entry, viewer: Viewer) -> BoardScore {
    let (id, methodology) = (&entry.agent.id, board.methodology());
    let subjects = boards.dossier(id).into_iter().flat_map(|dossier| &dossier.subjects);
    let sharers = subjects
        .filter_map(|subject| boards.interests().get(subject))
        .map(|interest| interest.agents.saturating_sub(1))
        .max();
    let rank = board.placing(id).and_then(|placing| placing.rank(viewer));
    let in_workload = |board: &Board| {
        let (placing, methodology) = (board.placing(id)?, board.methodology());
        let (board, title) = (methodology.name().to_owned(), methodology.title().to_owned());
        Some(WorkloadScore { board, title, rank: placing.rank(viewer), score: placing.assessment.score })
    };
    let pulse = methodology.is_hourly().then(|| Pulse {
        workload: board.placing(id).and_then(|placing| placing.workload),
        workloads: boards.workloads_of(board).filter_map(in_workload).collect(),
        heard_from: boards.dossier(id).map(|dossier| dossier.heard_from.clone()).unwrap_or_default(),
    });
    let scored = BoardScore::new(
        methodology,
        rank,
        boards.score(board, id),
        boards.dossier(id).and_then(|dossier| dossier.stack.as_ref()),
        sharers.unwrap_or(0),
    );
    BoardScore { pulse, ..scored }
}
