//! Incidents and alerts of the operator's own endpoints, and of the monitor itself.

use std::cmp::Reverse;

use assay_model::watch::{IncidentKind, Notice};
use assay_model::{AgentId, EndpointId};
use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Write;
use crate::sql::{self, for_keys, from_json, json, keys, optional_time, parsed, row, time};
use crate::{Measurement, Result, Store, versions};

const INCIDENTS: &str = "SELECT incidents.id, agent_id, endpoint_id, trouble, started_at, told_at, ended_at, cause
    FROM incidents LEFT JOIN endpoints ON endpoints.id = endpoint_id WHERE (agent_id IS NOT NULL OR endpoint_id = 0)";
const ALERTS: &str = "SELECT alerts.id, agent_id, endpoint_id, incident_id, raised_at, notice
    FROM alerts LEFT JOIN endpoints ON endpoints.id = endpoint_id WHERE (agent_id IS NOT NULL OR endpoint_id = 0)";

pub struct StoredIncident {
    pub id: i64,
    /// Empty for the monitor's own.
    pub agent: AgentId,
    pub endpoint: EndpointId,
    pub trouble: IncidentKind,
    pub started_at: Timestamp,
    /// `None` if a silence has covered it so far.
    pub told_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub cause: String,
}

pub struct StoredAlert {
    pub id: i64,
    /// Empty for the monitor's own.
    pub agent: AgentId,
    pub endpoint: EndpointId,
    /// The one that it opens or closes.
    pub incident: Option<i64>,
    pub raised_at: Timestamp,
    pub notice: Notice,
}

/// The latest incidents or alerts of some endpoints, within a stretch of time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EventFilter {
    pub endpoints: Vec<EndpointId>,
    pub from: Timestamp,
    pub to: Timestamp,
    /// Only those with a lower id.
    pub before: i64,
    pub limit: usize,
}

impl EventFilter {
    pub fn new(endpoints: Vec<EndpointId>, from: Timestamp, to: Timestamp) -> Self {
        Self { endpoints, from, to, before: i64::MAX, limit: i32::MAX as usize }
    }

    pub fn page(self, before: Option<i64>, limit: usize) -> Self {
        Self { before: before.unwrap_or(i64::MAX), limit, ..self }
    }
}

impl Store {
    /// The open ones, and then the latest.
    pub async fn incidents(&self, limit: i64) -> Result<Vec<StoredIncident>> {
        let statement =
            format!("{INCIDENTS} ORDER BY CASE WHEN ended_at IS NULL THEN 0 ELSE 1 END, incidents.id DESC LIMIT $1");
        sql::query(statement, row![limit]).fetch_all(&self.reader).await?.iter().map(read_incident).collect()
    }

    pub async fn incident(&self, id: i64) -> Result<Option<StoredIncident>> {
        let query = sql::query(format!("{INCIDENTS} AND incidents.id = $1"), row![id]);
        query.fetch_optional(&self.reader).await?.as_ref().map(read_incident).transpose()
    }

    /// Oldest first.
    pub async fn open_incidents(&self) -> Result<Vec<StoredIncident>> {
        let rows = sql::query(format!("{INCIDENTS} AND ended_at IS NULL"), []).fetch_all(&self.reader).await?;
        let mut incidents = rows.iter().map(read_incident).collect::<Result<Vec<_>>>()?;
        incidents.sort_by_key(|incident| incident.id);
        Ok(incidents)
    }

    /// Those that were open at any of that time, newest first.
    pub async fn incidents_of(&self, filter: &EventFilter) -> Result<Vec<StoredIncident>> {
        let statement = format!(
            "{INCIDENTS} AND (ended_at IS NULL OR ended_at >= $1) AND started_at < $2
            AND incidents.id < $3 AND endpoint_id IN (…) ORDER BY incidents.id DESC LIMIT $4"
        );
        self.latest_events(&statement, filter).await?.iter().map(read_incident).collect()
    }

    /// The first after one, or else the latest, newest first.
    pub async fn alerts(&self, after: Option<i64>, limit: i64) -> Result<Vec<StoredAlert>> {
        let order = if after.is_some() { "ASC" } else { "DESC" };
        let statement = format!("{ALERTS} AND alerts.id > $1 ORDER BY alerts.id {order} LIMIT $2");
        let rows = sql::query(statement, row![after.unwrap_or(0), limit]).fetch_all(&self.reader).await?;
        rows.iter().map(read_alert).collect()
    }

    /// Newest first.
    pub async fn alerts_of(&self, filter: &EventFilter) -> Result<Vec<StoredAlert>> {
        let statement = format!(
            "{ALERTS} AND raised_at >= $1 AND raised_at < $2
            AND alerts.id < $3 AND endpoint_id IN (…) ORDER BY alerts.id DESC LIMIT $4"
        );
        self.latest_events(&statement, filter).await?.iter().map(read_alert).collect()
    }

    async fn latest_events(&self, statement: &str, filter: &EventFilter) -> Result<Vec<AnyRow>> {
        let (params, ids) =
            (row![filter.from, filter.to, filter.before, filter.limit as i64], keys(filter.endpoints.clone()));
        let mut rows = for_keys(&mut *self.reader.acquire().await?, statement, &params, ids).await?;
        rows.sort_by_cached_key(|row| Reverse(row.try_get::<i64, _>("id").ok()));
        rows.truncate(filter.limit);
        Ok(rows)
    }

    /// Opens or closes an incident of the monitor's own.
    pub async fn note_own_trouble(&self, notice: &Notice, now: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        let id = write.new_ids(1).await?.start;
        save_notice(&mut write, EndpointId::MONITOR, notice, id, now).await?;
        write.commit().await
    }

    /// Drops the incidents, alerts and silences that were over before then.
    pub async fn prune_incidents(&self, before: Timestamp) -> Result<()> {
        let mut write = self.write().await?;
        for (table, end) in [("incidents", "ended_at"), ("alerts", "raised_at"), ("silences", "ends_at")] {
            sql::query(format!("DELETE FROM {table} WHERE {end} < $1"), row![before]).execute(&mut *write.tx).await?;
        }
        let orphans = "DELETE FROM incident_notes WHERE incident_id NOT IN (SELECT id FROM incidents)";
        sql::query(orphans, []).execute(&mut *write.tx).await?;
        write.commit().await
    }
}

fn read_incident(row: &AnyRow) -> Result<StoredIncident> {
    Ok(StoredIncident {
        id: row.try_get("id")?,
        agent: AgentId(row.try_get::<Option<String>, _>("agent_id")?.unwrap_or_default()),
        endpoint: EndpointId(row.try_get("endpoint_id")?),
        trouble: parsed(row, "trouble")?,
        started_at: time(row.try_get("started_at")?)?,
        told_at: optional_time(row, "told_at")?,
        ended_at: optional_time(row, "ended_at")?,
        cause: from_json(row, "cause")?,
    })
}

fn read_alert(row: &AnyRow) -> Result<StoredAlert> {
    Ok(StoredAlert {
        id: row.try_get("id")?,
        agent: AgentId(row.try_get::<Option<String>, _>("agent_id")?.unwrap_or_default()),
        endpoint: EndpointId(row.try_get("endpoint_id")?),
        incident: row.try_get("incident_id")?,
        raised_at: time(row.try_get("raised_at")?)?,
        notice: from_json(row, "notice")?,
    })
}

/// With the probe that showed them, so that none is lost or told twice.
pub(crate) async fn save(
    write: &mut Write,
    Measurement { endpoint, probe, drift, notices, .. }: &Measurement,
) -> Result<()> {
    if drift.is_none() && notices.is_empty() {
        return Ok(());
    }
    let (endpoint, now, mut ids) = (*endpoint, probe.probed_at, write.new_ids(notices.len() + 1).await?);
    if let Some(drift) = drift {
        versions::save(write, endpoint, drift, ids.next().unwrap_or_default(), now).await?;
    }
    for (notice, id) in notices.iter().zip(ids) {
        save_notice(write, endpoint, notice, id, now).await?;
    }
    Ok(())
}

async fn save_notice(write: &mut Write, endpoint: EndpointId, notice: &Notice, id: i64, now: Timestamp) -> Result<()> {
    let (notice, told_at) = if let Notice::Silenced(notice) = notice { (&**notice, None) } else { (notice, Some(now)) };
    let incident = match notice {
        // It is open already if a silence has held its alert back.
        Notice::Began { trouble, at, cause } => match mark_open(write, endpoint, *trouble, "told_at", told_at).await? {
            Some(open) => Some(open),
            None => {
                let statement = "INSERT INTO incidents (id, endpoint_id, trouble, started_at, told_at, cause) VALUES ($1, $2, $3, $4, $5, $6)";
                let values = row![id, endpoint, trouble.to_string(), *at, told_at, json(cause)?];
                sql::query(statement, values).execute(&mut *write.tx).await?;
                Some(id)
            }
        },
        Notice::Ended { trouble, at } => mark_open(write, endpoint, *trouble, "ended_at", Some(*at)).await?,
        Notice::Drifted { .. } | Notice::ClientsLost { .. } | Notice::Silenced(_) => None,
    };
    if told_at.is_some() {
        let statement =
            "INSERT INTO alerts (id, endpoint_id, incident_id, raised_at, notice) VALUES ($1, $2, $3, $4, $5)";
        sql::query(statement, row![id, endpoint, incident, now, json(notice)?]).execute(&mut *write.tx).await?;
    }
    Ok(())
}

/// Sets a time on the open incident of one kind, and gives its id.
async fn mark_open(
    write: &mut Write,
    endpoint: EndpointId,
    trouble: IncidentKind,
    column: &str,
    time: Option<Timestamp>,
) -> Result<Option<i64>> {
    let statement = format!(
        "UPDATE incidents SET {column} = $1 WHERE endpoint_id = $2 AND trouble = $3 AND ended_at IS NULL RETURNING id"
    );
    let marked = sql::query(statement, row![time, endpoint, trouble.to_string()]).fetch_all(&mut *write.tx).await?;
    Ok(marked.first().map(|row| row.try_get(0)).transpose()?)
}
