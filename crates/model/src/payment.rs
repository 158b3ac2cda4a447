use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

/// How an agent asks to be paid. The cheapest known price stands at the top level.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Payment {
    pub protocol: PaymentProtocol,
    /// The x402 version.
    pub version: Option<u64>,
    /// Announced in the Agent Card rather than demanded in a reply.
    pub declared: bool,
    #[serde(flatten)]
    pub price: Price,
    /// Other ways to pay.
    pub alternatives: Vec<Price>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "lowercase")]
pub enum PaymentProtocol {
    #[strum(serialize = "x402")]
    X402,
    #[strum(serialize = "MPP")]
    Mpp,
    L402,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Price {
    /// Only for assets whose value and decimals are known.
    pub price_usd: Option<f64>,
    /// In the asset's smallest unit.
    pub amount: Option<String>,
    /// CAIP-2 where the network is known, such as `eip155:8453`.
    pub network: Option<String>,
    pub asset: Option<String>,
    pub pay_to: Option<String>,
    pub scheme: Option<String>,
    /// The network's tokens have no value.
    pub testnet: bool,
}

impl Payment {
    /// "$0.01 by x402 on eip155:8453".
    pub fn summary(&self) -> String {
        let cost = match (self.price.price_usd, &self.price.amount) {
            (Some(dollars), _) => format!("${} by ", crate::text::trimmed(dollars, 6)),
            (None, Some(amount)) => format!("{amount} units of an unknown asset by "),
            (None, None) => String::new(),
        };
        let network = self.price.network.as_ref().map(|network| format!(" on {network}")).unwrap_or_default();
        let note = if self.price.testnet { " (a test network)" } else { "" };
        let receiver = self.price.pay_to.as_ref().map(|receiver| format!(", to {receiver}")).unwrap_or_default();
        format!("{cost}{}{network}{note}{receiver}", self.protocol)
    }
}
