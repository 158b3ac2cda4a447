//! The x402 envelope, versions 1 and 2.

use assay_model::{Lenient, Payment, PaymentProtocol, Price};
use serde_json::Value;

use super::assets::Network;
use super::{Terms, field};

/// `None` unless it offers at least one way to pay.
pub(crate) fn read(envelope: &Value) -> Option<Terms> {
    const MOST_OFFERS: usize = 20;
    let version = envelope["x402Version"].as_u64();
    let offers = envelope.list("accepts").iter().take(MOST_OFFERS).enumerate();
    let mut defects: Vec<String> =
        version.is_none().then(|| "`x402Version` is missing".to_owned()).into_iter().collect();
    let mut prices = Vec::new();
    for (position, offer) in offers {
        let price = price_of(offer);
        defects.extend(flaws(offer, version).map(|flaw| format!("accepts[{position}] {flaw}")));
        if price.amount.is_some() || price.pay_to.is_some() {
            prices.push(price);
        }
    }
    // Real money before test tokens, and known prices, cheapest first, before unknown ones.
    let dollars = |price: &Price| price.price_usd.unwrap_or(f64::INFINITY);
    prices.sort_by(|a, b| a.testnet.cmp(&b.testnet).then(dollars(a).total_cmp(&dollars(b))));
    let mut prices = prices.into_iter();
    let payment = Payment {
        protocol: PaymentProtocol::X402,
        version,
        declared: false,
        price: prices.next()?,
        alternatives: prices.collect(),
    };
    Some(Terms { payment, defects })
}

fn price_of(offer: &Value) -> Price {
    let amount = field(offer, "amount").or_else(|| field(offer, "maxAmountRequired"));
    let asset = field(offer, "asset").or_else(|| field(offer, "currency"));
    let network = offer.text("network").and_then(Network::named);
    Price {
        price_usd: network.and_then(|network| network.dollars(asset.as_deref()?, amount.as_deref()?)),
        network: network.map(|network| network.id.to_owned()).or_else(|| field(offer, "network")),
        testnet: network.is_some_and(|network| network.testnet),
        pay_to: field(offer, "payTo").or_else(|| field(offer, "recipient")),
        scheme: field(offer, "scheme"),
        amount,
        asset,
    }
}

fn flaws(offer: &Value, version: Option<u64>) -> impl Iterator<Item = String> {
    let amount = if version == Some(1) { "maxAmountRequired" } else { "amount" };
    let missing = ["scheme", "network", "asset", "payTo", "maxTimeoutSeconds", amount]
        .into_iter()
        .filter(|name| offer[*name].is_null());
    let is_whole = offer[amount].is_null()
        || offer.text(amount).is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let fractional = (!is_whole).then(|| format!("has an `{amount}` that is not a string of digits"));
    missing.map(|name| format!("has no `{name}`")).chain(fractional)
}
