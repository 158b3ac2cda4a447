//! A wallet's one listing.

use std::collections::BTreeMap;

use assay_model::{AgentId, EndpointUrl, Listing, Owner, Proof, Protocol, REGISTRATION_SOURCE, Target, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Act, Digest, Wallet};

const MOST_CAPABILITIES: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<EndpointUrl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<String>,
    /// In dollars, by capability.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pricing: BTreeMap<String, f64>,
}

/// The index's word that it found a claim's proof.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub agent: AgentId,
    pub proof: Proof,
    /// What the agent then was.
    pub endpoints: Vec<EndpointUrl>,
    pub same_as: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Listed {
    pub key: String,
    pub details: Details,
    pub claim: Option<(Grant, Timestamp)>,
}

impl Details {
    /// With what `earlier` says wherever these say nothing, unless they are of another agent.
    pub fn over(self, earlier: &Self) -> Self {
        if self.is_of_another_than(earlier) {
            return self;
        }
        let earlier = earlier.clone();
        Self {
            name: self.name.or(earlier.name),
            description: self.description.or(earlier.description),
            endpoint: self.endpoint.or(earlier.endpoint),
            protocol: self.protocol.or(earlier.protocol),
            capabilities: if self.capabilities.is_empty() { earlier.capabilities } else { self.capabilities },
            pricing: if self.pricing.is_empty() { earlier.pricing } else { self.pricing },
        }
    }

    /// An agent may move, or be renamed. One that does both is taken to be another.
    fn is_of_another_than(&self, earlier: &Self) -> bool {
        self.name.as_ref().zip(earlier.name.as_ref()).is_some_and(|(new, old)| new != old)
            && self.endpoint.as_ref().zip(earlier.endpoint.as_ref()).is_some_and(|(new, old)| !new.is_same(old))
    }

    pub fn fault(&self) -> Option<&'static str> {
        if self.capabilities.len().max(self.pricing.len()) > MOST_CAPABILITIES {
            Some("it has more than 50 capabilities or prices")
        } else {
            self.pricing.values().any(|price| !(0.0..=1e12).contains(price)).then_some("a price is negative or absurd")
        }
    }
}

impl Listed {
    /// Its key follows from its endpoint, or else from all that it says, so that signing a registration takes over
    /// the listing that it made unsigned.
    pub fn new(wallet: Option<Wallet>, details: Details) -> Self {
        let said = match &details.endpoint {
            Some(url) => serde_json::to_string(&(wallet, url.key())),
            None => serde_json::to_string(&(wallet, &details)),
        };
        let digest = Digest::of(&said.unwrap_or_default()).to_string();
        Self { key: format!("registered-{}", &digest[..32]), details, claim: None }
    }

    /// What a wallet's listing is after it has registered or claimed.
    pub fn after(
        earlier: Option<&Self>,
        wallet: Wallet,
        act: &Act,
        grant: Option<&Grant>,
        at: Timestamp,
    ) -> Option<Self> {
        let or_new = |details: &Details| earlier.cloned().unwrap_or_else(|| Self::new(Some(wallet), details.clone()));
        match act {
            Act::Register(details) => {
                let Self { key, claim, .. } = or_new(details);
                // A proof is of one place, and does not move with the listing.
                let stays = |(grant, _): &(Grant, _)| {
                    details.endpoint.as_ref().is_none_or(|url| grant.endpoints.iter().any(|proven| proven.is_same(url)))
                };
                Some(Self { key, details: details.clone(), claim: claim.filter(stays) })
            }
            Act::Claim { .. } => Some(Self { claim: Some((grant?.clone(), at)), ..or_new(&Details::default()) }),
            _ => None,
        }
    }

    /// What says that two wallets are of one agent.
    pub(crate) fn identities(&self) -> impl Iterator<Item = String> {
        let grant = self.claim.as_ref().map(|(grant, _)| grant);
        let endpoints = self.details.endpoint.iter().chain(grant.into_iter().flat_map(|grant| &grant.endpoints));
        endpoints.map(EndpointUrl::key).chain(grant.map(|grant| grant.agent.0.clone()))
    }

    /// `signer` is `None` for a registration that nobody has signed.
    pub fn listing(&self, signer: Option<Wallet>, now: Timestamp) -> Listing {
        let (Details { name, description, endpoint, protocol, capabilities, pricing }, claim) =
            (&self.details, self.claim.as_ref());
        let tidy = |text: &String, longest| Some(text::excerpt(text, longest)).filter(|text| !text.is_empty());
        let urls = claim.map_or(endpoint.as_slice(), |(grant, _)| &grant.endpoints);
        let target = |url: &EndpointUrl| Target { on_trial: claim.is_none(), ..Target::new(url.clone(), *protocol) };
        Listing {
            source: REGISTRATION_SOURCE.to_owned(),
            key: self.key.clone(),
            name: name.as_ref().and_then(|name| tidy(name, 200)),
            description: description.as_ref().and_then(|description| tidy(description, 4000)),
            protocol: *protocol,
            targets: urls.iter().map(target).collect(),
            tags: capabilities.iter().filter_map(|capability| tidy(capability, 60)).collect(),
            price_usd: pricing.values().copied().reduce(f64::min),
            is_unvetted: true,
            same_as: claim.filter(|_| urls.is_empty()).and_then(|(grant, _)| grant.same_as.clone()),
            owner: signer.map(|wallet| Owner {
                wallet: wallet.to_string(),
                proof: claim.map(|(grant, _)| grant.proof),
                claimed_at: claim.map(|(_, at)| *at),
            }),
            published_at: Some(now),
            ..Listing::default()
        }
    }
}
