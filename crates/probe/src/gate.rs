//! What a login or a paywall says about getting through it.

use assay_model::{Auth, Protocol, Status, text};

use crate::challenge::Challenge;
use crate::miss::{Cause, Miss};
use crate::visit::Visit;
use crate::{oauth, payment, rules};

pub(crate) async fn examine(visit: &mut Visit<'_>, miss: &Miss) {
    let terms = match &*miss.cause {
        _ if miss.status() == Status::AuthRequired => return examine_login(visit, miss).await,
        Cause::Http(refusal) => payment::in_reply(&refusal.headers, &refusal.body),
        Cause::Rpc(error) => payment::in_rpc_error(error),
        Cause::Net(_) | Cause::Defect(..) => None,
    };
    if let Some(terms) = terms {
        terms.demand(&mut visit.report);
    }
}

async fn examine_login(visit: &mut Visit<'_>, miss: &Miss) {
    let refusal = if let Cause::Http(refusal) = &*miss.cause { Some(refusal) } else { None };
    let challenges = refusal.map(|refusal| Challenge::all(&refusal.headers)).unwrap_or_default();
    let challenge = challenges.iter().find(|challenge| challenge.is("bearer")).or(challenges.first());
    let mut auth = Auth {
        scheme: challenge.map(|challenge| text::excerpt(&challenge.scheme, 40)),
        message: miss.words().filter(|_| !miss.exchange.real_call).map(|words| text::excerpt(words, 160)),
        login_url: refusal.and_then(|refusal| refusal.login_url()).map(|url| text::excerpt(url.as_str(), 200)),
        ..Auth::default()
    };

    let findings = &mut visit.report.findings;
    findings.ran(rules::AUTH_CHALLENGE);
    let says_how = challenge.is_some() || auth.login_url.is_some() || miss.words().is_some_and(names_credentials);
    if !says_how {
        findings.add(rules::NO_CHALLENGE, format!("it asks for a login without saying how: {}", miss.seen()));
    }
    if visit.has_credentials {
        findings.add(rules::CREDENTIALS_REJECTED, format!("despite the given headers, {}", miss.seen()));
    }
    if let Some(refusal) = refusal.filter(|_| visit.report.probe.protocol == Some(Protocol::Mcp)) {
        oauth::discover(visit, &refusal.url, challenge, &mut auth).await;
    }
    visit.report.probe.auth = Some(auth);
}

/// Whether a refusal tells its caller what to bring.
fn names_credentials(words: &str) -> bool {
    let words = words.to_lowercase();
    ["key", "token", "bearer", "header", "credential"].iter().any(|name| words.contains(name))
}
