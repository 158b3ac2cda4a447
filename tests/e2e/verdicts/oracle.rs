//! The official clients, as the judges of whether a server can be used.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};

use assay_model::{Protocol, Status};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each client's name in `breaks`, and its environment, script and argument in `tests/peers`.
const CLIENTS: [(Protocol, &str, [&str; 3]); 7] = [
    (Protocol::Mcp, "mcp-typescript-1", ["node", "oracle.mjs", "mcp-1"]),
    (Protocol::Mcp, "mcp-typescript-2", ["node", "oracle.mjs", "mcp-2"]),
    (Protocol::Mcp, "mcp-python-1", ["previous", "oracle.py", "mcp"]),
    (Protocol::Mcp, "mcp-python-2", ["current", "oracle.py", "mcp"]),
    (Protocol::A2a, "a2a-javascript-1", ["node", "oracle.mjs", "a2a"]),
    (Protocol::A2a, "a2a-python-1", ["current", "oracle.py", "a2a"]),
    (Protocol::A2a, BEFORE_A2A_1, ["previous", "oracle.py", "a2a"]),
];
const BEFORE_A2A_1: &str = "a2a-python-0.3";

/// A server, and what a client needs to know to use it.
#[derive(Debug, Clone, Serialize)]
pub struct Server {
    pub url: String,
    #[serde(skip)]
    pub protocol: Protocol,
    /// A client of A2A 0.3 is no judge of a later agent.
    #[serde(skip)]
    pub is_a2a_1: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

#[derive(Debug, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    #[expect(dead_code, reason = "it is shown when a test fails")]
    error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Works,
    /// It listed the tools, and then something else failed.
    Partly,
    Refuses,
}

/// How each client fared with one server.
#[derive(Debug, Default)]
pub struct Judgement(pub BTreeMap<&'static str, Attempt>);

impl Server {
    pub fn new(url: String, protocol: Protocol) -> Self {
        Self { url, protocol, is_a2a_1: false, card: None, tool: None, arguments: None }
    }
}

impl Judgement {
    pub fn failing(&self) -> BTreeSet<&str> {
        self.0.iter().filter(|(_, attempt)| attempt.outcome != Outcome::Works).map(|(client, _)| *client).collect()
    }

    pub fn is_unusable(&self) -> bool {
        self.0.values().all(|attempt| attempt.outcome == Outcome::Refuses)
    }

    pub fn label(&self) -> &'static str {
        match (self.failing().is_empty(), self.is_unusable()) {
            (true, _) => "works",
            (_, false) => "flawed",
            (_, true) => "broken",
        }
    }

    /// How a report of `assay check` differs from this, worst first.
    pub fn disagreement(&self, report: &Value) -> Option<&'static str> {
        let status: Status = report["status"].as_str().unwrap().parse().unwrap();
        let is_routable = matches!(status, Status::Operational | Status::Degraded);
        if status == Status::Operational && !self.failing().is_empty() {
            Some("a client fails, yet it is operational")
        } else if status.is_up() == Some(false) && !self.is_unusable() {
            Some("a client can use it, yet it is down")
        } else if is_routable && self.is_unusable() {
            Some("no client can use it, yet it is up")
        } else if status != Status::Operational && self.failing().is_empty() {
            Some("every client works, yet it is not operational")
        } else if status == Status::Degraded && broken_clients(report) != self.failing() {
            Some("`breaks` names other clients")
        } else {
            None
        }
    }
}

fn broken_clients(report: &Value) -> BTreeSet<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter_map(|finding| finding["breaks"].as_array()).flatten().filter_map(Value::as_str).collect()
}

/// Connects every client to every server of its protocol. `variables` are added to the clients' environment.
pub async fn judge(servers: &[Server], variables: &[(&str, String)]) -> Vec<Judgement> {
    let runs = CLIENTS.map(async |(protocol, client, launcher)| {
        let is_for_it = |server: &Server| server.protocol == protocol && !(server.is_a2a_1 && client == BEFORE_A2A_1);
        let (positions, asked): (Vec<usize>, Vec<&Server>) =
            servers.iter().enumerate().filter(|(_, server)| is_for_it(server)).unzip();
        let attempts = attempts(launcher, &asked, variables).await;
        positions.into_iter().zip(attempts).map(move |(position, attempt)| (position, client, attempt))
    });
    let mut judgements: Vec<Judgement> = servers.iter().map(|_| Judgement::default()).collect();
    for (position, client, attempt) in join_all(runs).await.into_iter().flatten() {
        judgements[position].0.insert(client, attempt);
    }
    judgements
}

/// For a server that Python's clients would themselves kill.
pub async fn typescript_works(url: &str) -> bool {
    let (_, _, launcher) = CLIENTS[0];
    attempts(launcher, &[&Server::new(url.to_owned(), Protocol::Mcp)], &[]).await[0].outcome == Outcome::Works
}

async fn attempts(launcher: [&str; 3], servers: &[&Server], variables: &[(&str, String)]) -> Vec<Attempt> {
    let [environment, script, argument] = launcher;
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&serde_json::to_vec(servers).unwrap()).and_then(|()| input.rewind()).unwrap();
    let mut command = assay_testkit::script(environment, script);
    command.arg(argument).envs(variables.to_vec()).stdin(input);
    let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    let attempts: Vec<Attempt> = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{launcher:?}: {}", String::from_utf8_lossy(&output.stderr)));
    assert_eq!(attempts.len(), servers.len(), "{launcher:?}");
    attempts
}
