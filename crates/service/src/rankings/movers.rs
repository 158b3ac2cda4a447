//! Whose rank has changed most.

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::history::DayNumber;
use assay_model::{AgentId, Viewer};
use assay_store::DailyRank;
use jiff::Timestamp;
use quick_cache::sync::Cache;
use serde::Deserialize;
use strum::{EnumString, VariantNames};
use utoipa::{IntoParams, ToSchema};

use super::Rankings;
use super::daily::RANK_DAYS;
use super::revalidating::Revalidating;
use crate::views::{AgentSummary, Mover, Movers};
use crate::{Error, Result};

const MOST_MOVERS: i64 = 100;

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct MoverQuery {
    /// How many days back to compare with; 7 unless given.
    #[param(minimum = 1, maximum = 90)]
    pub days: Option<u32>,
    /// `both` unless given.
    #[param(inline)]
    pub direction: Option<Direction>,
    /// 10 unless given.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Both,
}

/// By board, and by the number of days back.
pub(super) type MoveCache = Cache<(String, i64), Arc<Revalidating<Moves>>>;

/// The largest first, and only as many as any viewer can ask for.
#[derive(Default)]
pub(super) struct Moves {
    since: Option<Timestamp>,
    moves: Vec<Move>,
}

struct Move {
    change: i64,
    then: DailyRank,
    now: DailyRank,
}

impl Rankings {
    /// Among those that had a rank then and have one now.
    pub async fn movers(self: &Arc<Self>, board: &str, query: MoverQuery, viewer: Viewer) -> Result<Movers> {
        let bounded = |field, given: Option<u32>, usual, most: i64| {
            let refusal = || Error::invalid(field, format!("`{field}`: expected a whole number from 1 to {most}"));
            Some(given.map_or(usual, i64::from)).filter(|number| (1..=most).contains(number)).ok_or_else(refusal)
        };
        let (days, limit) =
            (bounded("days", query.days, 7, RANK_DAYS)?, bounded("limit", query.limit, 10, MOST_MOVERS)?);
        let board = self.board_named(board)?.name().to_owned();
        let known = self
            .moves
            .get_or_insert_with(&(board.clone(), days), || Ok::<_, Error>(Revalidating::new(&self.directory)))?;
        let Moves { since, moves } = &*known.recent(Box::pin(self.clone().moves(board.clone(), days))).await?;

        let is_wanted = |it: &&Move| match query.direction.unwrap_or(Direction::Both) {
            Direction::Up => it.change > 0,
            Direction::Down => it.change < 0,
            Direction::Both => true,
        };
        let read_model = self.directory.index().await?.read();
        let mover = |Move { change, then, now }: &Move| {
            Some(Mover {
                change: *change,
                rank: now.rank?,
                score: now.score,
                previous_rank: then.rank?,
                previous_score: then.score,
                agent: AgentSummary::of(read_model.find(&now.agent.0, viewer)?),
            })
        };
        let agents = moves.iter().filter(is_wanted).filter_map(mover).take(limit as usize).collect();
        Ok(Movers { board, since: *since, agents })
    }

    async fn moves(self: Arc<Self>, board: String, days: i64) -> Result<Moves> {
        let today = DayNumber::of(self.clock.now());
        let then = self.store.daily_ranks_about(&board, DayNumber(today.0 - days), today).await?;
        let Some(since) = then.first().map(|rank| rank.day.start()) else { return Ok(Moves::default()) };
        let mut then: HashMap<AgentId, DailyRank> = then.into_iter().map(|it| (it.agent.clone(), it)).collect();
        let moved = |now: DailyRank| {
            let then = then.remove(&now.agent)?;
            Some(Move { change: then.rank? as i64 - now.rank? as i64, then, now }).filter(|it| it.change != 0)
        };
        let board = self.leaderboard(self.board_named(&board)?).await?;
        let standings = self.standings(&*board, today).await?;
        let mut moves: Vec<Move> = standings.ranks(|rank, _| rank).filter_map(moved).collect();
        standings.check()?;
        moves.sort_unstable_by(|a, b| {
            (-a.change.abs(), a.now.rank, &a.now.agent).cmp(&(-b.change.abs(), b.now.rank, &b.now.agent))
        });
        let (read_model, mut public) = (self.directory.index().await?.read(), [0; 2]);
        moves.retain(|it| {
            let kept = &mut public[usize::from(it.change > 0)];
            let has_room = *kept < MOST_MOVERS;
            *kept += i64::from(has_room && read_model.find(&it.now.agent.0, Viewer::Anyone).is_some());
            has_room
        });
        moves.shrink_to_fit();
        Ok(Moves { since: Some(since), moves })
    }
}
