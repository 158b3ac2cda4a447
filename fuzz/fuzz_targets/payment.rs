//! The input is a 402's body, and then its two payment headers, a line each. A price is always a real one.
#![no_main]

use http::{HeaderMap, HeaderName, HeaderValue};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let body = lines.next().unwrap_or_default();
    let names = ["payment-required", "www-authenticate"].map(HeaderName::from_static);
    let headers: HeaderMap = names
        .into_iter()
        .zip(lines)
        .filter_map(|(name, line)| Some((name, HeaderValue::from_bytes(line).ok()?)))
        .collect();
    if let Some(terms) = assay_probe::payment::in_reply(&headers, body) {
        for price in terms.payment.alternatives.iter().chain([&terms.payment.price]) {
            assert!(
                price.price_usd.is_none_or(|dollars| dollars.is_finite() && dollars >= 0.0 && price.asset.is_some())
            );
        }
    }
});
