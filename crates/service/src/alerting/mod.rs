//! Sending alerts on. Each channel gets those that are its own in order, at least once, and keeps its place in the database.

mod email;
mod gathering;
mod message;
mod payloads;
mod sending;

use std::sync::Arc;
use std::time::Duration;

use assay_model::watch::IncidentKind;
use assay_model::{AgentId, Clock, EndpointId, Viewer, text};
use assay_net::{Backoff, Client};
use assay_search::Entry;
use assay_store::Store;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

pub(crate) use gathering::Gathering;

use crate::context::Context;
use crate::directory::Directory;
use crate::fleet::FleetMonitor;
use crate::views::{Alert, ChannelStatus};
use crate::{Channel, Destination, Error, Result, Settings};
use sending::SendError;

/// An alert that cannot be delivered for this long gives way to the next.
const PATIENCE: Duration = Duration::from_hours(24);
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_mins(5));
/// So many alerts at once go as one message.
const STORM: usize = 3;
const READ_AT_ONCE: i64 = 2000;

pub(crate) struct Alerting {
    /// No request need wait for what is written here.
    store: Store,
    settings: Arc<Settings>,
    client: Client,
    clock: Clock,
    directory: Arc<Directory>,
    fleet: Arc<FleetMonitor>,
}

/// It is stored, so that every process obeys one `Retry-After`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ChannelState {
    fault: Option<String>,
    failures: u32,
    retry_at: Option<Timestamp>,
    reminded_at: Option<Timestamp>,
}

/// What has been raised since a channel's place.
struct Outbox {
    alerts: Vec<Alert>,
    /// The id of the last, whichever channel it is for.
    last_read: Option<i64>,
}

impl Channel {
    /// Also the name of the note that keeps its place.
    pub(crate) fn job_name(&self) -> String {
        format!("deliver to {}", self.name)
    }

    fn state_note(&self) -> String {
        format!("state of {}", self.name)
    }

    /// `all` is every channel.
    fn takes(&self, alert: &Alert, all: &[Self]) -> bool {
        if alert.trouble == Some(IncidentKind::Late) {
            // It is no team's own, and someone must hear it.
            return self.wants_lateness() || !all.iter().any(Self::wants_lateness);
        }
        let kind = alert.trouble.map_or(alert.kind.clone(), |trouble| trouble.to_string());
        // Nothing would resolve the page of an alert that has no end.
        let is_usual = alert.trouble.is_some() || !matches!(self.destination, Destination::PagerDuty { .. });
        ((self.alerts.is_empty() && is_usual) || self.alerts.contains(&kind))
            && self.selection.matches(alert.owner.as_deref(), &alert.tags)
    }

    fn wants_lateness(&self) -> bool {
        self.alerts.contains(&IncidentKind::Late.to_string())
            || (self.alerts.is_empty() && self.selection.is_everyone())
    }
}

impl Alerting {
    pub fn new(context: &Context, directory: &Arc<Directory>, fleet: &Arc<FleetMonitor>) -> Self {
        Self {
            store: context.store.unannounced(),
            settings: context.settings.clone(),
            client: context.client.clone(),
            clock: context.clock.clone(),
            directory: directory.clone(),
            fleet: fleet.clone(),
        }
    }

    pub fn channels(&self) -> Vec<Channel> {
        self.fleet.fleet_settings().all_channels()
    }

    /// Strangers are told of none.
    pub async fn channel_statuses(&self, viewer: Viewer) -> Result<Vec<ChannelStatus>> {
        let mut statuses = Vec::new();
        for channel in self.channels().into_iter().filter(|_| viewer != Viewer::Anyone) {
            statuses.push(ChannelStatus { fault: self.state_of(&channel).await?.fault, name: channel.name });
        }
        Ok(statuses)
    }

    /// Sends a test to the channels that are named, or to all.
    pub async fn test(&self, names: &[String]) -> Result<Vec<ChannelStatus>> {
        let short = |name: &String| name.trim_start_matches("channels.").to_owned();
        let names: Vec<String> = names.iter().map(short).collect();
        let (mut channels, mut statuses) = (self.channels(), Vec::new());
        let known: Vec<String> = channels.iter().map(|channel| short(&channel.name)).collect();
        if known.is_empty() {
            return Err(Error::invalid("channel", "the settings have no channel; add [channels.NAME] with a `kind`"));
        } else if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
            return Err(Error::invalid("channel", text::unknown("channel", unknown, known.iter().map(String::as_str))));
        }
        channels.retain(|channel| names.is_empty() || names.contains(&short(&channel.name)));
        for channel in channels {
            let test = || Alert::test(&short(&channel.name), self.clock.now(), self.fleet.base_url().as_deref());
            let mut outcome = self.send(&channel.destination, &[test()]).await;
            if outcome.is_ok() && matches!(channel.destination, Destination::PagerDuty { .. }) {
                outcome = self.send(&channel.destination, &[Alert { kind: "recovered".to_owned(), ..test() }]).await;
            }
            statuses.push(ChannelStatus { name: channel.name, fault: outcome.err().map(|error| error.to_string()) });
        }
        Ok(statuses)
    }

    pub async fn has_work(&self, channel: &Channel, gathering: &mut Gathering) -> Result<bool> {
        let (outbox, state) = (self.outbox(channel).await?, self.state_of(channel).await?);
        if state.retry_at.is_some_and(|time| (Duration::from_millis(1)..=PATIENCE).contains(&self.clock.until(time))) {
            return Ok(false);
        } else if outbox.alerts.is_empty() {
            gathering.clear();
            return Ok(outbox.last_read.is_some() || !self.reminders(channel, &state).await?.is_empty());
        }
        Ok(!channel.destination.takes_digests() || gathering.is_done(outbox.alerts.len(), Instant::now()))
    }

    pub async fn deliver(&self, channel: &Channel, gathering: &mut Gathering) -> Result<()> {
        let (outbox, mut state) = (self.outbox(channel).await?, self.state_of(channel).await?);
        for batch in batches(channel, &outbox.alerts) {
            if !self.try_to_send(channel, batch, &mut state).await? {
                return Ok(());
            }
            gathering.note_sent(batch.len(), Instant::now());
            self.store.save_note(&channel.job_name(), &batch[batch.len() - 1].id).await?;
        }
        if let Some(last) = outbox.last_read.filter(|last| outbox.alerts.last().is_none_or(|sent| sent.id != *last)) {
            self.store.save_note(&channel.job_name(), &last).await?;
        }
        let reminders = self.reminders(channel, &state).await?;
        for batch in batches(channel, &reminders) {
            if !self.try_to_send(channel, batch, &mut state).await? {
                return Ok(());
            }
        }
        if !reminders.is_empty() {
            self.store
                .save_note(&channel.state_note(), &ChannelState { reminded_at: Some(self.clock.now()), ..state })
                .await?;
        }
        Ok(())
    }

    /// Says whether the channel is done with these alerts, as it is with those that it will never take.
    async fn try_to_send(&self, channel: &Channel, alerts: &[Alert], state: &mut ChannelState) -> Result<bool> {
        let (outcome, now) = (self.send(&channel.destination, alerts).await, self.clock.now());
        let mut after = ChannelState {
            fault: outcome.as_ref().err().map(ToString::to_string),
            reminded_at: state.reminded_at,
            ..ChannelState::default()
        };
        match outcome {
            Ok(()) => tracing::info!("sent {} by {}", text::count(alerts.len() as u64, "alert"), channel.name),
            Err(SendError::Passing { cause, retry_after }) if alerts.iter().any(|it| now < it.timestamp + PATIENCE) => {
                tracing::warn!("could not alert by {}, and will try again: {cause}", channel.name);
                after.failures = state.failures + 1;
                let backoff = BACKOFF.after(after.failures, now.as_millisecond().unsigned_abs());
                after.retry_at = Some(now + backoff.max(retry_after.unwrap_or_default()));
            }
            Err(error) => {
                let lost = text::count(alerts.len() as u64, "alert");
                tracing::error!("{} did not take {lost}, which will not be sent again: {error}", channel.name);
            }
        }
        if after != *state {
            self.store.save_note(&channel.state_note(), &after).await?;
            *state = after;
        }
        Ok(state.retry_at.is_none())
    }

    async fn outbox(&self, channel: &Channel) -> Result<Outbox> {
        let stored = self.store.alerts(Some(self.place_of(channel).await?), READ_AT_ONCE).await?;
        let mut outbox = Outbox { alerts: Vec::new(), last_read: stored.last().map(|alert| alert.id) };
        let (all, base_url) = (self.channels(), self.fleet.base_url());
        for stored in stored {
            let entry = self.entry_of(&stored.agent).await?;
            if entry.is_some() || stored.endpoint == EndpointId::MONITOR {
                let alert = Alert::new(entry.as_deref(), stored, base_url.as_deref());
                outbox.alerts.extend(Some(alert).filter(|alert| channel.takes(alert, &all)));
            }
        }
        Ok(outbox)
    }

    /// Of each incident that it was told of at least one `remind` ago, unless it was reminded since then.
    async fn reminders(&self, channel: &Channel, state: &ChannelState) -> Result<Vec<Alert>> {
        let (now, mut reminders) = (self.clock.now(), Vec::new());
        let is_due = |cutoff: &Timestamp| state.reminded_at.is_none_or(|then| then <= *cutoff || now < then);
        let Some(cutoff) = channel.remind.map(|every| now - every).filter(is_due) else { return Ok(reminders) };
        let mut incidents = self.store.open_incidents().await?;
        incidents.retain(|incident| incident.told_at.is_some_and(|told| told <= cutoff));
        let (silences, all) = (self.store.silences(now, now).await?, self.channels());
        for incident in
            incidents.into_iter().filter(|it| silences.iter().all(|silence| silence.endpoint != it.endpoint))
        {
            let entry = self.entry_of(&incident.agent).await?.filter(|entry| !entry.agent.profile.retired);
            if entry.is_some() || incident.endpoint == EndpointId::MONITOR {
                let alert = Alert::reminder(entry.as_deref(), incident, now, self.fleet.base_url().as_deref());
                reminders.extend(Some(alert).filter(|alert| channel.takes(alert, &all)));
            }
        }
        Ok(reminders)
    }

    /// It waits for the read model only for an agent that is new to it, so that a large import delays no alert.
    async fn entry_of(&self, agent: &AgentId) -> Result<Option<Arc<Entry>>> {
        let known = self.directory.as_it_stands(agent, Viewer::Operator);
        if known.is_some() || agent.0.is_empty() {
            return Ok(known);
        }
        Ok(self.directory.latest_index().await?.read().find(&agent.0, Viewer::Operator).cloned())
    }

    /// A new channel is not told of the past.
    async fn place_of(&self, channel: &Channel) -> Result<i64> {
        if let Some(id) = self.store.note(&channel.job_name()).await? {
            return Ok(id);
        }
        let latest = self.store.alerts(None, 1).await?.first().map_or(0, |alert| alert.id);
        Ok(self.store.note_or(&channel.job_name(), latest).await?)
    }

    async fn state_of(&self, channel: &Channel) -> Result<ChannelState> {
        Ok(self.store.note(&channel.state_note()).await?.unwrap_or_default())
    }
}

fn batches<'a>(channel: &Channel, alerts: &'a [Alert]) -> std::slice::Chunks<'a, Alert> {
    alerts.chunks(if channel.destination.takes_digests() && alerts.len() >= STORM { alerts.len() } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Address, Secret};

    #[test]
    fn pager_duty_takes_an_alert_with_no_end_only_when_asked_to() {
        let url = Address::Plain("https://events.example".parse().unwrap());
        let routing_key: Secret = "env:ROUTING_KEY".parse().unwrap();
        let mut pager = Channel::new("pager".to_owned(), Destination::PagerDuty { url, routing_key });
        let alert =
            |kind: &str, trouble| Alert { kind: kind.to_owned(), trouble, ..Alert::test("", Timestamp::MIN, None) };
        assert!(pager.takes(&alert("down", Some(IncidentKind::Down)), &[]));
        assert!(!pager.takes(&alert("drifted", None), &[]));
        pager.alerts.push("drifted".to_owned());
        assert!(pager.takes(&alert("drifted", None), &[]));
    }
}
