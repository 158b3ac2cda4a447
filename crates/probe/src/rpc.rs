//! JSON-RPC 2.0 answers, in a JSON body or on an event stream.

use std::fmt;
use std::time::Duration;

use assay_model::{Exchange, Lenient, Status};
use assay_net::Response;
use serde_json::{Value, json};

use crate::miss::{Cause, Miss};
use crate::report::Report;
use crate::rules::{self, Rule};
use crate::visit::{Opened, excerpt};
use crate::{json, sse};

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RpcError {
    pub code: i64,
    pub message: String,
    pub data: Value,
}

impl RpcError {
    /// Whether the server turned the request down, rather than failed while serving it.
    pub fn rejects_request(&self) -> bool {
        const INVALID_REQUEST_METHOD_OR_PARAMS: std::ops::RangeInclusive<i64> = -32602..=-32600;
        INVALID_REQUEST_METHOD_OR_PARAMS.contains(&self.code) || self.message.to_lowercase().contains("method")
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JSON-RPC error {}: {}", self.code, self.message)
    }
}

/// A reply in JSON-RPC, whether a result or an error.
#[derive(Debug)]
pub(crate) struct Answer {
    pub outcome: Result<Value, RpcError>,
    pub latency: Duration,
    pub size: usize,
    pub exchange: Exchange,
    /// Servers that refuse a request unread answer with no id, or one of their own.
    pub is_addressed: bool,
    /// What a strict client would refuse in its envelope.
    flaws: Vec<(&'static Rule, &'static str)>,
}

pub(crate) fn request(id: u32, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

impl Answer {
    /// Reads the answer to request `id` from the reply to that request.
    pub async fn read(mut opened: Opened, id: u32) -> Result<Self, Miss> {
        let success = opened.response.status.is_success();
        if opened.is_stream() {
            let sent_at = opened.response.sent_at;
            let answer = Self::await_on(&mut opened.response, &mut sse::Parser::default(), id, opened.exchange).await?;
            let latency = opened.response.latency_since(sent_at);
            opened.response.finish().await;
            return Ok(answer.timed(latency));
        }
        let body = opened.body().await?;
        let found = json::parse(&body).map_err(|fault| Miss::unparsed(fault, &opened.exchange)).and_then(|message| {
            let not_rpc = || Miss::defect(rules::NOT_PROTOCOL, "the reply is JSON, but not JSON-RPC", &opened.exchange);
            Self::of(message, id, body.len(), &opened.exchange).ok_or_else(not_rpc)
        });
        match found {
            Ok(answer) if answer.outcome.is_err() => Ok(answer.timed(opened.latency())),
            _ if !success => Err(opened.refusal(body)),
            Ok(answer) if !answer.is_addressed => Err(wrong_id(id, &answer.exchange)),
            found => found.map(|answer| answer.timed(opened.latency())),
        }
    }

    /// Reads events until the answer to request `id`. Its latency is left for the caller to set.
    pub async fn await_on(
        stream: &mut Response,
        parser: &mut sse::Parser,
        id: u32,
        mut exchange: Exchange,
    ) -> Result<Self, Miss> {
        let mut misaddressed = false;
        loop {
            let event = match next_event(stream, parser).await {
                Ok(Some(event)) => event,
                _ if misaddressed => return Err(wrong_id(id, &exchange)),
                Ok(None) => {
                    return Err(Miss::defect(
                        rules::RPC_ENVELOPE,
                        "the event stream ended without an answer",
                        &exchange,
                    ));
                }
                Err(error) => return Err(Miss::new(Cause::Net(error), &exchange)),
            };
            if event.name == "endpoint" {
                return Err(Miss::defect(
                    rules::NOT_PROTOCOL,
                    "it opened an HTTP+SSE stream in reply to a POST",
                    &exchange,
                ));
            }
            let message = match json::parse(&event.data) {
                Ok(message) => message,
                Err(fault @ json::Fault::Limit(_)) => return Err(Miss::unparsed(fault, &exchange)),
                Err(json::Fault::Syntax(_)) => continue,
            };
            exchange.reply_body = excerpt(&event.data);
            match Self::of(message, id, event.data.len(), &exchange) {
                Some(mut answer) if answer.is_addressed || answer.outcome.is_err() => {
                    let is_misnamed = !matches!(event.name.as_str(), "" | "message" | "error");
                    answer
                        .flaws
                        .extend(is_misnamed.then_some((rules::RPC_ENVELOPE, "a reply's event is not named `message`")));
                    return Ok(answer);
                }
                Some(_) => misaddressed = true,
                None => {}
            }
        }
    }

    /// `None` for a notification, a request from the server, or JSON of another kind.
    fn of(mut message: Value, id: u32, size: usize, exchange: &Exchange) -> Option<Self> {
        let is_batch = message.as_array().is_some_and(|batch| batch.len() == 1);
        if is_batch {
            message = message[0].take();
        }
        let is_quoted = message["id"].as_str().is_some_and(|quoted| quoted.parse() == Ok(id));
        let (is_addressed, has_version) = (message["id"] == id || is_quoted, message["jsonrpc"] == "2.0");
        let flaws = [
            (is_batch, rules::RPC_ENVELOPE, "a single reply is wrapped in an array"),
            (is_quoted, rules::RPC_ENVELOPE, "a reply turns the request's numeric `id` into a string"),
            (!is_addressed, rules::RPC_ENVELOPE, "a reply does not carry the request's `id`"),
            (!has_version, rules::RPC_ENVELOPE, "a reply lacks `\"jsonrpc\": \"2.0\"`"),
            (
                message.get("error") == Some(&Value::Null),
                rules::NULL_FIELD,
                "a reply has `\"error\": null` beside its result",
            ),
        ];
        let flaws =
            flaws.into_iter().filter_map(|(is_present, rule, seen)| is_present.then_some((rule, seen))).collect();
        let outcome = match message["error"]["code"].as_i64() {
            Some(code) if has_version || is_addressed => {
                let error = message.get_mut("error")?;
                Err(RpcError {
                    code,
                    message: error.string("message").unwrap_or_default(),
                    data: error.get_mut("data").map(Value::take).unwrap_or_default(),
                })
            }
            _ => Ok(message.get_mut("result").filter(|_| has_version || is_addressed)?.take()),
        };
        Some(Self { outcome, latency: Duration::ZERO, size, exchange: exchange.clone(), is_addressed, flaws })
    }

    /// An answer that came as plain HTTP+JSON, which has no envelope to get wrong.
    pub fn bare(outcome: Result<Value, RpcError>, opened: &Opened) -> Self {
        Self {
            outcome,
            latency: opened.latency(),
            size: 0,
            exchange: opened.exchange.clone(),
            is_addressed: true,
            flaws: Vec::new(),
        }
    }

    /// An error that should have come in a JSON-RPC envelope, and did not.
    pub fn unwrapped(error: RpcError, exchange: &Exchange) -> Self {
        let flaws = vec![(rules::RPC_ENVELOPE, "an error is sent as plain HTTP, not as JSON-RPC")];
        Self {
            outcome: Err(error),
            latency: Duration::ZERO,
            size: 0,
            exchange: exchange.clone(),
            is_addressed: false,
            flaws,
        }
    }

    pub fn timed(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// The result, with an error as a miss.
    pub fn result(&self) -> Result<&Value, Miss> {
        self.outcome.as_ref().map_err(|error| Miss::new(Cause::Rpc(error.clone()), &self.exchange))
    }

    /// Takes this as the endpoint speaking its protocol, and checks the envelope.
    pub fn credit(&self, report: &mut Report) {
        report.spoke = true;
        report.probe.status = Status::Operational;
        report.probe.http_status = self.exchange.status;
        report.findings.ran(rules::REPLY_FORMAT);
        self.flaws.iter().for_each(|(rule, seen)| report.blame(rule, seen, &self.exchange));
        let kind = self.exchange.content_type.as_deref().unwrap_or("no content type");
        if !matches!(kind, "application/json" | "text/event-stream") && !kind.ends_with("+json") {
            report.blame(rules::CONTENT_TYPE, format!("JSON came with {kind}"), &self.exchange);
        }
    }
}

pub(crate) async fn next_event(
    stream: &mut Response,
    parser: &mut sse::Parser,
) -> Result<Option<sse::Event>, assay_net::Error> {
    loop {
        if let Some(event) = parser.pop() {
            return Ok(Some(event));
        }
        let Some(chunk) = stream.chunk().await? else { return Ok(None) };
        parser.push(&chunk);
    }
}

fn wrong_id(id: u32, exchange: &Exchange) -> Miss {
    Miss::defect(rules::RPC_ENVELOPE, format!("the reply's `id` is not the request's, {id}"), exchange)
}
