//! One probe in progress: its connection, its report, and the requests that all protocols share.

use std::time::Duration;

use assay_model::{CallKind, CallOutcome, EndpointUrl, Exchange, Memory, Status, Target, Validation, text};
use assay_net::{Redirect, Request, Response, Session};
use http::header::LOCATION;
use http::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::clients::{self, Clients};
use crate::findings::{Defect, Loss};
use crate::miss::{Cause, Miss};
use crate::refusal::Refusal;
use crate::report::Report;
use crate::rules::Rule;
use crate::validation::Digest;
use crate::{Prober, gate, json, mcp, rules};

pub(crate) const SESSION_HEADER: &str = "mcp-session-id";

pub(crate) struct Visit<'a> {
    pub prober: &'a Prober,
    pub target: &'a Target,
    pub session: Session,
    pub has_credentials: bool,
    /// From the first request that may act, everything is part of the real call.
    pub in_real_call: bool,
    pub report: Report,
    pub memory: Memory,
    pub retry_after: Option<Duration>,
    /// Whether it is time for the checks that cost extra requests.
    pub is_thorough: bool,
    /// What this probe validated, for the next to remember.
    pub validations: Vec<Validation>,
    pub mcp_sessions: mcp::Sessions,
}

/// A reply whose body is still to be read, and the record of it so far.
pub(crate) struct Opened {
    pub response: Response,
    pub exchange: Exchange,
    had_credentials: bool,
}

/// A JSON document, and the reply that it came in.
pub(crate) struct Fetched {
    pub json: Value,
    pub digest: Digest,
    pub opened: Opened,
}

impl Visit<'_> {
    /// Whether to run the check for one of `rules::OCCASIONAL`: now and then, and always while it fails.
    pub fn is_due(&self, rule: &Rule) -> bool {
        self.is_thorough || self.memory.is_rechecking(rule.code)
    }

    /// Sends a request to the endpoint. A stranger's may not redirect it to another domain, which
    /// would borrow that one's uptime and visit it outside its own pace.
    pub async fn send(&mut self, mut request: Request) -> Result<Opened, Miss> {
        if !self.target.own {
            request.may_redirect = |from, to| {
                let site = |url: &Url| url.as_str().parse::<EndpointUrl>().map(|url| url.site().to_owned()).ok();
                site(from) == site(to) || assay_net::same_origin(from, to)
            };
        }
        self.open(request).await
    }

    /// A login, a paywall or a rate limit is a miss, whatever its body says.
    async fn open(&mut self, request: Request) -> Result<Opened, Miss> {
        self.in_real_call |= request.has_effects;
        let mut exchange = Exchange {
            method: request.method.to_string(),
            url: request.url.to_string(),
            request_body: excerpt(&request.body),
            real_call: self.in_real_call,
            ..Exchange::default()
        };
        let response = self.session.send(request).await.map_err(|error| Miss::new(Cause::Net(error), &exchange))?;
        exchange.status = Some(response.status.as_u16());
        exchange.content_type = response.media_type().map(|media_type| text::excerpt(&media_type, 100));
        if let Some(id) = response.header(SESSION_HEADER) {
            self.mcp_sessions.note(&response.url, id);
        }
        if response.status == StatusCode::TOO_MANY_REQUESTS || response.status.is_server_error() {
            self.retry_after = self.retry_after.max(response.retry_after());
        }
        let is_sign_on = response.status.is_redirection() && response.headers.contains_key(LOCATION);
        let opened = Opened { response, exchange, had_credentials: self.has_credentials };
        if is_sign_on || matches!(opened.response.status.as_u16(), 401..=403 | 421 | 429) {
            Err(opened.into_miss().await)
        } else {
            Ok(opened)
        }
    }

    pub async fn get_json(&mut self, request: Request) -> Result<Fetched, Miss> {
        let mut opened = self.open(request).await?;
        if !opened.response.status.is_success() || opened.is_stream() {
            return Err(opened.into_miss().await);
        }
        let body = opened.body().await?;
        let json = json::parse(&body).map_err(|fault| Miss::unparsed(fault, &opened.exchange))?;
        Ok(Fetched { json, digest: Digest::of(&body), opened })
    }

    /// Notes the redirects behind a reply that the conversation goes on from.
    pub fn note_redirects(&mut self, opened: &Opened) {
        let is_post = opened.exchange.method == Method::POST.as_str();
        let mut from = opened.exchange.url.parse().unwrap_or_else(|_| opened.response.url.clone());
        for redirect in &opened.response.redirects {
            let seen = format!("{} to {}", redirect.status.as_u16(), redirect.to);
            let drops_body = is_post && redirect.status.as_u16() < 307;
            let defect = if redirect.downgrade {
                let seen = format!("it redirects to plain HTTP; followed over HTTPS instead, {seen}");
                Defect::new(rules::REDIRECT_DOWNGRADE, seen)
            } else if drops_body {
                Defect::new(rules::REDIRECT_METHOD, format!("a POST is redirected by {seen}"))
            } else {
                Defect::new(rules::REDIRECTED, format!("redirected by {seen}"))
            };
            let stranded = if drops_body { clients::ALL } else { not_following(&from, redirect) };
            self.report.findings.ran(rules::REDIRECTS);
            self.report.record(defect.breaks(stranded, Loss::Everything), &opened.exchange);
            from = redirect.to.clone();
        }
    }

    /// Ends the probe on a miss.
    pub async fn conclude(&mut self, miss: Miss) {
        let defect = miss.as_defect();
        self.conclude_with(miss, defect).await;
    }

    /// The same, where the caller can describe the miss better. A gate has no defect.
    pub async fn conclude_with(&mut self, miss: Miss, defect: Option<Defect>) {
        let report = &mut self.report;
        // Once HTTP has answered in the protocol, or with a card, the host is not offline.
        let answered = report.spoke || report.declaration.is_some();
        report.probe.status = match miss.status() {
            Status::Offline if answered => Status::Reachable,
            status => status,
        };
        report.unconnected = miss.is_unconnected() && !answered;
        report.network_failed = miss.net_error().is_some_and(assay_net::Error::is_silence);
        report.probe.http_status = miss.exchange.status;
        match defect {
            Some(defect) => {
                let stranded = report.clients.when(report.probe.status == Status::Reachable);
                report.findings.record(defect.breaks(stranded, Loss::Everything));
                report.probe.failing_exchange =
                    miss.net_error().is_none_or(|error| !error.is_refusal()).then_some(*miss.exchange);
            }
            None => gate::examine(self, &miss).await,
        }
    }

    /// Ends the probe on a timed call that missed.
    pub async fn conclude_call(&mut self, kind: CallKind, method: &str, miss: Miss, elapsed: Duration) {
        self.time_miss(kind, method, &miss, elapsed);
        self.conclude(miss).await;
    }

    pub fn time_miss(&mut self, kind: CallKind, method: &str, miss: &Miss, elapsed: Duration) {
        match miss.timed_out() {
            // The limit that ran out may be the whole probe's, of which this call had only the end.
            Some(limit) => self.report.time(kind, method, CallOutcome::TimedOut, limit.min(elapsed)),
            None if miss.is_fault() => self.report.time(kind, method, CallOutcome::Failed, elapsed),
            None => {}
        }
    }
}

impl Opened {
    pub fn is_stream(&self) -> bool {
        self.exchange.content_type.as_deref() == Some("text/event-stream")
    }

    pub fn latency(&self) -> Duration {
        self.response.latency_since(self.response.sent_at)
    }

    pub async fn body(&mut self) -> Result<Vec<u8>, Miss> {
        let body = self.response.bytes().await.map_err(|error| Miss::new(Cause::Net(error), &self.exchange))?;
        self.exchange.reply_body = excerpt(&body);
        Ok(body)
    }

    /// Gives up on this reply. Its status decides, even if its body never ends.
    pub async fn into_miss(mut self) -> Miss {
        const PATIENCE: Duration = Duration::from_secs(3);
        let body = if self.is_stream() {
            None
        } else {
            tokio::time::timeout(PATIENCE, self.body()).await.ok().and_then(Result::ok)
        };
        self.refusal(body.unwrap_or_default())
    }

    pub fn refusal(&self, body: Vec<u8>) -> Miss {
        Miss::new(Cause::Http(Refusal::new(&self.response, body, self.had_credentials)), &self.exchange)
    }
}

/// The clients that stop at a redirect which keeps its method.
fn not_following(from: &Url, redirect: &Redirect) -> Clients {
    let to = &redirect.to;
    let is_upgrade = from.host() == to.host() && from.port().or(to.port()).is_none() && to.scheme() == "https";
    let stays = !redirect.downgrade && (from.origin() == to.origin() || is_upgrade);
    clients::A2A_PYTHON | clients::MCP.when(!stays)
}

pub(crate) fn excerpt(body: &[u8]) -> Option<String> {
    const LONGEST: usize = 600;
    let start = String::from_utf8_lossy(body.get(..LONGEST * 4).unwrap_or(body));
    Some(text::excerpt(&start, LONGEST)).filter(|excerpt| !excerpt.is_empty())
}
