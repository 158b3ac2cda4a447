//! DNS and TCP.

use std::net::{IpAddr, SocketAddr};
use std::sync::OnceLock;
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::ResponseCode;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::Error;

/// A name that exists wherever outside names do. It is a default source's, so that looking it up tells nobody anything.
pub const CONTROL_HOST: &str = "registry.modelcontextprotocol.io";

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(crate) type Stream = Box<dyn Duplex>;

pub(crate) struct Dns {
    /// With none, they are the system's.
    servers: Vec<SocketAddr>,
    /// Set up on first use, so that an offline run never touches the system's.
    resolver: OnceLock<TokioResolver>,
}

impl Dns {
    pub fn new(servers: Vec<SocketAddr>) -> Self {
        Self { servers, resolver: OnceLock::new() }
    }

    pub async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        let lookup = async { self.resolver()?.lookup_ip(host).await };
        match lookup.await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Err(Error::NoSuchHost(host.to_owned())),
            Err(NetError::Dns(DnsError::ResponseCode(ResponseCode::ServFail))) => {
                Err(Error::BrokenDns(host.to_owned()))
            }
            Err(NetError::Proto(_)) => Err(Error::NoSuchHost(host.to_owned())),
            Err(error) => Err(Error::Local(format!("this machine's DNS did not answer for {host}: {error}"))),
        }
    }

    /// Behind a proxy, this machine's DNS may know no outside name at all. Then `error` says nothing of its host.
    pub async fn attribute(&self, error: Error) -> Error {
        let is_about_name = matches!(error, Error::NoSuchHost(_) | Error::BrokenDns(_));
        if is_about_name && self.resolve(CONTROL_HOST).await.is_err() {
            let advice = "set `trust_proxy` if the proxy keeps strangers' URLs from private addresses";
            return Error::Local(format!("this machine's DNS knows no outside names; {advice}"));
        }
        error
    }

    /// A failure is not kept: a laptop that starts with no network may get one later.
    fn resolver(&self) -> Result<&TokioResolver, NetError> {
        if let Some(resolver) = self.resolver.get() {
            return Ok(resolver);
        }
        let build = || {
            let mut builder = match &self.servers[..] {
                [] => TokioResolver::builder_tokio()?,
                servers => TokioResolver::builder_with_config(config_of(servers), TokioRuntimeProvider::default()),
            };
            builder.options_mut().ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
            builder.build()
        };
        let resolver = build().map_err(|error| NetError::Msg(error.to_string()))?;
        Ok(self.resolver.get_or_init(|| resolver))
    }
}

fn config_of(servers: &[SocketAddr]) -> ResolverConfig {
    let of_server = |address: &SocketAddr| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        server.connections.iter_mut().for_each(|connection| connection.port = address.port());
        server
    };
    ResolverConfig::from_name_servers(servers.iter().map(of_server).collect())
}

/// Dials the addresses a moment apart and takes the first that answers.
pub(crate) async fn dial(addresses: &[IpAddr], port: u16) -> Result<(TcpStream, IpAddr), Error> {
    const HEAD_START: Duration = Duration::from_millis(250);
    const MOST_PER_FAMILY: usize = 3;
    let connect = move |ip: IpAddr| async move {
        let stream = TcpStream::connect(SocketAddr::new(ip, port)).await?;
        stream.set_nodelay(true).ok();
        Ok((stream, ip))
    };
    if let [only] = addresses {
        return connect(*only).await.map_err(|error| Error::from_connect(&error));
    }
    let family = |v4: bool| addresses.iter().copied().filter(move |ip| ip.is_ipv4() == v4).take(MOST_PER_FAMILY);
    let mut waiting = family(true).chain(family(false));
    let mut attempts = JoinSet::new();
    let mut failure: Option<Error> = None;
    loop {
        if let Some(ip) = waiting.next() {
            attempts.spawn(connect(ip));
        }
        match tokio::time::timeout(HEAD_START, attempts.join_next()).await {
            Ok(Some(Ok(Ok(connected)))) => return Ok(connected),
            // A refusal over IPv4 says more than our having no route over IPv6.
            Ok(Some(Ok(Err(error)))) => {
                failure = failure.filter(|kept| !kept.is_ours()).or(Some(Error::from_connect(&error)))
            }
            Ok(None) => return Err(failure.unwrap_or_else(|| Error::Connect("the host has no address".to_owned()))),
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::net::UdpSocket;

    use super::*;

    async fn resolve_with(code: Option<ResponseCode>) -> Result<Vec<IpAddr>, Error> {
        dns_answering(code).await.resolve("agent.example").await
    }

    /// With a name server of our own, which answers with `code`, or not at all.
    async fn dns_answering(code: Option<ResponseCode>) -> Dns {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let mut server = NameServerConfig::udp([127, 0, 0, 1].into());
        server.connections[0].port = socket.local_addr().unwrap().port();
        tokio::spawn(async move {
            let mut query = [0; 512];
            while let (Ok((_, client)), Some(code)) = (socket.recv_from(&mut query).await, code) {
                let question = &query[12..12 + query[12..].iter().position(|byte| *byte == 0).unwrap() + 5];
                let answers = code == ResponseCode::NoError && question.ends_with(&[0, 1, 0, 1]);
                let head = [query[0], query[1], 0x81, 0x80 | code.low(), 0, 1, 0, answers.into(), 0, 0, 0, 0];
                let record: &[u8] =
                    if answers { &[0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 7] } else { &[] };
                socket.send_to(&[&head, question, record].concat(), client).await.unwrap();
            }
            std::future::pending::<()>().await;
        });
        let mut builder = TokioResolver::builder_with_config(
            ResolverConfig::from_name_servers(vec![server]),
            TokioRuntimeProvider::default(),
        );
        builder.options_mut().timeout = Duration::from_millis(if code.is_some() { 10_000 } else { 50 });
        Dns { servers: Vec::new(), resolver: builder.build().unwrap().into() }
    }

    #[tokio::test]
    async fn a_missing_name_is_our_fault_where_every_name_is_missing() {
        let missing = Error::NoSuchHost("agent.example".into());
        assert_eq!(dns_answering(Some(ResponseCode::NoError)).await.attribute(missing.clone()).await, missing);
        for code in [ResponseCode::NXDomain, ResponseCode::ServFail] {
            let ours = dns_answering(Some(code)).await.attribute(missing.clone()).await;
            assert!(ours.is_ours() && ours.to_string().contains("`trust_proxy`"), "{ours}");
        }
    }

    #[tokio::test]
    async fn a_missing_name_is_their_fault_and_a_silent_resolver_is_ours() {
        assert_eq!(resolve_with(Some(ResponseCode::NoError)).await, Ok(vec![[127, 0, 0, 7].into()]));
        assert_eq!(resolve_with(Some(ResponseCode::NXDomain)).await, Err(Error::NoSuchHost("agent.example".into())));
        assert_eq!(resolve_with(Some(ResponseCode::ServFail)).await, Err(Error::BrokenDns("agent.example".into())));
        assert!(resolve_with(Some(ResponseCode::Refused)).await.unwrap_err().is_ours());
        assert!(resolve_with(None).await.unwrap_err().is_ours());
    }
}
