//! What goes wrong around Assay. Each ends in recovery or a clear error, with nothing lost and no agent blamed.

#[cfg(target_os = "linux")]
mod cache;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod memory;
mod processes;
mod requests;
mod slips;

use assay_testkit::{eventually, serve};
use axum::Router;
use serde_json::{Value, json};

use crate::binary::Assay;
use crate::http::{Site, each};
use crate::serving::stateless;

/// Settings for `count` public agents that never fail, each probed five times a second.
async fn keep_flawless_agents(assay: &Assay, count: usize) {
    let origin = serve(Router::new().nest("/{tenant}", stateless())).await;
    let member = |n| format!("[fleet.a{n}]\nurl = '{origin}/{n}/mcp'\ninterval = '200ms'\npublic = true\n");
    assay.write("assay.toml", String::from_iter((0..count).map(member)));
}

impl Site {
    /// Says whether that was acknowledged.
    async fn register(&self, name: &str) -> bool {
        let reply = self.try_send("POST /api/v1/register", &json!({"name": name}).to_string()).await;
        reply.is_some_and(|reply| reply.status == 200)
    }

    /// Waits until every agent has been found working once more, and holds that none has lost any uptime.
    async fn assert_recovered(&self) {
        let fleet = async || {
            let reply = self.try_send("GET /api/v1/agents?source=operator", "").await?;
            (reply.status == 200).then(|| reply.json())
        };
        let before = each(&eventually("an answer", fleet).await, "last_probed_at");
        let is_fresh = |agent: &Value| {
            agent["status"] == "operational" && !before.as_array().unwrap().contains(&agent["last_probed_at"])
        };
        let all_fresh = |fleet: &Value| fleet["total"] != 0 && fleet["agents"].as_array().unwrap().iter().all(is_fresh);
        let after = eventually("a probe of each", async || fleet().await.filter(all_fresh)).await;
        let uptimes = each(&after, "uptime_30d");
        assert!(uptimes.as_array().unwrap().iter().all(|uptime| uptime == 1.0), "{uptimes}");
    }

    async fn assert_listed(&self, names: &[String]) {
        let export = self.get("/api/v1/export").await.body;
        let lost: Vec<_> = names.iter().filter(|name| !export.contains(&format!(",{name},"))).collect();
        assert!(lost.is_empty() && !names.is_empty(), "lost {lost:?} of {}", names.len());
    }
}
