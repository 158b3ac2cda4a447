//! a2aregistry.org. Its rows are flattened copies of cards, so the prober fetches the real one.

use assay_model::{Lenient, Listing};
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use crate::card::read_card;
use crate::listing::{key, time};
use crate::registry::{Registry, route};

pub(crate) struct A2aRegistry;

impl Registry for A2aRegistry {
    fn name(&self) -> &'static str {
        "a2aregistry"
    }

    fn title(&self) -> &'static str {
        "a2aregistry.org"
    }

    fn default_url(&self) -> &'static str {
        "https://a2aregistry.org"
    }

    fn page_url(&self, base: &Url, cursor: Option<&str>, _: Option<Timestamp>) -> Url {
        let mut url = route(base, "/api/agents");
        url.query_pairs_mut().extend_pairs([("limit", "100"), ("offset", cursor.unwrap_or("0"))]);
        url
    }

    fn entries_field(&self) -> &'static str {
        "agents"
    }

    /// Counts the rows that came, since the server shortens pages without saying so.
    fn next_cursor(&self, envelope: &Value, cursor: Option<&str>, entries: usize) -> Option<String> {
        let offset = cursor.and_then(|offset| offset.parse::<u64>().ok()).unwrap_or_default() + entries as u64;
        (entries > 0 && envelope["total"].as_u64().is_none_or(|total| offset < total)).then(|| offset.to_string())
    }

    fn read(&self, row: &Value) -> Result<Listing, String> {
        let card = read_card(row)?;
        Ok(Listing {
            source: self.name().to_owned(),
            key: if row.text("id").is_some() { key(row, "id")? } else { card.key.clone() },
            // The registry fetched the card from this host.
            verified_domain: row
                .text("wellKnownURI")
                .and_then(|uri| Some(uri.parse::<Url>().ok()?.host_str()?.to_owned())),
            published_at: time(row, "created_at"),
            updated_at: time(row, "updated_at"),
            ..card
        })
    }
}
