//! Watching the operator's own endpoints: when a trouble becomes an incident, and when that is over.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use utoipa::ToSchema;

use crate::drift::Difference;
use crate::{ClientApp, Viewer};

/// A trouble that returns within this is flapping.
const CALM: Duration = Duration::from_hours(1);

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = Trouble)]
pub enum IncidentKind {
    Down,
    Slow,
    Unmeasured,
    CredentialsRejected,
    CertificateExpiring,
    CheckFailed,
    /// Its token server gives no token, or a secret of its cannot be read.
    LoginFailed,
    /// Someone must run `assay login` again.
    LoginExpired,
    /// The monitor's own: probes of the fleet are overdue.
    Late,
}

/// What the operator has written of an incident.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[non_exhaustive]
pub struct IncidentNote {
    pub text: String,
    /// A token's name. Strangers do not see it.
    pub by: Option<String>,
    pub at: Timestamp,
    /// Whether anyone who sees the incident may read it.
    pub public: bool,
}

impl IncidentNote {
    pub fn new(text: String, by: String, at: Timestamp, public: bool) -> Self {
        Self { text, by: Some(by), at, public }
    }

    pub fn shown_to(self, viewer: Viewer) -> Option<Self> {
        if viewer == Viewer::Anyone { self.public.then_some(Self { by: None, ..self }) } else { Some(self) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Watch(BTreeMap<IncidentKind, Course>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Course {
    is_open: bool,
    /// The probes in a row that have said otherwise, and when the first of them was.
    contrary: Option<(u32, Timestamp)>,
    closed_at: Option<Timestamp>,
    flaps: u32,
}

/// An incident's start or end, or a change in what is offered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Began {
        trouble: IncidentKind,
        at: Timestamp,
        cause: String,
    },
    Ended {
        trouble: IncidentKind,
        at: Timestamp,
    },
    Drifted {
        differences: Vec<Difference>,
    },
    /// Its tools worked in these clients, and no longer do.
    ClientsLost {
        clients: Vec<ClientApp>,
        cause: String,
    },
    /// It opens or closes its incident, and nobody is told.
    Silenced(Box<Notice>),
}

impl IncidentKind {
    /// Those that keep a probe from getting in, and so from seeing whether the agent works.
    pub const OF_CREDENTIALS: [Self; 3] = [Self::CredentialsRejected, Self::LoginFailed, Self::LoginExpired];

    /// What is said of an agent that has it, and of one that no longer has.
    pub fn phrases(self) -> [&'static str; 2] {
        match self {
            Self::Down => ["is down", "is up again"],
            Self::Slow => ["is slow", "is quick again"],
            Self::Unmeasured => ["has long been unmeasured", "is measured again"],
            Self::CredentialsRejected => ["rejects its credentials", "takes its credentials again"],
            Self::CertificateExpiring => ["has a certificate that will soon expire", "has a new certificate"],
            Self::CheckFailed => ["fails a check", "passes its checks again"],
            Self::LoginFailed => ["cannot be logged in to", "can be logged in to again"],
            Self::LoginExpired => ["needs a new login", "is logged in to again"],
            Self::Late => ["is late with its probes", "is on time again"],
        }
    }
}

impl Watch {
    pub fn is_open(&self, trouble: IncidentKind) -> bool {
        self.0.get(&trouble).is_some_and(|course| course.is_open)
    }

    pub fn open(&self) -> impl Iterator<Item = IncidentKind> {
        self.0.iter().filter(|(_, course)| course.is_open).map(|(trouble, _)| *trouble)
    }

    /// Whether the latest word on it is contrary to its state, and waits to be confirmed.
    pub fn is_in_doubt(&self, trouble: IncidentKind) -> bool {
        self.0.get(&trouble).is_some_and(|course| course.contrary.is_some())
    }

    /// Whether the latest probe found it down or shut, and another must agree before anyone is told.
    pub fn awaits_confirmation(&self) -> bool {
        let mut urgent = IncidentKind::OF_CREDENTIALS.into_iter().chain([IncidentKind::Down]);
        urgent.any(|trouble| self.is_in_doubt(trouble) && !self.is_open(trouble))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes one probe's word on a trouble: its cause, or that it is absent. It opens after so many probes and so much
    /// time, and closes after as many probes, doubled for each time that it has come straight back.
    pub fn note(
        &mut self,
        trouble: IncidentKind,
        cause: Option<String>,
        (probes, time): (u32, Duration),
        now: Timestamp,
    ) -> Option<Notice> {
        let course = self.0.entry(trouble).or_default();
        let is_recent = course.closed_at.is_some_and(|then| now < then + CALM);
        course.contrary = (cause.is_some() != course.is_open)
            .then(|| course.contrary.map_or((1, now), |(count, since)| (count.saturating_add(1), since)));
        let notice = match (course.contrary, cause) {
            (Some((count, at)), Some(cause)) if count >= probes && at + time <= now => {
                course.flaps = if is_recent { (course.flaps + 1).min(4) } else { 0 };
                Notice::Began { trouble, at, cause }
            }
            (Some((count, at)), None) if count >= probes.saturating_mul(1 << course.flaps) => {
                course.closed_at = Some(now);
                Notice::Ended { trouble, at }
            }
            (None, None) if !is_recent => return self.0.remove(&trouble).and(None),
            _ => return None,
        };
        (course.is_open, course.contrary) = (!course.is_open, None);
        Some(notice)
    }
}

/// The name of [`IncidentKind`] in earlier releases.
pub use IncidentKind as Trouble;
