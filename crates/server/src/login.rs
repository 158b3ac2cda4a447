//! Hearing from the browser at the end of `assay login`.

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use futures_util::future::BoxFuture;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::connections;

/// Serves until a browser asks for an address that `is_answer`, and gives that address. `base` is the listener's own.
pub fn await_redirect<'a>(
    listener: TcpListener,
    base: Url,
    is_answer: impl Fn(&Url) -> bool + Send + 'a,
) -> BoxFuture<'a, Option<Url>> {
    let (asked, mut requests) = mpsc::channel::<(Url, tokio::sync::oneshot::Sender<bool>)>(8);
    let page = async move |uri: Uri| {
        let (mut url, (judge, verdict)) = (base.clone(), tokio::sync::oneshot::channel());
        url.set_query(uri.query());
        let (status, text) = match asked.send((url, judge)).await.is_ok() && verdict.await == Ok(true) {
            true => (StatusCode::OK, "Assay has the answer. You can close this tab, and go back to the terminal.\n"),
            false => (StatusCode::BAD_REQUEST, "This is not the answer to the login that Assay is waiting for.\n"),
        };
        (status, [(header::CONNECTION, "close")], text)
    };
    Box::pin(async move {
        let stop = CancellationToken::new();
        let judging = async {
            let _stop_serving = stop.drop_guard_ref();
            let is_answer = is_answer;
            loop {
                let (url, judge) = requests.recv().await?;
                let is_it = is_answer(&url);
                judge.send(is_it).ok();
                if is_it {
                    return Some(url);
                }
            }
        };
        let settings = crate::Settings::default();
        let serving = connections::accept(listener, Router::new().fallback(page), &settings, &stop);
        tokio::join!(judging, serving).0
    })
}
