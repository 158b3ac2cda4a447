//! Text to copy. An agent's address is a stranger's, so each language quotes it in its own way.

use assay_model::{Protocol, StartTest, Transport};
use assay_service::views::{AgentDetail, AgentSummary, Capabilities, EndpointDetail};
use assay_service::{Credentials, Fleet};
use serde_json::{Value, json};

use crate::pages::format::quoted;

/// What it is for, and the text.
pub(super) type Snippet = (&'static str, String);

/// What the user replaces with a token of their own.
pub(super) const TOKEN: &str = "YOUR_TOKEN";
const AUTHORIZATION: &str = "Authorization";

/// The names of the headers that the operator's probes send, or else the usual one where it asks for a login.
pub(super) fn needed_headers(fleet: &Fleet, detail: &AgentDetail) -> Vec<String> {
    let member = detail.endpoints.first().and_then(|best| fleet.members.get(&best.url.key()));
    let Credentials { headers, bearer, oauth, .. } =
        member.map(|member| member.credentials.clone()).unwrap_or_default();
    let has_token =
        bearer.is_some() || oauth.is_some() || (headers.is_empty() && detail.ranked.agent.auth_required == Some(true));
    headers.iter().map(|(name, _)| name.to_string()).chain(has_token.then(|| AUTHORIZATION.to_owned())).collect()
}

pub(super) fn to_connect(
    agent: &AgentSummary,
    endpoint: &EndpointDetail,
    capabilities: &Capabilities,
    headers: &[String],
) -> Vec<Snippet> {
    let (probe, name) = (endpoint.latest_probe.as_ref(), agent.handle.as_str());
    let url = probe.and_then(|probe| probe.call_url.as_ref()).unwrap_or(&endpoint.url).to_string();
    let transport = probe.and_then(|probe| probe.transport);
    let value = |name: &str| {
        if name.eq_ignore_ascii_case(AUTHORIZATION) { format!("Bearer {TOKEN}") } else { TOKEN.to_owned() }
    };
    let flags: String =
        headers.iter().map(|name| format!(" --header {}", quoted(&format!("{name}: {}", value(name))))).collect();
    let with_headers = |mut server: Value| {
        headers.iter().for_each(|name| server["headers"][name] = value(name).into());
        server
    };
    let mut snippets = Vec::new();
    match agent.protocol {
        Some(Protocol::Mcp) => {
            let kind = if transport == Some(Transport::Sse) { "sse" } else { "http" };
            let (for_vscode, for_cursor) =
                (with_headers(json!({"type": kind, "url": url})), with_headers(json!({"url": url})));
            snippets.extend([
                ("VS Code: .vscode/mcp.json", format!("{:#}", json!({"servers": {name: for_vscode}}))),
                ("Cursor: .cursor/mcp.json", format!("{:#}", json!({"mcpServers": {name: for_cursor}}))),
                ("Claude Code", format!("claude mcp add --transport {kind} {name} {}{flags}", quoted(&url))),
            ]);
        }
        Some(Protocol::A2a) => {
            let is_current =
                probe.and_then(|probe| probe.protocol_version.as_deref()).is_some_and(|it| it.starts_with('1'));
            snippets
                .extend(message(&url, transport, is_current).map(|command| ("Send it a message", command + &flags)));
            let card = capabilities.declaration.card_url.iter();
            snippets.extend(card.map(|card| ("Read its card", format!("curl {}", quoted(card)))));
        }
        None => {}
    }
    snippets.push(("Check it yourself", format!("assay check {}{flags}", quoted(&endpoint.url.to_string()))));
    snippets
}

/// For a package, which runs on the user's own machine.
pub(super) fn to_run(agent: &AgentSummary, StartTest { command, variables, .. }: &StartTest) -> Vec<Snippet> {
    let Some((program, arguments)) = command.split_first() else { return Vec::new() };
    let line = command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    let assignments = |flag: &str| variables.iter().map(|name| format!("{flag}{name}=… ")).collect::<String>();
    let mut server = json!({"command": program, "args": arguments});
    for name in variables {
        server["env"][name] = json!("…");
    }
    let name = agent.handle.as_str();
    vec![
        ("Run it", format!("{}{line}", assignments(""))),
        ("In a client's settings", format!("{:#}", json!({"mcpServers": {name: server}}))),
        ("Check it yourself, with no sandbox", format!("assay check {}-- {line}", assignments("--env "))),
    ]
}

/// In A2A 1.0 if `is_current`, or else in 0.3.
fn message(url: &str, transport: Option<Transport>, is_current: bool) -> Option<String> {
    let call = |method: &str, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let current = json!({"message": {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}});
    let earlier = json!({"message": {"kind": "message", "messageId": "1", "role": "user", "parts": [{"kind": "text", "text": "Hello"}]}});
    let (url, body) = match (transport?, is_current) {
        (Transport::JsonRpc, true) => (url.to_owned(), call("SendMessage", current)),
        (Transport::JsonRpc, false) => (url.to_owned(), call("message/send", earlier)),
        (Transport::HttpJson, true) => (format!("{}/message:send", url.trim_end_matches('/')), current),
        _ => return None,
    };
    let version = if is_current { " -H 'A2A-Version: 1.0'" } else { "" };
    Some(format!("curl {} -H 'Content-Type: application/json'{version} -d {}", quoted(&url), quoted(&body.to_string())))
}

pub(super) fn for_badge(page: &str) -> [Snippet; 2] {
    [
        ("Markdown", format!("[![Status on Assay]({page}/badge.svg)]({page})")),
        ("HTML", format!("<a href=\"{page}\"><img src=\"{page}/badge.svg\" alt=\"Status on Assay\"></a>")),
    ]
}
