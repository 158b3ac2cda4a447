//! The operator's own agents: their settings and credentials, their changes and incidents, and what is reported of them.

mod checks;
mod client_config;
mod credentials;
mod events;
mod incidents;
mod lateness;
mod members;
mod notes;
mod policy;
mod registry;
mod report;
mod reviews;
mod silences;
mod versions;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use assay_model::{Clock, Listing, OPERATOR_SOURCE, RealCall, Record, Target, Visibility, text};
use assay_net::Client;
use assay_store::{FleetTable, Store};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};

pub use events::{Paging, TimeRange};
pub use members::MemberFilter;
pub(crate) use members::own_endpoints;
pub use notes::NoteRequest;
pub(crate) use policy::PolicyInForce;
pub use registry::RegistryQuery;
pub use report::ReportQuery;
pub use reviews::ReviewRequest;
pub use silences::SilenceRequest;
pub use versions::VersionQuery;

use crate::context::Context;
use crate::directory::Directory;
use crate::logins::Logins;
use crate::{Credentials, Error, Fleet, Member, Result, Settings};

pub(crate) const OWNED_BY_TABLE: &str = "it is in the fleet, so its table in the settings says how it is probed; give that table \
    `checks` to have real calls made, or remove the table and let `assay serve` see that it is gone";

/// The keys of the listings that the settings have made.
const LISTED: &str = "fleet";

pub(crate) struct FleetMonitor {
    store: Store,
    settings: Arc<Settings>,
    client: Client,
    clock: Clock,
    policy: Arc<PolicyInForce>,
    directory: Arc<Directory>,
    logins: Arc<Logins>,
    /// Where people reach this index, for the links in alerts.
    base_url: RwLock<Option<String>>,
    /// The last token from `assay login` that each endpoint turned away.
    refused_logins: Mutex<HashMap<String, String>>,
    /// OAuth's, at most one for each member, with when to get another.
    access_tokens: Mutex<HashMap<String, (String, Timestamp)>>,
}

impl FleetMonitor {
    pub fn new(
        context: &Context,
        policy: &Arc<PolicyInForce>,
        directory: &Arc<Directory>,
        logins: &Arc<Logins>,
    ) -> Self {
        Self {
            store: context.store.clone(),
            settings: context.settings.clone(),
            client: context.client.clone(),
            clock: context.clock.clone(),
            policy: policy.clone(),
            directory: directory.clone(),
            logins: logins.clone(),
            base_url: RwLock::default(),
            refused_logins: Mutex::default(),
            access_tokens: Mutex::default(),
        }
    }

    pub fn set_base_url(&self, url: String) {
        *self.base_url.write() = Some(url);
    }

    pub(crate) fn base_url(&self) -> Option<String> {
        self.base_url.read().clone()
    }

    pub fn fleet_settings(&self) -> Arc<Fleet> {
        self.policy.settings()
    }

    /// Puts new settings in force, unless a secret of theirs cannot be read.
    pub async fn reload_fleet(&self, fleet: Fleet, lists: bool) -> Result<()> {
        if let Some(fault) = fleet.faults(&self.client).into_iter().next() {
            return Err(Error::invalid("fleet", fault));
        }
        self.policy.replace_settings(fleet);
        self.access_tokens.lock().clear();
        self.directory.update_annotations().await;
        if lists { self.list_fleet(true).await } else { Ok(()) }
    }

    /// Lists the settings' agents. `is_whole` also retires those that earlier settings had and these do not.
    pub async fn list_fleet(&self, is_whole: bool) -> Result<()> {
        let (fleet, earlier) =
            (self.fleet_settings(), self.store.note::<Vec<String>>(LISTED).await?.unwrap_or_default());
        for (key, member) in fleet.members.iter().filter(|(key, _)| !earlier.contains(key)) {
            if self.store.endpoint_by_key(key).await?.is_some_and(|it| it.target.call != RealCall::default()) {
                let name = text::excerpt(&member.name, 80);
                tracing::warn!(
                    "`{name}` is now in the fleet, so the call that `assay add` gave it is no longer made; put it in the table's `checks`"
                );
            }
        }
        let table = |member: &Member| {
            let group = fleet.extras.get(&member.url.key()).and_then(|extras| extras.approval_group.clone());
            FleetTable::new(fleet.table_of(member).to_owned(), group, member.record())
        };
        self.store.save_fleet(fleet.members.values().map(table).collect(), &earlier, self.clock.now()).await?;

        let mut dropped: Vec<String> =
            earlier.iter().filter(|key| !fleet.members.contains_key(*key)).cloned().collect();
        if is_whole {
            self.store.retire(OPERATOR_SOURCE, &std::mem::take(&mut dropped), self.clock.now()).await?;
        }
        let listed: Vec<String> = fleet.members.keys().cloned().chain(dropped).collect();
        if listed != earlier {
            self.store.save_note(LISTED, &listed).await?;
        }
        self.open_windows().await
    }

    /// The keys of the endpoints that tables own, in these settings or in those that were last listed.
    pub(crate) async fn owned_keys(&self) -> Result<HashSet<String>> {
        let listed = self.store.note::<Vec<String>>(LISTED).await?.unwrap_or_default();
        Ok(listed.into_iter().chain(self.fleet_settings().members.keys().cloned()).collect())
    }
}

impl Fleet {
    /// The name by which a member is known, whatever its URL.
    pub fn table_of<'a>(&'a self, member: &'a Member) -> &'a str {
        self.extras.get(&member.url.key()).and_then(|extras| extras.table.as_deref()).unwrap_or(&member.name)
    }
}

impl Member {
    fn record(&self) -> Record {
        let has_credentials = self.credentials != Credentials::default();
        let listing = Listing {
            key: self.url.key(),
            name: Some(text::excerpt(&self.name, 200)),
            description: self.description.clone(),
            provider: self.owner.clone(),
            protocol: self.protocol,
            tags: self.tags.clone(),
            targets: vec![Target {
                interval: Some(self.interval),
                has_credentials,
                ..Target::new(self.url.clone(), self.protocol)
            }],
            ..Listing::default()
        };
        let raw = serde_json::json!({"name": self.name, "url": self.url}).to_string();
        Record { listing: listing.adopted(if self.public { Visibility::Public } else { Visibility::Private }), raw }
    }
}
