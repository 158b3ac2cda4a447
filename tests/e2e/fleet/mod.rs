//! The operator's own agents, and a private index.

mod backup;
mod blindness;
mod channels;
mod checks;
mod commands;
mod credentials;
mod developers;
mod identity;
mod logins;
mod pages;
mod privacy;
mod registry;
mod silences;
mod versions;
mod watching;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use assay_testkit::{eventually, serve};
use aws_lc_rs::hmac;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::binary::Assay;
use crate::http::Site;
use crate::verdicts::mocks::{mcp, status};

const SIGNING_KEY: &str = "planted-signing-key";

/// A webhook's receiver, which refuses what is not signed.
#[derive(Clone, Default)]
struct Inbox {
    alerts: Arc<Mutex<Vec<Value>>>,
    /// While there is a count, it refuses everything and counts that.
    refused: Arc<Mutex<Option<usize>>>,
}

impl Inbox {
    async fn of(assay: &mut Assay) -> Self {
        let inbox = Self::default();
        let shared = inbox.clone();
        let receive = async move |headers: HeaderMap, body: String| {
            if let Some(count) = &mut *shared.refused.lock().unwrap() {
                *count += 1;
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            let [id, time, signature] =
                ["id", "timestamp", "signature"].map(|name| headers[&format!("webhook-{name}")].to_str().unwrap());
            let expected = hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, SIGNING_KEY.as_bytes()),
                format!("{id}.{time}.{body}").as_bytes(),
            );
            assert_eq!(signature, format!("v1,{}", BASE64_STANDARD.encode(expected)));
            shared.alerts.lock().unwrap().push(serde_json::from_str(&body).unwrap());
            StatusCode::NO_CONTENT
        };
        assay.variables.extend([
            ("ASSAY_ALERTS_WEBHOOK_URL", serve(axum::Router::new().fallback(receive)).await),
            ("ASSAY_ALERTS_WEBHOOK_SECRET", "env:SIGNING_KEY".to_owned()),
            ("SIGNING_KEY", SIGNING_KEY.to_owned()),
        ]);
        inbox
    }

    /// The alert with this number, from 1.
    async fn nth(&self, number: usize) -> Value {
        eventually("an alert", async || self.alerts.lock().unwrap().get(number - 1).cloned()).await
    }

    fn kinds(&self) -> Vec<Value> {
        self.alerts.lock().unwrap().iter().map(|alert| alert["type"].clone()).collect()
    }
}

impl Site {
    async fn own(&self, path: &str) -> Value {
        self.as_operator(&format!("GET {path}"), "").await.json()
    }

    async fn agent_until(&self, agent: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(agent, async || Some(self.own(&format!("/api/v1/agents/{agent}")).await).filter(&wanted)).await
    }

    /// Lets an agent be probed several times more.
    async fn settle(&self, agent: &str) -> Value {
        let mut last = self.own(&format!("/api/v1/agents/{agent}")).await;
        for _ in 0..4 {
            last = self.agent_until(agent, |now| now["last_probed_at"] != last["last_probed_at"]).await;
        }
        last
    }
}

/// A table of the settings file, with `more` lines.
fn member(name: &str, url: &str, more: &str) -> String {
    format!("[fleet.{name}]\nurl = '{url}'\ninterval = '200ms'\n{more}\n")
}

/// An MCP server that can be taken down. Each query makes another endpoint of it.
#[derive(Clone)]
struct Switched {
    url: String,
    is_down: Arc<AtomicBool>,
}

impl Switched {
    async fn start() -> Self {
        let is_down = Arc::new(AtomicBool::new(false));
        let switch = is_down.clone();
        let server = mcp(move |_| switch.load(Ordering::Relaxed).then(|| status(500).into_response()));
        Self { url: format!("{}/mcp", serve(server).await), is_down }
    }

    fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::Relaxed);
    }
}

/// Stands in for a service that alerts are posted to, and keeps each body that it took.
#[derive(Clone)]
struct Receiver {
    url: String,
    bodies: Arc<Mutex<Vec<String>>>,
}

impl Receiver {
    async fn start() -> Self {
        Self::refusing(|_| None).await
    }

    async fn refusing(refusal: impl Fn(&str) -> Option<Response> + Send + Sync + 'static) -> Self {
        let (bodies, refusal) = (Arc::<Mutex<Vec<String>>>::default(), Arc::new(refusal));
        let kept = bodies.clone();
        let receive = async move |body: String| {
            refusal(&body).unwrap_or_else(|| {
                kept.lock().unwrap().push(body);
                StatusCode::OK.into_response()
            })
        };
        Self { url: serve(axum::Router::new().fallback(receive)).await, bodies }
    }

    fn bodies(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }

    /// The first body that has these words.
    async fn hears(&self, words: &str) -> String {
        eventually(words, async || self.bodies().into_iter().find(|body| body.contains(words))).await
    }

    fn channel(&self, name: &str, kind: &str, more: &str) -> String {
        format!("[channels.{name}]\nkind = '{kind}'\nurl = '{}'\n{more}\n", self.url)
    }
}

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("no list: {list}")).iter().map(|item| item[field].clone()).collect()
}
