//! Agents, read as a feed of changes.

use std::collections::VecDeque;
use std::sync::LazyLock;

use assay_model::{Agent, AgentId, Endpoint, EndpointId, Handle, Profile, Skill, TestedPackage};
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use sqlx::Row;
use sqlx::any::AnyRow;
use tokio::task::JoinHandle;

use crate::feedback::confirmed_tasks;
use crate::sql::{self, from_json, row, time};
use crate::{Result, Store};

/// Rows are read while earlier ones are parsed, and few are held at once.
const ROWS_AT_ONCE: usize = 512;
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// A row for each of an agent's endpoints, or one with none.
const SELECT_AGENTS: &str = "SELECT agents.id AS agent_id, handle, profile, live, merged_into, first_seen_at, confirmed_tasks,
        endpoints.id, target, health, declarations.outline,
        (SELECT MAX(is_rejected) FROM versions WHERE versions.endpoint_id = endpoints.id AND is_current = 1 AND approved_at IS NULL) AS is_rejected,
        start_tests.id AS test_id, summary, tools.outline AS tools,
        (SELECT COUNT(*) FROM versions WHERE versions.endpoint_id = start_tests.id AND is_current = 1 AND approved_at IS NULL) AS package_drifts
    FROM agents LEFT JOIN endpoints ON endpoints.agent_id = agents.id
        LEFT JOIN declarations ON declarations.endpoint_id = endpoints.id
        LEFT JOIN start_tests ON start_tests.agent_id = agents.id
        LEFT JOIN declarations AS tools ON tools.endpoint_id = start_tests.id";

#[derive(Debug)]
pub struct Changes<T> {
    /// What to ask from next time.
    pub revision: i64,
    pub agents: Vec<T>,
}

pub struct ChangeFeed<'a, T> {
    /// What to ask from next time, once it is finished.
    pub revision: i64,
    /// `None` after the last.
    rows: Option<BoxStream<'a, sqlx::Result<AnyRow>>>,
    batch: Vec<AnyRow>,
    start_digesting: Box<dyn Fn(Vec<AnyRow>) -> Digesting<T> + Send>,
    digesting: VecDeque<Digesting<T>>,
}

type Digesting<T> = JoinHandle<Result<Vec<T>>>;

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every change is of the large kind")]
pub enum AgentChange {
    /// Each endpoint comes with an outline of its skills, if it has declared any.
    Live(Agent, Vec<(Endpoint, Option<Vec<Skill>>)>),
    /// Removed, or now part of another agent.
    Ended { id: AgentId, handle: Handle, merged_into: Option<AgentId> },
}

impl Store {
    /// Every agent that changed after `since`; from 0, all of them. `digest` runs on every core.
    pub async fn changes_since<T: Send + 'static>(
        &self,
        since: i64,
        digest: impl Fn(AgentChange) -> T + Clone + Send + 'static,
    ) -> Result<Changes<T>> {
        let mut feed = self.change_feed(since, digest).await?;
        Ok(Changes { agents: feed.take(usize::MAX).await?, revision: feed.revision })
    }

    /// The same, to be taken a part at a time. It holds a connection until it is finished or dropped.
    pub async fn change_feed<T: Send + 'static>(
        &self,
        since: i64,
        digest: impl Fn(AgentChange) -> T + Clone + Send + 'static,
    ) -> Result<ChangeFeed<'_, T>> {
        // Read first: what commits in between is then seen again next time, and never missed.
        let revision = sqlx::query_scalar("SELECT revision FROM counters").fetch_one(&self.reader).await?;
        let rows = (revision != since).then(|| {
            let statement = format!("{SELECT_AGENTS} WHERE revision > $1 ORDER BY revision, agents.id");
            sql::query(statement, row![since]).fetch(&self.reader)
        });
        let start_digesting = Box::new(move |rows: Vec<AnyRow>| {
            let digest = digest.clone();
            let work = move || rows.chunk_by(is_same_agent).map(|rows| read_change(rows).map(&digest)).collect();
            tokio::task::spawn_blocking(work)
        });
        Ok(ChangeFeed { revision, rows, batch: Vec::new(), start_digesting, digesting: VecDeque::new() })
    }

    /// The agent with this id or handle, as the feed of changes has it.
    pub async fn agent_named(&self, name: &str) -> Result<Option<AgentChange>> {
        let statement = format!("{SELECT_AGENTS} WHERE agents.id = $1 OR handle = $1 ORDER BY agents.id");
        let rows = sql::query(statement, row![name.replace('\0', "")]).fetch_all(&self.reader).await?;
        rows.chunk_by(is_same_agent).next().map(read_change).transpose()
    }

    /// The agent that has the endpoint with this key.
    pub async fn agent_at(&self, key: &str) -> Result<Option<AgentId>> {
        let query = sqlx::query_scalar("SELECT agent_id FROM endpoints WHERE key = $1 AND agent_id IS NOT NULL");
        Ok(query.bind(key).fetch_optional(&self.reader).await?.map(AgentId))
    }

    /// The one with this key, if a live listing names it.
    pub async fn endpoint_by_key(&self, key: &str) -> Result<Option<Endpoint>> {
        let query = sqlx::query("SELECT id, target, health FROM endpoints WHERE key = $1 AND agent_id IS NOT NULL");
        query.bind(key).fetch_optional(&self.reader).await?.as_ref().map(read_endpoint).transpose()
    }

    /// Offers the endpoints of the agents that changed last, until `is_enough`.
    pub async fn recent_endpoints(&self, mut is_enough: impl FnMut(Endpoint) -> bool) -> Result<()> {
        let statement = "SELECT id, target, health FROM endpoints
            WHERE agent_id IN (SELECT id FROM agents ORDER BY revision DESC LIMIT $1 OFFSET $2) AND due_at IS NOT NULL";
        for (count, offset) in [(64_i64, 0_i64), (4000, 64)] {
            for row in sqlx::query(statement).bind(count).bind(offset).fetch_all(&self.reader).await? {
                if is_enough(read_endpoint(&row)?) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl<T> ChangeFeed<'_, T> {
    pub fn is_finished(&self) -> bool {
        self.rows.is_none()
    }

    /// All that are left, or else at least `enough`.
    pub async fn take(&mut self, enough: usize) -> Result<Vec<T>> {
        let mut agents = Vec::new();
        while let Some(rows) = self.rows.as_mut().filter(|_| agents.len() < enough) {
            let (next, batch) = (rows.try_next().await?, &mut self.batch);
            let starts_batch = |next| batch.len() >= ROWS_AT_ONCE && !is_same_agent(&batch[batch.len() - 1], next);
            if next.as_ref().is_none_or(starts_batch) {
                self.digesting.push_back((self.start_digesting)(std::mem::take(batch)));
            }
            let in_flight = if next.is_some() { *CORES } else { 0 };
            while let Some(oldest) = (self.digesting.len() > in_flight).then(|| self.digesting.pop_front()).flatten() {
                agents.extend(oldest.await??);
            }
            match next {
                Some(row) => self.batch.push(row),
                None => self.rows = None,
            }
        }
        Ok(agents)
    }
}

fn is_same_agent(a: &AnyRow, b: &AnyRow) -> bool {
    a.try_get::<&str, _>(0).ok() == b.try_get::<&str, _>(0).ok()
}

/// From one row for each of an agent's endpoints, or one with none.
fn read_change(rows: &[AnyRow]) -> Result<AgentChange> {
    let mut change = read_agent(&rows[0])?;
    if let (AgentChange::Live(_, endpoints), Some(_)) = (&mut change, rows[0].try_get::<Option<i64>, _>("id")?) {
        endpoints.reserve_exact(rows.len());
        for row in rows {
            let (mut endpoint, outline) = (read_endpoint(row)?, row.try_get::<Option<&str>, _>("outline")?);
            // NULL unless its current version is unapproved.
            let is_rejected: Option<i64> = row.try_get("is_rejected")?;
            endpoint.health.has_unapproved_drift = is_rejected.is_some();
            endpoint.health.has_rejected_version = is_rejected == Some(1);
            endpoints.push((endpoint, outline.map(serde_json::from_str).transpose()?));
        }
    }
    Ok(change)
}

fn read_agent(row: &AnyRow) -> Result<AgentChange> {
    let (id, handle) = (AgentId(row.try_get("agent_id")?), Handle(row.try_get("handle")?));
    Ok(if row.try_get::<i64, _>("live")? == 0 {
        AgentChange::Ended { id, handle, merged_into: row.try_get::<Option<String>, _>("merged_into")?.map(AgentId) }
    } else {
        let mut profile: Profile = from_json(row, "profile")?;
        // A test says nothing of an agent whose listing has since named another package.
        let is_listed =
            |tested: &TestedPackage| profile.links.iter().any(|link| link.to == tested.summary.package.key());
        profile.tested_package = read_tested_package(row)?.filter(is_listed).map(Box::new);
        profile.confirmed_tasks = confirmed_tasks(row)?;
        AgentChange::Live(
            Agent { id, handle, profile, first_seen_at: time(row.try_get("first_seen_at")?)? },
            Vec::new(),
        )
    })
}

fn read_tested_package(row: &AnyRow) -> Result<Option<TestedPackage>> {
    let Some(id) = row.try_get::<Option<i64>, _>("test_id")? else { return Ok(None) };
    let skills = row.try_get::<Option<&str>, _>("tools")?.map(serde_json::from_str).transpose()?;
    let has_drift = row.try_get::<i64, _>("package_drifts")? > 0;
    Ok(Some(TestedPackage::new(EndpointId(id), from_json(row, "summary")?, skills, has_drift)))
}

pub(crate) fn read_endpoint(row: &AnyRow) -> Result<Endpoint> {
    Ok(Endpoint {
        id: EndpointId(row.try_get("id")?),
        target: from_json(row, "target")?,
        health: from_json(row, "health")?,
    })
}
