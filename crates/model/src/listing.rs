use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::{Protocol, Skill, Target, Visibility};

/// The source of every listing that the operator vouches for.
pub const OPERATOR_SOURCE: &str = "operator";

/// A listing, beside the JSON that it was read from.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub listing: Listing,
    pub raw: String,
}

/// What one source says of an agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub source: String,
    /// Unique within the source.
    pub key: String,
    pub state: ListingState,
    /// Its source has a later version.
    pub outdated: bool,
    pub visibility: Visibility,
    pub name: Option<String>,
    pub description: Option<String>,
    pub version: Option<String>,
    pub provider: Option<String>,
    pub homepage: Option<String>,
    pub repository: Option<String>,
    pub protocol: Option<Protocol>,
    pub targets: Vec<Target>,
    pub unprobeable: Vec<Unprobeable>,
    pub packages: Vec<Package>,
    pub skills: Vec<Skill>,
    /// A domain that the source checked the publisher controls.
    pub verified_domain: Option<String>,
    pub published_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

impl Listing {
    pub fn is_own(&self) -> bool {
        self.source == OPERATOR_SOURCE
    }

    /// Whether `other`, another version of this listing, is the one to keep. An old version can be
    /// the more recently changed, as when it is deleted.
    pub fn is_staler_than(&self, other: &Self) -> bool {
        (!self.outdated, self.updated_at.or(other.updated_at)) < (!other.outdated, other.updated_at)
    }

    /// This listing as the operator's own, so that its URLs may be private.
    pub fn adopted(mut self, visibility: Visibility) -> Self {
        self.source = OPERATOR_SOURCE.to_owned();
        self.visibility = visibility;
        self.targets.iter_mut().for_each(|target| target.own = true);
        self
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ListingState {
    #[default]
    Active,
    /// Still indexed, and marked.
    Deprecated,
    /// Withdrawn by its source, usually as spam or malware.
    Deleted,
}

/// An address that a listing gives but that cannot be dialled, such as a template.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Unprobeable {
    pub url: String,
    pub reason: String,
}

/// Software that users run themselves. Assay indexes it and never runs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Package {
    pub registry: String,
    pub identifier: String,
    pub version: Option<String>,
}
