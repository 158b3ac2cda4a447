//! Taking connections, bounding their number and memory, and dropping those that hold one without using it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use rustix::process::{Resource, getrlimit};
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use crate::Settings;
use crate::problem::Problem;

const GRACE: Duration = Duration::from_secs(2);
const AFTER_FAILURE: Duration = Duration::from_millis(250);
const BETWEEN_WARNINGS: Duration = Duration::from_mins(1);
/// Of one connection. It holds a request's head, whose URL may be 64 KiB.
const LARGEST_BUFFER: usize = 96 << 10;
/// A body up to this size never waits, so that large ones cannot shut ordinary requests out.
const SMALL_BODY: u64 = 16 << 10;

/// What answers the requests.
pub(crate) trait Site: Clone + Send + Sync + 'static {
    fn answer(&self, request: Request) -> impl Future<Output = Response> + Send;
}

impl Site for Router {
    async fn answer(&self, request: Request) -> Response {
        let Ok(response) = self.clone().call(request).await;
        response
    }
}

/// Places for clients' connections. Half of the file descriptors are kept back for probes and the database.
struct Places {
    free: Arc<Semaphore>,
    count: usize,
    warned_at: Option<Instant>,
}

/// The memory that large bodies share, in units of a small one.
#[derive(Clone)]
struct BodyMemory {
    free: Arc<Semaphore>,
    most_for_one: u32,
    patience: Duration,
}

impl Places {
    fn new(settings: &Settings) -> Self {
        let descriptors = getrlimit(Resource::Nofile).current.and_then(|limit| usize::try_from(limit).ok());
        let count = settings.connections.min(descriptors.unwrap_or(usize::MAX) / 2).clamp(1, Semaphore::MAX_PERMITS);
        Self { free: Arc::new(Semaphore::new(count)), count, warned_at: None }
    }

    async fn take(&mut self) -> Option<OwnedSemaphorePermit> {
        if self.free.available_permits() == 0 && self.warned_at.is_none_or(|at| at.elapsed() > BETWEEN_WARNINGS) {
            let (count, limits) = (self.count, "`limits.connections`, or half of `ulimit -n`");
            tracing::warn!("{count} connections are open, and new clients wait ({limits})");
            self.warned_at = Some(Instant::now());
        }
        self.free.clone().acquire_owned().await.ok()
    }
}

impl BodyMemory {
    fn new(settings: &Settings) -> Self {
        let total = units(settings.request_memory as u64);
        Self {
            free: Arc::new(Semaphore::new(total as usize)),
            most_for_one: units(settings.request_size as u64).min(total),
            patience: settings.request_time,
        }
    }

    /// Room for a body before any of it is read. One of unknown length may be as large as any.
    async fn reserve(&self, length: Option<u64>) -> Result<Option<OwnedSemaphorePermit>, Problem> {
        const FULL: &str = "too many large requests are being read (`limits.request_memory`); try again later";
        match length.unwrap_or(u64::MAX) {
            ..=SMALL_BODY => Ok(None),
            length => {
                timeout(self.patience, self.free.clone().acquire_many_owned(units(length).min(self.most_for_one)))
                    .await
                    .map(Result::ok)
                    .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, FULL))
            }
        }
    }
}

fn units(bytes: u64) -> u32 {
    bytes.div_ceil(SMALL_BODY).try_into().unwrap_or(u32::MAX)
}

/// Until `stop`; requests in flight then get a moment to finish.
pub(crate) async fn accept(listener: TcpListener, site: impl Site, settings: &Settings, stop: &CancellationToken) {
    let (open, mut is_failing) = (GracefulShutdown::new(), false);
    let (mut places, memory, patience) = (Places::new(settings), BodyMemory::new(settings), settings.request_time);
    while let Some(place) = stop.run_until_cancelled(places.take()).await
        && let Some(accepted) = stop.run_until_cancelled(listener.accept()).await
    {
        let was_failing = std::mem::replace(&mut is_failing, accepted.is_err());
        match accepted {
            Ok((stream, peer)) => {
                stream.set_nodelay(true).ok();
                #[cfg(target_os = "linux")]
                socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience)).ok();
                // One count for each connection, so that the cores do not contend for it.
                let shared = Arc::new((site.clone(), memory.clone()));
                let answer = hyper::service::service_fn(move |mut request: Request<Incoming>| {
                    request.extensions_mut().insert(ConnectInfo(peer));
                    let shared = shared.clone();
                    async move {
                        let (site, memory) = &*shared;
                        Ok::<_, Infallible>(match memory.reserve(request.body().size_hint().upper()).await {
                            Ok(_room) => site.answer(request.map(Body::new)).await,
                            Err(problem) => problem.into_response(),
                        })
                    }
                });
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(LARGEST_BUFFER);
                let connection = open.watch(http.serve_connection(TokioIo::new(stream), answer));
                tokio::spawn(async move {
                    connection.await.ok();
                    drop(place);
                });
            }
            Err(error) if was_failing => {
                tracing::debug!("still cannot take a connection: {error}");
                tokio::time::sleep(AFTER_FAILURE).await;
            }
            Err(error) => tracing::warn!("cannot take a connection: {error}"),
        }
    }
    drop(listener);
    timeout(GRACE, open.shutdown()).await.ok();
}
