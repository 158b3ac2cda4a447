//! What probes found: the latest in full, and their summaries.

use std::collections::HashSet;
use std::time::Duration;

use assay_model::history::History;
use assay_model::watch::Notice;
use assay_model::{Declaration, EndpointId, Health, Probe, Skill, Target};
use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::agents::read_endpoint;
use crate::database::Write;
use crate::sql::{self, for_keys, for_rows, from_json, insert, json, keys, row};
use crate::{Drift, Lease, Result, Store, history, lanes, watch};

/// A finished probe, and all that it changes.
#[derive(Debug, Clone)]
pub struct Measurement {
    pub lease: Lease,
    pub endpoint: EndpointId,
    pub health: Health,
    pub probe: Probe,
    /// `None` keeps the last one.
    pub declaration: Option<Declaration>,
    pub drift: Option<Drift>,
    pub notices: Vec<Notice>,
    /// `None` keeps it as it was.
    pub history: Option<History>,
    /// The next turn and the interval behind it. `None` leaves the schedule alone.
    pub next: Option<(Timestamp, Duration)>,
    /// The target, if it has failed its trial. Unless that has changed meanwhile, it has no further turn.
    pub dismissed: Option<Target>,
    /// When its host may be visited again.
    pub rest_until: Timestamp,
}

impl Store {
    /// Stores measurements and frees their lanes. One whose lease has passed to another worker is
    /// dropped, so that no time is counted twice. Returns how many were stored.
    pub async fn record(&self, measurements: &[Measurement]) -> Result<usize> {
        // The fleet's probes write versions, incidents and alerts too, which no lease covers.
        let is_plain = |it: &Measurement| !lanes::is_own(&it.lease.name) && it.drift.is_none() && it.notices.is_empty();
        let is_shared = measurements.iter().all(is_plain);
        let mut write = if is_shared { self.write_shared().await? } else { self.write().await? };
        let mut measurements = free_lanes(&mut write, measurements).await?;
        let freed = measurements.iter().map(|it| it.lease.name.clone()).collect();
        // An endpoint that changed lanes in mid-probe can have been probed in both.
        measurements.sort_by_key(|it| it.endpoint);
        measurements.dedup_by_key(|it| it.endpoint);
        let stored = update_endpoints(&mut write, &measurements).await?;

        let own = measurements.iter().filter(|it| lanes::is_own(&it.lease.name));
        let own_histories = own.filter_map(|it| Some((it.endpoint, it.history.as_ref()?))).collect();
        history::archive(&mut write, &own_histories).await?;

        let (mut probes, mut declarations, mut histories) = (Vec::new(), Vec::new(), Vec::new());
        for measurement in measurements.into_iter().filter(|it| stored.contains(&it.endpoint)) {
            let Measurement { endpoint, probe, declaration, history, .. } = measurement;
            watch::save(&mut write, measurement).await?;
            probes.push(row![*endpoint, json(probe)?]);
            declarations.extend(declaration.as_ref().map(|declaration| (*endpoint, declaration)));
            histories.extend(history.as_ref().map(|history| (*endpoint, history)));
        }
        let statement = "INSERT INTO latest_probes (endpoint_id, probe) VALUES (…) ON CONFLICT (endpoint_id) DO UPDATE SET probe = excluded.probe";
        insert(&mut write.tx, statement, probes).await?;
        save_declarations(&mut write, declarations).await?;
        history::save(&mut write, histories).await?;
        lanes::refresh(&mut write, freed).await?;
        // Last, since every other worker waits for the counter from here on.
        if is_shared {
            write = write.with_new_revision().await?;
        }
        touch_agents(&mut write, &stored).await?;
        write.commit().await?;
        Ok(stored.len())
    }

    pub async fn latest_probe(&self, endpoint: EndpointId) -> Result<Option<Probe>> {
        let query = sql::query("SELECT probe FROM latest_probes WHERE endpoint_id = $1", row![endpoint]);
        query.fetch_optional(&self.reader).await?.map(|row| from_json(&row, "probe")).transpose()
    }

    pub async fn declaration(&self, endpoint: EndpointId) -> Result<Option<Declaration>> {
        let query = sql::query("SELECT declaration FROM declarations WHERE endpoint_id = $1", row![endpoint]);
        query.fetch_optional(&self.reader).await?.map(|row| from_json(&row, "declaration")).transpose()
    }

    /// Revises the summaries of endpoints from their history, without a probe.
    pub async fn resummarise(&self, ids: &[EndpointId], revise: impl Fn(&mut Health, &History)) -> Result<()> {
        let mut write = self.write().await?;
        let mut histories = history::load(&mut write.tx, ids).await?;
        for row in for_keys(
            &mut write.tx,
            "SELECT id, target, health FROM endpoints WHERE id IN (…)",
            &[],
            keys(ids.iter().copied()),
        )
        .await?
        {
            let mut endpoint = read_endpoint(&row)?;
            revise(&mut endpoint.health, &histories.remove(&endpoint.id).unwrap_or_default());
            let params = row![json(&endpoint.health)?, endpoint.id];
            sql::query("UPDATE endpoints SET health = $1 WHERE id = $2", params).execute(&mut *write.tx).await?;
        }
        touch_agents(&mut write, ids).await?;
        write.commit().await
    }
}

pub(crate) async fn save_declarations(write: &mut Write, declarations: Vec<(EndpointId, &Declaration)>) -> Result<()> {
    let statement = "INSERT INTO declarations (endpoint_id, outline, declaration) VALUES (…)
        ON CONFLICT (endpoint_id) DO UPDATE SET outline = excluded.outline, declaration = excluded.declaration
        WHERE declarations.declaration <> excluded.declaration OR declarations.outline <> excluded.outline";
    let row = |(endpoint, declaration): (EndpointId, &Declaration)| {
        Ok(row![endpoint, json(&Skill::outline(&declaration.skills))?, json(declaration)?])
    };
    insert(&mut write.tx, statement, declarations.into_iter().map(row).collect::<Result<_>>()?).await
}

/// Gives the measurements whose leases were still theirs.
async fn free_lanes<'a>(write: &mut Write, measurements: &'a [Measurement]) -> Result<Vec<&'a Measurement>> {
    // One statement, so that no other worker takes a lapsed lease over between the check and the change.
    let statement = "WITH probed (lane, granted, rest_until) AS (VALUES (…))
        UPDATE leases SET holder = NULL, free_at = rest_until
        FROM probed WHERE kind = 'lane' AND name = lane AND token = granted AND holder IS NOT NULL RETURNING name, token";
    let rows = measurements.iter().map(|it| row![&it.lease.name, it.lease.token, it.rest_until]).collect();
    let lease = |row: &AnyRow| Ok(Lease { name: row.try_get(0)?, token: row.try_get(1)? });
    let mut freed =
        for_rows(&mut write.tx, statement, rows).await?.iter().map(lease).collect::<Result<HashSet<_>>>()?;
    Ok(measurements.iter().filter(|it| freed.remove(&it.lease)).collect())
}

/// Gives the endpoints that were not unlisted while they were being probed.
async fn update_endpoints(write: &mut Write, measurements: &[&Measurement]) -> Result<Vec<EndpointId>> {
    let statement = "WITH probed (endpoint, summary, next_at, next_interval, dismissed) AS (VALUES (…))
        UPDATE endpoints SET health = summary, interval_ms = COALESCE(next_interval, interval_ms),
            due_at = CASE WHEN due_at IS NOT NULL AND target <> dismissed THEN COALESCE(next_at, due_at) END
        FROM probed WHERE id = endpoint AND agent_id IS NOT NULL RETURNING id";
    let row = |Measurement { endpoint, health, next, dismissed, .. }: &&Measurement| {
        let (due_at, interval_ms) =
            next.map(|(due_at, interval)| (due_at.as_millisecond(), interval.as_millis() as i64)).unzip();
        let dismissed = dismissed.as_ref().map(json).transpose()?.unwrap_or_default();
        Ok(row![*endpoint, json(health)?, due_at, interval_ms, dismissed])
    };
    let updated = for_rows(&mut write.tx, statement, measurements.iter().map(row).collect::<Result<_>>()?).await?;
    updated.iter().map(|row| Ok(EndpointId(row.try_get(0)?))).collect()
}

pub(crate) async fn touch_agents(write: &mut Write, endpoints: &[EndpointId]) -> Result<()> {
    let statement = "UPDATE agents SET revision = $1 WHERE id IN (SELECT agent_id FROM endpoints WHERE id IN (…))";
    for_keys(&mut write.tx, statement, &row![write.revision], keys(endpoints.iter().copied())).await.map(drop)
}
