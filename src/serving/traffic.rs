//! What a server is about to do to the network, for its operator to read as it starts.

use std::time::Duration;

use assay_model::{Period, text};
use assay_service::{CollectorSettings, Settings, SourceSettings};
use assay_sources::Key;
use assay_store::Database;

use super::Duties;
use crate::terminal::Text;

/// The official MCP Registry's remote servers, as counted in September 2026.
const ENDPOINTS_IN_REGISTRY: u64 = 16_000;
const REQUESTS_PER_PROBE: f64 = 4.0;

/// How much a server will send once it has crawled, and how to make it less. `None` if it crawls no public registry.
pub(super) fn forecast(settings: &Settings, endpoints: u64, duties: Duties) -> Option<String> {
    let is_registry = |source: &SourceSettings| source.name == "mcp-registry" && source.url.is_none();
    let endpoints = endpoints.max(ENDPOINTS_IN_REGISTRY);
    let per_hour =
        endpoints as f64 * REQUESTS_PER_PROBE * Duration::from_hours(1).div_duration_f64(settings.probe_interval);
    let step = 10_f64.powf(per_hour.log10().floor() - 1.0);
    (duties.jobs && settings.enabled_sources().any(is_registry)).then(|| {
        format!(
            "about {} requests an hour once the registries are read, to some {} endpoints of strangers. \
            For less, raise `probe.interval` (twice as long halves it), or start with --no-public-sources",
            text::thousands(((per_hour / step).round() * step) as u64),
            text::thousands(endpoints)
        )
    })
}

pub(super) fn summarise(settings: &Settings, database: &Database, endpoints: u64, duties: Duties) -> Text {
    let mut summary = Text::default();
    summary.field("Database", &database.to_string());
    match &settings.model {
        Some(model) => summary.field("Model", &format!("{model}, embedding in the background")),
        None => summary.field("Search", "by words; start with --semantic to search by meaning too"),
    }
    if !duties.jobs {
        summary.field("Jobs", "off: nothing is crawled, probed or collected on a schedule");
        return summary;
    }
    for source in settings.sources.iter().filter(|source| settings.is_enabled(source)) {
        let at = Some(source.address()).filter(|address| !address.is_empty()).map(|address| format!(" at {address}"));
        let every = || {
            format!(
                "{}, every {}",
                at.unwrap_or_default(),
                Period(settings.crawl_interval * source.kind.about().intervals)
            )
        };
        summary.field(
            "Source",
            &(source.name.clone()
                + &source.need().map_or_else(every, |need| format!(" {}", need.advice(&source.name)))),
        );
    }
    if !settings.fleet.members.is_empty() {
        summary.field(
            "Fleet",
            &format!(
                "{}, reloaded when the settings file changes",
                text::count(settings.fleet.members.len() as u64, "agent")
            ),
        );
    }
    if settings.packages.enabled && duties.jobs {
        let every = Period(settings.packages.interval);
        summary
            .field("Packages", &format!("installed and started in a sandbox, one at a time, and again every {every}"));
    }
    if settings.enabled_sources().next().is_none() {
        summary.field("Sources", "none; add agents with `assay add` or `assay import`");
    }
    let collectors = || settings.enabled_collectors();
    let names =
        |collectors: Vec<&CollectorSettings>| collectors.iter().map(|it| it.kind.name).collect::<Vec<_>>().join(", ");
    if collectors().next().is_some() {
        let whose = if collectors().all(|it| settings.collects_for_all(it)) { "all agents" } else { "the catalog" };
        summary.field("Signals", &format!("for {whose}, hourly to weekly, from {}", names(collectors().collect())));
    }
    let keyless: Vec<_> =
        collectors().filter(|it| it.kind.key != Key::None && it.key.is_none() && it.url.is_none()).collect();
    if !keyless.is_empty() {
        summary.field("No key", &format!("{}, which give less or are slower without one", names(keyless)));
    }
    let locked_out: Vec<_> =
        settings.collectors.iter().filter(|it| settings.is_collecting(it) && it.needs_key()).collect();
    if !locked_out.is_empty() {
        summary.field("Not heard", &format!("{}, for want of a key", names(locked_out)));
    }
    if let Some(node) = &settings.ledger.rpc_url {
        summary.field(
            "Chain",
            &format!("ERC-8004 events from {}, every {}", node.authority(), Period(settings.ledger.chain_interval)),
        );
    }
    let own = settings.fleet.members.values().map(|member| 1.0 / member.interval.as_secs_f64());
    let others = endpoints.saturating_sub(own.len() as u64) as f64 / settings.probe_interval.as_secs_f64();
    let (but, per_hour) = (
        if own.len() > 0 { " or as the fleet says" } else { "" },
        ((others + own.sum::<f64>()) * 3600.0).round() as u64,
    );
    let so_far = (endpoints > 0)
        .then(|| format!("; with {}, about {} an hour", text::count(endpoints, "endpoint"), text::thousands(per_hour)));
    let probes = format!(
        "each endpoint every {}{but}, in a few requests{}",
        Period(settings.probe_interval),
        so_far.unwrap_or_default()
    );
    summary.field("Probes", if duties.probes { &probes } else { "left to `assay worker`" });
    forecast(settings, endpoints, duties).iter().for_each(|traffic| summary.field("Traffic", traffic));
    // About one endpoint in twenty never answers. It holds its place for five time limits, but is soon probed less
    // often, so two are allowed for.
    let (per_second, wait) = (per_hour as f64 / 3600.0, settings.probe_limits.reply.time.as_secs_f64() / 10.0 + 0.5);
    if duties.probes
        && (per_second > settings.probe_rate as f64 || per_second * wait > settings.probe_concurrency as f64)
    {
        summary.field(
            "Capacity",
            "too low for one process to keep up; raise `probe.concurrency` and `probe.rate`, or add workers",
        );
    }
    if settings.net.policy.offline {
        summary.field("Network", "offline: only loopback is contacted");
    } else {
        summary.field(
            "Pacing",
            &format!(
                "one probe at a time for each stranger's domain, {} apart, and at most {} in {}",
                Period(settings.strangers_pause()),
                settings.domain_budget,
                Period(settings.probe_interval)
            ),
        );
        summary.field(
            "Contact",
            settings.net.contact.as_deref().unwrap_or("none; set `contact`, so that the hosts you probe can reach you"),
        );
    }
    if settings.call.message.is_some() || settings.call.tool.is_some() {
        summary.field("Real calls", "on for every agent, strangers' included; they may act or cost money");
    }
    summary
}
