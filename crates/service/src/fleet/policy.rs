//! The fleet's settings as they are now, and what their policy withdraws from routes and the registry.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assay_model::watch::IncidentKind;
use assay_model::{AgentId, Health, OPERATOR_SOURCE, Protocol, StartVerdict, Viewer, text};
use assay_search::{Entry, Index};
use parking_lot::RwLock;

use super::members::own_endpoints;
use crate::directory::IndexHook;
use crate::{Fleet, Policy};

pub(crate) struct PolicyInForce {
    settings: RwLock<Arc<Fleet>>,
    has_changed: AtomicBool,
}

impl PolicyInForce {
    pub fn new(fleet: Fleet) -> Self {
        Self { settings: RwLock::new(Arc::new(fleet)), has_changed: AtomicBool::new(false) }
    }

    pub(super) fn settings(&self) -> Arc<Fleet> {
        self.settings.read().clone()
    }

    pub(super) fn replace_settings(&self, fleet: Fleet) {
        let mut settings = self.settings.write();
        let has_changed = fleet.policy != settings.policy || fleet.all_examples() != settings.all_examples();
        self.has_changed.fetch_or(has_changed, Ordering::Release);
        *settings = Arc::new(fleet);
    }
}

impl IndexHook for PolicyInForce {
    fn take_outdated(&self, index: &Index) -> Vec<AgentId> {
        if !self.has_changed.swap(false, Ordering::Acquire) {
            return Vec::new();
        }
        index.read().ids(Viewer::Operator).collect()
    }

    fn settings_in_force(&self) -> String {
        format!("{:?}", self.settings.read().policy)
    }

    fn annotate(&self, entry: &mut Entry) {
        let fleet = self.settings.read();
        entry.withdrawn = fleet.policy.objection(entry);
        let tables = own_endpoints(entry).filter_map(|endpoint| fleet.extras.get(&endpoint.target.url.key()));
        entry.examples = tables.flat_map(|extras| extras.examples.clone()).collect();
    }
}

impl Fleet {
    fn all_examples(&self) -> BTreeMap<&String, &Vec<String>> {
        self.extras.iter().map(|(key, extras)| (key, &extras.examples)).filter(|(_, all)| !all.is_empty()).collect()
    }
}

impl Policy {
    /// What is unmeasured fails a limit on it.
    fn objection(&self, entry: &Entry) -> Option<String> {
        let (profile, best) = (&entry.agent.profile, entry.best());
        if best.is_none() && !(profile.has_package() && profile.protocol == Some(Protocol::Mcp)) {
            return None;
        }
        let (health, package) = (entry.health(), profile.tested_package.as_ref().filter(|_| best.is_none()));
        // Nobody is asked to approve a stranger's changes.
        let has_drifted = entry.endpoints.iter().any(|scored| scored.endpoint.health.has_unapproved_drift)
            || (profile.voice == OPERATOR_SOURCE && package.is_some_and(|package| package.has_unapproved_drift));
        let is_tagged = profile.voice == OPERATOR_SOURCE && self.tags.iter().any(|tag| profile.tags.contains(tag));
        if !self.tags.is_empty() && !is_tagged {
            Some(format!("the operator has not tagged it {}", self.tags.join(" or ")))
        } else if entry.endpoints.iter().any(|scored| scored.endpoint.health.has_rejected_version) {
            Some("what it offers was rejected".to_owned())
        } else if self.approved_only && has_drifted {
            Some("what it offers has changed, and the change is not approved".to_owned())
        } else if health.is_some_and(|health| health.watch.is_open(IncidentKind::Down)) {
            Some("it has been down, and that incident is not over".to_owned())
        } else if self.working_credentials && health.is_some_and(is_shut_out) {
            Some("its credentials do not get a probe in, so it is not known to work".to_owned())
        } else if package.is_some_and(|package| package.summary.verdict == StartVerdict::Fails) {
            Some("its package fails to start".to_owned())
        } else if best.and_then(|best| best.score) < self.min_score {
            self.min_score.map(|least| format!("its score is not known to be {least} or more"))
        } else {
            let least = self.min_uptime.filter(|_| health.and_then(|health| health.window.uptime) < self.min_uptime)?;
            Some(format!("its uptime is not known to be {} or more", text::percent(least)))
        }
    }
}

fn is_shut_out(health: &Health) -> bool {
    IncidentKind::OF_CREDENTIALS.into_iter().any(|trouble| health.watch.is_open(trouble))
}
