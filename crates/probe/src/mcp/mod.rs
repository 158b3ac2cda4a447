//! MCP, in every revision and transport.

mod call;
mod channel;
mod conversation;
mod headers;
mod lists;
mod opening;
mod teardown;
mod tools;
mod transport;

use assay_model::McpDialect;
pub(crate) use teardown::{Sessions, close_sessions};

use crate::clients::{self, Clients};
use crate::findings::{Defect, Loss};
use crate::rules;
use crate::visit::Visit;
use conversation::{Conversation, Failure};
use opening::Opening;

const STATELESS_REVISION: &str = "2026-07-28";
/// Newest first.
const HANDSHAKE_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The clients that never try `server/discover` unless they are told to.
const OPEN_WITH_HANDSHAKE: Clients = clients::MCP.except(clients::PYTHON_2);

pub(crate) async fn probe(visit: &mut Visit<'_>) {
    visit.report.judged_by(clients::MCP);
    let opening = match opening::open(visit).await {
        Ok(opening) => opening,
        Err(miss) => return visit.conclude(miss).await,
    };
    let outcome = match opening::open_stateless_too(visit, &opening).await {
        Some(stateless) => converse_in_both_eras(visit, opening, stateless).await,
        None if opening.channel.dialect == McpDialect::Stateless => {
            let outcome = Conversation::hold(visit, opening, clients::PYTHON_2).await;
            // What breaks the one client may break the others, which only a handshake would show.
            visit.memory.thorough_at.take_if(|_| visit.report.findings.has_error());
            outcome
        }
        None => Conversation::hold(visit, opening, clients::MCP).await,
    };
    match outcome {
        Ok(conversation) => conversation.finish(visit).await,
        Err(failure) => failure.conclude(visit).await,
    }
}

/// Each client takes its own way in, so a fault on one way breaks only those that take it. Where the
/// two are alike, later probes take just the stateless one, which is the cheaper.
async fn converse_in_both_eras(
    visit: &mut Visit<'_>,
    handshake: Opening,
    stateless: Opening,
) -> Result<Conversation, Failure> {
    let stateless = Conversation::hold(visit, stateless, clients::PYTHON_2).await;
    let without_handshake = visit.report.findings.summary();
    let handshake = Conversation::hold(visit, handshake, OPEN_WITH_HANDSHAKE).await;
    let are_alike = handshake.is_ok() && stateless.is_ok() && visit.report.findings.summary() == without_handshake;
    visit.memory.thorough_at.take_if(|_| !are_alike);
    let (conversation, failure, stranded) = match (stateless, handshake) {
        (Ok(stateless), Ok(_)) => return Ok(stateless),
        (Ok(stateless), Err(failure)) if failure.miss.is_fault() => (stateless, failure, OPEN_WITH_HANDSHAKE),
        (Err(failure), Ok(handshake)) => (handshake, failure, clients::PYTHON_2),
        (_, Err(failure)) => return Err(failure),
    };
    if failure.miss.is_fault() {
        let defect = Defect::new(rules::LIST_FAILED, format!("in {}, {}", failure.revision, failure.seen()));
        visit.report.audience = stranded;
        visit
            .report
            .record(defect.fix(rules::RPC_ERROR.fix).breaks(stranded, Loss::Everything), &failure.miss.exchange);
    }
    Ok(conversation)
}
