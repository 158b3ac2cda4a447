//! Gathering a snapshot's evidence.

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use assay_model::history::DayNumber;
use assay_model::{AgentId, EndpointId, Listing, Reading, Reputation, Subject, Target, Viewer};
use assay_scoring::{BoardMember, Facts};
use assay_search::{AgentSignals, Boards, Entry, Scored};
use assay_snapshot::{Agent, Evidence, FORMAT, Header, Past, Sourced, Summary, Writer};
use jiff::Timestamp;
use jiff::civil::Date;

use super::{LATEST, Snapshots};
use crate::directory::{apart_from_tasks, cache_is_damaged};
use crate::ledger::owner_of;
use crate::{Error, Result};

const AGENTS_AT_ONCE: usize = 500;

enum Part {
    Events(Vec<String>),
    Agents(Vec<(Agent, Option<Reputation>)>),
    End,
}

impl Snapshots {
    /// Of the agents that `viewer` sees. The file appears only when it is whole.
    pub async fn snapshot(&self, path: &Path, viewer: Viewer) -> Result<Summary> {
        let (key, boards) = (self.signing_key().await?, self.rankings.current_boards().await?);
        let (mut roster, owners) = {
            let read_model = self.directory.index().await?.read();
            let owner = |id: AgentId| owner_of(read_model.find(&id.0, viewer)?);
            (read_model.roster(viewer), Vec::from_iter(read_model.claimed().into_iter().filter_map(owner)))
        };
        apart_from_tasks(|| roster.sort_by_handle());
        let (length, reputations): (_, HashMap<_, _>) = {
            let ledger = self.log.current().await?.read();
            (ledger.head().0, owners.into_iter().map(|owner| (owner, ledger.web.reputation(owner))).collect())
        };
        let header = Header {
            format: FORMAT,
            key: key.wallet(),
            previous: self.store.note::<(Date, String)>(LATEST).await?.map(|(_, digest)| digest),
            private: viewer != Viewer::Anyone,
            anchors: self.settings.ledger.anchors.clone(),
            origin: self.origin().await?,
            made_at: self.clock.now(),
        };
        let (now, methodologies) = (header.made_at, self.methodologies.all().cloned().collect());
        let (parts, mut arriving) = tokio::sync::mpsc::channel(1);
        let permissions = std::fs::Permissions::from_mode(if header.private { 0o600 } else { 0o644 });
        let unwritable = |error| Error::writing(path, error);
        let draft = tempfile::Builder::new()
            .prefix(".assay-snapshot-")
            .permissions(permissions)
            .tempfile_in(path.with_file_name("."));
        // Its name stays here, so that the file goes as soon as this is interrupted.
        let (mut draft, draft_path) = draft.map_err(unwritable)?.into_parts();
        let writing = tokio::task::spawn_blocking(move || {
            let mut writer = Writer::new(&mut draft, header, methodologies)?;
            loop {
                match arriving.blocking_recv().ok_or(io::ErrorKind::Interrupted)? {
                    Part::Events(lines) => lines.into_iter().try_for_each(|line| writer.add_event(line))?,
                    Part::Agents(agents) => {
                        agents.into_iter().try_for_each(|(agent, reputation)| writer.add_agent(agent, reputation))?
                    }
                    Part::End => break,
                }
            }
            let summary = writer.seal(&key)?;
            draft.sync_all()?;
            Ok(summary)
        });

        // A writer that has stopped says why at the end.
        let mut sent = 0;
        while sent < length && !parts.is_closed() {
            let mut lines = self.store.lines_after(sent).await?;
            lines.truncate((length - sent) as usize);
            sent += lines.len().max(1) as u64;
            parts.send(Part::Events(lines)).await.ok();
        }
        let mut unsent = roster.iter();
        while unsent.len() > 0 && !parts.is_closed() {
            let entries: Vec<_> = apart_from_tasks(|| unsent.by_ref().take(AGENTS_AT_ONCE).collect());
            if roster.is_damaged() {
                return Err(cache_is_damaged());
            }
            let agents = self.gather(&entries, &boards, viewer, now).await?;
            let reputations = entries.iter().map(|entry| reputations.get(&owner_of(entry)?).copied());
            parts.send(Part::Agents(agents.into_iter().zip(reputations).collect())).await.ok();
        }
        parts.send(Part::End).await.ok();
        let summary = writing.await?.map_err(unwritable)?;
        draft_path.persist(path).map_err(|error| unwritable(error.error))?;
        Ok(summary)
    }

    async fn gather(
        &self,
        entries: &[Arc<Entry>],
        boards: &Boards,
        viewer: Viewer,
        now: Timestamp,
    ) -> Result<Vec<Agent>> {
        let mut listings =
            self.store.listings_of_all(entries.iter().map(|entry| entry.agent.id.0.as_str()).collect()).await?;
        let ids: Vec<EndpointId> =
            entries.iter().flat_map(|entry| &entry.endpoints).map(|scored| scored.endpoint.id).collect();
        let mut pasts: HashMap<EndpointId, Past> = HashMap::new();
        for (endpoint, stored) in self.store.stored_histories(&ids).await? {
            pasts.insert(endpoint, Past::of(&stored, DayNumber::of(now)).map_err(assay_store::Error::from)?);
        }
        let subjects: Vec<Subject> = entries
            .iter()
            .filter_map(|entry| boards.signals(&entry.agent.id))
            .flat_map(AgentSignals::all_subjects)
            .collect();
        let (readings, none) = (self.store.readings_of(&subjects).await?, AgentSignals::default());

        let agent = |entry: &Arc<Entry>| {
            let signals = boards.signals(&entry.agent.id).unwrap_or(&none);
            let counted = |subject: Subject| {
                let counted = readings.get(&subject).into_iter().flat_map(|readings| Reading::counted(readings, now));
                counted.map(move |reading| Sourced { subject: subject.clone(), reading: reading.clone() })
            };
            let evidence = |scored @ Scored { endpoint, .. }: &Scored| {
                let days = pasts.remove(&endpoint.id).unwrap_or_default();
                Evidence {
                    auth_required: entry.asks_for_credentials(scored),
                    ..Evidence::new(endpoint.target.url.clone(), &endpoint.health, days)
                }
            };
            let listed = listings.remove(&entry.agent.id).into_iter().flatten();
            Agent {
                id: entry.agent.id.clone(),
                handle: entry.agent.handle.clone(),
                name: entry.name().to_owned(),
                listings: listed.filter(|listing| viewer.sees(listing.visibility)).map(without_access).collect(),
                endpoints: entry.endpoints.iter().map(evidence).collect(),
                owner: owner_of(entry),
                populations: signals.populations.clone(),
                workloads: signals.workloads().to_vec(),
                stack: signals.stack.clone(),
                readings: signals.all_subjects().into_iter().flat_map(counted).collect(),
                derived: signals.derived.iter().copied().collect(),
                probe_facts: Facts::default(),
                signal_facts: Facts::default(),
            }
        };
        Ok(entries.iter().map(agent).collect())
    }
}

/// A real call's arguments may be secret, and no file may make a stranger's URL the operator's own.
pub(super) fn without_access(mut listing: Listing) -> Listing {
    for target in &mut listing.targets {
        let Target { url, protocol, transport, card_url, on_trial, .. } = target.clone();
        *target = Target { transport, card_url, on_trial, ..Target::new(url, protocol) };
    }
    listing
}
