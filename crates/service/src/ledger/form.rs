//! A registration as clients send it, read into the details that a wallet signs.

use std::collections::BTreeMap;

use assay_ledger::{Details, Wallet};
use assay_model::{EndpointUrl, Protocol, text};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{Error, Result};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Registration {
    /// Ethereum's or Solana's. Without one, nobody owns the listing.
    pub wallet: Option<Wallet>,
    pub name: Option<String>,
    pub description: Option<String>,
    #[serde(alias = "endpoint_url", alias = "url")]
    pub endpoint: Option<String>,
    /// Detected if absent.
    pub protocol: Option<Protocol>,
    pub capabilities: Option<Capabilities>,
    pub pricing: Option<Pricing>,
    /// Taken as agentxchange takes it, and not used.
    pub axl_support: Option<bool>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a list of texts, or one with commas in it")]
#[schema(as = RegisteredCapabilities)]
pub enum Capabilities {
    Several(Vec<String>),
    Joined(String),
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a price, or an object of prices by capability")]
pub enum Pricing {
    ByCapability(BTreeMap<String, Dollars>),
    Flat(Dollars),
}

/// A number, or a text such as `5 USDC` or `$0.10`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Dollars {
    Number(f64),
    Text(String),
}

impl Registration {
    pub fn details(self) -> Result<Details> {
        let (details, faults) = self.read();
        faults.into_iter().next().map_or(Ok(details), Err)
    }

    /// What can be read of it, and a fault for each field that cannot.
    pub fn read(self) -> (Details, Vec<Error>) {
        let mut faults = Vec::new();
        let tidy = |text: Option<String>, longest| {
            text.map(|text| text::excerpt(&text, longest)).filter(|text| !text.is_empty())
        };
        let details = Details {
            name: tidy(self.name, 200),
            description: tidy(self.description, 2000),
            endpoint: or_fault(self.endpoint.as_deref().map(endpoint), &mut faults),
            protocol: self.protocol,
            capabilities: or_fault(self.capabilities.map(Capabilities::list), &mut faults),
            pricing: or_fault(self.pricing.map(Pricing::by_capability), &mut faults),
        };
        (details, faults)
    }
}

fn or_fault<T: Default>(read: Option<Result<T>>, faults: &mut Vec<Error>) -> T {
    read.and_then(|read| read.map_err(|fault| faults.push(fault)).ok()).unwrap_or_default()
}

fn endpoint(text: &str) -> Result<Option<EndpointUrl>> {
    let url = Some(text.trim()).filter(|url| !url.is_empty()).map(str::parse).transpose();
    url.map_err(|error| Error::invalid("endpoint", format!("`endpoint`: {error}")))
}

impl Capabilities {
    fn list(self) -> Result<Vec<String>> {
        let all = match self {
            Self::Several(list) => list,
            Self::Joined(text) => text.split([',', ';', '|', '\n']).map(str::to_owned).collect(),
        };
        let capabilities = all.iter().map(|it| text::excerpt(it, 60)).filter(|it| !it.is_empty()).collect();
        within_limits("capabilities", Details { capabilities, ..Details::default() }).map(|it| it.capabilities)
    }
}

impl Pricing {
    fn by_capability(self) -> Result<BTreeMap<String, f64>> {
        let prices = match self {
            Self::ByCapability(prices) => prices,
            Self::Flat(price) => BTreeMap::from([("*".to_owned(), price)]),
        };
        let pricing = prices.into_iter().map(|(name, price)| Ok((text::excerpt(&name, 60), price.amount()?)));
        within_limits("pricing", Details { pricing: pricing.collect::<Result<_>>()?, ..Details::default() })
            .map(|it| it.pricing)
    }
}

fn within_limits(field: &'static str, details: Details) -> Result<Details> {
    details.fault().map_or(Ok(details), |fault| Err(Error::invalid(field, fault)))
}

impl Dollars {
    fn amount(self) -> Result<f64> {
        match self {
            Self::Number(amount) => Ok(amount),
            Self::Text(written) => {
                let amount = ["USDC", "USDT", "USD", "$"]
                    .iter()
                    .fold(written.to_uppercase(), |text, unit| text.replace(unit, ""))
                    .replace("FREE", "0");
                let refusal = || {
                    format!(
                        "`pricing`: expected dollars, such as 5 or `0.10 USDC`, not `{}`",
                        text::excerpt(&written, 40)
                    )
                };
                amount.trim().parse().map_err(|_| Error::invalid("pricing", refusal()))
            }
        }
    }
}
