//! Rate limits for each client. The operator has none.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use assay_model::Viewer;
use assay_service::Error;
use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use ipnet::{IpNet, Ipv6Net};

use crate::extract::Caller;
use crate::{App, Problem, Settings};

pub(crate) struct Throttle {
    every: Option<Limit>,
    costly: Option<Limit>,
    events: Option<Limit>,
}

struct Limit {
    limiter: DefaultKeyedRateLimiter<IpAddr>,
    refusal: String,
}

/// It is limited by its IPv4 address, or by the /64 of its IPv6 one, since one subscriber holds all of that.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Client(IpAddr);

/// Spends one of the client's costly requests, or refuses.
pub(crate) struct Costly;

/// For a request that may turn out to be costly.
pub(crate) struct Allowance(Arc<Throttle>, Client);

/// As `Costly`, for the ledger, which keeps what it is given for ever.
pub(crate) struct Lasting;

impl Throttle {
    pub fn new(settings: &Settings) -> Self {
        let limit = |per_minute: u32, what: &str, setting: &str| {
            Some(Limit {
                limiter: DefaultKeyedRateLimiter::keyed(Quota::per_minute(NonZeroU32::new(per_minute)?)),
                refusal: format!("a client may make {per_minute} {what} a minute (`limits.{setting}`)"),
            })
        };
        Self {
            every: limit(settings.requests_per_minute, "requests", "requests_per_minute"),
            events: limit(settings.events_per_minute, "signed requests", "events_per_minute"),
            costly: limit(
                settings.costly_requests_per_minute,
                "reports, re-checks, registrations and exports",
                "costly_requests_per_minute",
            ),
        }
    }

    pub fn spend_costly(&self, client: Client) -> Result<(), Problem> {
        self.costly.as_ref().map_or(Ok(()), |limit| limit.spend(client))
    }

    /// Drops the clients whose allowance is whole again, for ever.
    pub async fn evict_idle_clients(&self) {
        loop {
            tokio::time::sleep(Duration::from_mins(1)).await;
            for Limit { limiter, .. } in [&self.every, &self.costly, &self.events].into_iter().flatten() {
                limiter.retain_recent();
                limiter.shrink_to_fit();
            }
        }
    }
}

impl Limit {
    fn spend(&self, client: Client) -> Result<(), Problem> {
        self.limiter.check_key(&client.subscriber()).map_err(|refusal| {
            let wait = refusal.wait_time_from(self.limiter.clock().now()).max(Duration::from_secs(1));
            Error::TooSoon { message: self.refusal.clone(), wait }.into()
        })
    }
}

pub(crate) async fn admit(State(app): State<App>, request: Request) -> Result<Request, Problem> {
    let (mut parts, body) = request.into_parts();
    if let Some(limit) = &app.throttle.every {
        let spent = limit.spend(Client::of(&parts, &app.settings));
        unless_operator(spent, &mut parts, &app).await?;
    }
    Ok(Request::from_parts(parts, body))
}

impl FromRequestParts<App> for Costly {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let spent = app.throttle.spend_costly(Client::of(parts, &app.settings));
        unless_operator(spent, parts, app).await.map(|()| Self)
    }
}

impl FromRequestParts<App> for Allowance {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Infallible> {
        Ok(Self(app.throttle.clone(), Client::of(parts, &app.settings)))
    }
}

impl Allowance {
    pub fn spend(self, viewer: Viewer) -> Result<(), Problem> {
        if viewer == Viewer::Operator { Ok(()) } else { self.0.spend_costly(self.1) }
    }
}

impl FromRequestParts<App> for Lasting {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let spent = app.throttle.events.as_ref().map_or(Ok(()), |limit| limit.spend(Client::of(parts, &app.settings)));
        unless_operator(spent, parts, app).await.map(|()| Self)
    }
}

async fn unless_operator(spent: Result<(), Problem>, parts: &mut Parts, app: &App) -> Result<(), Problem> {
    let is_waived =
        spent.is_err() && matches!(Caller::from_request_parts(parts, app).await, Ok(Caller(Viewer::Operator)));
    if is_waived { Ok(()) } else { spent }
}

impl Client {
    pub fn of(parts: &Parts, settings: &Settings) -> Self {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map_or([0; 4].into(), |peer| peer.ip());
        Self::behind(peer, &parts.headers, &settings.trusted_proxies)
    }

    pub fn is_within(self, ranges: &[IpNet]) -> bool {
        ranges.iter().any(|range| range.contains(&self.0))
    }

    /// Each proxy appends the address that it saw, so the last one that is no proxy's cannot be forged.
    fn behind(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> Self {
        let lines = headers.get_all("x-forwarded-for").into_iter().map(|line| line.to_str().unwrap_or_default());
        let mut hops = lines.flat_map(|line| line.split(',')).rev().map(str::trim);
        let mut address = peer.to_canonical();
        while proxies.iter().any(|proxy| proxy.contains(&address)) {
            let parse =
                |hop: &str| hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok();
            let Some(hop) = hops.next().and_then(parse) else { break };
            address = IpAddr::to_canonical(&hop);
        }
        Self(address)
    }

    fn subscriber(self) -> IpAddr {
        match self.0 {
            IpAddr::V4(_) => self.0,
            IpAddr::V6(address) => Ipv6Net::new_assert(address, 64).network().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, forwarded: &'static str) -> String {
        let headers = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
        Client::behind(peer.parse().unwrap(), &headers, &["10.0.0.0/8".parse().unwrap()]).subscriber().to_string()
    }

    #[test]
    fn only_a_trusted_proxys_word_is_taken() {
        assert_eq!(client("192.0.2.1", "198.51.100.7"), "192.0.2.1");
        assert_eq!(client("10.0.0.1", "203.0.113.9, 198.51.100.7:4711, 10.0.0.2"), "198.51.100.7");
        assert_eq!(client("::ffff:10.0.0.1", "2001:db8::1:2:3:4"), "2001:db8::");
        assert_eq!(client("10.0.0.1", "198.51.100.7, unknown"), "10.0.0.1");
    }
}
