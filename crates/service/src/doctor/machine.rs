//! What Assay needs of the machine that it runs on.

use std::ops::Range;
use std::time::Duration;

use assay_model::{Period, text};
use assay_net::{CONTROL_HOST, Client, Policy, Trust};
use assay_store::{Database, Store};
use jiff::Timestamp;
use tokio::time::timeout;
use url::Url;

use super::Verdict;
use crate::packages::open_sandbox;
use crate::{Methodologies, Settings};

const PATIENCE: Duration = Duration::from_secs(10);
/// More makes limits end at the wrong time, and signed statements look stale.
const MOST_SKEW: Duration = Duration::from_mins(2);
const OFFLINE: &str = "offline mode contacts nothing but loopback";

pub(super) fn settings(settings: &Settings) -> Verdict {
    let mut faults = settings.fleet.faults(&settings.prober().client);
    faults.extend(settings.token_faults());
    faults.extend(Methodologies::load(&settings.methodology_files).err().map(|error| error.to_string()));
    faults.extend(settings.read_catalog().err().map(|error| error.to_string()));
    if !faults.is_empty() {
        Verdict::failed(faults.join("; "), "Mend that. `assay settings` shows each value, and where it is from.")
    } else if settings.net.contact.is_none() && settings.public_sources && !settings.net.policy.offline {
        Verdict::warning("no `contact` is set", "Set it to an address at which the hosts that you probe can reach you.")
    } else {
        Verdict::ok("they and the files and secrets that they name can be read")
    }
}

pub(super) async fn database(database: &Database) -> Verdict {
    let write = async {
        let store = Store::open(database).await?;
        let outcome = store.try_writing().await;
        store.close().await;
        outcome
    };
    match write.await {
        Ok(()) => Verdict::ok(format!("{database} can be read and written")),
        Err(error) => Verdict::failed(error, "Mend that, or name another with `--db`."),
    }
}

/// `dates` are those of replies that came during `asking`. A cache may give an old one, so the nearest counts.
pub(super) fn clock(dates: impl Iterator<Item = Timestamp>, asking: Range<Timestamp>) -> Verdict {
    let skew = |date: Timestamp| date.clamp(asking.start, asking.end.max(asking.start)).duration_since(date);
    match dates.map(skew).min_by_key(|skew| skew.abs()) {
        None => Verdict::skipped("no service gave its time"),
        Some(skew) if skew.unsigned_abs() <= MOST_SKEW => Verdict::ok("it agrees with the services' clocks"),
        Some(skew) => {
            let way = if skew.is_positive() { "ahead of" } else { "behind" };
            let seen = format!("it is {} {way} the services' clocks", Period(skew.unsigned_abs()).roughly());
            Verdict::failed(seen, "Have it set from the network, as `timedatectl set-ntp true` does.")
        }
    }
}

pub(super) async fn dns(settings: &Settings) -> Verdict {
    let client = Client::new(settings.net.clone());
    let is_proxied = control_url().is_some_and(|url| client.is_behind_proxy(&url));
    if !settings.net.looks_names_up() {
        return Verdict::skipped(OFFLINE);
    } else if is_proxied && settings.net.trust_proxy {
        return Verdict::skipped("the proxy looks names up");
    }
    let seen = match timeout(PATIENCE, client.resolve(CONTROL_HOST)).await {
        Ok(Ok(addresses)) => match Policy::default().admit(&addresses, false) {
            Ok(_) => return Verdict::ok("it knows outside names"),
            Err(error) => format!("it gives {CONTROL_HOST} an address that strangers may not have: {error}"),
        },
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("it did not answer for {CONTROL_HOST}"),
    };
    let fix = match is_proxied {
        true => "No stranger can be probed. Set `trust_proxy`, if the proxy keeps their URLs from private addresses.",
        false if !settings.net.name_servers.is_empty() => {
            "Check `name_servers`, or leave it unset to use the system's."
        }
        false => "Check /etc/resolv.conf. If this network has a proxy, name it in HTTPS_PROXY.",
    };
    Verdict::failed(seen, fix)
}

pub(super) async fn proxy(settings: &Settings) -> Verdict {
    let client = Client::new(settings.net.clone());
    let sources = settings.enabled_sources().filter_map(|source| source.address().parse::<Url>().ok());
    let Some((proxy, url)) = sources.chain(control_url()).find_map(|url| Some((client.proxy_for(&url)?, url))) else {
        return Verdict::skipped("none is in use");
    };
    let name = &proxy[url::Position::BeforeHost..url::Position::AfterPort];
    match client.try_connect(&url, &Trust::Operator(url.clone()), PATIENCE).await {
        // A fault beyond the proxy is the source's to report.
        Err(error @ assay_net::Error::Proxy(_)) => Verdict::failed(
            format!("{name}: {error}"),
            "Check HTTPS_PROXY and HTTP_PROXY. A password goes in the URL, as http://USER:PASSWORD@HOST:PORT.",
        ),
        _ => Verdict::ok(format!("{name} can be reached")),
    }
}

pub(super) fn certificates(settings: &Settings) -> Verdict {
    match Client::new(settings.net.clone()).count_authorities() {
        0 => Verdict::failed("no authority is trusted", "Install ca-certificates, or name a file in SSL_CERT_FILE."),
        count => Verdict::ok(format!("authorities that are trusted: {}", text::thousands(count as u64))),
    }
}

pub(super) async fn sandbox(settings: &Settings) -> Verdict {
    if !settings.packages.enabled {
        return Verdict::skipped("it is needed only with `packages.enabled`");
    }
    match timeout(PATIENCE, open_sandbox(settings)).await {
        Ok(Ok(_)) => Verdict::ok("it confines a program"),
        Ok(Err(reason)) => {
            Verdict::failed(reason, "Install bubblewrap and allow user namespaces, or turn `packages.enabled` off.")
        }
        Err(_) => Verdict::skipped("another process is using it"),
    }
}

/// It is not downloaded, since that is no small question.
pub(super) async fn model(settings: &Settings) -> Verdict {
    let Some(name) = &settings.model else { return Verdict::skipped("search is by words alone") };
    let mut sealed = settings.net.clone();
    (sealed.policy.offline, sealed.name_servers) = (true, Vec::new());
    let loaded = match assay_semantic::locate(name, assay_semantic::DEFAULT_HUB, &Client::new(sealed)).await {
        Err(assay_semantic::Error::Download { .. }) => {
            return Verdict::warning(format!("{name} is not on this machine yet"), "`assay embed` downloads it.");
        }
        located => located.and_then(|folder| assay_semantic::Model::load(&folder)),
    };
    match loaded {
        Ok(_) => Verdict::ok(format!("{name} loads")),
        Err(error) => {
            Verdict::failed(error, "Name a sentence model or its folder in `search.model`, or leave that unset.")
        }
    }
}

fn control_url() -> Option<Url> {
    format!("https://{CONTROL_HOST}").parse().ok()
}
