//! `assay demo`

use std::time::Duration;

use assay_demo::Fleet;
use assay_model::{EndpointUrl, Viewer};
use assay_net::Policy;
use assay_service::{Service, Settings};
use assay_sources::Standing;
use assay_store::Database;
use tokio_util::sync::CancellationToken;

use crate::cli::help::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::serving::{self, Duties};
use crate::settings::SettingFlags;

const EXAMPLES: &[&str] = &["demo --listen 127.0.0.1:9000"];

/// Serve a made-up local fleet, with no network
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    /// The address to serve on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
}

impl Args {
    pub fn setting_flags(&self) -> SettingFlags {
        vec![("--listen", "listen", self.listen.clone())]
    }
}

/// Takes nothing from the operator's settings but how to serve, and the model.
pub async fn run(context: &Context) -> Outcome {
    let (fleet, folder) = (Fleet::start().await?, tempfile::Builder::new().prefix("assay-demo-").tempdir()?);
    let mut settings = Settings { probe_interval: Duration::from_secs(2), is_demo: true, ..Settings::default() };
    (settings.hour, settings.snapshots.delay) = (Duration::from_secs(2), Duration::from_secs(10));
    settings.model = context.config.service.model.clone();
    settings.net.policy = Policy { offline: true, allow: vec![std::net::IpAddr::from([127, 0, 0, 1]).into()] };
    let services: EndpointUrl = fleet.registry_url.parse().map_err(Failure::failed)?;
    for source in settings.sources.iter_mut().filter(|source| source.kind.about().standing == Standing::Default) {
        source.url = Some(services.clone());
    }
    for collector in &mut settings.collectors {
        collector.redirect(&services);
        // Reddit is left without, as it is for most operators.
        collector.key = (collector.kind.name == "bluesky").then(|| "demo:demo".to_owned());
    }
    (settings.built_in_catalog, settings.catalog_files) = (Some(false), vec![folder.path().join("catalog.toml")]);
    std::fs::write(&settings.catalog_files[0], assay_demo::CATALOG)?;

    let (database, duties) = (Database::Sqlite(folder.path().join("demo.db")), Duties { jobs: true, probes: true });
    let service = serving::open(&database, settings, duties).await?;
    for signed in assay_demo::dealings(&service.ledger().await?.index) {
        service.submit(signed, Viewer::Operator).await?;
    }
    serving::run(context, &service, &database, duties, async |stop| give_a_past(&service, &fleet, stop).await).await
}

async fn give_a_past(service: &Service, fleet: &Fleet, stop: &CancellationToken) -> assay_service::Result<()> {
    for source in service.settings().enabled_sources().filter(|source| source.url.is_some()) {
        service.crawl(source, false, &|_, _| {}).await?;
    }
    service.probe(&[], &|_, _| {}, stop).await?;
    service.backfill(|latest, time| fleet.imagine(latest, time)).await
}
