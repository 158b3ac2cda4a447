//! Which of a card's interfaces may be called.

use std::net::IpAddr;

use assay_model::card::{A2aVersion, Card, Interface};
use assay_model::{EndpointUrl, Target, Transport};
use assay_net::{Reach, literal_addresses};

use super::binding::Binding;
use super::locate::is_same;

#[derive(Default)]
pub(super) struct Interfaces<'a> {
    /// The listed one first, then in the card's order of preference.
    pub callable: Vec<Binding>,
    /// No client of this card could use their addresses, which are never dialled.
    pub unusable: Vec<&'a Interface>,
    /// On a domain other than the stranger's listed one. Calling them would let any card borrow
    /// someone else's uptime, and send them traffic outside their own pace.
    pub foreign: Vec<&'a Interface>,
    pub names_target: bool,
    pub is_grpc_only: bool,
}

impl<'a> Interfaces<'a> {
    /// `served_from` is the address that the card came from.
    pub fn of(card: &'a Card, target: &Target, served_from: Option<IpAddr>) -> Self {
        const MOST_CALLED: usize = 3;
        let is_target = |interface: &Interface| interface.url.parse().is_ok_and(|url| is_same(&url, &target.url));
        let mut over_http: Vec<&Interface> =
            card.interfaces.iter().filter(|interface| interface.transport != Some(Transport::Grpc)).collect();
        let preferred = preferred(card);
        over_http.sort_by_key(|interface| {
            (!is_target(interface), Some(*interface) != preferred, interface.transport.is_none())
        });

        let mut sorted = Self {
            names_target: card.interfaces.iter().any(is_target),
            is_grpc_only: over_http.is_empty() && !card.interfaces.is_empty(),
            ..Self::default()
        };
        for interface in over_http {
            match interface.url.parse::<EndpointUrl>().ok().filter(|url| is_usable(url, served_from.map(Reach::of))) {
                Some(url) if !target.own && url.site() != target.url.site() && !is_target(interface) => {
                    sorted.foreign.push(interface)
                }
                Some(url) => sorted.callable.push(Binding::declared(url.as_url().clone(), interface)),
                // A binding of its own may have an address of its own kind.
                None if interface.transport.is_none() => {}
                None => sorted.unusable.push(interface),
            }
        }
        sorted.callable.truncate(MOST_CALLED);
        sorted
    }
}

/// The one that the current clients take: of the first binding that they know, and of 1.0 if there is a choice.
pub(super) fn preferred(card: &Card) -> Option<&Interface> {
    let is_over_http =
        |interface: &&Interface| matches!(interface.transport, Some(Transport::JsonRpc | Transport::HttpJson));
    let first = card.interfaces.iter().find(is_over_http)?;
    let mut alike = card.interfaces.iter().filter(|interface| interface.transport == first.transport);
    alike.find(|interface| interface.version == A2aVersion::V1_0).or(Some(first))
}

/// An address nearer than the card's own means nothing to those who fetch the card.
fn is_usable(url: &EndpointUrl, card: Option<Reach>) -> bool {
    let reach = literal_addresses(url.as_url()).and_then(|addresses| addresses.first().copied()).map(Reach::of);
    !matches!(
        (reach, card),
        (Some(Reach::Nowhere), _)
            | (Some(Reach::Private | Reach::Loopback), Some(Reach::Public))
            | (Some(Reach::Loopback), Some(Reach::Private))
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// How many interfaces are callable, unusable and foreign.
    fn sorted(advertised: &str, own: bool, served_from: &str) -> [usize; 3] {
        let card = Card::read(&json!({"url": advertised}));
        let target = Target { own, ..Target::new("https://www.agent.example/".parse().unwrap(), None) };
        let interfaces = Interfaces::of(&card, &target, served_from.parse().ok());
        [interfaces.callable.len(), interfaces.unusable.len(), interfaces.foreign.len()]
    }

    #[test]
    fn a_public_card_cannot_point_inward() {
        for advertised in ["http://localhost:8000/", "http://10.0.0.1/", "http://169.254.169.254/", "http://[::]/"] {
            assert_eq!(sorted(advertised, true, "1.2.3.4"), [0, 1, 0], "{advertised}");
        }
        assert_eq!(sorted("http://10.0.0.1/", true, "10.0.0.2"), [1, 0, 0]);
    }

    #[test]
    fn a_strangers_card_cannot_borrow_another_domains_agent() {
        assert_eq!(sorted("https://victim.example/a2a", false, "1.2.3.4"), [0, 0, 1]);
        assert_eq!(sorted("https://api.agent.example/a2a", false, "1.2.3.4"), [1, 0, 0]);
        assert_eq!(sorted("https://vendor.example/a2a", true, "1.2.3.4"), [1, 0, 0]);
    }
}
