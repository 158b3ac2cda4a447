//! Opening one checked, timed connection.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use url::{Origin, Url};

use crate::address::literal_addresses;
use crate::client::Shared;
use crate::proxy::Proxy;
use crate::tls::{self, PrivateTls};
use crate::transport::{self, Stream};
use crate::{Error, Phase};

/// What making first contact with an origin showed. A phase that did not finish is `None`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contact {
    pub dns: Option<Duration>,
    pub connect: Option<Duration>,
    pub tls: Option<Duration>,
    /// From sending the first request to the head of its reply.
    pub reply: Option<Duration>,
    pub address: Option<IpAddr>,
    pub tls_valid: Option<bool>,
    /// In Unix seconds.
    pub certificate_expires: Option<i64>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    pub allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { at: Instant::now() + allowed, allowed }
    }

    pub async fn limit<T>(self, phase: Phase, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let late = Error::Timeout { phase, after: self.allowed };
        // Work that is always ready, such as an endless stream, would never meet the timer.
        if Instant::now() >= self.at {
            return Err(late);
        }
        tokio::time::timeout_at(self.at, work).await.unwrap_or(Err(late))
    }

    /// The same, noting how long the phase took.
    async fn time<T>(
        self,
        phase: Phase,
        took: &mut Option<Duration>,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        let output = self.limit(phase, work).await?;
        *took = Some(started.elapsed());
        Ok(output)
    }
}

pub(crate) struct Connection {
    pub origin: Origin,
    pub sender: SendRequest<Full<Bytes>>,
    /// Set where plain HTTP requests are handed whole to a proxy.
    pub forwarder: Option<Proxy>,
    driver: JoinHandle<hyper::Result<()>>,
}

impl Connection {
    /// Why a request failed. If the connection ended before the request went out, only its driver knows.
    pub async fn explain(mut self, error: Error) -> Error {
        const PATIENCE: Duration = Duration::from_millis(100);
        if matches!(error, Error::Broken(_))
            && let Ok(Ok(Err(cause))) = tokio::time::timeout(PATIENCE, &mut self.driver).await
            && let refusal @ Error::Tls(_) = Error::from_http(&cause)
        {
            return refusal;
        }
        error
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Shared {
    pub(crate) async fn connect(
        &self,
        url: &Url,
        trusted: bool,
        private: Option<&PrivateTls>,
        deadline: Deadline,
        contact: &mut Contact,
    ) -> Result<Connection, Error> {
        match self.config.policy.check_url(url) {
            // Its addresses are checked in its place.
            Err(Error::Offline(_)) if url.domain().is_some() && self.config.looks_names_up() => {}
            checked => checked?,
        }
        if (self.is_blocked.read())(url) {
            return Err(Error::Blocked(url.host_str().unwrap_or_default().to_owned()));
        }
        let secure = url.scheme() == "https";
        let proxy = self.proxies.for_target(&self.config.policy, url);
        let mut stream: Stream = if let Some(proxy) = &proxy {
            if literal_addresses(url).is_some() || !(trusted || self.config.trust_proxy) {
                // The proxy may dial any of the host's addresses, so every one must pass.
                let addresses = self.addresses_of_target(url, deadline, contact).await?;
                addresses.iter().try_for_each(|address| self.config.policy.check_address(*address, trusted))?;
                contact.address = addresses.first().copied();
            }
            let reach = deadline.time(Phase::Connect, &mut contact.connect, self.through(proxy, url, deadline));
            reach.await.map_err(|error| if error.is_ours() { error } else { Error::Proxy(error.to_string()) })?
        } else {
            let addresses =
                self.config.policy.admit(&self.addresses_of_target(url, deadline, contact).await?, trusted)?;
            let dial = transport::dial(&addresses, url.port_or_known_default().unwrap_or(80));
            let (stream, address) = deadline.time(Phase::Connect, &mut contact.connect, dial).await?;
            contact.address = Some(address);
            Box::new(stream)
        };
        if secure {
            let connector = private.map_or_else(|| self.tls.connector(), |private| Ok(&private.0))?;
            let handshake = async { Ok(tls::secure(connector, stream, url).await?) };
            let outcome = deadline.time(Phase::Tls, &mut contact.tls, handshake).await;
            contact.tls_valid = Some(outcome.is_ok());
            (stream, contact.certificate_expires) = outcome?;
        }
        let (sender, driver) = http1::Builder::new()
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .handshake(TokioIo::new(stream))
            .await
            .map_err(|error| Error::from_http(&error))?;
        Ok(Connection {
            origin: url.origin(),
            sender,
            forwarder: proxy.filter(|_| !secure),
            driver: tokio::spawn(driver),
        })
    }

    async fn addresses_of_target(
        &self,
        url: &Url,
        deadline: Deadline,
        contact: &mut Contact,
    ) -> Result<Vec<IpAddr>, Error> {
        match self.addresses(url, deadline, contact).await {
            Err(error) if self.proxies.covers(url) => {
                deadline.limit(Phase::Dns, async { Err(self.dns.attribute(error).await) }).await
            }
            found => found,
        }
    }

    async fn addresses(&self, url: &Url, deadline: Deadline, contact: &mut Contact) -> Result<Vec<IpAddr>, Error> {
        match literal_addresses(url) {
            Some(addresses) => Ok(addresses),
            None => {
                deadline.time(Phase::Dns, &mut contact.dns, self.dns.resolve(url.host_str().unwrap_or_default())).await
            }
        }
    }

    /// A stream to the proxy, tunnelled on to `target` if that is secure.
    async fn through(&self, proxy: &Proxy, target: &Url, deadline: Deadline) -> Result<Stream, Error> {
        if !matches!(proxy.url.scheme(), "http" | "https") {
            return Err(Error::Proxy(format!("{} proxies are not supported", proxy.url.scheme())));
        }
        let addresses = self.addresses(&proxy.url, deadline, &mut Contact::default()).await?;
        let mut stream: Stream =
            Box::new(transport::dial(&addresses, proxy.url.port_or_known_default().unwrap_or(80)).await?.0);
        if proxy.url.scheme() == "https" {
            stream = tls::secure(self.tls.connector()?, stream, &proxy.url).await?.0;
        }
        if target.scheme() == "https" {
            proxy.tunnel(&mut stream, target).await?;
        }
        Ok(stream)
    }
}
