//! Who may be contacted. Everything here is a pure function.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use crate::Error;
use crate::address::{Reach, is_loopback};

/// Who chose the URL that a session starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trust {
    /// A listing, a card or a registration: public addresses only.
    Stranger,
    /// The operator: this URL's origin may be private, and nothing else.
    Operator(Url),
}

impl Trust {
    pub fn covers(&self, url: &Url) -> bool {
        matches!(self, Self::Operator(given) if same_origin(given, url))
    }
}

/// People type `localhost` for a server that calls itself 127.0.0.1, so this machine's names are alike.
pub fn same_origin(a: &Url, b: &Url) -> bool {
    let is_this_machine = |url: &Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    a.scheme() == b.scheme()
        && a.port_or_known_default() == b.port_or_known_default()
        && (a.host() == b.host() || (is_this_machine(a) && is_this_machine(b)))
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    /// Nothing is sent but to loopback.
    pub offline: bool,
    /// Ranges that strangers' URLs may reach although they are not public.
    pub allow: Vec<IpNet>,
}

impl Policy {
    /// Decides what can be decided before any look-up.
    pub fn check_url(&self, url: &Url) -> Result<(), Error> {
        match url.host_str().filter(|_| matches!(url.scheme(), "http" | "https")) {
            None => Err(Error::NotHttp(url.scheme().to_owned())),
            Some(host) if self.offline && !is_loopback(url) => Err(Error::Offline(host.to_owned())),
            Some(_) => Ok(()),
        }
    }

    /// Whether a stranger's URL is plainly of a private network that may not be reached. It needs no look-up.
    pub fn is_internal(&self, url: &Url) -> bool {
        const PRIVATE_ENDINGS: [&str; 6] = [".local", ".internal", ".lan", ".corp", ".svc", ".home.arpa"];
        if let Some(addresses) = crate::literal_addresses(url) {
            return matches!(
                Self { offline: false, ..self.clone() }.admit(&addresses, false),
                Err(Error::Forbidden(_))
            );
        }
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.allow.is_empty() && (!host.contains('.') || PRIVATE_ENDINGS.iter().any(|ending| host.ends_with(ending)))
    }

    pub fn check_address(&self, address: IpAddr, trusted: bool) -> Result<(), Error> {
        let address = address.to_canonical();
        match Reach::of(address) {
            reach if self.offline && reach != Reach::Loopback => Err(Error::Offline(address.to_string())),
            Reach::Public => Ok(()),
            _ if trusted => Ok(()),
            Reach::Private | Reach::Loopback if self.allow.iter().any(|range| range.contains(&address)) => Ok(()),
            _ => Err(Error::Forbidden(address)),
        }
    }

    /// Those of a host's addresses that may be dialled, or else why the first may not.
    pub fn admit(&self, addresses: &[IpAddr], trusted: bool) -> Result<Vec<IpAddr>, Error> {
        let admitted: Vec<IpAddr> =
            addresses.iter().copied().filter(|ip| self.check_address(*ip, trusted).is_ok()).collect();
        if let (true, Some(first)) = (admitted.is_empty(), addresses.first()) {
            self.check_address(*first, trusted)?;
        }
        Ok(admitted)
    }
}
