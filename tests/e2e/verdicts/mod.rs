//! The verdict suite: odd servers, each probed with `assay check` and no hint of its protocol, and
//! each put to the official clients. The tables in `docs/verdicts.md` are this suite's output.

mod a2a;
mod differential;
mod gates;
mod harm;
mod hostile;
mod mcp;
pub mod mocks;
mod mutants;
mod oracle;
mod sdks;
mod sessions;
pub mod tls;
mod validation;

use assay_model::{Protocol, Status};
use axum::Router;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::docs::{assert_table, head};
use oracle::{Judgement, Server};

struct Case {
    name: &'static str,
    /// The status, and then the code of the first finding if there must be one.
    verdict: &'static str,
    /// Starts the server, and gives its URL.
    start: BoxFuture<'static, String>,
    options: &'static str,
    /// What the first finding, with its fix, must say.
    words: &'static str,
    also: fn(&Value) -> bool,
    /// Why the verdict does not follow the official clients.
    departure: Option<&'static str>,
    /// No client is sent to it: it would fill their memory, or they would fare by chance.
    is_untried: bool,
    is_a2a_1: bool,
}

fn case(name: &'static str, verdict: &'static str, path: &'static str, server: Router) -> Case {
    started(name, verdict, async move { assay_testkit::serve(server).await + path })
}

fn started(name: &'static str, verdict: &'static str, start: impl Future<Output = String> + Send + 'static) -> Case {
    let start = start.boxed();
    Case {
        name,
        verdict,
        start,
        options: "",
        words: "",
        also: |_| true,
        departure: None,
        is_untried: false,
        is_a2a_1: false,
    }
}

impl Case {
    fn with(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    /// For a server that makes the prober wait out a limit.
    fn impatient(self) -> Self {
        self.with("--set limits.reply_time=2s --set limits.probe_time=6s")
    }

    fn saying(self, words: &'static str) -> Self {
        Self { words, ..self }
    }

    fn and(self, also: fn(&Value) -> bool) -> Self {
        Self { also, ..self }
    }

    fn because(self, reason: &'static str) -> Self {
        Self { departure: Some(reason), ..self }
    }

    fn of_a2a_1(self) -> Self {
        Self { is_a2a_1: true, ..self }
    }

    fn untried(self) -> Self {
        Self { is_untried: true, ..self }
    }

    /// What is wrong with the verdict, if anything.
    async fn complaint(mut self, assay: &Assay) -> Option<String> {
        const MOST_MEGABYTES: u64 = 80;
        let url = (&mut self.start).await;
        let finished = assay.run(&format!("check --json {url} {}", self.options)).await;
        let (report, memory) = (finished.json(), finished.peak_megabytes);
        let (status, first) = (report["status"].as_str().unwrap(), &report["findings"][0]);
        let verdict = format!("{status} {}", first["code"].as_str().unwrap_or_default());
        let is_right = verdict.trim() == self.verdict
            && format!("{} {}", first["seen"], first["fix"]).contains(self.words)
            && (self.also)(&report)
            && (finished.code == Some(0)) == (status == "operational");
        let is_bounded = memory.map_or(!cfg!(target_os = "linux"), |memory| memory < MOST_MEGABYTES);
        println!("{:>3} MB  {}", memory.unwrap_or_default(), self.name);
        let findings = assay_model::text::excerpt(&report["findings"].to_string(), 600);
        (!is_right || !is_bounded)
            .then(|| format!("{}: expected {}, got {verdict} in {memory:?} MB: {findings}", self.name, self.verdict))
    }

    /// Its row of the table, and how it differs from the clients if that is not as it says.
    async fn row(&self, assay: &Assay, url: &str, clients: &Judgement) -> (Vec<String>, Option<String>) {
        let (status, code) = self.verdict.split_once(' ').unwrap_or((self.verdict, ""));
        let report = match status {
            "degraded" => assay.run(&format!("check --json {url} {}", self.options)).await.json(),
            _ => json!({"status": status}),
        };
        let disagreement = clients.disagreement(&report).filter(|_| !self.is_untried);
        let is_hidden = status.parse::<Status>().is_ok_and(|status| status.is_gated() || status == Status::Unknown);
        let label = match clients.label() {
            _ if self.is_untried => "not tried".to_owned(),
            "broken" if is_hidden => "kept out".to_owned(),
            "flawed" => format!("flawed for {}", Vec::from_iter(clients.failing()).join(", ")),
            label => label.to_owned(),
        };
        let complaint = (disagreement.is_some() != self.departure.is_some())
            .then(|| format!("{}: {disagreement:?}, with {report} for {clients:?}", self.name));
        let (code, reason) = (format!("`{code}`").replace("``", ""), self.departure.unwrap_or_default());
        (vec![self.name.to_owned(), label, format!("`{status}`"), code, reason.to_owned()], complaint)
    }
}

async fn trusting_assay() -> Assay {
    let mut assay = Assay::new().await;
    assay.write("trusted.pem", tls::trusted_pem());
    assay.variables.push(("SSL_CERT_FILE", assay.database.folder.path().join("trusted.pem").display().to_string()));
    assay
}

async fn assert_verdicts(cases: Vec<Case>) {
    let assay = trusting_assay().await;
    let complaints: Vec<_> = stream::iter(cases).map(|case| case.complaint(&assay)).buffered(2).collect().await;
    let complaints: Vec<String> = complaints.into_iter().flatten().collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn mcp_cases() -> Vec<Case> {
    mcp::cases().into_iter().chain(sessions::cases()).collect()
}

fn transport_cases() -> Vec<Case> {
    hostile::cases().into_iter().chain(tls::cases()).collect()
}

/// What a client is given: it reads the protocol, the card's path and the tool off the case, as its user would.
fn for_clients(table: &str, case: &Case, url: &str) -> Server {
    let is_mcp = table == "mcp" || url.contains("/mcp") || url.ends_with("/paid");
    if is_mcp && table != "a2a" {
        let option = |name: &str| case.options.split_once(name)?.1.split_whitespace().next();
        let (tool, arguments) =
            (option("--tool").map(str::to_owned), option("--arguments").map(|it| it.parse().unwrap()));
        return Server { tool, arguments, ..Server::new(url.to_owned(), Protocol::Mcp) };
    }
    let base = ["/rpc", "/a2a"].iter().find_map(|endpoint| url.strip_suffix(endpoint)).unwrap_or(url);
    let (base, card) = match base.match_indices('/').nth(2).filter(|_| base.to_lowercase().contains("card")) {
        Some((origin_ends, _)) => (&base[..origin_ends], Some(base[origin_ends..].to_owned())),
        None => (base, None),
    };
    Server { card, is_a2a_1: case.is_a2a_1, ..Server::new(base.to_owned(), Protocol::A2a) }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn odd_mcp_servers() {
    assert_verdicts(mcp_cases()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn odd_a2a_agents() {
    assert_verdicts(a2a::cases()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn logins_paywalls_and_limits() {
    assert_verdicts(gates::cases()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn hostile_servers_and_broken_transports() {
    assert_verdicts(transport_cases()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the official SDKs"]
async fn peers_agree_with_the_verdicts_on_odd_servers() {
    let assay = trusting_assay().await;
    let mut tables =
        [("mcp", mcp_cases()), ("a2a", a2a::cases()), ("gates", gates::cases()), ("hostile", transport_cases())];
    let (mut urls, mut servers) = (Vec::new(), Vec::new());
    for (table, cases) in &mut tables {
        for case in cases {
            let url = (&mut case.start).await;
            servers.extend((!case.is_untried).then_some(for_clients(table, case, &url)));
            urls.push(url);
        }
    }
    let trusted = assay.variables.last().unwrap().1.clone();
    let judgements =
        oracle::judge(&servers, &[("SSL_CERT_FILE", trusted.clone()), ("NODE_EXTRA_CA_CERTS", trusted)]).await;
    let (mut judgements, mut urls, mut complaints, mut pages) =
        (judgements.into_iter(), urls.iter(), Vec::new(), Vec::new());
    for (table, cases) in &tables {
        let mut rows = Vec::new();
        for case in cases {
            let clients = if case.is_untried { Judgement::default() } else { judgements.next().unwrap() };
            let (row, complaint) = case.row(&assay, urls.next().unwrap(), &clients).await;
            rows.push(row);
            complaints.extend(complaint);
        }
        pages.push((table, rows));
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    for (table, rows) in pages {
        let titles = ["Server", "By the official clients", "Verdict", "First finding", "Why they differ"];
        assert_table("verdicts.md", table, head(titles).chain(rows));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the official SDKs"]
async fn peers_of_every_generation() {
    sdks::judge_all().await;
}
