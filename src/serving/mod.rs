//! Serving over HTTP, for `serve` and `demo`.

pub mod links;
pub mod reload;
mod traffic;

use std::net::SocketAddr;
use std::time::Duration;

use assay_model::Viewer;
use assay_service::{Service, Settings};
use assay_store::Database;
use futures_util::future::OptionFuture;
use serde::Serialize;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::failure::{CommandResult, Failure, verdict};
use crate::shutdown::{GRACE, stop_on_signal};
use crate::terminal::{self, bold};
use links::{base_url, sign_in_link};
use reload::reload_on_change;
use traffic::{forecast, summarise};

#[derive(Serialize)]
struct Started {
    url: String,
    /// Only on the first start; `assay token` makes another.
    token: Option<String>,
}

/// What a process does besides answering.
#[derive(Clone, Copy)]
pub struct Duties {
    pub jobs: bool,
    pub probes: bool,
}

pub async fn open(database: &Database, mut settings: Settings, duties: Duties) -> Result<Service, Failure> {
    settings.snapshots.folder = settings.snapshots.folder.or_else(|| match database {
        Database::Sqlite(file) => Some(file.with_extension("snapshots")),
        _ => Some(dirs::data_dir()?.join("assay").join("snapshots")),
    });
    settings.token_faults().into_iter().next().map_or(Ok(()), |fault| Err(Failure::usage(fault)))?;
    let service = Service::open(database, settings).await?;
    service.load_model().await?;
    if duties.jobs {
        service.load_catalog().await?;
        service.reload_fleet(service.settings().fleet.clone(), true).await?;
    }
    Ok(service)
}

/// Its duties begin once `prepare` is done; pages are served meanwhile.
pub async fn run(
    context: &Context,
    service: &Service,
    database: &Database,
    duties: Duties,
    prepare: impl AsyncFnOnce(&CancellationToken) -> assay_service::Result<()>,
) -> CommandResult {
    let (stop, listener) = (stop_on_signal()?, listen(context.config.listen).await?);
    service.set_base_url(context.config.base_url(listener.local_addr()?));
    let endpoints = service.stats(Viewer::Operator).await?.endpoints;
    let summary = summarise(service.settings(), database, endpoints, duties);
    let started = Started { url: base_url(listener.local_addr()?), token: service.first_token().await? };

    let what = if service.settings().is_demo { "is serving a demo of made-up agents at" } else { "is serving at" };
    let sign_in = match &started.token {
        Some(token) => {
            format!("Sign in as the operator (this link is shown once):\n  {}", sign_in_link(&started.url, token))
        }
        None => "`assay token` prints a new link to sign in as the operator.".to_owned(),
    };
    if context.config.log_json {
        // Such logs are collected, so no token goes into them.
        tracing::info!(
            url = started.url,
            version = env!("CARGO_PKG_VERSION"),
            "serving; `assay token` prints a link to sign in"
        );
        forecast(service.settings(), endpoints, duties).iter().for_each(|traffic| tracing::info!("expect {traffic}"));
    } else {
        terminal::note(&format!(
            "Assay {} {what} {}\n{}\n{sign_in}\n",
            env!("CARGO_PKG_VERSION"),
            bold(&started.url),
            summary.as_str()
        ));
    }
    context.output.print(&started, |_, _| {})?;

    let serving = async {
        let outcome = assay_server::serve(listener, service.clone(), context.config.server.clone(), stop.clone()).await;
        stop.cancel();
        outcome
    };
    let reloading = stop.run_until_cancelled(reload_on_change(context, service, duties.jobs));
    let working = async {
        prepare(&stop).await.inspect_err(|_| stop.cancel())?;
        let jobs: OptionFuture<_> = duties.jobs.then(|| service.run_jobs(&stop)).into();
        let probes: OptionFuture<_> = duties.probes.then(|| service.run_probes(&stop)).into();
        tokio::join!(jobs, probes);
        assay_service::Result::Ok(())
    };
    let (served, worked, ..) = tokio::join!(
        serving,
        working,
        reloading,
        stop.run_until_cancelled(return_free_memory()),
        tokio::spawn(service.clone().follow(stop.clone()))
    );
    // A re-check may still hold a connection; what it has not stored is not worth waiting for.
    tokio::time::timeout(GRACE, service.close()).await.ok();
    served?;
    worked?;
    tracing::info!("stopped");
    verdict(true)
}

/// By itself the allocator does that only while it is busy, so an idle server would keep all that a job once needed.
async fn return_free_memory() {
    loop {
        tokio::time::sleep(Duration::from_secs(20)).await;
        tokio::task::spawn_blocking(|| mimalloc::collect(true)).await.ok();
    }
}

async fn listen(address: SocketAddr) -> Result<TcpListener, Failure> {
    TcpListener::bind(address).await.map_err(|error| {
        Failure::failed(format!("cannot listen on {address}: {error}; choose another address with --listen"))
    })
}
