//! A2A 0.1 to 1.0, over JSON-RPC and HTTP+JSON. A good card is not enough: the endpoint must answer.

mod binding;
mod capabilities;
mod locate;
mod lookup;
mod message;
mod security;
mod shape;
mod signature;
mod validate;

use assay_model::card::{A2aVersion, Card, Interface};
use assay_model::{CallKind, Declaration, EndpointUrl, Finding, Status, Transport};
use assay_net::{Error, Reach, literal_addresses};
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use crate::miss::Miss;
use crate::report::Findings;
use crate::visit::Visit;
use crate::{payment, rules};
use binding::{Binding, Operation};
use locate::Found;

/// Every defect of an Agent Card, by the rules of its own version.
pub fn card_findings(card: &Value) -> Vec<Finding> {
    let mut findings = Findings::default();
    validate::card(card, Card::read(card).version, &mut findings);
    findings.into_list()
}

pub(crate) async fn probe(visit: &mut Visit<'_>) {
    match locate::find(visit).await {
        Ok(found) => with_card(visit, found).await,
        Err(miss) if miss.is_unconnected() || miss.exchange.status == Some(429) => visit.conclude(miss).await,
        Err(miss) => without_card(visit, miss).await,
    }
}

/// The listed URL is all there is to go on.
async fn without_card(visit: &mut Visit<'_>, card_miss: Miss) {
    let listed = Binding::assumed(visit.target.url.as_url().clone(), visit.target.transport);
    match lookup::attempt(visit, listed, false).await {
        Ok(reply) => {
            if card_miss.is_fault() {
                visit.report.blame(
                    rules::CARD_MISSING,
                    format!("no Agent Card: {}", card_miss.seen()),
                    &card_miss.exchange,
                );
            }
            let binding = reply.record(&mut visit.report, None);
            message::send(visit, &binding, &Value::Null).await;
        }
        // The card is gated or hidden, and with it where the endpoint is.
        Err(miss) if miss.is_fault() && !card_miss.is_fault() => visit.conclude(card_miss).await,
        Err(miss) => visit.conclude(miss).await,
    }
}

async fn with_card(visit: &mut Visit<'_>, found: Found) {
    const MOST_INTERFACES: usize = 3;
    let card = Card::read(&found.json);
    let listed = visit.target.url.clone();
    let is_listed =
        |interface: &Interface| interface.url.parse::<EndpointUrl>().is_ok_and(|url| locate::is_same(&url, &listed));
    let is_its_own = found.is_for_target || card.interfaces.iter().any(is_listed);

    let mut interfaces: Vec<&Interface> =
        card.interfaces.iter().filter(|interface| interface.transport != Some(Transport::Grpc)).collect();
    interfaces.sort_by_key(|interface| (!is_listed(interface), interface.transport.is_none()));
    let mut bindings: Vec<Binding> = Vec::new();
    let mut unusable = Vec::new();
    for interface in &interfaces {
        match usable_url(visit, &found, &interface.url) {
            Some(url) => bindings.push(Binding::declared(url, interface)),
            // A binding of its own may have an address of its own kind.
            None if interface.transport.is_none() => {}
            None => unusable.push(*interface),
        }
    }
    if !is_its_own {
        // The card at the origin may be a neighbour's, which proves nothing about this URL.
        let seen = format!("the card at {} does not name this URL", found.url);
        let direct =
            lookup::attempt(visit, Binding::assumed(listed.as_url().clone(), visit.target.transport), false).await;
        let nothing_here = matches!(&direct, Err(miss) if matches!(miss.exchange.status, Some(404 | 405)));
        match direct {
            Ok(reply) => {
                visit.report.findings.add(rules::CARD_ELSEWHERE, seen);
                reply.record(&mut visit.report, None);
                return;
            }
            Err(_) if nothing_here && visit.target.own => {
                visit.report.findings.add(rules::CARD_ELSEWHERE, seen + "; probed the one it names")
            }
            Err(miss) => return visit.conclude(miss).await,
        }
    }
    visit.memory.card_url = found.url.as_str().parse().ok().filter(|_| is_its_own);
    declare(visit, &found, &card).await;

    for interface in &unusable {
        visit.report.blame(rules::CARD_ADDRESS, format!("the card advertises {}", interface.url), &found.exchange);
    }
    let is_grpc_only = interfaces.is_empty() && !card.interfaces.is_empty();
    if is_grpc_only {
        visit.report.probe.transport = Some(Transport::Grpc);
        return visit.report.findings.add(rules::GRPC_ONLY, "the card offers only gRPC, which Assay does not call");
    }
    if bindings.is_empty() {
        bindings.push(Binding::guessed(&listed, &found.url, unusable.first().copied(), card.version));
    }
    bindings.truncate(MOST_INTERFACES);
    call(visit, bindings, &found.json, &card).await;
}

/// Checks the card and records what it declares.
async fn declare(visit: &mut Visit<'_>, found: &Found, card: &Card) {
    let card_signature = signature::verify(visit, &found.json, &found.url).await;
    let report = &mut visit.report;
    validate::card(&found.json, card.version, &mut report.findings);
    if card.version >= A2aVersion::V0_3 && found.is_only_at_old_path {
        report
            .findings
            .add(rules::CARD_PATH, format!("a {} card is served only at {}", card.version, found.url.path()));
    }
    report.probe.protocol_version = Some(card.version.to_string());
    report.probe.payment = payment::in_card(&found.json);
    report.declaration = Some(Declaration {
        name: card.name.clone(),
        description: card.description.clone(),
        version: card.release.clone(),
        skills: card.skills.iter().take(visit.prober.limits.tools).cloned().collect(),
        features: card.features.clone(),
        card_url: Some(found.url.to_string()),
        card_signature,
        ..Declaration::default()
    });
}

/// Calls the interfaces in turn until one answers.
async fn call(visit: &mut Visit<'_>, bindings: Vec<Binding>, json: &Value, card: &Card) {
    let mut misses: Vec<(Binding, Miss, std::time::Duration)> = Vec::new();
    for binding in bindings {
        let started = Instant::now();
        visit.report.reached = binding.url.clone();
        match lookup::attempt(visit, binding.clone(), true).await {
            Ok(reply) => {
                for (dead, miss, _) in misses.iter().filter(|(_, miss, _)| miss.is_fault()) {
                    visit.report.blame(rules::INTERFACE_DEAD, format!("{}: {}", dead.url, miss.seen()), &miss.exchange);
                }
                let binding = reply.record(&mut visit.report, Some(binding.version));
                if security::is_demanded(json) && !visit.has_credentials {
                    visit
                        .report
                        .findings
                        .add(rules::AUTH_UNENFORCED, "the card demands credentials, yet a look-up worked without them");
                }
                capabilities::check(visit, &binding, &card.features).await;
                return message::send(visit, &binding, json).await;
            }
            Err(miss) => {
                let stop = miss.status().is_gated() || miss.exchange.status == Some(429) || miss.timed_out().is_some();
                misses.push((binding, miss, started.elapsed()));
                if stop {
                    break;
                }
            }
        }
    }
    // A gate, or else a doubt, outweighs a failure at another interface.
    let Some((binding, miss, elapsed)) =
        misses.into_iter().min_by_key(|(_, miss, _)| (!miss.status().is_gated(), miss.is_fault()))
    else {
        return;
    };
    visit.report.reached = binding.url.clone();
    visit.report.probe.transport = Some(binding.transport);
    if miss.status() == Status::AuthRequired && !security::is_declared(json) {
        visit
            .report
            .findings
            .add(rules::AUTH_UNDECLARED, "the endpoint asks for credentials, but the card declares no scheme");
    }
    match miss.net_error() {
        // A name that resolves to a private address is as unusable as the address itself.
        Some(Error::Forbidden(address)) if card_is_public(visit) => {
            visit.report.probe.status = Status::Reachable;
            visit
                .report
                .findings
                .add(rules::CARD_ADDRESS, format!("the card advertises {}, which is at {address}", binding.url));
        }
        _ if miss.is_fault() => {
            visit
                .report
                .findings
                .add(rules::INTERFACE_DEAD, format!("the card names {}, which does not answer in A2A", binding.url));
            visit.conclude_call(CallKind::Safe, binding.name_of(Operation::GetTask), miss, elapsed).await;
        }
        _ => visit.conclude(miss).await,
    }
}

/// `None` for an address that no client of this card could use. Such an address is never dialled.
fn usable_url(visit: &Visit<'_>, found: &Found, advertised: &str) -> Option<Url> {
    let url = advertised.parse::<EndpointUrl>().ok()?.as_url().clone();
    let reach = literal_addresses(&url).and_then(|addresses| addresses.first().copied()).map(Reach::of);
    let card_reach = visit.session.contact(&found.url).and_then(|contact| contact.address).map(Reach::of);
    match (reach, card_reach) {
        (Some(Reach::Nowhere), _)
        | (Some(Reach::Private | Reach::Loopback), Some(Reach::Public))
        | (Some(Reach::Loopback), Some(Reach::Private)) => None,
        _ => Some(url),
    }
}

fn card_is_public(visit: &Visit<'_>) -> bool {
    let card_url =
        visit.report.declaration.as_ref().and_then(|declaration| declaration.card_url.as_ref()?.parse().ok());
    card_url.and_then(|url| visit.session.contact(&url)?.address).map(Reach::of) == Some(Reach::Public)
}
