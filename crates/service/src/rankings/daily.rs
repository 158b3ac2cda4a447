//! Boards from day to day.

use std::sync::Arc;

use assay_model::Viewer;
use assay_model::history::DayNumber;
use assay_scoring::Methodology;
use assay_search::{Entry, Leaderboard, ReadModel};
use assay_store::DailyRank;
use jiff::Timestamp;

use super::Rankings;
use crate::Result;
use crate::views::{BoardHistory, SignalHistory};

pub(super) const RANK_DAYS: i64 = 90;
const SIGNAL_DAYS: i64 = 400;

impl Rankings {
    /// Keeps every board as it stands, as that of the day of `now`.
    pub async fn record_boards(&self, now: Timestamp) -> Result<()> {
        self.current_boards().await?;
        for methodology in self.methodologies.all() {
            self.store.save_definition(methodology.name(), DayNumber::of(now), methodology.source()).await?;
        }
        for methodology in self.methodologies.boards() {
            self.record_board(methodology, now).await?;
        }
        self.record_points(now).await
    }

    pub async fn record_board(&self, methodology: &Methodology, now: Timestamp) -> Result<()> {
        let (board, today) = (self.leaderboard(methodology).await?, DayNumber::of(now));
        let mut ranks = self.daily_ranks(&*board, today).await?;
        // In the order of the table, so that each of its pages is written once.
        ranks.sort_unstable_by(|(a, _), (b, _)| a.agent.cmp(&b.agent));
        let with_facts = |(rank, entry): (DailyRank, Arc<Entry>)| {
            (rank, serde_json::to_string(&board.facts(&entry)).unwrap_or_default())
        };
        self.store.save_daily_ranks(methodology.name(), today, ranks.into_iter().map(with_facts), now).await?;
        self.trends.forget();
        Ok(())
    }

    /// Drops the ranks, hourly scores and signals that are too old to keep, and archives the boards of finished days.
    pub async fn prune(&self, now: Timestamp) -> Result<()> {
        let today = DayNumber::of(now);
        self.store.prune_daily_ranks(DayNumber(today.0 - RANK_DAYS)).await?;
        self.store.archive_daily_ranks(today).await?;
        self.prune_points(now).await?;
        Ok(self.store.prune_signal_history(DayNumber(today.0 - SIGNAL_DAYS)).await?)
    }

    /// On each board that it is on, up to now.
    pub async fn board_history(&self, entry: &Entry) -> Result<Vec<BoardHistory>> {
        let (today, mut histories) = (DayNumber::of(self.clock.now()), Vec::new());
        for board in self.overall_boards(entry).await? {
            if board.place(entry).is_some() {
                let name = board.methodology().name();
                let mut days =
                    self.store.daily_ranks_of(name, &[&entry.agent.id], today.0 - RANK_DAYS..today.0).await?;
                days.extend(daily_rank(&*board, &self.directory.index().await?.read(), entry, today));
                histories.push(BoardHistory::new(name, days));
            }
        }
        Ok(histories)
    }

    pub async fn signal_history(&self, entry: &Entry) -> Result<Vec<SignalHistory>> {
        let subjects = self.cache.about(entry).await?.signals(&entry.agent.id).map(|signals| signals.all_subjects());
        Ok(SignalHistory::all(self.store.signal_history(&subjects.unwrap_or_default()).await?))
    }

    /// Of every agent that has a score.
    pub(super) async fn daily_ranks(
        &self,
        board: &dyn Leaderboard,
        day: DayNumber,
    ) -> Result<Vec<(DailyRank, Arc<Entry>)>> {
        let read_model = self.directory.whole_index().await?.read();
        let ranked = |entry: &Arc<Entry>| Some((daily_rank(board, &read_model, entry, day)?, entry.clone()));
        Ok(board.members(&read_model, Viewer::Operator).into_iter().filter_map(ranked).collect())
    }
}

/// As it stands now. The rank is among public agents, so that it tells nobody of the others.
pub(super) fn daily_rank(
    board: &dyn Leaderboard,
    read_model: &ReadModel,
    entry: &Entry,
    day: DayNumber,
) -> Option<DailyRank> {
    Some(DailyRank {
        score: board.place(entry)?.score?,
        day,
        agent: entry.agent.id.clone(),
        rank: board.rank(read_model, entry, Viewer::Anyone),
        version: board.methodology().version().to_owned(),
    })
}
