//! A2A 0.1 to 1.0, over JSON-RPC and HTTP+JSON. A good card is not enough: the endpoint must answer.

mod binding;
mod capabilities;
mod interfaces;
mod locate;
mod lookup;
mod message;
mod security;
mod shape;
mod signature;
mod validate;

use assay_model::card::{A2aVersion, Card};
use assay_model::{CallKind, Declaration, Finding, Status, Transport};
use assay_net::{Error, Reach};
use serde_json::Value;
use tokio::time::Instant;

use crate::miss::Miss;
use crate::payment;
use crate::report::Findings;
use crate::rules::{self, Rule};
use crate::visit::Visit;
use binding::{Binding, Operation};
use interfaces::Interfaces;
use locate::Found;
pub(crate) use locate::is_card_url;

/// Every defect of an Agent Card, by the rules of its own version.
pub fn card_findings(card: &Value) -> Vec<Finding> {
    let mut findings = Findings::default();
    validate::card(card, Card::read(card).version, &mut findings);
    findings.into_list()
}

pub(crate) async fn probe(visit: &mut Visit<'_>) {
    match locate::find(visit).await {
        Ok(found) => with_card(visit, found).await,
        Err(miss) if is_card_url(visit.target.url.as_url()) => visit.conclude(miss).await,
        Err(miss) if miss.is_unconnected() || miss.exchange.status == Some(429) => visit.conclude(miss).await,
        Err(miss) => without_card(visit, miss).await,
    }
}

async fn without_card(visit: &mut Visit<'_>, card_miss: Miss) {
    let flaw = card_miss.is_fault().then(|| (rules::CARD_MISSING, format!("no Agent Card: {}", card_miss.seen())));
    match call_listed_url(visit, flaw).await {
        Ok(()) => {}
        // The card is gated or hidden, and with it where the endpoint is.
        Err(miss) if miss.status() == Status::Reachable && !card_miss.is_fault() => visit.conclude(card_miss).await,
        Err(miss) => {
            if matches!(miss.exchange.status, Some(404 | 405)) && locate::is_broken_card(&card_miss) {
                let seen = format!("the card at {} cannot be read: {}", card_miss.exchange.url, card_miss.seen());
                visit.report.findings.add(rules::CARD_MISSING, seen);
            }
            visit.conclude(miss).await;
        }
    }
}

async fn with_card(visit: &mut Visit<'_>, found: Found) {
    let card = Card::read(&found.json);
    let served_from = visit.session.contact(&found.url).and_then(|contact| contact.address);
    let mut interfaces = Interfaces::of(&card, visit.target, served_from);

    // The card at an origin may be a neighbour's, and one that points to another domain anyone's.
    let is_shared = !found.is_for_target && !interfaces.names_target;
    let foreign = interfaces.foreign.first().filter(|_| interfaces.callable.is_empty());
    if is_shared || foreign.is_some() {
        let seen = format!("the card at {} does not name this URL", found.url);
        let Err(miss) = call_listed_url(visit, Some((rules::CARD_ELSEWHERE, seen.clone()))).await else { return };
        return match foreign.filter(|_| !is_shared && miss.status() == Status::Reachable) {
            Some(foreign) => visit.report.findings.add(rules::OTHER_DOMAIN, format!("the card names {}", foreign.url)),
            None => {
                visit.report.findings.add(rules::CARD_NEARBY, seen);
                visit.conclude(miss).await;
            }
        };
    }
    visit.memory.card_url = found.url.as_str().parse().ok();
    declare(visit, &found, &card).await;

    for interface in &interfaces.unusable {
        visit.report.blame(rules::CARD_ADDRESS, format!("the card advertises {}", interface.url), &found.exchange);
    }
    if interfaces.is_grpc_only {
        visit.report.probe.transport = Some(Transport::Grpc);
        return visit.report.findings.add(rules::GRPC_ONLY, "the card offers only gRPC, which Assay does not call");
    }
    if interfaces.callable.is_empty() {
        interfaces.callable.push(Binding::guessed(
            &visit.target.url,
            &found.url,
            interfaces.unusable.first().copied(),
            card.version,
        ));
    }
    call(visit, interfaces.callable, &found.json, &card, served_from.map(Reach::of)).await;
}

/// With no card to go by. If the URL does speak A2A, `flaw` is what that shows about its card.
async fn call_listed_url(visit: &mut Visit<'_>, flaw: Option<(&'static Rule, String)>) -> Result<(), Miss> {
    let listed = Binding::assumed(visit.target.url.as_url().clone(), visit.target.transport);
    let binding = lookup::attempt(visit, listed, false).await?.record(&mut visit.report, None);
    flaw.into_iter().for_each(|(rule, seen)| visit.report.findings.add(rule, seen));
    message::send(visit, &binding, &Value::Null).await;
    Ok(())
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
async fn call(visit: &mut Visit<'_>, bindings: Vec<Binding>, json: &Value, card: &Card, card_reach: Option<Reach>) {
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
        Some(Error::Forbidden(address)) if card_reach == Some(Reach::Public) => {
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
