use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderValue;
use parking_lot::RwLock;
use rustls::pki_types::CertificateDer;
use url::Url;

use crate::connect::{Contact, Deadline};
use crate::proxy::Proxies;
use crate::robots::Robots;
use crate::tls::{PrivateTls, Tls};
use crate::transport::Dns;
use crate::{Error, Limits, Pacer, Policy, Recorder, Session, Trust};

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub policy: Policy,
    /// How a host's owner can reach the operator; sent in the user agent.
    pub contact: Option<String>,
    /// Hand strangers' host names to the proxy unchecked, because it enforces a policy itself.
    pub trust_proxy: bool,
    pub max_redirects: usize,
    /// Trusted beside the system's certificates.
    pub extra_roots: Vec<CertificateDer<'static>>,
    /// Asked in place of the system's.
    pub name_servers: Vec<SocketAddr>,
}

impl Config {
    /// Offline, only name servers that were named, and are on loopback, are asked.
    pub fn looks_names_up(&self) -> bool {
        let is_local = |server: &SocketAddr| server.ip().is_loopback();
        !self.policy.offline || (!self.name_servers.is_empty() && self.name_servers.iter().all(is_local))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            contact: None,
            trust_proxy: false,
            max_redirects: 5,
            extra_roots: Vec::new(),
            name_servers: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Client(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub config: Config,
    pub user_agent: HeaderValue,
    pub dns: Dns,
    pub tls: Tls,
    pub proxies: Proxies,
    pub recorder: OnceLock<Recorder>,
    pub robots: Robots,
    pacer: Pacer,
    pub is_blocked: RwLock<Box<UrlTest>>,
}

type UrlTest = dyn Fn(&Url) -> bool + Send + Sync;

impl Client {
    pub fn new(config: Config) -> Self {
        const PRODUCT: &str = concat!("Assay/", env!("CARGO_PKG_VERSION"));
        let with_contact = config.contact.as_ref().and_then(|contact| format!("{PRODUCT} (+{contact})").parse().ok());
        Self(Arc::new(Shared {
            user_agent: with_contact.unwrap_or(HeaderValue::from_static(PRODUCT)),
            dns: Dns::new(config.name_servers.clone()),
            tls: Tls::new(config.extra_roots.clone()),
            proxies: Proxies::from_env(),
            recorder: OnceLock::new(),
            robots: Robots::default(),
            pacer: Pacer::default(),
            is_blocked: RwLock::new(Box::new(|_| false)),
            config,
        }))
    }

    /// From now on, opens no connection for a URL that `is_blocked`, whoever asks.
    pub fn block(&self, is_blocked: impl Fn(&Url) -> bool + Send + Sync + 'static) {
        *self.0.is_blocked.write() = Box::new(is_blocked);
    }

    /// An authority to trust too, and a certificate and its key to show, all in PEM.
    pub fn private_tls(&self, authority: Option<&str>, identity: Option<(&str, &str)>) -> Result<PrivateTls, String> {
        self.0.tls.private(authority, identity)
    }

    /// From now on, every reply is kept in what this returns.
    pub fn record(&self) -> Recorder {
        self.0.recorder.get_or_init(Recorder::default).clone()
    }

    /// The proxy that `url` is reached through, without its password.
    pub fn proxy_for(&self, url: &Url) -> Option<Url> {
        self.0.proxies.for_target(&self.0.config.policy, url).map(|proxy| proxy.url)
    }

    /// Whether this machine names a proxy for `url`, even one that offline mode does not use.
    pub fn is_behind_proxy(&self, url: &Url) -> bool {
        self.0.proxies.covers(url)
    }

    pub async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        if self.0.config.looks_names_up() {
            self.0.dns.resolve(host).await
        } else {
            Err(Error::Offline(host.to_owned()))
        }
    }

    /// How many certificate authorities are trusted.
    pub fn count_authorities(&self) -> usize {
        self.0.tls.roots().len()
    }

    pub fn pacer(&self) -> &Pacer {
        &self.0.pacer
    }

    /// Starts a series of requests that share a connection.
    pub fn session(&self, trust: Trust, limits: Limits) -> Session {
        Session::new(self.clone(), trust, limits)
    }

    /// Whether a connection, with TLS if the URL has it, can be opened. No request is sent.
    pub async fn can_connect(&self, url: &Url, trust: &Trust, within: Duration) -> bool {
        self.try_connect(url, trust, within).await.is_ok()
    }

    /// The same, with the reason why not.
    pub async fn try_connect(&self, url: &Url, trust: &Trust, within: Duration) -> Result<(), Error> {
        self.0.connect(url, trust.covers(url), None, Deadline::after(within), &mut Contact::default()).await.map(drop)
    }
}
