//! The probe schedule. A lane is the endpoints of one host: it is leased for one probe at a time
//! and rests in between, so pauses hold across processes and a large host is visited in rotation.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use assay_model::history::History;
use assay_model::{Endpoint, EndpointId};
use jiff::Timestamp;
use sqlx::Row;

use crate::agents::read_endpoint;
use crate::database::Write;
use crate::leases::new_token;
use crate::sql::{self, Param, for_keys, insert, keys, row, time};
use crate::{Holder, LEASE, Lease, Result, Store, history};

const REFRESH: &str =
    "UPDATE leases SET due_at = (SELECT MIN(due_at) FROM endpoints WHERE lane = leases.name) WHERE kind = 'lane'";

/// Which endpoints a worker wants.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    DueBy(Timestamp),
    /// The same, among some lanes only.
    Among(Lanes, Timestamp),
    /// These, due or not. They may book a lane this long before its pause ends, to get a turn on a busy one.
    Named(&'a BTreeSet<EndpointId>, Duration),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lanes {
    Own,
    Strangers,
}

impl Scope<'_> {
    /// Written out and not bound, so that the index of own lanes can be used.
    fn condition(self) -> &'static str {
        match self {
            Self::Among(Lanes::Own, _) => "AND is_own = 1",
            Self::Among(Lanes::Strangers, _) => "AND is_own = 0",
            Self::DueBy(_) | Self::Named(..) => "",
        }
    }
}

/// The right to probe one endpoint, with what is needed to add to its history.
#[derive(Debug, Clone)]
pub struct Claim {
    pub lease: Lease,
    pub endpoint: Endpoint,
    pub history: History,
    /// When the host's pause ends.
    pub not_before: Timestamp,
}

impl Store {
    /// Leases up to `limit` free lanes, each for its most overdue endpoint in `scope`.
    pub async fn claim_endpoints(
        &self,
        scope: Scope<'_>,
        limit: usize,
        holder: &Holder,
        now: Timestamp,
    ) -> Result<Vec<Claim>> {
        let (mut write, skip_locked) = (self.unannounced().write_shared().await?, self.skip_locked_leases());
        let offers = match scope {
            Scope::DueBy(cutoff) | Scope::Among(_, cutoff) => {
                let among = scope.condition();
                let statement = format!(
                    "SELECT name, free_at, (SELECT id FROM endpoints WHERE lane = name AND endpoints.due_at IS NOT NULL
                        ORDER BY endpoints.due_at LIMIT 1) AS id
                    FROM leases WHERE kind = 'lane' AND due_at <= $1 AND free_at <= $2 {among} ORDER BY due_at LIMIT $3
                    {skip_locked}"
                );
                sql::query(statement, row![cutoff, now, limit as i64]).fetch_all(&mut *write.tx).await?
            }
            Scope::Named(ids, ahead) => {
                let statement = format!(
                    "SELECT name, free_at, id FROM endpoints JOIN leases ON kind = 'lane' AND name = lane
                    WHERE (free_at <= $1 OR (holder IS NULL AND free_at <= $2)) AND id IN (…) {skip_locked}"
                );
                for_keys(&mut write.tx, &statement, &row![now, now + ahead], keys(ids.iter().copied())).await?
            }
        };
        let mut lanes: BTreeMap<String, (i64, i64)> = BTreeMap::new();
        for offer in &offers {
            if lanes.len() < limit {
                lanes.entry(offer.try_get("name")?).or_insert((offer.try_get("id")?, offer.try_get("free_at")?));
            }
        }
        let token = new_token();
        let statement = "UPDATE leases SET holder = $1, token = $2, free_at = $3 WHERE kind = 'lane' AND name IN (…)";
        for_keys(&mut write.tx, statement, &row![&holder.0, token, now + LEASE], keys(lanes.keys())).await?;

        let ids: Vec<EndpointId> = lanes.values().map(|(id, _)| EndpointId(*id)).collect();
        let mut histories = history::load(&mut write.tx, &ids).await?;
        let mut claims = Vec::new();
        for row in
            for_keys(&mut write.tx, "SELECT id, lane, target, health FROM endpoints WHERE id IN (…)", &[], keys(ids))
                .await?
        {
            let (endpoint, name): (_, String) = (read_endpoint(&row)?, row.try_get("lane")?);
            let not_before = lanes.get(&name).map_or(Ok(now), |(_, free_at)| time(*free_at))?;
            claims.push(Claim {
                lease: Lease { name, token },
                history: histories.remove(&endpoint.id).unwrap_or_default(),
                endpoint,
                not_before,
            });
        }
        write.commit().await?;
        Ok(claims)
    }

    /// When something in `scope` can next be claimed, or `None` if nothing is left in it.
    pub async fn next_claim_time(&self, scope: Scope<'_>, now: Timestamp) -> Result<Option<Timestamp>> {
        let mut connection = self.reader.acquire().await?;
        let rows = match scope {
            Scope::DueBy(cutoff) | Scope::Among(_, cutoff) => {
                // Behind schedule very many are due, and the first that is free settles it.
                let among = scope.condition();
                let statement = format!("SELECT COALESCE(
                    (SELECT due_at FROM leases WHERE due_at <= $2 AND free_at <= $3 {among} ORDER BY due_at LIMIT 1),
                    (SELECT MIN(CASE WHEN free_at > due_at THEN free_at ELSE due_at END) FROM leases WHERE due_at <= $1 {among}))");
                sql::query(statement, row![cutoff, cutoff.min(now), now]).fetch_all(&mut *connection).await?
            }
            Scope::Named(ids, ahead) => {
                let statement = "SELECT MIN(CASE WHEN holder IS NULL THEN free_at - $1 ELSE free_at END)
                    FROM endpoints JOIN leases ON kind = 'lane' AND name = lane WHERE id IN (…)";
                for_keys(&mut connection, statement, &row![ahead.as_millis() as i64], keys(ids.iter().copied())).await?
            }
        };
        let times = rows.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<Vec<Option<i64>>>>()?;
        times.into_iter().flatten().min().map(time).transpose()
    }

    /// Those with more than so many endpoints to probe.
    pub async fn lanes_larger_than(&self, endpoints: usize) -> Result<BTreeSet<String>> {
        let statement = "SELECT lane FROM endpoints WHERE due_at IS NOT NULL GROUP BY lane HAVING COUNT(*) > $1";
        Ok(sqlx::query_scalar(statement).bind(endpoints as i64).fetch_all(&self.reader).await?.into_iter().collect())
    }

    pub async fn count_due(&self, cutoff: Timestamp) -> Result<u64> {
        let query =
            sqlx::query_scalar("SELECT COUNT(*) FROM endpoints WHERE due_at <= $1").bind(cutoff.as_millisecond());
        Ok(i64::unsigned_abs(query.fetch_one(&self.reader).await?))
    }

    /// The operator's own endpoints whose turn came before `cutoff`, each with that time. One that is being probed counts
    /// only if its turn came before `stuck`.
    pub async fn overdue_endpoints(
        &self,
        cutoff: Timestamp,
        stuck: Timestamp,
        now: Timestamp,
    ) -> Result<Vec<(EndpointId, Timestamp)>> {
        let statement = "SELECT id, leases.due_at FROM leases JOIN endpoints ON lane = name
            WHERE is_own = 1 AND leases.due_at < $1 AND endpoints.due_at IS NOT NULL AND (free_at <= $3 OR leases.due_at < $2)";
        let rows = sql::query(statement, row![cutoff, stuck, now]).fetch_all(&self.reader).await?;
        rows.iter().map(|row| Ok((EndpointId(row.try_get(0)?), time(row.try_get(1)?)?))).collect()
    }

    /// Makes every endpoint due.
    pub async fn schedule_all(&self, now: Timestamp) -> Result<()> {
        self.reschedule("due_at = $1", "due_at > $1", &row![now]).await
    }

    /// Spreads out the endpoints whose turn was missed, or was set by another interval or a wrong
    /// clock, so that a restart or a wake-up is not a burst. A few come round at once; many take
    /// up to one interval.
    pub async fn respread(&self, interval: Duration, longest_wait: Duration, now: Timestamp) -> Result<()> {
        const SPACING_MS: i64 = 100;
        const ADRIFT: &str =
            "due_at IS NOT NULL AND interval_ms > 0 AND (due_at < $1 OR due_at > $2 OR interval_ms <> $3)";
        let (interval_ms, latest) = (interval.as_millis() as i64, now + longest_wait);
        let count =
            sql::query(format!("SELECT COUNT(*) FROM endpoints WHERE {ADRIFT}"), row![now, latest, interval_ms]);
        let span_ms = (count.fetch_one(&self.reader).await?.try_get::<i64, _>(0)? * SPACING_MS).min(interval_ms);
        // 40503/65536 is the golden ratio, whose multiples fall evenly.
        let spread = "due_at = $1 + (id * 40503 % 65536) * $4 / 65536, interval_ms = $3";
        self.reschedule(spread, ADRIFT, &row![now, latest, interval_ms, span_ms]).await?;
        self.reschedule("due_at = $1", "interval_ms = 0 AND due_at > $2", &row![now, latest]).await
    }

    /// Changes the endpoints that meet a condition, a few thousand at a time, so that no other writer waits long.
    async fn reschedule(&self, change: &str, condition: &str, params: &[Param]) -> Result<()> {
        const END_OF_BATCH: &str =
            "SELECT MAX(id) FROM (SELECT id FROM endpoints WHERE id > $1 ORDER BY id LIMIT 4096) AS batch";
        let range = format!("id > ${} AND id <= ${}", params.len() + 1, params.len() + 2);
        let statement = format!("UPDATE endpoints SET {change} WHERE {range} AND {condition} RETURNING lane");
        let mut after = 0_i64;
        while let Some(last) =
            sqlx::query_scalar::<_, Option<i64>>(END_OF_BATCH).bind(after).fetch_one(&self.reader).await?
        {
            let mut write = self.write().await?;
            let update = sql::query(&*statement, params.iter().cloned().chain(row![after, last]));
            let changed = update.fetch_all(&mut *write.tx).await?;
            refresh(&mut write, changed.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<_>>()?).await?;
            write.commit().await?;
            after = last;
        }
        Ok(())
    }

    /// Ends the leases and pauses that run past `latest`, as only a clock that was set back makes them.
    pub async fn cut_pauses(&self, latest: Timestamp, now: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        let statement = "UPDATE leases SET free_at = $1 WHERE free_at > $2 AND (kind = 'lane' OR holder IS NOT NULL)";
        sql::query(statement, row![now, latest]).execute(&mut *write.tx).await?;
        write.commit().await
    }

    /// Books a re-check of those of `ids` that have had none within `every`. Returns them, and when
    /// the first of the others may have one.
    pub async fn book_rechecks(
        &self,
        ids: &[EndpointId],
        every: Duration,
        now: Timestamp,
    ) -> Result<(BTreeSet<EndpointId>, Option<Timestamp>)> {
        let mut write = self.write().await?;
        let (mut booked, mut waits) = (BTreeSet::new(), Vec::new());
        for row in for_keys(
            &mut write.tx,
            "SELECT id, rechecked_at FROM endpoints WHERE id IN (…)",
            &[],
            keys(ids.iter().copied()),
        )
        .await?
        {
            match row.try_get::<Option<i64>, _>("rechecked_at")?.map(time).transpose()? {
                Some(last) if last + every > now => waits.push(last + every),
                _ => drop(booked.insert(EndpointId(row.try_get("id")?))),
            }
        }
        for_keys(
            &mut write.tx,
            "UPDATE endpoints SET rechecked_at = $1 WHERE id IN (…)",
            &row![now],
            keys(booked.iter().copied()),
        )
        .await?;
        write.commit().await?;
        Ok((booked, waits.into_iter().min()))
    }
}

/// Creates these lanes if need be, and brings their due times into line with their endpoints'.
pub(crate) async fn refresh(write: &mut Write, lanes: BTreeSet<String>) -> Result<()> {
    let rows = lanes.iter().map(|name| row!["lane", name, is_own(name), 0, 0]).collect();
    let statement = "INSERT INTO leases (kind, name, is_own, free_at, token) VALUES (…) ON CONFLICT DO NOTHING";
    insert(&mut write.tx, statement, rows).await?;
    for_keys(&mut write.tx, &format!("{REFRESH} AND name IN (…)"), &[], keys(lanes)).await.map(drop)
}

/// The operator's lanes are named by a URL, and strangers' by a domain.
pub(crate) fn is_own(lane: &str) -> bool {
    lane.contains("://") || lane.starts_with("stdio:")
}
