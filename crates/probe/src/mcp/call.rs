//! A real tool call, made only where the operator names the tool.

use assay_model::{CallKind, CallOutcome, Lenient, RawJson, text};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::channel::Channel;
use super::headers;
use super::tools::Reader;
use crate::findings::{Defect, Findings, Loss};
use crate::report::Report;
use crate::rpc::Answer;
use crate::types::{self, Reading};
use crate::visit::Visit;
use crate::{payment, rules};

const METHOD: &str = "tools/call";

pub(super) async fn make(visit: &mut Visit<'_>, channel: &mut Channel, tools: &Reader) {
    let for_this_agent = visit.target.call.tool.is_some();
    let call = if for_this_agent { &visit.target.call } else { &visit.prober.call };
    let Some(tool) = &call.tool else { return };
    let Some(declared) = tools.skills.iter().find(|skill| skill.name == *tool) else {
        if for_this_agent {
            let listed = tools.skills.iter().map(|skill| skill.name.as_str());
            visit.report.findings.add(rules::CALL_UNKNOWN_TOOL, text::unknown("tool", tool, listed));
        }
        return;
    };
    let parsed =
        |json: &Option<RawJson>| json.as_ref().and_then(|json| json.text().parse().ok()).unwrap_or(Value::Null);
    let mirrored = headers::for_call(tool, &parsed(&declared.input_schema), &call.arguments);
    let started = Instant::now();
    let answer =
        channel.request_with(visit, METHOD, json!({"name": tool, "arguments": call.arguments}), mirrored).await;
    match answer.and_then(|answer| answer.result().map(drop).map(|()| answer)) {
        Ok(answer) => {
            answer.credit(&mut visit.report, &types::mcp::ENVELOPE, Loss::Part);
            if let Some(outcome) =
                judge(&mut visit.report, channel, &answer, &parsed(&declared.details)["outputSchema"])
            {
                visit.report.time(CallKind::Real, METHOD, outcome, answer.latency);
            }
        }
        // A call takes a new connection, and so perhaps another replica.
        Err(miss) if miss.rule() == Some(rules::SESSION_LOST) => {
            visit.time_miss(CallKind::Real, METHOD, &miss, started.elapsed());
            let defect = Defect::new(rules::SESSION_LOST, miss.seen()).breaks(visit.report.audience, Loss::Part);
            visit.report.record(defect, &miss.exchange);
        }
        Err(miss) => visit.conclude_call(CallKind::Real, METHOD, miss, started.elapsed()).await,
    }
}

/// `None` where the tool asked to be paid instead of running.
fn judge(report: &mut Report, channel: &Channel, answer: &Answer, output_schema: &Value) -> Option<CallOutcome> {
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
    let mut findings = Findings::default();
    Reading::of_result(METHOD, report.audience, Loss::Part).check(&channel.results().call, result, &mut findings);
    if let Some(defect) = output_defect(output_schema, &result["structuredContent"]) {
        findings.record(defect.breaks(report.audience, Loss::Part));
    }
    report.record_all(findings, &answer.exchange);
    Some(if result["content"].is_array() { CallOutcome::Completed } else { CallOutcome::Failed })
}

fn output_defect(schema: &Value, content: &Value) -> Option<Defect> {
    const POINTER: &str = "/result/structuredContent";
    if schema.is_object() && content.is_null() {
        let seen = "the tool declares an output schema but returned no structured content";
        return Some(Defect::new(rules::OUTPUT_SCHEMA, seen).at(POINTER));
    }
    // One that does not compile was reported with the list.
    let validator = jsonschema::options().offline().build(Some(schema).filter(|schema| schema.is_object())?).ok()?;
    let error = validator.validate(content).err()?;
    // Findings are public, and the result is not.
    let seen = format!("the result does not fit the tool's output schema: {}", error.masked());
    Some(Defect::new(rules::OUTPUT_SCHEMA, seen).at(&format!("{POINTER}{}", error.instance_path())))
}
