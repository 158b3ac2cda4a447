//! One probe in progress: its connection, its report, and the requests that all protocols share.

use std::time::Duration;

use assay_model::{CallKind, CallOutcome, EndpointUrl, Exchange, Memory, Status, Target, text};
use assay_net::{Request, Response, Session};
use http::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::miss::{Cause, Miss, Refusal};
use crate::report::Report;
use crate::{Prober, gate, json, rules};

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
    /// MCP sessions that the server opened for us. Some open one even for a request they refuse.
    pub mcp_sessions: Vec<(Url, String)>,
}

/// A reply whose body is still to be read, and the record of it so far.
pub(crate) struct Opened {
    pub response: Response,
    pub exchange: Exchange,
}

impl Visit<'_> {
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
        if let Some(id) =
            response.header(SESSION_HEADER).filter(|id| self.mcp_sessions.iter().all(|(_, known)| known != id))
        {
            self.mcp_sessions.push((response.url.clone(), id.to_owned()));
        }
        if matches!(response.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
            self.retry_after = self.retry_after.max(response.retry_after());
        }
        let opened = Opened { response, exchange };
        if matches!(opened.response.status.as_u16(), 401..=403 | 429) {
            Err(opened.into_miss().await)
        } else {
            Ok(opened)
        }
    }

    /// A JSON document, and the exchange that brought it.
    pub async fn get_json(&mut self, request: Request) -> Result<(Value, Opened), Miss> {
        let mut opened = self.open(request).await?;
        if !opened.response.status.is_success() || opened.is_stream() {
            return Err(opened.into_miss().await);
        }
        let body = opened.body().await?;
        Ok((json::parse(&body).map_err(|fault| Miss::unparsed(fault, &opened.exchange))?, opened))
    }

    /// Notes the redirects behind a reply that the conversation goes on from.
    pub fn note_redirects(&mut self, opened: &Opened) {
        for redirect in &opened.response.redirects {
            let seen = format!("{} to {}", redirect.status.as_u16(), redirect.to);
            let findings = &mut self.report.findings;
            findings.ran(rules::REDIRECTS);
            if redirect.downgrade {
                findings.add(
                    rules::REDIRECT_DOWNGRADE,
                    format!("it redirects to plain HTTP; followed over HTTPS instead, {seen}"),
                );
            } else if opened.exchange.method == Method::POST.as_str() && redirect.status.as_u16() < 307 {
                findings.add(rules::REDIRECT_METHOD, format!("a POST is redirected by {seen}"));
            } else {
                findings.add(rules::REDIRECTED, format!("redirected by {seen}"));
            }
        }
    }

    /// Ends the probe on a miss.
    pub async fn conclude(&mut self, miss: Miss) {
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
        match miss.rule() {
            Some(rule) => {
                report.findings.add(rule, miss.seen());
                report.probe.failing_exchange =
                    miss.net_error().is_none_or(|error| !error.is_refusal()).then_some(*miss.exchange);
            }
            None => gate::examine(self, &miss).await,
        }
    }

    /// Ends the probe on a timed call that missed.
    pub async fn conclude_call(&mut self, kind: CallKind, method: &str, miss: Miss, elapsed: Duration) {
        match miss.timed_out() {
            // The limit that ran out may be the whole probe's, of which this call had only the end.
            Some(limit) => self.report.time(kind, method, CallOutcome::TimedOut, limit.min(elapsed)),
            None if miss.is_fault() => self.report.time(kind, method, CallOutcome::Failed, elapsed),
            None => {}
        }
        self.conclude(miss).await;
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

    pub fn refusal(&self, mut body: Vec<u8>) -> Miss {
        const KEPT: usize = 256 << 10;
        body.truncate(KEPT);
        body.shrink_to_fit();
        let Response { status, url, headers, .. } = &self.response;
        Miss::new(
            Cause::Http(Refusal { status: *status, url: url.clone(), headers: headers.clone(), body }),
            &self.exchange,
        )
    }
}

pub(crate) fn excerpt(body: &[u8]) -> Option<String> {
    const LONGEST: usize = 600;
    let start = String::from_utf8_lossy(body.get(..LONGEST * 4).unwrap_or(body));
    Some(text::excerpt(&start, LONGEST)).filter(|excerpt| !excerpt.is_empty())
}
