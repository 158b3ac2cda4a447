//! A card's security schemes. They only describe: whether an agent is gated is decided by its replies.

use assay_model::Lenient;
use serde_json::Value;

pub(super) fn is_declared(card: &Value) -> bool {
    card["securitySchemes"].as_object().is_some_and(|schemes| !schemes.is_empty())
        || !card["authentication"].list("schemes").is_empty()
}

/// Whether every way in that the card lists needs credentials.
pub(super) fn is_demanded(card: &Value) -> bool {
    let needs_some = |requirement: &Value| {
        requirement.get("schemes").unwrap_or(requirement).as_object().is_some_and(|names| !names.is_empty())
    };
    [card.list("security"), card.list("securityRequirements")]
        .iter()
        .any(|ways| !ways.is_empty() && ways.iter().all(needs_some))
}
