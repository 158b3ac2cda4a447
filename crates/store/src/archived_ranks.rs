//! The boards of finished days, kept as one row for each agent and run of days.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::ops::Range;

use assay_model::AgentId;
use assay_model::history::DayNumber;
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use futures_util::TryStreamExt;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::daily_ranks::{COLUMNS, read};
use crate::database::Write;
use crate::sql::{self, Param, for_keys, from_json, insert, json, keys, row};
use crate::{DailyRank, Error, Result, Store};

/// More would save little, and a row would outgrow its share of one of SQLite's pages.
const DAYS_IN_A_ROW: i64 = 16;
const AGENTS_AT_ONCE: i64 = 512;

/// A day's distance from the row's first, the rank, the score, and the methodology's version where that is new.
type StoredRank = (i64, Option<usize>, f64, Option<String>);
/// What one row holds: by day, a rank and its facts.
type Days = BTreeMap<DayNumber, (DailyRank, String)>;

impl Store {
    /// Moves every board's days before `end` into a smaller form. They read as before.
    pub async fn archive_daily_ranks(&self, end: DayNumber) -> Result<()> {
        const NEXT_DAY: &str = "SELECT MIN(day) FROM placings WHERE board = $1 AND day > $2 AND day < $3";
        for board in self.boards_with_ranks().await? {
            let mut last = i64::MIN;
            while let Some(day) =
                sql::query(NEXT_DAY, row![&board, last, end.0]).fetch_one(&self.reader).await?.try_get(0)?
            {
                self.archive_day(&board, DayNumber(day)).await?;
                last = day;
            }
        }
        Ok(())
    }

    /// In parts, so that no other writer waits long. Only the last changes what is read.
    async fn archive_day(&self, board: &str, day: DayNumber) -> Result<()> {
        let known = sql::query("SELECT day FROM archived_boards WHERE board = $1 AND day = $2", row![board, day.0]);
        if known.fetch_optional(&self.reader).await?.is_some() {
            return Ok(());
        }
        let next_part = format!(
            "SELECT {COLUMNS}, facts FROM placings WHERE board = $1 AND day = $2 AND agent_id > $3
            ORDER BY agent_id LIMIT {AGENTS_AT_ONCE}"
        );
        let mut after = String::new();
        loop {
            let mut write = self.unannounced().write().await?;
            let part = sql::query(&*next_part, row![board, day.0, after]).fetch_all(&mut *write.tx).await?;
            let Some(last) = part.last() else {
                for statement in [
                    "INSERT INTO archived_boards (board, day, is_replaced) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING",
                    "DELETE FROM placings WHERE board = $1 AND day = $2",
                ] {
                    sql::query(statement, row![board, day.0]).execute(&mut *write.tx).await?;
                }
                return write.commit().await;
            };
            after = last.try_get("agent_id")?;
            add_day(&mut write, board, day, &part).await?;
            write.commit().await?;
        }
    }

    pub(crate) async fn archived_board(&self, board: &str, day: DayNumber) -> Result<Vec<DailyRank>> {
        let statement = "SELECT first_day, agent_id, ranks FROM archived_ranks WHERE board = $1 AND first_day = $2";
        let (mut rows, mut ranks) =
            (sql::query(statement, row![board, first_day(day)]).fetch(&self.reader), Vec::new());
        while let Some(row) = rows.try_next().await? {
            ranks.extend(read_ranks(&row)?.into_iter().find(|rank| rank.day == day));
        }
        Ok(ranks)
    }

    pub(crate) async fn archived_ranks_of(
        &self,
        board: &str,
        agents: &[Param],
        days: Range<i64>,
    ) -> Result<Vec<DailyRank>> {
        let mut connection = self.reader.acquire().await?;
        let statement =
            "SELECT day FROM archived_boards WHERE board = $1 AND day >= $2 AND day < $3 AND is_replaced = 0";
        let kept = sqlx::query_scalar(statement).bind(board).bind(days.start).bind(days.end);
        let kept: BTreeSet<DayNumber> = kept.fetch_all(&mut *connection).await?.into_iter().map(DayNumber).collect();
        let statement = "SELECT first_day, agent_id, ranks FROM archived_ranks WHERE board = $1 AND first_day = $2 AND agent_id IN (…)";
        let mut ranks = Vec::new();
        for first in BTreeSet::from_iter(kept.iter().copied().map(first_day)) {
            for row in for_keys(&mut connection, statement, &row![board, first], agents.to_vec()).await? {
                ranks.extend(read_ranks(&row)?.into_iter().filter(|rank| kept.contains(&rank.day)));
            }
        }
        Ok(ranks)
    }

    pub(crate) async fn archived_facts(&self, board: &str, rank: &DailyRank) -> Result<Option<String>> {
        let statement = "SELECT first_day, agent_id, ranks, facts FROM archived_ranks
            WHERE board = $1 AND first_day = $2 AND agent_id = $3
                AND EXISTS (SELECT 1 FROM archived_boards WHERE board = $1 AND day = $4 AND is_replaced = 0)";
        let query = sql::query(statement, row![board, first_day(rank.day), &rank.agent.0, rank.day.0]);
        let days = query.fetch_optional(&self.reader).await?.as_ref().map(read_days).transpose()?;
        Ok(days.and_then(|mut days| days.remove(&rank.day)).map(|(_, facts)| facts))
    }
}

/// A row goes once its last day has.
pub(crate) async fn prune(write: &mut Write, board: &str, first: DayNumber) -> Result<()> {
    for (statement, day) in [
        ("DELETE FROM archived_boards WHERE board = $1 AND day < $2", first.0),
        ("DELETE FROM archived_ranks WHERE board = $1 AND first_day < $2", first_day(first)),
    ] {
        sql::query(statement, row![board, day]).execute(&mut *write.tx).await?;
    }
    Ok(())
}

/// Adds rows of `placings` to their agents' earlier days.
async fn add_day(write: &mut Write, board: &str, day: DayNumber, placings: &[AnyRow]) -> Result<()> {
    let added = placings.iter().map(|row| Ok((read(row)?, row.try_get("facts")?)));
    let added: Vec<(DailyRank, String)> = added.collect::<Result<_>>()?;
    let statement = "SELECT first_day, agent_id, ranks, facts FROM archived_ranks WHERE board = $1 AND first_day = $2 AND agent_id IN (…)";
    let (first, agents) = (first_day(day), keys(added.iter().map(|(rank, _)| &rank.agent.0)));
    let mut earlier = HashMap::<String, Days>::new();
    for row in for_keys(&mut write.tx, statement, &row![board, first], agents).await? {
        earlier.insert(row.try_get("agent_id")?, read_days(&row)?);
    }
    let extended = |(rank, facts): (DailyRank, String)| {
        let agent = rank.agent.0.clone();
        let mut days = earlier.remove(&agent).unwrap_or_default();
        days.insert(day, (rank, facts));
        Ok(row![board, first, agent, stored_ranks(&days)?, stored_facts(&days)?])
    };
    let statement = "INSERT INTO archived_ranks (board, first_day, agent_id, ranks, facts) VALUES (…)
        ON CONFLICT (board, first_day, agent_id) DO UPDATE SET ranks = excluded.ranks, facts = excluded.facts";
    insert(&mut write.tx, statement, added.into_iter().map(extended).collect::<Result<_>>()?).await
}

fn first_day(day: DayNumber) -> i64 {
    day.0 - day.0.rem_euclid(DAYS_IN_A_ROW)
}

fn stored_ranks(days: &Days) -> Result<String> {
    let mut last_version = "";
    let stored = days.values().map(|(DailyRank { day, rank, score, version, .. }, _)| {
        let is_new = std::mem::replace(&mut last_version, version) != version;
        (day.0 - first_day(*day), *rank, *score, is_new.then(|| version.clone()))
    });
    json(&stored.collect::<Vec<StoredRank>>())
}

fn stored_facts(days: &Days) -> Result<Vec<u8>> {
    let text = json(&Vec::from_iter(days.values().map(|(_, facts)| facts)))?;
    read_all(DeflateEncoder::new(text.as_bytes(), Compression::default()))
}

fn read_ranks(row: &AnyRow) -> Result<Vec<DailyRank>> {
    let (first, agent): (i64, String) = (row.try_get("first_day")?, row.try_get("agent_id")?);
    let mut version = String::new();
    let rank = |(distance, rank, score, new_version): StoredRank| {
        if let Some(new_version) = new_version {
            version = new_version;
        }
        let (day, agent) = (DayNumber(first + distance), AgentId(agent.clone()));
        DailyRank { day, agent, rank, score, version: version.clone() }
    };
    Ok(from_json::<Vec<StoredRank>>(row, "ranks")?.into_iter().map(rank).collect())
}

fn read_days(row: &AnyRow) -> Result<Days> {
    let facts: Vec<String> =
        serde_json::from_slice(&read_all(DeflateDecoder::new(row.try_get::<&[u8], _>("facts")?))?)?;
    Ok(read_ranks(row)?.into_iter().zip(facts).map(|(rank, facts)| (rank.day, (rank, facts))).collect())
}

fn read_all(mut reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(|error| Error::Damaged(format!("a board's facts: {error}")))?;
    Ok(bytes)
}
