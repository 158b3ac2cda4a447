//! One endpoint of one agent, flattened so that a query can scan them all without following a pointer.

use assay_model::history::DayNumber;
use assay_model::{ClientApp, Protocol, StartVerdict, Status, Visibility};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::entry::SortKey;
use crate::labels::Topics;
use crate::{Entry, Scored};

/// A row's position, which is also its document's number. It is kept while the endpoint is listed.
pub(crate) type Slot = u32;

/// It fills one pair of cache lines, which processors fetch together.
#[derive(Clone, Serialize, Deserialize)]
#[repr(align(128))]
pub(crate) struct Row {
    pub slot: Slot,
    place: u32,
    /// The row of the agent's best endpoint, which stands for it in lists.
    pub lead: Slot,
    pub visibility: Visibility,
    pub has_endpoint: bool,
    /// Its endpoint is a command on the operator's machine, which no caller can reach.
    pub is_command: bool,
    pub start: Option<StartVerdict>,
    /// The agent has no other row.
    pub is_alone: bool,
    pub is_retired: bool,
    pub is_withdrawn: bool,
    pub has_failed_check: bool,
    /// Those that its tools are known to work in, as [`client_bits`] gives them.
    pub clients: u16,
    /// A number that agents of one publisher share. The operator's own have none.
    pub publisher: Option<u32>,
    pub status: Status,
    pub protocol: Option<Protocol>,
    pub auth_required: Option<bool>,
    pub payment_enabled: Option<bool>,
    pub trust_class: u8,
    pub reputation: f32,
    pub topics: Topics,
    /// A bit for each of the read model's sources.
    pub sources: u64,
    pub sort_key: SortKey,
    /// The start of its handle, which settles most ties.
    pub initials: u64,
    pub score: Figure,
    pub uptime: Figure,
    pub p95_latency_ms: Figure,
    pub price_usd: Figure,
    /// In Unix seconds.
    pub probed_at: Figure,
}

const _: () = assert!(size_of::<Option<Row>>() == 128);

/// What few queries want of a row, kept apart so that the others scan less.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Details {
    /// What its unrounded score may truly be.
    pub bounds: [f64; 2],
    /// That score, as a share of the most that it could be.
    pub share_of_most: Figure,
    pub uptime_lower_bound: f64,
    /// In Unix milliseconds.
    pub first_seen_at: i64,
    /// It is in the catalog.
    pub is_tracked: bool,
    /// The last day that its window sums up.
    pub summed_on: Option<i32>,
    /// It is the operator's own, or a wallet's.
    pub is_claimed: bool,
}

/// A number that may be unmeasured, in half the room of an `Option`. Unmeasured, it fails every comparison.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Figure(f64);

impl Row {
    pub fn new(entry: &Entry, place: usize, slot: Slot, lead: Slot, sources: u64, publisher: Option<u32>) -> Self {
        let scored = entry.endpoints.get(place);
        let health = scored.map(|scored| &scored.endpoint.health);
        let mut handle = entry.agent.handle.as_str().bytes();
        Self {
            slot,
            place: place as u32,
            lead,
            visibility: entry.agent.profile.visibility,
            has_endpoint: scored.is_some(),
            is_command: scored.is_some_and(|scored| scored.endpoint.target.url.is_command()),
            start: entry.start_test().map(|test| test.verdict),
            is_alone: entry.places().len() == 1,
            is_retired: entry.agent.profile.retired,
            is_withdrawn: entry.withdrawn.is_some(),
            has_failed_check: entry.failed_checks_at(place).next().is_some(),
            clients: client_bits(ClientApp::VARIANTS.iter().filter(|client| entry.works_in(place, &[**client]))),
            publisher,
            status: health.map_or(Status::Unknown, |health| health.status),
            protocol: entry.protocol_at(place),
            auth_required: scored.and_then(|scored| entry.asks_for_credentials(scored)),
            payment_enabled: entry.asks_for_payment(place),
            trust_class: entry.trust_class(),
            reputation: entry.reputation.map_or(0.0, |(_, score)| score as f32),
            topics: entry.topics,
            sources,
            sort_key: SortKey::of(scored),
            initials: u64::from_be_bytes(std::array::from_fn(|_| handle.next().unwrap_or(0))),
            score: scored.and_then(|scored| scored.score).into(),
            uptime: health.and_then(|health| health.window.uptime).into(),
            p95_latency_ms: health.and_then(|health| health.window.p95_latency_ms).map(f64::from).into(),
            price_usd: entry.priced_at(place).map(|(price, _)| price).into(),
            probed_at: health.and_then(|health| health.probed_at).map(seconds).into(),
        }
    }

    pub fn place(&self) -> usize {
        self.place as usize
    }

    pub fn is_lead(&self) -> bool {
        self.place == 0
    }
}

impl Details {
    pub fn new(entry: &Entry, place: usize) -> Self {
        let scored = entry.endpoints.get(place);
        let summed_at = scored.and_then(|scored| scored.endpoint.health.window.as_of);
        Self {
            bounds: scored.map_or([0.0; 2], |scored| scored.bounds),
            share_of_most: scored.and_then(|scored| Some(scored.merit? / scored.max_score)).into(),
            uptime_lower_bound: scored.and_then(Scored::uptime_lower_bound).unwrap_or(0.0),
            first_seen_at: entry.agent.first_seen_at.as_millisecond(),
            is_tracked: entry.agent.profile.tracking.is_some(),
            summed_on: summed_at.map(|time| DayNumber::of(time).0 as i32),
            is_claimed: entry.agent.profile.owner.is_some() || scored.is_some_and(|it| it.endpoint.target.own),
        }
    }
}

pub(crate) fn client_bits<'a>(clients: impl IntoIterator<Item = &'a ClientApp>) -> u16 {
    const { assert!(ClientApp::VARIANTS.len() <= u16::BITS as usize) };
    clients.into_iter().fold(0, |bits, client| bits | 1 << *client as u16)
}

impl Figure {
    pub fn get(self) -> Option<f64> {
        Some(self.0).filter(|number| !number.is_nan())
    }

    pub fn is_at_least(self, bound: f64) -> bool {
        self.0 >= bound
    }

    pub fn is_at_most(self, bound: f64) -> bool {
        self.0 <= bound
    }
}

impl From<Option<f64>> for Figure {
    fn from(number: Option<f64>) -> Self {
        Self(number.unwrap_or(f64::NAN))
    }
}

pub(crate) fn seconds(time: Timestamp) -> f64 {
    time.as_millisecond() as f64 / 1000.0
}
