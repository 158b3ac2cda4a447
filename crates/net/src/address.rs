//! How far away an address is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};
use url::{Host, Url};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Public,
    /// Private, link-local, shared, reserved or for documentation.
    Private,
    Loopback,
    /// Not one machine: unspecified, multicast or broadcast.
    Nowhere,
}

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// From IANA's special-purpose address registries.
const SPECIAL_V4: [Ipv4Net; 12] = [
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(240, 0, 0, 4),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
const SPECIAL_V6: [Ipv6Net; 4] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x2002, 0, 16), v6(0x3fff, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

impl Reach {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            ip if ip.is_loopback() => Self::Loopback,
            ip if ip.is_unspecified() || ip.is_multicast() => Self::Nowhere,
            IpAddr::V4(ip) if ip.octets()[0] == 0 || ip.is_broadcast() => Self::Nowhere,
            IpAddr::V4(ip) if SPECIAL_V4.iter().any(|range| range.contains(&ip)) => Self::Private,
            IpAddr::V4(_) => Self::Public,
            // A gateway forwards this to the IPv4 address inside it.
            IpAddr::V6(ip) if NAT64.contains(&ip) => match Self::of(Ipv4Addr::from_bits(ip.to_bits() as u32).into()) {
                Self::Public => Self::Public,
                _ => Self::Private,
            },
            IpAddr::V6(ip) if GLOBAL_V6.contains(&ip) && !SPECIAL_V6.iter().any(|range| range.contains(&ip)) => {
                Self::Public
            }
            IpAddr::V6(_) => Self::Private,
        }
    }
}

/// The addresses of a host that needs no DNS: an IP literal, or `localhost` and names under it.
pub fn literal_addresses(url: &Url) -> Option<Vec<IpAddr>> {
    match url.host()? {
        Host::Ipv4(ip) => Some(vec![ip.into()]),
        Host::Ipv6(ip) => Some(vec![ip.to_canonical()]),
        Host::Domain(name) => (name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
            .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    literal_addresses(url).is_some_and(|addresses| addresses.iter().all(IpAddr::is_loopback))
}
