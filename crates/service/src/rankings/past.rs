//! Boards and scores as they stood on an earlier day, and why they have moved since.

use std::sync::Arc;

use assay_model::history::DayNumber;
use assay_model::{AgentId, Viewer};
use assay_scoring::{Facts, Methodology, operational, shifts};
use assay_search::Entry;
use assay_store::DailyRank;
use itertools::Itertools;
use jiff::civil::Date;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Rankings;
use super::daily::{RANK_DAYS, daily_rank};
use crate::views::{Named, PastAgent, PastPlace, PastRanking, PastScore, ScoreChange};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DayQuery {
    /// 20 unless given.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangeQuery {
    /// `operational` unless given.
    pub board: Option<String>,
    /// A week before `to` unless given, or the first day after that on which it had a score.
    pub from: Option<Date>,
    /// Now unless given.
    pub to: Option<Date>,
}

/// One agent on one board on one day, with all that its score was made of.
struct Record {
    daily: DailyRank,
    methodology: Methodology,
    facts: Facts,
}

impl Rankings {
    /// A board as it last stood on a day, or on the nearest before it that was kept.
    pub async fn ranking_on(&self, board: &str, date: Date, query: DayQuery, viewer: Viewer) -> Result<PastRanking> {
        let limit = Some(query.limit.unwrap_or(20)).filter(|limit| (1..=100).contains(limit));
        let limit = limit.ok_or_else(|| Error::invalid("limit", "`limit`: expected a whole number from 1 to 100"))?;
        let leaderboard = self.leaderboard(self.board_named(board)?).await?;
        let (board, day) = (leaderboard.methodology().name(), DayNumber::on(date));
        let ranks = self.store.daily_ranks_about(board, day, day).await?;
        let (day, version) =
            ranks.first().map(|it| (it.day.date(), it.version.clone())).ok_or_else(|| unrecorded(board, date))?;
        let read_model = self.directory.index().await?.read();
        let seen: Vec<_> = ranks.iter().filter_map(|it| Some((it, read_model.find(&it.agent.0, viewer)?))).collect();
        let offset = query.offset.unwrap_or(0).min(seen.len());
        let first = seen.iter().k_smallest_relaxed_by(offset + limit, |(then_a, a), (then_b, b)| {
            ((then_a.rank.is_none(), then_a.rank).cmp(&(then_b.rank.is_none(), then_b.rank)))
                .then(then_b.score.total_cmp(&then_a.score))
                .then_with(|| leaderboard.break_tie(a, b))
        });
        let place = |(it, entry): &(&DailyRank, &Arc<Entry>)| PastPlace {
            rank: it.rank,
            score: it.score,
            agent: Named::of(entry),
        };
        let agents = first.skip(offset).map(place).collect();
        Ok(PastRanking { board: board.to_owned(), day, version, total: seen.len(), agents })
    }

    /// An agent's scores with their breakdowns, by the facts and definitions of that day.
    pub async fn explain_on(&self, agent: &str, date: Date, viewer: Viewer) -> Result<PastAgent> {
        let (entry, mut boards) = (self.directory.find(agent, viewer).await?, Vec::new());
        for methodology in self.methodologies.all() {
            boards.extend(
                self.record_on(methodology, &entry.agent.id, DayNumber::on(date)).await?.as_ref().map(Record::shown),
            );
        }
        if boards.is_empty() {
            Err(unrecorded(entry.agent.handle.as_str(), date))
        } else {
            Ok(PastAgent { agent: Named::of(&entry), boards })
        }
    }

    pub async fn change(
        &self,
        agent: &str,
        ChangeQuery { board, from, to }: ChangeQuery,
        viewer: Viewer,
    ) -> Result<ScoreChange> {
        let (entry, today) = (self.directory.find(agent, viewer).await?, DayNumber::of(self.clock.now()));
        let (id, board) = (&entry.agent.id, self.board_named(board.as_deref().unwrap_or(operational::NAME))?);
        let last = to.map_or(today, DayNumber::on).min(today);
        let first = match from.map(DayNumber::on) {
            Some(first) if first > last => {
                return Err(Error::invalid("from", "`from` is after `to`, or in the future"));
            }
            Some(first) => first,
            None => self
                .store
                .daily_ranks_of(board.name(), &[id], last.0 - 7..last.0)
                .await?
                .first()
                .map_or(DayNumber(last.0 - 7), |it| it.day),
        };
        let after = match last < today {
            true => self.record_on(board, id, last).await?,
            false => {
                let leaderboard = self.leaderboard(board).await?;
                let daily = daily_rank(&*leaderboard, &self.directory.index().await?.read(), &entry, today);
                let Some(daily) = daily else { return Err(self.unscored(&entry, board).await?) };
                let facts = leaderboard.facts(&entry);
                Some(Record { daily, methodology: board.clone(), facts })
            }
        };
        let absent = |day: DayNumber| unrecorded(&format!("{}` on `{}", entry.agent.handle, board.name()), day.date());
        let (after, before) =
            (after.ok_or_else(|| absent(last))?, self.record_on(board, id, first).await?.ok_or_else(|| absent(first))?);
        let components = shifts((&before.methodology, &before.facts), (&after.methodology, &after.facts));
        Ok(ScoreChange {
            agent: Named::of(&entry),
            board: board.name().to_owned(),
            before: before.shown(),
            after: after.shown(),
            components,
        })
    }

    /// The usual cause is that the question was meant for another board.
    async fn unscored(&self, entry: &Entry, board: &Methodology) -> Result<Error> {
        let mut others = self.overall_boards(entry).await?;
        others.retain(|other| other.place(entry).is_some_and(|place| place.score.is_some()));
        let others = Vec::from_iter(others.iter().map(|other| other.methodology().name()));
        let hint = if others.is_empty() { String::new() } else { format!("; for `board`, try {}", others.join(", ")) };
        Ok(Error::NotFound(format!("`{}` has no score on `{}`{hint}", entry.agent.handle, board.name())))
    }

    async fn record_on(&self, board: &Methodology, agent: &AgentId, day: DayNumber) -> Result<Option<Record>> {
        let Some(daily) = self.store.daily_ranks_of(board.name(), &[agent], day.0 - RANK_DAYS..day.0 + 1).await?.pop()
        else {
            return Ok(None);
        };
        let source = self.store.definition(board.family(), daily.day).await?;
        let facts = self.store.daily_facts(board.name(), &daily).await?;
        let Some((source, facts)) = source.zip(facts) else { return Ok(None) };
        let facts = serde_json::from_str(&facts).map_err(assay_store::Error::from)?;
        Ok(Some(Record { methodology: Methodology::parse(&source)?, facts, daily }))
    }
}

impl Record {
    fn shown(&self) -> PastScore {
        let DailyRank { day, rank, .. } = self.daily;
        PastScore { day: day.date(), rank, score: self.methodology.score_at_rank(&self.facts, rank.map(|_| 1)) }
    }
}

fn unrecorded(what: &str, date: Date) -> Error {
    Error::NotFound(format!(
        "no score of `{what}` is kept for {date} or before; `assay serve` keeps each day's for {RANK_DAYS} days"
    ))
}
