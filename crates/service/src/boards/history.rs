//! Boards from day to day.

use assay_model::history::DayNumber;
use assay_model::{AgentId, Viewer};
use assay_scoring::Methodology;
use assay_search::{Board, Boards, Catalog, Entry};
use assay_store::DayPlacing;
use jiff::Timestamp;

use crate::views::{BoardHistory, SignalHistory};
use crate::{Result, Service};

pub(super) const PLACING_DAYS: i64 = 90;
const SIGNAL_DAYS: i64 = 400;

impl Service {
    /// Keeps every board as it stands, as that of the day of `now`.
    pub async fn record_boards(&self, now: Timestamp) -> Result<()> {
        let (boards, today) = (self.current_boards().await?, DayNumber::of(now));
        for methodology in self.methodologies().all() {
            self.store().save_definition(methodology.name(), today, methodology.source()).await?;
        }
        for methodology in self.methodologies().boards() {
            self.record_board(methodology, &boards, now).await?;
        }
        self.record_points(now).await?;
        self.0.index.invalidate();
        Ok(())
    }

    pub(crate) async fn prune_boards(&self, now: Timestamp) -> Result<()> {
        let today = DayNumber::of(now);
        self.store().prune_placings(DayNumber(today.0 - PLACING_DAYS)).await?;
        self.prune_hours(now).await?;
        Ok(self.store().prune_signal_history(DayNumber(today.0 - SIGNAL_DAYS)).await?)
    }

    pub(crate) async fn record_board(&self, methodology: &Methodology, boards: &Boards, now: Timestamp) -> Result<()> {
        let (today, board) = (DayNumber::of(now), boards.named(methodology.name()));
        let with_facts = |placing: DayPlacing| {
            let facts = serde_json::to_string(&self.facts_on(boards, board, &placing.agent)).unwrap_or_default();
            (placing, facts)
        };
        let mut placings = self.placings(methodology, boards, today).await?;
        // In the order of the table, so that each of its pages is written once.
        placings.sort_unstable_by(|a, b| a.agent.cmp(&b.agent));
        self.store().save_placings(methodology.name(), today, placings.into_iter().map(with_facts), now).await?;
        self.0.boards.trends.forget();
        Ok(())
    }

    /// On each board that it is on, up to now.
    pub(crate) async fn board_history(&self, entry: &Entry) -> Result<Vec<BoardHistory>> {
        let (boards, id, today) = (self.boards().await?, &entry.agent.id, DayNumber::of(Timestamp::now()));
        let mut histories = Vec::new();
        for methodology in self.methodologies().all() {
            let board = boards.named(methodology.name());
            if board.map_or(entry.best().is_some(), |it| it.placing(id).is_some()) {
                let mut days =
                    self.store().placings_of(methodology.name(), &[id], today.0 - PLACING_DAYS..today.0).await?;
                days.extend(placing(methodology, board, &self.index().await?.read(), entry, today));
                histories.push(BoardHistory::new(methodology.name(), days));
            }
        }
        Ok(histories)
    }

    pub(crate) async fn signal_history(&self, entry: &Entry) -> Result<Vec<SignalHistory>> {
        let boards = self.boards().await?;
        let subjects =
            boards.dossier(&entry.agent.id).map(|dossier| [&dossier.subjects[..], &dossier.operators].concat());
        Ok(SignalHistory::all(self.store().signal_history(&subjects.unwrap_or_default()).await?))
    }

    /// Of every agent that has a score.
    pub(super) async fn placings(
        &self,
        methodology: &Methodology,
        boards: &Boards,
        day: DayNumber,
    ) -> Result<Vec<DayPlacing>> {
        let (catalog, board) = (self.index().await?.read(), boards.named(methodology.name()));
        let place = |entry: &std::sync::Arc<Entry>| placing(methodology, board, &catalog, entry, day);
        let find = |(id, _): (&AgentId, _)| catalog.find(&id.0, Viewer::Operator).filter(|entry| entry.agent.id == *id);
        Ok(match board {
            Some(board) => board.placings(Viewer::Operator).filter_map(find).filter_map(place).collect(),
            None => catalog.entries(Viewer::Operator).filter_map(place).collect(),
        })
    }
}

/// As it stands now, on `board` or else on the operational one. The rank is among public agents, so that
/// it tells nobody of the others.
pub(super) fn placing(
    methodology: &Methodology,
    board: Option<&Board>,
    catalog: &Catalog,
    entry: &Entry,
    day: DayNumber,
) -> Option<DayPlacing> {
    let (rank, score) = match board {
        Some(board) => board.placing(&entry.agent.id).map(|it| (it.rank(Viewer::Anyone), it.assessment.score))?,
        None => (catalog.rank(entry, Viewer::Anyone), entry.best()?.score),
    };
    Some(DayPlacing {
        score: score?,
        day,
        agent: entry.agent.id.clone(),
        rank,
        version: methodology.version().to_owned(),
    })
}
