//! What monitors, feed readers and READMEs fetch.

use askama::Template;
use assay_model::watch::Trouble;
use assay_model::{Status, text};
use assay_service::Service;
use assay_service::views::{Alert, FleetMember};
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use jiff::Timestamp;
use serde::Deserialize;

use crate::extract::{Caller, Name, Params};
use crate::{App, Problem, discovery};

type Gauge = (&'static str, &'static str, fn(&FleetMember) -> Option<f64>);

/// What is unmeasured has no sample.
const OF_EACH_AGENT: [Gauge; 9] = [
    ("up", "Whether its last probe found it up.", |it| it.agent.status.is_up().map(f64::from)),
    ("score", "Its operational score.", |it| it.agent.operational_score),
    ("uptime_ratio", "Its uptime over 30 days.", |it| it.agent.uptime_30d),
    ("p95_latency_seconds", "Its P95 latency over 30 days.", |it| {
        it.agent.p95_latency_ms.map(|ms| f64::from(ms) / 1000.0)
    }),
    ("last_probe_timestamp_seconds", "When it was last probed.", |it| {
        it.agent.last_probed_at.map(|at| at.as_second() as f64)
    }),
    ("open_incidents", "Its incidents that are not over.", |it| Some(it.troubles.len() as f64)),
    ("credentials_rejected", "Whether it has turned its credentials away.", |it| {
        Some(it.troubles.contains(&Trouble::CredentialsRejected).into())
    }),
    ("unapproved_drift", "Whether what it offers has changed without approval.", |it| Some(it.unapproved_drift.into())),
    ("withdrawn", "Whether the policy has withdrawn it.", |it| Some(it.agent.withdrawn.is_some().into())),
];

pub(crate) fn router() -> Router<App> {
    Router::new()
        .route("/metrics", get(metrics))
        .route("/alerts.atom", get(feed))
        .route("/agents/{handle}/badge.svg", get(badge))
}

pub(crate) async fn readiness(State(service): State<Service>) -> (StatusCode, &'static str) {
    if service.is_ready().await {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the index is loading, or its database does not answer\n")
    }
}

/// Only the fleet has series of its own, since strangers could make any number.
async fn metrics(State(service): State<Service>, Caller(viewer): Caller) -> Result<Response, Problem> {
    let (stats, fleet, mut page) = (service.stats(viewer).await?, service.fleet(viewer).await?, String::new());
    let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, f64)>| {
        page += &format!("# HELP assay_{name} {help}\n# TYPE assay_{name} {kind}\n");
        page.extend(samples.into_iter().map(|(labels, value)| format!("assay_{name}{labels} {value}\n")));
    };
    let alone = |value: u64| vec![(String::new(), value as f64)];
    family(
        "build_info",
        "gauge",
        "The version that is running.",
        vec![(format!("{{version=\"{}\"}}", env!("CARGO_PKG_VERSION")), 1.0)],
    );
    family("indexed_agents", "gauge", "Agents in the index.", alone(stats.total));
    family("endpoints", "gauge", "Their endpoints.", alone(stats.endpoints));
    let by_status = stats.by_status.iter().map(|(status, count)| (format!("{{status=\"{status}\"}}"), *count as f64));
    family("agents", "gauge", "Agents with an endpoint, by status.", by_status.collect());
    family("probes_total", "counter", "Probes that this process has stored.", alone(service.probes_stored()));
    for (name, help, value) in OF_EACH_AGENT {
        let labels = |it: &FleetMember| {
            let owner = text::excerpt(it.agent.provider.as_deref().unwrap_or_default(), 100)
                .replace('\\', "\\\\")
                .replace('"', "\\\"");
            format!("{{agent=\"{}\",owner=\"{owner}\"}}", it.agent.handle)
        };
        family(
            &format!("agent_{name}"),
            "gauge",
            help,
            fleet.agents.iter().filter_map(|it| Some((labels(it), value(it)?))).collect(),
        );
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page).into_response())
}

#[derive(Template)]
#[template(path = "alerts.xml")]
struct Feed {
    base: String,
    updated: Timestamp,
    alerts: Vec<Alert>,
}

impl Feed {
    /// XML has no way to write a control character, or these two.
    fn line(&self, text: &str) -> String {
        text::excerpt(text, 5000).replace(['\u{fffe}', '\u{ffff}'], "")
    }
}

async fn feed(State(app): State<App>, Caller(viewer): Caller, headers: HeaderMap) -> Result<Response, Problem> {
    let alerts = app.service.alerts(viewer).await?;
    let updated = alerts.first().map(|alert| alert.timestamp).unwrap_or_default();
    typed("application/atom+xml; charset=utf-8", &Feed { base: discovery::base_url(&app, &headers), updated, alerts })
}

#[derive(Deserialize)]
struct BadgeQuery {
    #[serde(default)]
    show: Shown,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shown {
    #[default]
    Status,
    Uptime,
    Score,
}

#[derive(Template)]
#[template(path = "badge.svg", escape = "html")]
struct Badge {
    label: &'static str,
    value: String,
    colour: &'static str,
    widths: [usize; 2],
}

async fn badge(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(name): Name,
    Params(BadgeQuery { show }): Params<BadgeQuery>,
) -> Result<Response, Problem> {
    const GOOD: f64 = 0.9;
    const FAIR: f64 = 0.6;
    let agent = service.summary(&name, viewer).await?;
    let (label, reading) = match show {
        Shown::Status => {
            let health = |is_up: bool| if agent.status == Status::Degraded { FAIR } else { f64::from(is_up) };
            ("assay", agent.status.is_up().map(|is_up| (agent.status.to_string().replace('_', " "), health(is_up))))
        }
        Shown::Uptime => ("uptime", agent.uptime_30d.map(|uptime| (text::percent(uptime), uptime.powi(10)))),
        Shown::Score => (
            "assay score",
            agent
                .operational_score
                .zip(agent.max_score)
                .map(|(score, most)| (format!("{score:.0}/{most}"), score / most)),
        ),
    };
    let (value, colour) = match reading {
        _ if agent.retired => ("retired".to_owned(), "#65625b"),
        None => ("unmeasured".to_owned(), "#65625b"),
        Some((value, GOOD..)) => (value, "#1a7f4b"),
        Some((value, FAIR..)) => (value, "#9a6700"),
        Some((value, _)) => (value, "#c12f3b"),
    };
    typed(
        "image/svg+xml",
        &Badge { widths: [label, &value].map(|text| 12 + text.len() * 13 / 2), label, value, colour },
    )
}

fn typed(content_type: &'static str, template: &impl Template) -> Result<Response, Problem> {
    let body = template.render().map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, content_type)], body).into_response())
}
