//! Boards, and an agent's place and evidence on them.

mod cache;
mod daily;
mod forecast;
mod movers;
mod past;
mod revalidating;
mod reweighing;
mod samples;
mod trends;

use std::sync::Arc;

use assay_model::{Clock, Population, Signal, Viewer, text};
use assay_scoring::{Methodology, Score};
use assay_search::{Board, Boards, ComputedBoard, Entry, Hit, Leaderboard, LiveBoard, Query, ReadModel, Request};

use assay_store::Store;
use cache::BoardCache;
pub use forecast::{BacktestQuery, ForecastQuery};
pub use movers::{Direction, MoverQuery};
pub use past::{ChangeQuery, DayQuery};
pub use trends::{RecentScores, TREND_DAYS};

use crate::context::Context;
use crate::directory::Directory;
use crate::views::{
    BoardLine, BoardScore, MethodologyView, Page, Pulse, RankedAgent, Ranking, SignalView, Uncertainty, WorkloadScore,
};
use crate::{Error, Methodologies, Result, Settings};

pub(crate) type WholeBoard = Vec<(BoardLine, Arc<Entry>)>;

pub(crate) struct Rankings {
    store: Store,
    settings: Arc<Settings>,
    methodologies: Arc<Methodologies>,
    clock: Clock,
    directory: Arc<Directory>,
    cache: Arc<BoardCache>,
    moves: movers::MoveCache,
    trends: trends::Trends,
    reweighing: Arc<tokio::sync::Mutex<()>>,
}

impl Rankings {
    pub fn new(context: &Context, directory: &Arc<Directory>) -> Self {
        Self {
            store: context.store.clone(),
            settings: context.settings.clone(),
            methodologies: context.methodologies.clone(),
            clock: context.clock.clone(),
            directory: directory.clone(),
            cache: Arc::new(BoardCache::new(context, directory)),
            moves: movers::MoveCache::new(256),
            trends: trends::Trends::default(),
            reweighing: Arc::default(),
        }
    }

    /// A board: the ranked agents, then those that still lack evidence. Filters leave each its rank.
    pub async fn ranking(&self, board: &str, query: &Query, viewer: Viewer) -> Result<Ranking> {
        let board = self.leaderboard(self.board_named(board)?).await?;
        let answer = |read_model: &ReadModel, request: &Request<'_>| {
            let (found, methodology) = (board.search(read_model, request)?, board.methodology());
            Ok(Ranking {
                board: methodology.name().to_owned(),
                methodology: methodology.name().to_owned(),
                version: methodology.version().to_owned(),
                page: Page::of(query, found.total),
                agents: self.rows(&*board, read_model, found.hits.iter().map(|hit| &*hit.entry), viewer),
                facets: found.facets,
                farms: found.farms,
            })
        };
        self.directory.ask(query, viewer, answer).await
    }

    /// Every match on a board, in its order and as of one moment.
    pub async fn whole_board(&self, board: &str, query: &Query, viewer: Viewer) -> Result<WholeBoard> {
        let board = self.leaderboard(self.board_named(board)?).await?;
        let answer = |read_model: &ReadModel, request: &Request<'_>| {
            let line = |Hit { entry, .. }| {
                let place = board.place(&entry);
                let line = BoardLine {
                    rank: board.rank(read_model, &entry, viewer),
                    uncertainty: uncertainty(&*board, read_model, &entry, viewer),
                    score: place.and_then(|place| place.score),
                    max_score: place.and_then(|place| place.max_score),
                };
                (line, entry)
            };
            Ok(board.search(read_model, request)?.hits.into_iter().map(line).collect())
        };
        self.directory.whole_index().await?;
        let whole = Query { limit: Some(usize::MAX), group: Some(false), ..query.starting_at(0) };
        self.directory.ask(&whole, viewer, answer).await
    }

    /// Every methodology in full, with how many agents it tracks and ranks now.
    pub async fn describe_methodologies(&self, viewer: Viewer) -> Result<Vec<MethodologyView>> {
        let mut views = Vec::new();
        for methodology in self.methodologies.all() {
            views.push(self.describe_methodology(methodology.name(), viewer).await?);
        }
        Ok(views)
    }

    pub async fn describe_methodology(&self, name: &str, viewer: Viewer) -> Result<MethodologyView> {
        let board = self.leaderboard(self.methodologies.named(name)?).await?;
        let read_model = self.directory.index().await?.read();
        let ranked = board.rank_index(&read_model, viewer).ranked_count();
        Ok(MethodologyView::new(board.methodology().describe(), board.member_count(&read_model, viewer), ranked))
    }

    /// An agent on each board that it is on, but for the operational one and those of single workloads.
    pub async fn board_scores(&self, entry: &Entry, viewer: Viewer) -> Result<Vec<BoardScore>> {
        let mut boards = self.overall_boards(entry).await?;
        boards.retain(|board| !LiveBoard::serves(board.methodology()) && board.place(entry).is_some());
        let read_model = self.directory.index().await?.read();
        Ok(boards.iter().map(|board| self.board_score(&**board, &read_model, entry, viewer)).collect())
    }

    pub async fn signals_of(&self, entry: &Entry) -> Result<Vec<SignalView>> {
        let boards = self.cache.about(entry).await?;
        let Some(signals) = boards.signals(&entry.agent.id) else { return Ok(Vec::new()) };
        let readings = self.store.readings_of(&signals.all_subjects()).await?;
        Ok(SignalView::all(signals, &readings, boards.interests(), self.clock.now()))
    }

    /// The computed boards and their evidence. In a large index they may lag a little.
    pub async fn boards(&self) -> Result<Arc<Boards>> {
        self.cache.recent().await
    }

    /// The same with every change so far, however long that takes.
    pub async fn current_boards(&self) -> Result<Arc<Boards>> {
        self.cache.current().await
    }

    /// The live one costs no scoring of the others.
    async fn leaderboard<'a>(&self, methodology: &'a Methodology) -> Result<Box<dyn Leaderboard + 'a>> {
        let boards = if LiveBoard::serves(methodology) { Arc::default() } else { self.boards().await? };
        self.leaderboard_among(boards, methodology)
    }

    /// The one place that tells the kinds of board apart.
    fn leaderboard_among<'a>(
        &self,
        boards: Arc<Boards>,
        methodology: &'a Methodology,
    ) -> Result<Box<dyn Leaderboard + 'a>> {
        if LiveBoard::serves(methodology) {
            return Ok(Box::new(LiveBoard::new(methodology)));
        }
        let board = ComputedBoard::named(boards, methodology.name());
        Ok(Box::new(board.ok_or_else(|| self.unknown_board(methodology.name()))?))
    }

    /// One for each methodology, to be asked about `entry` alone.
    async fn overall_boards(&self, entry: &Entry) -> Result<Vec<Box<dyn Leaderboard + '_>>> {
        let boards = self.cache.about(entry).await?;
        self.methodologies.all().map(|methodology| self.leaderboard_among(boards.clone(), methodology)).collect()
    }

    fn board_named(&self, name: &str) -> Result<&Methodology> {
        self.methodologies.named(name).map_err(|_| self.unknown_board(name))
    }

    fn unknown_board(&self, name: &str) -> Error {
        Error::NotFound(text::unknown("board", name, self.methodologies.boards().iter().map(Methodology::name)))
    }

    fn rows<'a>(
        &self,
        board: &dyn Leaderboard,
        read_model: &ReadModel,
        entries: impl Iterator<Item = &'a Entry>,
        viewer: Viewer,
    ) -> Vec<RankedAgent> {
        let mut previous = None::<[f64; 2]>;
        let row = |entry: &Entry| {
            let place = board.place(entry);
            let bounds = place.and_then(|place| place.ranked_score).map(|(_, bounds)| bounds);
            let pair = bounds.zip(std::mem::replace(&mut previous, bounds));
            let mut score = self.board_score(board, read_model, entry, viewer);
            if let (Some(uncertainty), Some(([low, high], other))) = (&mut score.uncertainty, pair) {
                uncertainty.overlaps_previous = other[0] <= high && low <= other[1];
            }
            RankedAgent::on(entry, place.and_then(|place| place.max_score), score)
        };
        entries.map(row).collect()
    }

    fn board_score(
        &self,
        board: &dyn Leaderboard,
        read_model: &ReadModel,
        entry: &Entry,
        viewer: Viewer,
    ) -> BoardScore {
        let (id, methodology) = (&entry.agent.id, board.methodology());
        let (rank, stack) = (board.rank(read_model, entry, viewer), board.signals(id).and_then(|it| it.stack.as_ref()));
        let mut scored = BoardScore::new(methodology, rank, board.score(entry), stack, board.sharers(id));
        scored.uncertainty = uncertainty(board, read_model, entry, viewer);
        scored.pulse = methodology.is_hourly().then(|| pulse(board, entry, viewer));
        if methodology.population() == Some(Population::Reputation) {
            let is_unanchored = self.settings.ledger.anchors.is_empty();
            scored.score.cautions = Vec::from_iter(is_unanchored.then(|| "Unanchored".to_owned()));
        }
        if methodology.is_hourly() && lacks_posts(&scored.score) {
            scored.score.cautions.push("No posts heard".to_owned());
        }
        scored
    }
}

pub(crate) fn uncertainty(
    board: &dyn Leaderboard,
    read_model: &ReadModel,
    entry: &Entry,
    viewer: Viewer,
) -> Option<Uncertainty> {
    let (_, bounds) = board.place(entry)?.ranked_score?;
    Some(Uncertainty::new(bounds, board.rank_index(read_model, viewer).intervals()))
}

fn pulse(board: &dyn Leaderboard, entry: &Entry, viewer: Viewer) -> Pulse {
    let in_workload = |board: &Board| {
        let (place, methodology) = (board.entry(&entry.agent.id)?, board.methodology());
        let (board, title) = (methodology.name().to_owned(), methodology.title().to_owned());
        Some(WorkloadScore { board, title, rank: place.rank(viewer), score: place.assessment.score })
    };
    Pulse {
        workload: board.place(entry).and_then(|place| place.workload),
        workloads: board.workloads().into_iter().filter_map(in_workload).collect(),
        heard_from: board.signals(&entry.agent.id).map(|signals| signals.heard_from.clone()).unwrap_or_default(),
    }
}

/// Whether a score was given without a component that counts posts.
fn lacks_posts(score: &Score) -> bool {
    let mut counting_posts = score.components.iter().filter(|it| it.inputs.contains_key(Signal::Mentions24h.name()));
    score.score.is_some() && counting_posts.any(|component| component.value.is_none())
}
