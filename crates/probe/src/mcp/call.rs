//! A real tool call, made only where the operator names the tool.

use assay_model::{CallKind, CallOutcome, Lenient, text};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::channel::Channel;
use super::tools::Reader;
use crate::report::Report;
use crate::rpc::Answer;
use crate::visit::Visit;
use crate::{payment, rules};

const METHOD: &str = "tools/call";

pub(super) async fn make(visit: &mut Visit<'_>, channel: &mut Channel, tools: &Reader) {
    let for_this_agent = visit.target.call.tool.is_some();
    let call = if for_this_agent { &visit.target.call } else { &visit.prober.call };
    let Some(tool) = &call.tool else { return };
    let Some(&structured) = tools.structured.get(tool) else {
        if for_this_agent {
            let listed = tools.skills.iter().map(|skill| skill.name.as_str());
            visit.report.findings.add(rules::CALL_UNKNOWN_TOOL, text::unknown("tool", tool, listed));
        }
        return;
    };
    let started = Instant::now();
    let answer = channel.request(visit, METHOD, json!({"name": tool, "arguments": call.arguments})).await;
    match answer.and_then(|answer| answer.result().map(drop).map(|()| answer)) {
        Ok(answer) => {
            answer.credit(&mut visit.report);
            if let Some(outcome) = judge(&mut visit.report, &answer, structured) {
                visit.report.time(CallKind::Real, METHOD, outcome, answer.latency);
            }
        }
        Err(miss) => visit.conclude_call(CallKind::Real, METHOD, miss, started.elapsed()).await,
    }
}

/// `None` where the tool asked to be paid instead of running.
fn judge(report: &mut Report, answer: &Answer, structured: bool) -> Option<CallOutcome> {
    let result = answer.outcome.as_ref().unwrap_or(&Value::Null);
    let said = result.list("content").iter().find_map(|part| part.text("text")).unwrap_or_default();
    if result["isError"] == true {
        let in_text = || payment::x402::read(&crate::json::parse(said.as_bytes()).ok()?);
        if let Some(terms) = payment::x402::read(&result["structuredContent"]).or_else(in_text) {
            terms.demand(report);
            return None;
        }
        report.blame(rules::CALL_FAILED, "the tool reported an error", &answer.exchange);
        return Some(CallOutcome::Failed);
    }
    if result["resultType"] == "input_required" {
        report.findings.add(rules::CALL_INCOMPLETE, "the tool asked for more input");
        return Some(CallOutcome::Incomplete);
    }
    if !result["content"].is_array() {
        report.blame(rules::RESULT_SHAPE, format!("the result of {METHOD} has no `content` array"), &answer.exchange);
        return Some(CallOutcome::Failed);
    }
    if structured && result["structuredContent"].is_null() {
        report.blame(
            rules::OUTPUT_SCHEMA,
            "the tool declares an output schema but returned no structured content",
            &answer.exchange,
        );
    }
    Some(CallOutcome::Completed)
}
