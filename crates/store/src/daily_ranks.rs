//! Each board as it stood on each day. The last few are in `placings`, and the rest are archived.
//!
//! A day may move between two statements, so `placings` is always read first.

use std::collections::BTreeSet;
use std::ops::Range;

use assay_model::AgentId;
use assay_model::history::DayNumber;
use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::sql::{self, for_keys, insert, keys, parsed, row};
use crate::{Result, Store, archived_ranks};

pub(crate) const COLUMNS: &str = "day, agent_id, place, score, version";
const ROWS_AT_ONCE: usize = 2048;

#[derive(Debug, Clone, PartialEq)]
pub struct DailyRank {
    pub day: DayNumber,
    pub agent: AgentId,
    /// Among public agents.
    pub rank: Option<usize>,
    pub score: f64,
    /// Of the methodology.
    pub version: String,
}

impl Store {
    /// Replaces what a board had for `day`. Each rank comes with its facts, as JSON. Of two writers, the later wins.
    pub async fn save_daily_ranks(
        &self,
        board: &str,
        day: DayNumber,
        mut ranks: impl Iterator<Item = (DailyRank, String)>,
        now: Timestamp,
    ) -> Result<()> {
        let row = |(DailyRank { day, agent, rank, score, version }, facts): (DailyRank, String)| {
            row![board, day.0, agent.0, rank.map(|rank| rank as i64), score.to_string(), version, facts, now]
        };
        let statement = format!(
            "INSERT INTO placings (board, {COLUMNS}, facts, written_at) VALUES (…) ON CONFLICT (board, day, agent_id)
            DO UPDATE SET place = excluded.place, score = excluded.score, version = excluded.version,
                facts = excluded.facts, written_at = excluded.written_at
            WHERE placings.written_at <= excluded.written_at"
        );
        loop {
            let rows: Vec<_> = ranks.by_ref().take(ROWS_AT_ONCE).map(row).collect();
            let (is_last, mut write) = (rows.len() < ROWS_AT_ONCE, self.write().await?);
            insert(&mut write.tx, &statement, rows).await?;
            if is_last {
                let statement = "DELETE FROM placings WHERE board = $1 AND day = $2 AND written_at < $3";
                sql::query(statement, row![board, day.0, now]).execute(&mut *write.tx).await?;
                let statement = "UPDATE archived_boards SET is_replaced = 1 WHERE board = $1 AND day = $2";
                sql::query(statement, row![board, day.0]).execute(&mut *write.tx).await?;
                return write.commit().await;
            }
            write.commit().await?;
        }
    }

    /// A board on `day` or the last one before it that was kept. Failing those, on the first that is before `today`.
    pub async fn daily_ranks_about(&self, board: &str, day: DayNumber, today: DayNumber) -> Result<Vec<DailyRank>> {
        let statement = "SELECT COALESCE(
            (SELECT MAX(day) FROM (SELECT MAX(day) AS day FROM placings WHERE board = $1 AND day <= $2
                UNION ALL SELECT day FROM archived_boards WHERE board = $1 AND day <= $2 AND is_replaced = 0) AS earlier),
            (SELECT MIN(day) FROM (SELECT MIN(day) AS day FROM placings WHERE board = $1 AND day < $3
                UNION ALL SELECT day FROM archived_boards WHERE board = $1 AND day < $3 AND is_replaced = 0) AS later))";
        let kept = sql::query(statement, row![board, day.0, today.0]).fetch_one(&self.reader).await?;
        let Some(day) = kept.try_get::<Option<i64>, _>(0)? else { return Ok(Vec::new()) };
        let statement = format!("SELECT {COLUMNS} FROM placings WHERE board = $1 AND day = $2");
        match &sql::query(statement, row![board, day]).fetch_all(&self.reader).await?[..] {
            [] => self.archived_board(board, DayNumber(day)).await,
            rows => rows.iter().map(read).collect(),
        }
    }

    /// Oldest first.
    pub async fn daily_ranks_of(&self, board: &str, agents: &[&AgentId], days: Range<i64>) -> Result<Vec<DailyRank>> {
        // Naming each day turns a scan of whole boards into look-ups by key.
        let statement = format!(
            "SELECT {COLUMNS} FROM placings WHERE board = $1 AND day IN {} AND agent_id IN (…)",
            sql::placeholders(1, days.clone().count())
        );
        let (leading, agents) =
            (row![board].into_iter().chain(keys(days.clone())), keys(agents.iter().map(|id| &id.0)));
        let rows =
            for_keys(&mut *self.reader.acquire().await?, &statement, &Vec::from_iter(leading), agents.clone()).await?;
        let mut ranks = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
        ranks.extend(self.archived_ranks_of(board, &agents, days).await?);
        ranks.sort_by(|a, b| (a.day, &a.agent).cmp(&(b.day, &b.agent)));
        ranks.dedup_by(|a, b| (a.day, &a.agent) == (b.day, &b.agent));
        Ok(ranks)
    }

    /// What a rank was made from, as JSON.
    pub async fn daily_facts(&self, board: &str, rank: &DailyRank) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT facts FROM placings WHERE board = $1 AND day = $2 AND agent_id = $3");
        match query.bind(board).bind(rank.day.0).bind(&rank.agent.0).fetch_optional(&self.reader).await? {
            None => self.archived_facts(board, rank).await,
            facts => Ok(facts),
        }
    }

    pub async fn save_definition(&self, name: &str, day: DayNumber, source: &str) -> Result<()> {
        if self.definition(name, day).await?.as_deref() == Some(source) {
            return Ok(());
        }
        let mut write = self.write().await?;
        let statement = "INSERT INTO definitions (name, day, source) VALUES ($1, $2, $3) ON CONFLICT (name, day) DO UPDATE SET source = $3";
        sql::query(statement, row![name, day.0, source]).execute(&mut *write.tx).await?;
        write.commit().await
    }

    /// The one in force on `day`.
    pub async fn definition(&self, name: &str, day: DayNumber) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT source FROM definitions WHERE name = $1 AND day <= $2 ORDER BY day DESC LIMIT 1",
        );
        Ok(query.bind(name).bind(day.0).fetch_optional(&self.reader).await?)
    }

    /// Of every board that there has ever been.
    pub async fn prune_daily_ranks(&self, first: DayNumber) -> Result<()> {
        for board in self.boards_with_ranks().await? {
            let mut write = self.write().await?;
            sql::query("DELETE FROM placings WHERE board = $1 AND day < $2", row![&board, first.0])
                .execute(&mut *write.tx)
                .await?;
            archived_ranks::prune(&mut write, &board, first).await?;
            write.commit().await?;
        }
        Ok(())
    }

    /// Found by steps in the tables' keys, since `DISTINCT` would scan every row.
    pub(crate) async fn boards_with_ranks(&self) -> Result<BTreeSet<String>> {
        let mut boards = BTreeSet::new();
        for table in ["placings", "archived_ranks"] {
            let statement = format!("SELECT board FROM {table} WHERE board > $1 ORDER BY board LIMIT 1");
            let mut last = String::new();
            while let Some(row) = sql::query(&*statement, row![&last]).fetch_optional(&self.reader).await? {
                last = row.try_get(0)?;
                boards.insert(last.clone());
            }
        }
        Ok(boards)
    }
}

pub(crate) fn read(row: &AnyRow) -> Result<DailyRank> {
    Ok(DailyRank {
        day: DayNumber(row.try_get("day")?),
        agent: AgentId(row.try_get("agent_id")?),
        rank: row.try_get::<Option<i64>, _>("place")?.map(|rank| rank.unsigned_abs() as usize),
        score: parsed(row, "score")?,
        version: row.try_get("version")?,
    })
}
