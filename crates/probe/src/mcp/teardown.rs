//! Closing the sessions that a probe opened. Left open, each one holds the server's memory.

use assay_model::Teardown;
use assay_net::Request;
use http::Method;

use super::channel::REVISION_HEADER;
use crate::rules;
use crate::visit::{SESSION_HEADER, Visit};

pub(crate) async fn close_sessions(visit: &mut Visit<'_>) {
    const MOST_SESSIONS: usize = 8;
    /// The SDKs that closing a session can break speak nothing newer.
    const LAST_FRAGILE_REVISION: &str = "2025-03-26";
    let probe = &visit.report.probe;
    visit.memory.teardown = match visit.memory.teardown {
        _ if probe.protocol_version.as_deref() > Some(LAST_FRAGILE_REVISION) => Teardown::Harmless,
        Teardown::Tried if visit.report.spoke => Teardown::Harmless,
        Teardown::Tried if probe.http_status == Some(500) => Teardown::Harmful,
        Teardown::Untried if visit.report.spoke && !visit.mcp_sessions.is_empty() => Teardown::Tried,
        unchanged => unchanged,
    };
    if visit.memory.teardown == Teardown::Harmful {
        return visit
            .report
            .findings
            .add(rules::TEARDOWN_HARMFUL, "the server answered 500 after a session was closed");
    }
    for (url, id) in visit.mcp_sessions.iter().take(MOST_SESSIONS) {
        let mut request = Request::new(Method::DELETE, url.clone()).header(SESSION_HEADER, id);
        if let Some(revision) = &probe.protocol_version {
            request = request.header(REVISION_HEADER, revision);
        }
        if let Ok(response) = visit.session.send(request).await {
            response.finish().await;
        }
    }
}
