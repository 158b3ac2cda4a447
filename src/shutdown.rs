//! Stopping on a signal.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// How long unfinished work may hold up an exit.
pub const GRACE: Duration = Duration::from_secs(2);

/// A token that Ctrl-C or a termination signal cancels. A second signal ends the process at once.
pub fn stop_on_signal() -> std::io::Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let cancel = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if cancel.is_cancelled() {
                std::process::exit(130);
            }
            cancel.cancel();
        }
    });
    Ok(stop)
}
