//! Finding the dialect that a server speaks.

use assay_model::{Lenient, McpDialect, Transport, text};
use serde_json::json;

use super::channel::{Channel, client_info};
use super::{HANDSHAKE_REVISIONS, STATELESS_REVISION};
use crate::miss::Miss;
use crate::rpc::Answer;
use crate::rules;
use crate::visit::Visit;

const UNSUPPORTED_REVISION: i64 = -32022;

/// Tries the dialect that worked last time, or that the listing names, and then the others.
pub(super) async fn open(visit: &mut Visit<'_>) -> Result<(Channel, Answer), Miss> {
    let listed = (visit.target.transport == Some(Transport::Sse)).then_some(McpDialect::Sse);
    let expected = visit.memory.mcp_dialect.or(listed);
    let mut order = [McpDialect::Stateless, McpDialect::Handshake, McpDialect::Sse];
    order.sort_by_key(|dialect| Some(*dialect) != expected);

    let mut misses: Vec<(McpDialect, Miss)> = Vec::new();
    for dialect in order {
        // A server that ignores the handshake would only hold a stream open too.
        let silent = misses.iter().any(|(tried, miss)| *tried == McpDialect::Handshake && miss.timed_out().is_some());
        if dialect == McpDialect::Sse && silent {
            continue;
        }
        match attempt(visit, dialect).await {
            Ok(opened) => {
                visit.memory.mcp_dialect = Some(dialect);
                return Ok(opened);
            }
            // A gateway may refuse a method that it does not know, or a POST to a stream.
            Err(miss) if dialect == McpDialect::Stateless && matches!(miss.exchange.status, Some(401 | 403)) => {
                misses.push((dialect, miss))
            }
            Err(miss) if miss.rule() == Some(rules::FIREWALL) => misses.push((dialect, miss)),
            Err(miss) if miss.is_final() => {
                // Next time, one request is enough to meet the same gate.
                visit.memory.mcp_dialect =
                    Some(dialect).filter(|_| miss.status().is_gated()).or(visit.memory.mcp_dialect);
                return Err(miss);
            }
            Err(miss) => misses.push((dialect, miss)),
        }
    }
    Err(most_telling(misses, expected.unwrap_or(McpDialect::Handshake)))
}

fn most_telling(mut misses: Vec<(McpDialect, Miss)>, expected: McpDialect) -> Miss {
    let got_somewhere = |(dialect, miss): &(McpDialect, Miss)| {
        *dialect == McpDialect::Sse && (miss.exchange.method == "POST" || miss.rule() == Some(rules::SSE_ENDPOINT))
    };
    let refused = misses.iter().position(|(_, miss)| !miss.is_fault());
    let position = refused
        .or_else(|| misses.iter().position(got_somewhere))
        .or_else(|| misses.iter().position(|(dialect, _)| *dialect == expected));
    misses.swap_remove(position.unwrap_or_default()).1
}

async fn attempt(visit: &mut Visit<'_>, dialect: McpDialect) -> Result<(Channel, Answer), Miss> {
    let url = visit.target.url.as_url().clone();
    let (channel, greeting) = match dialect {
        McpDialect::Stateless => discover(visit, Channel::over_http(dialect, STATELESS_REVISION, url)).await?,
        McpDialect::Handshake => initialize(visit, Channel::over_http(dialect, "", url)).await?,
        McpDialect::Sse => {
            let channel = Channel::over_sse(visit, url).await?;
            initialize(visit, channel).await?
        }
    };
    visit.report.reached = channel.url.clone();
    Ok((channel, greeting))
}

async fn discover(visit: &mut Visit<'_>, mut channel: Channel) -> Result<(Channel, Answer), Miss> {
    let greeting = channel.request(visit, channel.greeting_method(), json!({})).await?;
    let offered = match &greeting.outcome {
        Err(error) if error.code == UNSUPPORTED_REVISION => error.data.strings("supported"),
        _ => greeting.result()?.strings("supportedVersions"),
    };
    if greeting.outcome.is_ok() && offered.iter().any(|revision| revision == STATELESS_REVISION) {
        Ok((channel, greeting))
    } else if !offered.is_empty()
        && offered.iter().all(|revision| revision.as_str() > STATELESS_REVISION && revision.starts_with("20"))
    {
        Err(Miss::defect(
            rules::NEWER_REVISION,
            format!("it speaks only MCP {}", offered.join(", ")),
            &greeting.exchange,
        ))
    } else {
        Err(Miss::defect(
            rules::NOT_PROTOCOL,
            format!("server/discover does not offer {STATELESS_REVISION}"),
            &greeting.exchange,
        ))
    }
}

async fn initialize(visit: &mut Visit<'_>, mut channel: Channel) -> Result<(Channel, Answer), Miss> {
    let method = channel.greeting_method();
    let params = |revision| json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client_info()});
    let [newest, older @ ..] = HANDSHAKE_REVISIONS;
    let mut greeting = channel.request(visit, method, params(newest)).await?;
    // A server should answer with its own revision, but some refuse one that they do not know.
    for revision in older {
        let Err(error) = &greeting.outcome else { break };
        let supported = error.data.strings("supported");
        if supported.iter().any(|known| known == revision)
            || (supported.is_empty() && error.message.to_lowercase().contains("version"))
        {
            greeting = channel.request(visit, method, params(revision)).await?;
        }
    }
    let result = greeting.result()?;
    if ["protocolVersion", "capabilities", "serverInfo"].iter().all(|field| result[*field].is_null()) {
        return Err(Miss::defect(
            rules::NOT_PROTOCOL,
            "the result of initialize has none of MCP's fields",
            &greeting.exchange,
        ));
    }
    channel.revision = text::excerpt(result.text("protocolVersion").unwrap_or(newest), 40);
    Ok((channel, greeting))
}
