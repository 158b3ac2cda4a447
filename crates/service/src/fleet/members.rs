//! Finding the operator's own agents.

use std::collections::BTreeSet;
use std::sync::Arc;

use assay_model::{Endpoint, EndpointId, Viewer, text};
use assay_search::Entry;
use serde::Deserialize;
use utoipa::IntoParams;

use super::FleetMonitor;
use crate::{Error, Result, Selection};

/// Commas join several of each.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[non_exhaustive]
pub struct MemberFilter {
    /// These agents, by id or handle, beside any that `owner` and `tag` choose.
    pub agent: Option<String>,
    /// The agents of this owner.
    pub owner: Option<String>,
    /// The agents with this tag.
    pub tag: Option<String>,
}

impl MemberFilter {
    pub fn new(agents: &[String], owners: &[String], tags: &[String]) -> Self {
        let [agent, owner, tag] = [agents, owners, tags].map(|words| (!words.is_empty()).then(|| words.join(",")));
        Self { agent, owner, tag }
    }

    pub fn is_everyone(&self) -> bool {
        words(&self.agent).is_empty() && self.selection().is_everyone()
    }

    fn selection(&self) -> Selection {
        Selection::new(words(&self.owner), words(&self.tag))
    }
}

fn words(list: &Option<String>) -> Vec<String> {
    list.iter()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl FleetMonitor {
    /// By handle, the retired included.
    pub(crate) async fn members(&self, filter: &MemberFilter, viewer: Viewer) -> Result<Vec<Arc<Entry>>> {
        let (mut members, selection) = (Vec::new(), filter.selection());
        for name in words(&filter.agent) {
            members.push(self.member(&name, viewer).await?);
        }
        if members.is_empty() || !selection.is_everyone() {
            members.extend(self.selected(&selection, viewer).await?);
        }
        members.sort_by(|a, b| a.agent.handle.cmp(&b.agent.handle));
        members.dedup_by(|a, b| a.agent.id == b.agent.id);
        Ok(members)
    }

    /// The same, without the retired.
    pub(crate) async fn active_members(&self, filter: &MemberFilter, viewer: Viewer) -> Result<Vec<Arc<Entry>>> {
        let mut members = self.members(filter, viewer).await?;
        members.retain(|entry| !entry.agent.profile.retired);
        Ok(members)
    }

    pub(super) async fn selected(&self, selection: &Selection, viewer: Viewer) -> Result<Vec<Arc<Entry>>> {
        let ids = BTreeSet::from_iter(self.store.own_endpoints().await?.into_iter().map(|(_, agent)| agent));
        let read_model = self.directory.index().await?.read();
        let entries = ids.iter().filter_map(|id| read_model.find(&id.0, viewer));
        let is_chosen =
            |entry: &&Arc<Entry>| selection.matches(entry.agent.profile.provider.as_deref(), &entry.agent.profile.tags);
        Ok(entries.filter(is_chosen).cloned().collect())
    }

    /// By its table's name too, which its handle need not be.
    pub(super) async fn find(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        let fleet = self.fleet_settings();
        let in_file = fleet.members.iter().find(|(_, member)| fleet.table_of(member) == name);
        match (self.directory.find(name, viewer).await, in_file) {
            (Ok(entry), _) if own_endpoints(&entry).next().is_some() => Ok(entry),
            (found, Some((key, _))) => self.directory.find(key, viewer).await.or(found),
            (found, None) => found,
        }
    }

    async fn member(&self, name: &str, viewer: Viewer) -> Result<Arc<Entry>> {
        let entry = Some(self.find(name, viewer).await?).filter(|entry| own_endpoints(entry).next().is_some());
        entry.ok_or_else(|| {
            Error::invalid("agent", format!("`{}` is not one of the operator's own", text::excerpt(name, 80)))
        })
    }
}

pub(crate) fn own_endpoints(entry: &Entry) -> impl Iterator<Item = &Endpoint> {
    entry.endpoints.iter().map(|scored| &scored.endpoint).filter(|endpoint| endpoint.target.own)
}

pub(super) fn endpoint_ids(members: &[Arc<Entry>]) -> Vec<EndpointId> {
    members.iter().flat_map(|entry| own_endpoints(entry)).map(|endpoint| endpoint.id).collect()
}

pub(super) fn by_endpoint(members: &[Arc<Entry>]) -> std::collections::HashMap<EndpointId, &Entry> {
    members.iter().flat_map(|entry| own_endpoints(entry).map(move |endpoint| (endpoint.id, &**entry))).collect()
}
