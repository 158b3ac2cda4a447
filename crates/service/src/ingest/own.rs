//! The operator's own agents that are kept in the database, and so can be changed without the settings file.

use std::time::Duration;

use assay_model::{EndpointUrl, Listing, ListingState, Protocol, Record, Target, Viewer, Visibility, text};
use assay_probe::Options;
use assay_search::Entry;
use assay_store::ListingOrigin;

use super::Ingest;
use crate::access::require_operator;
use crate::blocklist::BLOCKED;
use crate::fleet::own_endpoints;
use crate::views::AgentSummary;
use crate::{Check, CheckReport, Error, Member, Result};

const IN_SETTINGS: &str = "it is in the settings file, and can be changed only there";

/// What the operator says of an agent. It can name no command and no secret.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OwnAgent {
    pub url: EndpointUrl,
    /// Unset, it is the name that the agent gives itself.
    pub name: Option<String>,
    pub description: Option<String>,
    pub owner: Option<String>,
    pub tags: Vec<String>,
    /// Detected if absent.
    pub protocol: Option<Protocol>,
    /// Unset, it is probed as often as a stranger's.
    pub interval: Option<Duration>,
    pub public: bool,
    /// Whether it may be added although a stranger lists its URL, whose agent then becomes the operator's.
    pub takes_over: bool,
}

/// Where an agent of the operator's is defined.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum DefinedIn {
    /// With its table's name, if these settings have it.
    Settings(Option<String>),
    Database(Box<OwnAgent>),
}

impl OwnAgent {
    pub fn new(url: EndpointUrl) -> Self {
        Self {
            url,
            name: None,
            description: None,
            owner: None,
            tags: Vec::new(),
            protocol: None,
            interval: None,
            public: false,
            takes_over: false,
        }
    }

    fn of(listing: Listing) -> Option<Self> {
        let Listing { name, description, provider: owner, tags, protocol, visibility, targets, .. } = listing;
        let Target { url, interval, .. } = targets.into_iter().next().filter(|target| !target.url.is_command())?;
        Some(Self {
            url,
            name,
            description,
            owner,
            tags,
            protocol,
            interval,
            public: visibility == Visibility::Public,
            takes_over: false,
        })
    }

    /// What these do not speak of, such as a repository or a real call, stays as `earlier` has it.
    fn revise(self, mut earlier: Listing) -> Listing {
        let tidy = |text: Option<String>, longest| {
            text.map(|text| text::excerpt(&text, longest)).filter(|text| !text.is_empty())
        };
        let mut first = Target::new(self.url, self.protocol);
        if !earlier.targets.is_empty() {
            let was = earlier.targets.remove(0);
            let is_same = (&was.url, earlier.protocol) == (&first.url, self.protocol);
            first = if is_same { was } else { Target { call: was.call, ..first } };
        }
        earlier.targets.insert(0, Target { interval: self.interval, ..first });
        let listing = Listing {
            name: tidy(self.name, 200),
            description: tidy(self.description, 4000),
            provider: tidy(self.owner, 200),
            tags: self.tags.into_iter().filter_map(|tag| tidy(Some(tag), 60)).collect(),
            protocol: self.protocol,
            state: ListingState::Active,
            is_sketch: false,
            ..earlier
        };
        listing.adopted(if self.public { Visibility::Public } else { Visibility::Private })
    }
}

impl Ingest {
    /// `None` for a stranger's agent, for one with no endpoint, and for anyone without a token.
    pub async fn defined_in(&self, agent: &str, viewer: Viewer) -> Result<Option<DefinedIn>> {
        let entry = self.directory.find(agent, viewer).await?;
        if viewer == Viewer::Anyone || entry.agent.profile.retired {
            return Ok(None);
        }
        let (fleet, owned) = (self.fleet.fleet_settings(), self.fleet.owned_keys().await?);
        if let Some(key) = own_endpoints(&entry).map(|it| it.target.url.key()).find(|key| owned.contains(key)) {
            return Ok(Some(DefinedIn::Settings(fleet.members.get(&key).map(|it| fleet.table_of(it).to_owned()))));
        }
        let own = self.own_record(&entry).await?.and_then(|record| OwnAgent::of(record.listing));
        Ok(own.map(|own| DefinedIn::Database(Box::new(own))))
    }

    /// Adds an agent, or changes the `existing` one, which keeps its history even at another URL.
    pub async fn save_own(&self, existing: Option<&str>, own: OwnAgent, viewer: Viewer) -> Result<AgentSummary> {
        self.admit_own(&own.url, viewer).await?;
        if let Some(Err(fault)) = own.interval.map(|interval| Member::admit_interval(&own.url, interval)) {
            return Err(Error::invalid("interval", format!("`interval`: {fault}")));
        }
        let (url, takes_over) = (own.url.clone(), own.takes_over);
        let Record { listing: earlier, raw } = match existing {
            Some(agent) => self.editable(agent, viewer).await?,
            None => Record { listing: Listing::default(), raw: serde_json::json!({"url": url}).to_string() },
        };
        let (old_key, old_url) = (earlier.key.clone(), earlier.targets.first().map(|target| target.url.key()));
        let mut listing = own.revise(earlier);
        if old_url != Some(url.key()) {
            if old_url.is_some_and(|old| old != old_key) {
                return Err(Error::invalid("url", "its URL is from an imported file; import that again to change it"));
            }
            self.refuse_taken(&url, existing, takes_over).await?;
            listing.key = url.key();
        }
        self.store.replace_listing(&old_key, Record { listing, raw }, self.clock.now()).await?;
        Ok(AgentSummary::of(&*self.directory.find(url.as_url().as_str(), viewer).await?))
    }

    /// Takes an agent out of the fleet. What others list of it stays, which is not so when it is removed.
    pub async fn release_own(&self, agent: &str, viewer: Viewer) -> Result<()> {
        require_operator(viewer)?;
        let mut record = self.editable(agent, viewer).await?;
        record.listing.state = ListingState::Deleted;
        self.store.save_listings(vec![record], ListingOrigin::Operator, self.clock.now()).await?;
        Ok(())
    }

    /// Probes a URL once as the operator's own, and stores nothing.
    pub async fn try_own(&self, url: EndpointUrl, protocol: Option<Protocol>, viewer: Viewer) -> Result<CheckReport> {
        self.admit_own(&url, viewer).await?;
        let target = Target::new(url, protocol);
        Ok(Check { target, options: Options::default(), accept: Vec::new(), wait: Duration::ZERO }
            .run(&self.settings)
            .await)
    }

    async fn admit_own(&self, url: &EndpointUrl, viewer: Viewer) -> Result<()> {
        require_operator(viewer)?;
        if url.is_command() {
            Err(Error::invalid("url", "a command can be given only in the settings file"))
        } else if self.blocker.covers(url).await? {
            Err(Error::invalid("url", format!("{BLOCKED}; `assay unblock` lets it back")))
        } else {
            Ok(())
        }
    }

    /// A move would cost another agent its history, and an addition hides a stranger's from the public.
    async fn refuse_taken(&self, url: &EndpointUrl, moving: Option<&str>, takes_over: bool) -> Result<()> {
        if self.fleet.owned_keys().await?.contains(&url.key()) {
            return Err(Error::invalid("url", IN_SETTINGS));
        }
        let names = Target::new(url.clone(), None).a2a_server().into_iter().chain([url.key()]);
        let mut holders = self.store.agents_naming(names.collect()).await?;
        if let Some(agent) = moving {
            let moving = self.directory.find(agent, Viewer::Operator).await?;
            holders.retain(|holder| *holder != moving.agent.id);
        }
        let Some(holder) = holders.first() else { return Ok(()) };
        let holder = self.directory.find(&holder.0, Viewer::Operator).await?;
        let (handle, profile) = (&holder.agent.handle, &holder.agent.profile);
        if !profile.retired && own_endpoints(&holder).next().is_some() {
            Err(Error::invalid("url", format!("it is in the fleet already, as `{handle}`")))
        } else if moving.is_some() {
            Err(Error::invalid("url", format!("that URL is of `{handle}`, whose history this would replace")))
        } else if takes_over || profile.retired {
            Ok(())
        } else {
            let sources = profile.sources.join(" and ");
            let effect =
                "adding it makes that agent and its history yours, and hides it from others unless it is public";
            Err(Error::invalid(
                "takes_over",
                format!("that URL is listed already as `{handle}`, by {sources}; {effect}"),
            ))
        }
    }

    async fn editable(&self, agent: &str, viewer: Viewer) -> Result<Record> {
        let record = match self.defined_in(agent, viewer).await? {
            Some(DefinedIn::Settings(_)) => return Err(Error::invalid("agent", IN_SETTINGS)),
            Some(DefinedIn::Database(_)) => self.own_record(&*self.directory.find(agent, viewer).await?).await?,
            None => None,
        };
        record.ok_or_else(|| Error::invalid("agent", "it is not one of the operator's own"))
    }

    async fn own_record(&self, entry: &Entry) -> Result<Option<Record>> {
        Ok(self.store.listings_of(&entry.agent.id).await?.into_iter().find(|record| record.listing.is_own()))
    }
}
