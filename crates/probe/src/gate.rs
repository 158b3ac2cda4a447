//! What a login or a paywall says about getting through it.

use assay_model::{Auth, Lenient, Protocol, Status, text};
use assay_net::Request;
use serde_json::Value;
use url::Url;

use crate::challenge::Challenge;
use crate::miss::{Cause, Miss, Refusal};
use crate::visit::Visit;
use crate::{payment, rules};

pub(crate) async fn examine(visit: &mut Visit<'_>, miss: &Miss) {
    let terms = match &*miss.cause {
        Cause::Http(refusal) if miss.status() == Status::AuthRequired => return examine_login(visit, refusal).await,
        Cause::Http(refusal) => payment::in_reply(&refusal.headers, &refusal.body),
        Cause::Rpc(error) => payment::in_rpc_error(error),
        Cause::Net(_) | Cause::Defect(..) => None,
    };
    if let Some(terms) = terms {
        terms.demand(&mut visit.report);
    }
}

async fn examine_login(visit: &mut Visit<'_>, refusal: &Refusal) {
    let challenges = Challenge::all(&refusal.headers);
    let challenge = challenges.iter().find(|challenge| challenge.is("bearer")).or(challenges.first());
    let mut auth = Auth { scheme: challenge.map(|challenge| text::excerpt(&challenge.scheme, 40)), ..Auth::default() };

    let findings = &mut visit.report.findings;
    findings.ran(rules::AUTH_CHALLENGE);
    if challenge.is_none() {
        findings.add(rules::NO_CHALLENGE, format!("{} came without a challenge", refusal.status));
    }
    if visit.has_credentials {
        findings.add(rules::CREDENTIALS_REJECTED, format!("it answered {} despite the given headers", refusal.status));
    }
    if visit.report.probe.protocol == Some(Protocol::Mcp) {
        let linked = challenge.and_then(|challenge| challenge.parameter("resource_metadata"));
        read_resource_metadata(visit, &refusal.url, linked, &mut auth).await;
    }
    visit.report.probe.auth = Some(auth);
}

/// RFC 9728: where the challenge points, or else with the endpoint's path and then without.
async fn read_resource_metadata(visit: &mut Visit<'_>, endpoint: &Url, linked: Option<&str>, auth: &mut Auth) {
    const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
    let mut places = match linked {
        Some(linked) => vec![linked.to_owned()],
        None => vec![format!("{WELL_KNOWN}{}", endpoint.path().trim_end_matches('/')), WELL_KNOWN.to_owned()],
    };
    places.dedup();
    let mut problem = "the challenge's `resource_metadata` is not a URL".to_owned();
    for url in places.iter().filter_map(|place| endpoint.join(place).ok()) {
        match visit.get_json(Request::get_json(url.clone())).await {
            Ok((metadata, _)) => {
                let few =
                    |field| metadata.strings(field).iter().take(20).map(|item| text::excerpt(item, 200)).collect();
                (auth.authorization_servers, auth.scopes) = (few("authorization_servers"), few("scopes_supported"));
                auth.resource_metadata_url = Some(url.into());
                visit.report.findings.ran(rules::RESOURCE_METADATA);
                flaws(&metadata, &visit.report.reached, endpoint)
                    .for_each(|flaw| visit.report.findings.add(rules::BAD_METADATA, flaw));
                return;
            }
            Err(miss) if miss.status() == Status::Unknown => return,
            Err(miss) => problem = format!("no resource metadata: {}", miss.seen()),
        }
    }
    visit.report.findings.add(rules::BAD_METADATA, problem);
}

fn flaws(metadata: &Value, listed: &Url, endpoint: &Url) -> impl Iterator<Item = String> + use<> {
    let covers = |resource: &Url, url: &Url| {
        assay_net::same_origin(resource, url) && url.path().starts_with(resource.path().trim_end_matches('/'))
    };
    let resource = match metadata.text("resource").and_then(|resource| resource.parse::<Url>().ok()) {
        None => Some("the metadata has no `resource` URL".to_owned()),
        Some(resource) if covers(&resource, listed) || covers(&resource, endpoint) => None,
        Some(resource) => Some(format!("the metadata is for another resource, {resource}")),
    };
    let servers = metadata
        .strings("authorization_servers")
        .is_empty()
        .then(|| "the metadata names no authorization server".to_owned());
    resource.into_iter().chain(servers)
}
