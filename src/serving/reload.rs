//! Taking in a changed settings file while serving.

use std::time::Duration;

use assay_model::text;
use assay_service::Service;
use tokio::signal::unix::{SignalKind, signal};

use crate::context::Context;
use crate::failure::Failure;
use crate::settings::all_keys;

const LOOK_EVERY: Duration = Duration::from_millis(500);

/// On `SIGHUP`, and when the file has changed and then held still, since an editor may be halfway through it.
pub async fn keep_reloading(context: &Context, service: &Service, lists: bool) -> std::io::Result<()> {
    let Some(file) = context.config.file.as_ref().filter(|_| !service.settings().is_demo) else { return Ok(()) };
    let (mut hangups, mut seen) = (signal(SignalKind::hangup())?, std::fs::read(file).ok());
    let mut loaded = seen.clone();
    loop {
        let is_asked = tokio::time::timeout(LOOK_EVERY, hangups.recv()).await.is_ok();
        let before = std::mem::replace(&mut seen, std::fs::read(file).ok());
        if is_asked || (seen == before && seen != loaded) {
            loaded = seen.clone();
            if let Err(failure) = reload(context, service, lists).await {
                tracing::error!("the settings are unchanged: {}", text::excerpt(&failure.message, 500));
            }
        }
    }
}

async fn reload(context: &Context, service: &Service, lists: bool) -> Result<(), Failure> {
    let config = context.reload_config()?;
    if config.file != context.config.file {
        return Err(Failure::failed("the file is gone"));
    }
    if config.file.iter().flat_map(std::fs::read).any(|content| content.trim_ascii().is_empty()) {
        return Err(Failure::failed("the file is empty; to mean that, write a comment in it"));
    }
    service.reload_fleet(config.service.fleet.clone(), lists).await?;
    tracing::info!(
        "reloaded the settings, with {} in the fleet",
        text::count(config.service.fleet.members.len() as u64, "agent")
    );
    let fixed = all_keys(&Default::default())
        .into_iter()
        .filter(|key| !key.name.starts_with("policy.") && !key.name.starts_with("alerts."));
    let changed =
        fixed.filter(|key| !key.name.starts_with("sources.") && (key.show)(&config) != (key.show)(&context.config));
    let changed = changed.map(|key| key.name).collect::<Vec<_>>().join(", ");
    if !changed.is_empty() {
        tracing::warn!("these take a restart: {}", text::excerpt(&changed, 300));
    }
    Ok(())
}
