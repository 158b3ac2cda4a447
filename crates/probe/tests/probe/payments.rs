use assay_model::PaymentProtocol;
use assay_probe::payment::{self, Terms};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use http::HeaderMap;
use proptest::prelude::*;
use serde_json::{Value, json};

const BASE_USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const SOLANA_USDC: &str = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v";

fn offer(network: &str, asset: &str, amount: &str) -> Value {
    json!({"scheme": "exact", "network": network, "asset": asset, "amount": amount, "payTo": "0xabc", "maxTimeoutSeconds": 60})
}

fn in_header(name: &'static str, value: &str) -> Option<Terms> {
    payment::in_reply(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]), b"{}")
}

fn offering(offers: &[Value]) -> Terms {
    in_header("payment-required", &STANDARD.encode(json!({"x402Version": 2, "accepts": offers}).to_string())).unwrap()
}

#[test]
fn only_a_known_asset_on_its_own_network_has_a_price_in_dollars() {
    let dollars = |network, asset: &str, amount| offering(&[offer(network, asset, amount)]).payment.price.price_usd;
    assert_eq!(dollars("eip155:8453", &BASE_USDC.to_lowercase(), "10000"), Some(0.01));
    assert_eq!(dollars("solana", SOLANA_USDC, "1770000"), Some(1.77));
    assert_eq!(dollars("solana", &SOLANA_USDC.to_lowercase(), "1"), None);
    assert_eq!(dollars("eip155:1", BASE_USDC, "10000"), None);
    assert_eq!(dollars("eip155:8453", BASE_USDC, "0.01"), None);
}

#[test]
fn the_cheapest_real_money_leads() {
    let test_token = offer("eip155:84532", "0x036CbD53842c5426634e7929541eC2318f3dCF7e", "1");
    let terms = offering(&[
        test_token,
        offer("eip155:9", "0x1", "1"),
        offer("base", BASE_USDC, "30000"),
        offer("solana", SOLANA_USDC, "20000"),
    ]);
    assert_eq!((terms.payment.price.price_usd, terms.payment.alternatives.len()), (Some(0.02), 3));
    assert_eq!(terms.payment.alternatives[0].network.as_deref(), Some("eip155:8453"));
}

#[test]
fn incomplete_terms_are_read_and_their_gaps_named() {
    let terms = offering(&[json!({"scheme": "exact", "network": "base", "asset": BASE_USDC, "amount": 5000})]);
    assert_eq!(terms.payment.price.price_usd, Some(0.005));
    assert_eq!(
        terms.defects,
        [
            "accepts[0] has no `payTo`",
            "accepts[0] has no `maxTimeoutSeconds`",
            "accepts[0] has an `amount` that is not a string of digits"
        ]
    );
}

#[test]
fn other_kinds_of_402_are_not_taken_for_x402() {
    let request = URL_SAFE_NO_PAD.encode(r#"{"amount": "1000", "currency": "usd", "recipient": "acct"}"#);
    let mpp = in_header("www-authenticate", &format!(r#"Payment id="a", method="card", request="{request}""#))
        .unwrap()
        .payment;
    assert_eq!(
        (mpp.protocol, mpp.price.amount.as_deref(), mpp.price.price_usd),
        (PaymentProtocol::Mpp, Some("1000"), None)
    );
    assert_eq!(
        in_header("www-authenticate", r#"LSAT macaroon="m", invoice="lnbc1""#).unwrap().payment.protocol,
        PaymentProtocol::L402
    );
    assert_eq!(in_header("www-authenticate", "Bearer"), None);
    assert_eq!(payment::in_reply(&HeaderMap::new(), br#"{"x402Version": 1, "accepts": []}"#), None);
}

#[test]
#[ignore = "needs the reference data"]
fn reference_recorded_402_replies_give_their_prices() {
    let terms = crate::json_lines("registries/data/x402/402-replies.jsonl").into_iter().map(|reply| {
        let terms = in_header("payment-required", reply["headers"]["payment-required"].as_str().unwrap()).unwrap();
        (terms.payment.price.price_usd, terms.defects)
    });
    assert_eq!(terms.collect::<Vec<_>>(), [(Some(0.005), vec![]), (Some(1.77), vec![])]);
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn a_price_reads_the_same_from_either_version_and_alphabet(units in any::<u32>(), note in "\\PC{0,12}") {
        let mut offer = offer("base", BASE_USDC, &units.to_string());
        let v2 = json!({"x402Version": 2, "error": note, "accepts": [offer]}).to_string();
        offer["maxAmountRequired"] = offer["amount"].take();
        let v1 = payment::in_reply(&HeaderMap::new(), json!({"x402Version": 1, "accepts": [offer]}).to_string().as_bytes());
        for terms in [v1, in_header("payment-required", &STANDARD.encode(&v2)), in_header("payment-required", &URL_SAFE_NO_PAD.encode(&v2))] {
            let terms = terms.unwrap();
            prop_assert_eq!((terms.payment.price.price_usd, terms.defects), (Some(f64::from(units) / 1e6), vec![]));
        }
    }

    #[test]
    fn junk_never_has_a_price(offer in crate::any_json(&["amount", "maxAmountRequired", "network", "asset", "payTo", "scheme"])) {
        let terms = payment::in_reply(&HeaderMap::new(), json!({"x402Version": 2, "accepts": [offer]}).to_string().as_bytes());
        prop_assert!(terms.is_none_or(|terms| terms.payment.price.price_usd.is_none() && !terms.defects.is_empty()));
    }
}
