//! Taking connections, and dropping those that hold one without using it.

use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_service::Service;

const GRACE: Duration = Duration::from_secs(2);
const AFTER_FAILURE: Duration = Duration::from_millis(250);

/// Until `stop`; requests in flight then get a moment to finish. `patience` is for the head of each request,
/// and for a client that has stopped reading.
pub(crate) async fn accept(listener: TcpListener, router: Router, patience: Duration, stop: &CancellationToken) {
    let (open, mut is_failing) = (GracefulShutdown::new(), false);
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let was_failing = std::mem::replace(&mut is_failing, accepted.is_err());
        match accepted {
            Ok((stream, peer)) => {
                stream.set_nodelay(true).ok();
                #[cfg(target_os = "linux")]
                socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience)).ok();
                let router = router.clone();
                let answer = hyper::service::service_fn(move |mut request: Request<_>| {
                    request.extensions_mut().insert(ConnectInfo(peer));
                    router.clone().call(request)
                });
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(patience);
                tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), answer)));
            }
            Err(error) if was_failing => {
                tracing::debug!("still cannot take a connection: {error}");
                tokio::time::sleep(AFTER_FAILURE).await;
            }
            Err(error) => tracing::warn!("cannot take a connection: {error}"),
        }
    }
    drop(listener);
    tokio::time::timeout(GRACE, open.shutdown()).await.ok();
}
