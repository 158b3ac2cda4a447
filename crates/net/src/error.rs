use std::io;
use std::net::IpAddr;
use std::time::Duration;

use rustix::io::Errno;
use strum::VariantArray;

use crate::tls::{self, TlsFailure};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("offline mode does not contact {0}")]
    Offline(String),
    #[error("{0} is not a public address")]
    Forbidden(IpAddr),
    #[error("the operator has blocked {0}")]
    Blocked(String),
    #[error("it redirects to {0}")]
    Elsewhere(String),
    #[error("`{0}:` is not an HTTP address")]
    NotHttp(String),
    #[error("the host {0} does not exist in DNS")]
    NoSuchHost(String),
    #[error("the name servers of {0} failed")]
    BrokenDns(String),
    /// This machine lacks DNS, a route, descriptors or ports.
    #[error("{0}")]
    Local(String),
    #[error("the proxy failed: {0}")]
    Proxy(String),
    #[error("could not connect: {0}")]
    Connect(String),
    #[error("TLS failed: {0}")]
    Tls(String),
    #[error("{phase} took longer than {:.1} s", after.as_secs_f64())]
    Timeout { phase: Phase, after: Duration },
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("the reply is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the reply could not be decompressed: {0}")]
    Encoding(String),
    #[error("{0}")]
    Redirect(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Dns,
    Connect,
    Tls,
    Reply,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Dns => "the DNS look-up",
            Self::Connect => "connecting",
            Self::Tls => "the TLS handshake",
            Self::Reply => "the reply",
        })
    }
}

impl Error {
    /// Whether the cause lies on our side, so that nothing was learnt about the other.
    pub fn is_ours(&self) -> bool {
        self.is_refusal() || matches!(self, Self::Local(_) | Self::Proxy(_) | Self::Timeout { phase: Phase::Dns, .. })
    }

    /// Whether policy stopped the request before anything was sent.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Offline(_) | Self::Forbidden(_) | Self::Blocked(_) | Self::Elsewhere(_))
    }

    /// Whether the host itself was not reached, so that no other path on it is worth trying.
    pub fn is_unconnected(&self) -> bool {
        self.is_ours()
            || matches!(self, Self::NoSuchHost(_) | Self::BrokenDns(_) | Self::Connect(_) | Self::Tls(_))
            || matches!(self, Self::Timeout { phase, .. } if *phase != Phase::Reply)
    }

    /// Whether nothing came back, which a failure of our own network would also explain.
    pub fn is_silence(&self) -> bool {
        self.is_unconnected() || matches!(self, Self::Timeout { .. } | Self::Broken(_))
    }

    /// Why TLS failed, if that is what happened.
    pub fn tls_failure(&self) -> Option<TlsFailure> {
        TlsFailure::VARIANTS.iter().copied().find(|failure| *self == Self::from(*failure))
    }

    pub(crate) fn from_connect(error: &io::Error) -> Self {
        const OURS: [Errno; 9] = [
            Errno::MFILE,
            Errno::NFILE,
            Errno::NOBUFS,
            Errno::NOMEM,
            Errno::ADDRNOTAVAIL,
            Errno::AFNOSUPPORT,
            Errno::NETUNREACH,
            Errno::NETDOWN,
            Errno::PERM,
        ];
        if Errno::from_io_error(error).is_some_and(|errno| OURS.contains(&errno)) {
            Self::Local(format!("this machine could not open a connection: {error}"))
        } else {
            Self::Connect(error.kind().to_string())
        }
    }

    pub(crate) fn from_http(error: &hyper::Error) -> Self {
        let causes = std::iter::successors(Some(error as &(dyn std::error::Error + 'static)), |cause| cause.source());
        let refusal = causes.clone().filter_map(|cause| cause.downcast_ref()).find_map(tls::failure_after_handshake);
        refusal.map_or_else(|| Self::Broken(causes.last().map(ToString::to_string).unwrap_or_default()), Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lacking_a_route_a_port_or_a_descriptor_is_our_fault_and_a_refusal_is_theirs() {
        let is_ours = |errno: Errno| Error::from_connect(&errno.into()).is_ours();
        assert!([Errno::NETUNREACH, Errno::ADDRNOTAVAIL, Errno::MFILE].into_iter().all(is_ours));
        assert!(![Errno::CONNREFUSED, Errno::HOSTUNREACH, Errno::TIMEDOUT].into_iter().any(is_ours));
    }
}
