//! Boards from day to day.

use std::sync::Arc;

use assay_model::Viewer;
use assay_model::history::DayNumber;
use assay_scoring::{Methodology, RankIndex};
use assay_search::{Entry, Leaderboard, ReadModel, Roster};
use assay_store::DailyRank;
use jiff::Timestamp;

use super::Rankings;
use crate::Result;
use crate::directory::{apart_from_tasks, cache_is_damaged};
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
        let standings = self.standings(&*board, today).await?;
        let with_facts = |rank, entry: &Entry| (rank, serde_json::to_string(&board.facts(entry)).unwrap_or_default());
        self.store.save_daily_ranks(methodology.name(), today, standings.ranks(with_facts), now).await?;
        standings.check()?;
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

    pub(super) async fn standings<'a>(&self, board: &'a dyn Leaderboard, day: DayNumber) -> Result<Standings<'a>> {
        let index = self.directory.index().await?;
        Ok(apart_from_tasks(|| {
            let read_model = index.read();
            let mut members = board.roster(&read_model, Viewer::Operator);
            let among_public = board.rank_index(&read_model, Viewer::Anyone).clone();
            drop(read_model);
            // In the order of the table, so that each of its pages is written once.
            members.sort_by_id();
            Standings { board, members, among_public, day }
        }))
    }
}

/// A whole board as of one moment.
pub(super) struct Standings<'a> {
    board: &'a dyn Leaderboard,
    members: Roster,
    among_public: RankIndex,
    day: DayNumber,
}

impl Standings<'_> {
    /// What `then` makes of each agent that has a score. They are worked out a batch at a time, as they are wanted.
    pub fn ranks<T>(&self, then: impl Fn(DailyRank, &Entry) -> T) -> impl Iterator<Item = T> {
        const AT_ONCE: usize = 2048;
        let ranked = move |entry: Arc<Entry>| {
            daily_rank_among(self.board, &self.among_public, &entry, self.day).map(|rank| then(rank, &entry))
        };
        let mut ranks = self.members.iter().filter_map(ranked);
        let batches = std::iter::repeat_with(move || apart_from_tasks(|| Vec::from_iter(ranks.by_ref().take(AT_ONCE))));
        batches.take_while(|batch| !batch.is_empty()).flatten()
    }

    /// Fails if any rank may have been left out.
    pub fn check(&self) -> Result<()> {
        if self.members.is_damaged() { Err(cache_is_damaged()) } else { Ok(()) }
    }
}

/// As it stands now. The rank is among public agents, so that it tells nobody of the others.
pub(super) fn daily_rank(
    board: &dyn Leaderboard,
    read_model: &ReadModel,
    entry: &Entry,
    day: DayNumber,
) -> Option<DailyRank> {
    daily_rank_among(board, board.rank_index(read_model, Viewer::Anyone), entry, day)
}

fn daily_rank_among(board: &dyn Leaderboard, ranked: &RankIndex, entry: &Entry, day: DayNumber) -> Option<DailyRank> {
    let place = board.place(entry)?;
    Some(DailyRank {
        score: place.score?,
        day,
        agent: entry.agent.id.clone(),
        rank: place.ranked_score.map(|(score, _)| ranked.rank(score)),
        version: board.methodology().version().to_owned(),
    })
}
