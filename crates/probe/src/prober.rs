//! One whole probe: manners, the time budget, and the final report.

use std::time::Duration;

use assay_model::{Declaration, Memory, Probe, RealCall, Target, Timings};
use assay_net::{Client, Contact, PrivateTls, TlsFailure, Trust};
use http::HeaderMap;
use jiff::{SignedDuration, Timestamp};

use crate::findings::Defect;
use crate::miss::USE_HTTPS;
use crate::protocol::{converse, detect};
use crate::report::{Report, milliseconds};
use crate::secrets::Secrets;
use crate::visit::Visit;
use crate::{mcp, refusal, rules};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub reply: assay_net::Limits,
    /// For the whole probe.
    pub time: Duration,
    /// For each of tools, resources, prompts and skills.
    pub tools: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reply: assay_net::Limits { bytes: 8 << 20, time: Duration::from_secs(15) },
            time: Duration::from_secs(90),
            tools: 5000,
        }
    }
}

#[derive(Clone)]
pub struct Prober {
    pub client: Client,
    pub limits: Limits,
    /// Made on every agent that can take it and has no call of its own.
    pub call: RealCall,
}

#[derive(Clone, Default)]
pub struct Options {
    pub memory: Memory,
    /// Sent to the origin of the operator's own target, and nowhere else.
    pub headers: HeaderMap,
    pub tls: Option<PrivateTls>,
    /// Codes of findings to leave out.
    pub ignore: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub probe: Probe,
    pub declaration: Option<Declaration>,
    pub memory: Memory,
    pub retry_after: Option<Duration>,
    /// Whether anything was sent, so that the host is owed a pause.
    pub made_contact: bool,
    /// It is down because nothing came back, which an outage of ours would also explain.
    pub network_failed: bool,
}

impl Prober {
    pub async fn probe(&self, target: &Target, options: Options, now: Timestamp) -> Outcome {
        let blank = Probe::blank(target.url.clone(), now);
        let secrets = Secrets::in_headers(&options.headers);
        // Sessions are closed even when the conversation used up its time.
        let for_teardown = (self.limits.time / 15).min(Duration::from_secs(3));
        let for_conversation = self.limits.time - for_teardown;
        let session = self.client.session(Self::trust(target), self.limits.reply);
        let mut visit = Visit {
            prober: self,
            target,
            has_credentials: !options.headers.is_empty(),
            session: session
                .with_own_headers(options.headers)
                .with_own_tls(options.tls)
                .with_waking_time(self.waking_time(&options.memory, for_conversation, now))
                .stopping_at(refusal::is_sign_on),
            report: Report::new(blank.clone()),
            is_thorough: !is_within(options.memory.thorough_at, thorough_interval(target), now),
            memory: options.memory,
            in_real_call: false,
            retry_after: None,
            validations: Vec::new(),
            mcp_sessions: mcp::Sessions::default(),
        };
        if visit.is_thorough {
            visit.memory.thorough_at = Some(now);
        }
        visit.session.set_budget(for_conversation);
        if !target.own && !visit.session.robots_allow(target.url.as_url()).await {
            visit.report.findings.add(rules::ROBOTS, "robots.txt asks Assay to stay away from this path");
        } else if let Some(protocol) = target.protocol.or(visit.memory.protocol) {
            converse(&mut visit, protocol).await;
        } else {
            detect(&mut visit, blank.clone()).await;
        }
        visit.session.set_budget(for_teardown);
        mcp::close_sessions(&mut visit).await;

        self.suggest_https(target, &mut visit.report).await;

        let Visit { session, mut report, mut memory, retry_after, validations, is_thorough, .. } = visit;
        if let Some(contact) = session.contact(&report.reached) {
            note_contact(&mut report, contact);
        }
        let first_reply = session.contact(target.url.as_url()).and_then(|contact| contact.reply);
        if let Some(took) = first_reply.filter(|took| *took > self.limits.reply.time) {
            let seen = format!("its first reply took {:.0} s, as from a host that was asleep", took.as_secs_f64());
            report.findings.add(rules::SLOW_START, seen);
        }
        report.probe.protocol = report.probe.protocol.or(target.protocol);
        memory.visited_at = session.made_contact().then_some(now).or(memory.visited_at);
        match report.probe.status.is_up() {
            Some(true) => {
                let failing = rules::OCCASIONAL.iter().filter(|rule| report.findings.has(rule));
                memory.recheck = failing.map(|rule| rule.code.to_owned()).collect();
                (memory.protocol, memory.validations) = (report.probe.protocol, validations);
            }
            Some(false) => (memory.protocol, memory.thorough_at) = (None, None),
            None => memory.thorough_at = memory.thorough_at.filter(|_| !is_thorough),
        }
        let network_failed = report.network_failed && report.probe.status.is_up() == Some(false);
        let (probe, declaration) = report.finish(&options.ignore);
        let (probe, declaration, memory) =
            secrets.scrub((probe, declaration, memory)).unwrap_or((blank, None, Memory::default()));
        Outcome { probe, declaration, memory, retry_after, made_contact: session.made_contact(), network_failed }
    }

    /// Free hosting puts an idle server to sleep, and the first request then waits for it to start.
    fn waking_time(&self, memory: &Memory, budget: Duration, now: Timestamp) -> Option<Duration> {
        const STAYS_AWAKE: SignedDuration = SignedDuration::from_mins(5);
        const REPLY_TIMES: u32 = 5;
        let usual = self.limits.reply.time;
        let longest = usual.saturating_mul(REPLY_TIMES).min(budget.saturating_sub(usual));
        let may_be_slow =
            !is_within(memory.visited_at, STAYS_AWAKE, now) || memory.is_rechecking(rules::SLOW_START.code);
        (longest > usual && may_be_slow).then_some(longest)
    }

    /// A server that expects TLS just hangs up on plain HTTP, which looks like a crash.
    async fn suggest_https(&self, target: &Target, report: &mut Report) {
        const PATIENCE: Duration = Duration::from_secs(1);
        let mut secure = target.url.as_url().clone();
        let is_suspect = target.own && !report.spoke && report.findings.has(rules::BROKEN) && secure.scheme() == "http";
        if !is_suspect || secure.port().is_none() || secure.set_scheme("https").is_err() {
            return;
        }
        let handshake = self.client.try_connect(&secure, &Trust::Operator(secure.clone()), PATIENCE).await;
        let shows_tls = |failure| !matches!(failure, TlsFailure::NotTls | TlsFailure::BrokenOff);
        if handshake.err().is_none_or(|error| error.tls_failure().is_some_and(shows_tls)) {
            report.findings.remove(rules::BROKEN.code);
            report.findings.record(Defect::new(rules::BROKEN, "it hangs up on plain HTTP").fix(USE_HTTPS));
        }
    }

    pub fn trust(target: &Target) -> Trust {
        if target.own { Trust::Operator(target.url.as_url().clone()) } else { Trust::Stranger }
    }
}

fn thorough_interval(target: &Target) -> SignedDuration {
    SignedDuration::from_hours(if target.own { 1 } else { 24 })
}

/// A time in the future is from before the clock was set back, and says nothing.
fn is_within(then: Option<Timestamp>, period: SignedDuration, now: Timestamp) -> bool {
    then.is_some_and(|then| (SignedDuration::ZERO..period).contains(&now.duration_since(then)))
}

fn note_contact(report: &mut Report, contact: &Contact) {
    const RENEW_WITHIN: SignedDuration = SignedDuration::from_hours(7 * 24);
    let probe = &mut report.probe;
    let [dns_ms, connect_ms, tls_ms, reply_ms] =
        [contact.dns, contact.connect, contact.tls, contact.reply].map(|took| took.map(milliseconds));
    probe.timings = Timings { dns_ms, connect_ms, tls_ms, reply_ms };
    probe.address = contact.address;
    probe.tls_valid = contact.tls_valid;
    probe.certificate_expires_at = contact.certificate_expires.and_then(|second| Timestamp::from_second(second).ok());
    if let Some(expiry) =
        probe.certificate_expires_at.filter(|expiry| expiry.duration_since(probe.probed_at) < RENEW_WITHIN)
    {
        report.findings.add(rules::CERTIFICATE_EXPIRING, format!("the certificate expires at {expiry}"));
    }
}
