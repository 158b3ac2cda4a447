//! Registering with no signature, and signing for it afterwards.

use std::time::Duration;

use assay_ledger::{Act, Details, Digest, Listed, Refusal, Signed, Statement, Wallet};
use assay_model::{EndpointUrl, REGISTRATION_SOURCE, Record, Target, Viewer};
use assay_store::ListingOrigin;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Ledger, Registration};
use crate::access::refuse_reader;
use crate::blocklist::BLOCKED;
use crate::views::{Acknowledgement, Named, Registered, StandingRegistration};
use crate::{Error, Result};

const HOUR: Duration = Duration::from_hours(1);
const LISTED_ALREADY: &str =
    "that endpoint is in the index already, and a wallet alone claims nothing: claim its agent with proof of control";

/// A signature of a registration's `challenge`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answered {
    pub wallet: Wallet,
    pub signature: String,
}

impl Ledger {
    /// Lists an agent at once. Until its wallet signs, the listing has no owner and replaces nothing.
    pub async fn register(&self, registration: Registration, viewer: Viewer) -> Result<Registered> {
        self.register_details(registration.wallet, registration.details()?, None, viewer).await
    }

    /// The same, in the place of the unsigned listing whose correction key is `corrects`, if one is given.
    pub async fn register_details(
        &self,
        wallet: Option<Wallet>,
        details: Details,
        corrects: Option<&str>,
        viewer: Viewer,
    ) -> Result<Registered> {
        refuse_reader(viewer)?;
        if let Some(key) = corrects
            && self.correctable(key, viewer).await?.agent.is_none()
        {
            return Err(Error::invalid("corrects", "`corrects`: no unowned listing has that correction key"));
        }
        let (corrected, now) =
            (corrects.and_then(|key| key.split_once('.')).map(|(listing, _)| listing), self.clock.now());
        let listed = self.admit_registration(wallet, &details, corrected, viewer).await?;
        let has_signed = wallet.is_some_and(|wallet| self.log.as_it_stands().read().listing(wallet).is_some());
        // Not even a withdrawn one is brought back, since what it said is in the public log.
        let is_free =
            corrected == Some(&listed.key) || self.store.was_removed(REGISTRATION_SOURCE, &listed.key).await?.is_none();
        let mut correction_key = None;
        if !has_signed && is_free {
            correction_key = Some(self.list_unsigned(wallet, &listed, corrected).await?);
        }
        let mut challenge = None;
        if let Some(wallet) = wallet {
            let message = self.message_to_sign(wallet, Act::Register(details)).await?;
            self.store.save_challenge(&wallet.to_string(), challenge.insert(message), now + HOUR, now).await?;
        }
        let agent = self.agent_of_listing(&listed.key, viewer).await?;
        let (agent_id, handle) = agent.clone().map(|agent| (agent.id, agent.handle)).unzip();
        Ok(Registered { agent_id, handle, challenge, replaces: agent.filter(|_| has_signed), correction_key })
    }

    /// What a wallet has signed. Failing that, what was registered for it at `endpoint`, which signing takes over.
    pub async fn standing_registration(
        &self,
        wallet: Wallet,
        endpoint: Option<EndpointUrl>,
        viewer: Viewer,
    ) -> Result<StandingRegistration> {
        let signed = self.log.current().await?.read().listing(wallet).cloned();
        if let Some(Listed { key, mut details, claim }) = signed {
            // A claim names no endpoint, and is given up for another all the same.
            details.endpoint = details.endpoint.or_else(|| claim?.0.endpoints.into_iter().next());
            let agent = self.agent_of_listing(&key, viewer).await?;
            return Ok(StandingRegistration { details, agent, wallet: Some(wallet) });
        }
        let Listed { key, .. } = Listed::new(Some(wallet), Details { endpoint, ..Details::default() });
        self.unsigned(&key, viewer, |_| true).await
    }

    /// The listing that a correction key is for, while it has no owner.
    pub async fn correctable(&self, key: &str, viewer: Viewer) -> Result<StandingRegistration> {
        let (listing, secret) = key.split_once('.').unwrap_or_default();
        self.unsigned(listing, viewer, |it| it.correction_digest == Some(Digest::of(secret))).await
    }

    async fn unsigned(
        &self,
        key: &str,
        viewer: Viewer,
        is_wanted: impl Fn(&Unsigned) -> bool,
    ) -> Result<StandingRegistration> {
        let Some(agent) = self.agent_of_listing(key, viewer).await? else { return Ok(StandingRegistration::default()) };
        let mut records = self.store.listings_of(&agent.id).await?;
        if records.iter().any(|record| record.listing.owner.is_some()) {
            records.clear();
        }
        let record = records.iter().find(|record| record.listing.is_registered() && record.listing.key == key);
        let unsigned = record.and_then(|record| serde_json::from_str(&record.raw).ok()).filter(is_wanted);
        Ok(unsigned
            .map(|it| StandingRegistration { details: it.details, agent: Some(agent), wallet: it.wallet })
            .unwrap_or_default())
    }

    /// Returns its correction key.
    async fn list_unsigned(&self, wallet: Option<Wallet>, listed: &Listed, corrected: Option<&str>) -> Result<String> {
        let (secret, now) = (uuid::Uuid::new_v4().simple().to_string(), self.clock.now());
        let unsigned =
            Unsigned { wallet, details: listed.details.clone(), correction_digest: Some(Digest::of(&secret)) };
        let record =
            Record { listing: listed.listing(None, now), raw: serde_json::to_string(&unsigned).unwrap_or_default() };
        match corrected {
            Some(key) => self.store.replace_listing(key, record, now).await?,
            None => drop(self.store.save_listings(vec![record], ListingOrigin::Crawl, now).await?),
        }
        Ok(format!("{}.{secret}", listed.key))
    }

    async fn agent_of_listing(&self, key: &str, viewer: Viewer) -> Result<Option<Named>> {
        let (id, index) = (self.directory.agent_listed_as(key).await?, self.directory.index().await?);
        Ok(id.and_then(|id| index.read().find(&id.0, viewer).map(|entry| Named::of(entry))))
    }

    /// A statement for this index, good for an hour.
    pub async fn message_to_sign(&self, wallet: Wallet, act: Act) -> Result<String> {
        let (assay_index, nonce) = (self.summary().await?.index, uuid::Uuid::new_v4().simple().to_string());
        Ok(Statement { assay_index, wallet, nonce, expires_at: self.clock.now() + HOUR, act }.message())
    }

    pub async fn verify_registration(
        &self,
        Answered { wallet, signature }: Answered,
        viewer: Viewer,
    ) -> Result<Acknowledgement> {
        let mut refusal = Refusal::Malformed("this wallet has no challenge to sign; register first".to_owned());
        for message in self.store.challenges(&wallet.to_string()).await? {
            match wallet.verify(&message, &signature) {
                Ok(()) => return self.submit(Signed { message, signature }, viewer).await,
                Err(reason) => refusal = reason,
            }
        }
        Err(refusal.into())
    }

    /// Returns the wallet's listing as it stands, or else the one that it would get.
    pub(super) async fn admit_registration(
        &self,
        wallet: Option<Wallet>,
        details: &Details,
        corrected: Option<&str>,
        viewer: Viewer,
    ) -> Result<Listed> {
        let ledger = self.log.current().await?;
        let earlier = wallet.and_then(|wallet| ledger.read().listing(wallet).cloned());
        let listed = earlier.unwrap_or_else(|| Listed::new(wallet, details.clone()));
        if self.store.was_removed(REGISTRATION_SOURCE, &listed.key).await? == Some(true) {
            return Err(Error::invalid("wallet", "the operator has removed this listing"));
        }
        let Some(url) = &details.endpoint else {
            if details.name.as_ref().is_none_or(|name| name.trim().is_empty()) && listed.claim.is_none() {
                return Err(Error::invalid("name", "a registration needs a `name` or an `endpoint`"));
            }
            return self.admit(None, viewer).await.map(|()| listed);
        };
        // Strangers must not be able to use up what a domain's proven owner needs.
        if listed.claim.iter().flat_map(|(grant, _)| &grant.endpoints).any(|proven| proven.is_same(url)) {
            return self.admit(None, viewer).await.map(|()| listed);
        }
        if self.blocker.covers(url).await? {
            return Err(Error::invalid("endpoint", BLOCKED));
        }
        if url.as_url().query().is_some() {
            let reason = "a registered endpoint has no query: it is public, and a query could clone another agent";
            return Err(Error::invalid("endpoint", reason));
        }
        // It is counted first, so that guessing at a private agent's URL is slow.
        self.admit(Some(url.party()), viewer).await?;
        let names = Target::new(url.clone(), details.protocol).a2a_server().into_iter().chain([url.key()]);
        let (holders, own) = (
            self.store.agents_naming(names.collect()).await?,
            self.directory.agent_listed_as(corrected.unwrap_or(&listed.key)).await?,
        );
        match holders.iter().all(|holder| Some(holder) == own.as_ref()) {
            true => Ok(listed),
            false => Err(Refusal::Unproven(LISTED_ALREADY.to_owned()).into()),
        }
    }

    /// Counts one more request that a stranger makes us send to `target`.
    pub(super) async fn admit(&self, target: Option<&str>, viewer: Viewer) -> Result<()> {
        let (settings, now) = (&self.settings.ledger, self.clock.now());
        let caps = [target.map_or(u32::MAX, |_| settings.registrations_per_domain), settings.registrations];
        let reached = match viewer {
            Viewer::Anyone | Viewer::Reader => {
                self.store.admit(target.unwrap_or_default(), caps, now - HOUR, now).await?
            }
            Viewer::Operator => Ok(()),
        };
        reached.map_err(|cap| {
            let (whose, setting) = [(" for one domain", "registrations_per_domain"), ("", "registrations")][cap];
            Error::TooSoon {
                message: format!("this index takes {} an hour{whose} (`limits.{setting}`)", caps[cap]),
                wait: HOUR / 6,
            }
        })
    }
}

/// The record of a registration that nobody has signed.
#[derive(Serialize, Deserialize)]
struct Unsigned {
    wallet: Option<Wallet>,
    details: Details,
    /// Of the secret part of its correction key.
    correction_digest: Option<Digest>,
}
