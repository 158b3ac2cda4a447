//! The safe call: looking up a task that does not exist. It proves a live A2A handler and runs nothing.

use assay_model::card::A2aVersion;
use assay_model::{CallKind, CallOutcome, Exchange, Lenient, Transport, text};
use serde_json::Value;
use uuid::Uuid;

use super::binding::{Binding, Operation, TASK_NOT_FOUND, UNSUPPORTED, says_task_not_found};
use super::message;
use crate::clients::{self, Clients};
use crate::findings::{Defect, Loss};
use crate::miss::{Cause, Miss};
use crate::refusal::Reason;
use crate::rpc::{Answer, RpcError};
use crate::rules;
use crate::visit::Visit;

/// A reply that shows an A2A handler at work.
pub(super) struct Reply {
    pub binding: Binding,
    answer: Answer,
    sign: Sign,
    id_refusal: Option<IdRefusal>,
}

/// A request that failed only for the kind of its id.
struct IdRefusal {
    kind: &'static str,
    sent_by: Clients,
    exchange: Exchange,
}

/// How good a sign of life a reply is, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    NotFound,
    NotFoundByAnotherCode,
    Unsupported,
    /// Its refusal names the method by which it takes messages.
    OnlyMessages,
    InventedTask,
    /// Any JSON-RPC server says this, so it counts only beside a card.
    UnknownMethod,
}

/// Asks in the binding's dialect and, unless that settles it, in the other.
pub(super) async fn attempt(visit: &mut Visit<'_>, binding: Binding, has_card: bool) -> Result<Reply, Miss> {
    let (declared, other) = (binding.clone(), binding.in_other_dialect());
    let first = ask_as_each_client(visit, binding, has_card).await;
    match &first {
        Ok(reply) if reply.is_sound() || reply.sign == Sign::OnlyMessages => return first,
        Err(miss) if miss.is_final() || miss.timed_out().is_some() => return first,
        _ => {}
    }
    match (first, ask(visit, other, has_card).await) {
        (Ok(first), Ok(second)) if second.sign < first.sign => Ok(second),
        (Err(_), Ok(second)) if second.sign < Sign::UnknownMethod => Ok(second),
        // It tells methods apart, so it is alive, and may fail only on a task that it does not know.
        (Err(miss), Ok(second)) if !visit.memory.looks_up_tasks && miss.net_error().is_none() => {
            let error = RpcError { code: 0, message: miss.seen(), data: Value::Null };
            let answer = Answer::bare(Err(error), &miss.exchange, second.answer.latency);
            Ok(Reply { binding: declared, answer, ..second })
        }
        // A gate or a rate limit can stand in front of just the methods that exist.
        (Err(_) | Ok(Reply { sign: Sign::UnknownMethod, .. }), Err(miss)) if !miss.is_fault() => Err(miss),
        (first, _) => first,
    }
}

/// Asks with a numeric id, and with a string too if that fails or it is time to check.
async fn ask_as_each_client(visit: &mut Visit<'_>, binding: Binding, has_card: bool) -> Result<Reply, Miss> {
    let (with_text, has_ids) = (binding.with_text_ids(), binding.transport == Transport::JsonRpc);
    let first = ask(visit, binding, has_card).await;
    let is_worth_asking = match &first {
        Ok(reply) => visit.is_due(rules::REQUEST_ID) && reply.sign != Sign::OnlyMessages,
        Err(miss) => !miss.is_final() && miss.timed_out().is_none() && miss.exchange.status != Some(404),
    };
    if !(has_card && has_ids && is_worth_asking) {
        return first;
    }
    let second = ask(visit, with_text, has_card).await;
    let is_refused = |outcome: &Result<Reply, Miss>| outcome.as_ref().map_or_else(Miss::is_fault, |it| !it.is_sound());
    let refusal = |outcome: &Result<Reply, Miss>, kind, sent_by| {
        let exchange = outcome.as_ref().map_or_else(|miss| &*miss.exchange, |reply| &reply.answer.exchange).clone();
        Some(IdRefusal { kind, sent_by, exchange })
    };
    match (is_refused(&first), is_refused(&second)) {
        (true, false) if second.is_ok() => {
            second.map(|reply| Reply { id_refusal: refusal(&first, "a number", clients::A2A_JAVASCRIPT), ..reply })
        }
        (false, true) => {
            first.map(|reply| Reply { id_refusal: refusal(&second, "a string", clients::A2A_PYTHON), ..reply })
        }
        _ => first,
    }
}

async fn ask(visit: &mut Visit<'_>, mut binding: Binding, has_card: bool) -> Result<Reply, Miss> {
    let started = tokio::time::Instant::now();
    let answer = binding.ask(visit, binding.about_task(Operation::GetTask, &Uuid::new_v4().to_string())).await;
    let refusal = answer.as_ref().map_or_else(|miss| Some(miss.clone()), |answer| answer.result().err());
    if let Some(miss) = refusal.filter(|miss| has_card && miss.reason() == Some(Reason::Other)) {
        let body = miss.exchange.reply_body.as_deref().unwrap_or_default();
        let is_named =
            |method: &&str| body.match_indices(method).any(|(at, _)| text::stands_alone(body, at, at + method.len()));
        let names = |methods: [&str; 2]| methods.iter().any(is_named);
        let (sends, streams) =
            (names(["message/send", "SendMessage"]), names(["message/stream", "SendStreamingMessage"]));
        if sends || streams {
            binding.only_streams = !sends;
            let error = RpcError { code: 0, message: miss.seen(), data: Value::Null };
            let answer = answer.unwrap_or_else(|_| Answer::bare(Err(error), &miss.exchange, started.elapsed()));
            return Ok(Reply { binding, answer, sign: Sign::OnlyMessages, id_refusal: None });
        }
    }
    let answer = answer?;
    let sign = match &answer.outcome {
        Err(error) if error.asks_for_login() => return Err(Miss::new(Cause::Rpc(error.clone()), &answer.exchange)),
        Err(error) if error.code == TASK_NOT_FOUND && means_not_found(&error.message, answer.exchange.status) => {
            Sign::NotFound
        }
        Err(error) if says_task_not_found(&error.message) && has_card => Sign::NotFoundByAnotherCode,
        Err(error) if error.code == UNSUPPORTED && has_card => Sign::Unsupported,
        Err(error) if error.rejects_request() && has_card && answer.is_addressed => Sign::UnknownMethod,
        _ if answer.result()?["status"].text("state").is_some() => Sign::InventedTask,
        _ => {
            return Err(Miss::defect(
                rules::NOT_PROTOCOL,
                "looking up an unknown task gave neither an error nor a task",
                &answer.exchange,
            ));
        }
    };
    Ok(Reply { binding, answer, sign, id_refusal: None })
}

/// Gateways and MCP servers use the same code for sessions, logins and time-outs.
fn means_not_found(message: &str, http_status: Option<u16>) -> bool {
    let words = message.to_lowercase();
    let is_about_something_else =
        ["session", "auth", "key", "forbidden", "time", "limit"].iter().any(|word| words.contains(word));
    says_task_not_found(message) || (http_status < Some(500) && !is_about_something_else)
}

impl Reply {
    fn is_sound(&self) -> bool {
        self.sign <= Sign::NotFoundByAnotherCode
    }

    /// Reports it, against the version that the card declared, and returns the binding that worked.
    pub fn record(self, visit: &mut Visit<'_>, declared: Option<A2aVersion>) -> Binding {
        let Self { binding, answer, sign, id_refusal } = self;
        let (method, will_send) = (binding.name_of(Operation::GetTask), message::text(visit).is_some());
        visit.memory.looks_up_tasks = sign <= Sign::NotFoundByAnotherCode;
        let report = &mut visit.report;
        answer.credit(report, binding.envelope(), Loss::Everything);
        report.findings.ran(rules::TASK_LOOKUP);
        report.reached = binding.url.clone();
        report.probe.transport = Some(binding.transport);
        report.probe.protocol_version = Some(binding.version.to_string());
        if let Some(declared) = declared {
            report.findings.ran(rules::DECLARED_BEHAVIOUR);
            if declared != binding.version {
                let seen = format!("the card says {declared}, but the server speaks {}", binding.version);
                report.record(
                    Defect::new(rules::VERSION_MISMATCH, seen).breaks(clients::A2A, Loss::Everything),
                    &answer.exchange,
                );
            }
        }
        if let Some(IdRefusal { kind, sent_by, exchange }) = id_refusal {
            let defect = Defect::new(rules::REQUEST_ID, format!("it fails a request whose `id` is {kind}"));
            report.record(defect.breaks(sent_by, Loss::Everything), &exchange);
        }
        let said = answer.outcome.as_ref().err().map_or("it gave a task that was never created".to_owned(), |error| {
            if error.code == 0 { error.message.clone() } else { error.to_string() }
        });
        let defect = |rule| Defect::new(rule, format!("{method} went wrong: {said}"));
        let defect = match sign {
            Sign::NotFound => None,
            Sign::NotFoundByAnotherCode | Sign::Unsupported => Some(defect(rules::LOOKUP_CODE)),
            Sign::OnlyMessages => {
                let seen = format!("it refuses {method}, and says that it takes {}", binding.name_of(Operation::Send));
                Some(Defect::new(rules::LOOKUP_BROKEN, seen).tolerable())
            }
            // The message will show whether it is an agent.
            Sign::InventedTask | Sign::UnknownMethod if will_send => Some(defect(rules::LOOKUP_BROKEN).tolerable()),
            Sign::InventedTask | Sign::UnknownMethod => Some(defect(rules::LOOKUP_BROKEN)),
        };
        defect.into_iter().for_each(|defect| report.record(defect, &answer.exchange));
        let outcome = if sign <= Sign::NotFoundByAnotherCode { CallOutcome::Completed } else { CallOutcome::Failed };
        report.time(CallKind::Safe, method, outcome, answer.latency);
        binding
    }
}
