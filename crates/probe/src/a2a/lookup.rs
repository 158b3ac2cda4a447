//! The safe call: looking up a task that does not exist. It proves a live A2A handler and runs nothing.

use assay_model::card::A2aVersion;
use assay_model::{CallKind, CallOutcome, Lenient};
use uuid::Uuid;

use super::binding::{Binding, Operation, TASK_NOT_FOUND, UNSUPPORTED, says_task_not_found};
use crate::miss::Miss;
use crate::report::Report;
use crate::rpc::Answer;
use crate::rules::{self, Rule};
use crate::visit::Visit;

/// A reply that shows an A2A handler at work.
pub(super) struct Reply {
    binding: Binding,
    answer: Answer,
    sign: Sign,
}

/// How good a sign of life a reply is, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    NotFound,
    NotFoundByAnotherCode,
    Unsupported,
    InventedTask,
    /// Any JSON-RPC server says this, so it counts only beside a card.
    UnknownMethod,
}

/// Asks in the binding's dialect and, unless that settles it, in the other.
pub(super) async fn attempt(visit: &mut Visit<'_>, binding: Binding, has_card: bool) -> Result<Reply, Miss> {
    let other = binding.in_other_dialect();
    let first = ask(visit, binding, has_card).await;
    match &first {
        Ok(reply) if reply.sign <= Sign::NotFoundByAnotherCode => return first,
        Err(miss) if miss.is_final() || miss.timed_out().is_some() => return first,
        _ => {}
    }
    match (first, ask(visit, other, has_card).await) {
        (Ok(first), Ok(second)) if second.sign < first.sign => Ok(second),
        (Err(_), Ok(second)) if second.sign < Sign::UnknownMethod => Ok(second),
        // A gate or a rate limit can stand in front of just the methods that exist.
        (Err(_) | Ok(Reply { sign: Sign::UnknownMethod, .. }), Err(miss)) if !miss.is_fault() => Err(miss),
        (first, _) => first,
    }
}

async fn ask(visit: &mut Visit<'_>, binding: Binding, has_card: bool) -> Result<Reply, Miss> {
    let answer = binding.ask(visit, binding.about_task(Operation::GetTask, &Uuid::new_v4().to_string())).await?;
    let sign = match &answer.outcome {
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
    Ok(Reply { binding, answer, sign })
}

/// Gateways and MCP servers use the same code for sessions, logins and time-outs.
fn means_not_found(message: &str, http_status: Option<u16>) -> bool {
    let words = message.to_lowercase();
    let is_about_something_else =
        ["session", "auth", "key", "forbidden", "time", "limit"].iter().any(|word| words.contains(word));
    says_task_not_found(message) || (http_status < Some(500) && !is_about_something_else)
}

impl Reply {
    /// Reports it, against the version that the card declared, and returns the binding that worked.
    pub fn record(self, report: &mut Report, declared: Option<A2aVersion>) -> Binding {
        let Self { binding, answer, sign } = self;
        let method = binding.name_of(Operation::GetTask);
        answer.credit(report);
        report.findings.ran(rules::TASK_LOOKUP);
        report.reached = binding.url.clone();
        report.probe.transport = Some(binding.transport);
        report.probe.protocol_version = Some(binding.version.to_string());
        if let Some(declared) = declared {
            report.findings.ran(rules::DECLARED_BEHAVIOUR);
            if declared != binding.version {
                report.blame(
                    rules::VERSION_MISMATCH,
                    format!("the card says {declared}, but the server speaks {}", binding.version),
                    &answer.exchange,
                );
            }
        }
        let (flaw, outcome): (Option<&Rule>, _) = match sign {
            Sign::NotFound => (None, CallOutcome::Completed),
            Sign::NotFoundByAnotherCode => (Some(rules::LOOKUP_CODE), CallOutcome::Completed),
            Sign::Unsupported => (Some(rules::LOOKUP_CODE), CallOutcome::Failed),
            Sign::InventedTask | Sign::UnknownMethod => (Some(rules::LOOKUP_BROKEN), CallOutcome::Failed),
        };
        if let Some(rule) = flaw {
            let said =
                answer.outcome.as_ref().err().map_or("a task that was never created".to_owned(), ToString::to_string);
            report.blame(rule, format!("{method} answered with {said}"), &answer.exchange);
        }
        report.time(CallKind::Safe, method, outcome, answer.latency);
        binding
    }
}
