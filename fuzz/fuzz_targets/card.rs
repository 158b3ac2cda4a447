//! Any JSON can be read as a card, and one with no name never passes.
#![no_main]

use assay_model::card::Card;
use assay_model::{EndpointUrl, Severity};
use assay_probe::{a2a, payment};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(json) = serde_json::from_slice::<Value>(bytes) else { return };
    for url in Card::read(&json).interfaces.iter().filter_map(|interface| interface.url.parse::<EndpointUrl>().ok()) {
        assert_eq!(url.to_string().parse::<EndpointUrl>().map(|again| again.key()), Ok(url.key()));
        assert!(url.stem().len() <= url.key().len() && url.site().len() <= url.label().len());
    }
    assert!(payment::in_card(&json).is_none_or(|payment| payment.declared));
    let has_error = a2a::card_findings(&json).iter().any(|finding| finding.severity == Severity::Error);
    assert!(has_error || json["name"].is_string());
});
