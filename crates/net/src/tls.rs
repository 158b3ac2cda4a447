//! TLS.

use std::sync::{Arc, OnceLock};

use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;
use url::{Host, Url};

use crate::Error;
use crate::transport::Stream;

/// What one origin needs beyond the system's certificates.
#[derive(Clone)]
pub struct PrivateTls(pub(crate) TlsConnector);

pub(crate) struct Tls {
    extra_roots: Vec<CertificateDer<'static>>,
    roots: OnceLock<RootCertStore>,
    connector: OnceLock<TlsConnector>,
}

impl Tls {
    pub fn new(extra_roots: Vec<CertificateDer<'static>>) -> Self {
        Self { extra_roots, roots: OnceLock::new(), connector: OnceLock::new() }
    }

    /// Reads the system's certificates on first use, which must not be timed as a handshake.
    pub fn connector(&self) -> Result<&TlsConnector, Error> {
        if let Some(connector) = self.connector.get() {
            return Ok(connector);
        }
        let connector = connector(self.roots().clone(), None).map_err(Error::Local)?;
        Ok(self.connector.get_or_init(|| connector))
    }

    /// All are in PEM. The errors quote none of them.
    pub fn private(&self, authority: Option<&str>, identity: Option<(&str, &str)>) -> Result<PrivateTls, String> {
        let certificates = |pem: &str, what: &str| {
            let all = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
            all.ok().filter(|all| !all.is_empty()).ok_or_else(|| format!("its {what} is not a certificate in PEM"))
        };
        let mut roots = self.roots().clone();
        for root in authority.map(|pem| certificates(pem, "authority")).transpose()?.unwrap_or_default() {
            roots.add(root).map_err(|error| format!("its authority: {error}"))?;
        }
        let identity = identity.map(|(chain, key)| {
            let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
                .map_err(|_| "its client key is not an unencrypted key in PEM")?;
            Ok::<_, String>((certificates(chain, "client certificate")?, key))
        });
        connector(roots, identity.transpose()?).map(PrivateTls)
    }

    fn roots(&self) -> &RootCertStore {
        self.roots.get_or_init(|| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            roots.add_parsable_certificates(self.extra_roots.iter().cloned());
            roots
        })
    }
}

fn connector(
    roots: RootCertStore,
    identity: Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>,
) -> Result<TlsConnector, String> {
    if roots.is_empty() {
        return Err("this machine has no trusted certificates; install ca-certificates".to_owned());
    }
    let builder = ClientConfig::builder_with_provider(Arc::new(provider()))
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .with_root_certificates(roots);
    let mut config = match identity {
        Some((chain, key)) => builder
            .with_client_auth_cert(chain, key)
            .map_err(|error| format!("its client certificate and key: {error}"))?,
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    // A resumed session shows no certificate, and would outlive an expired one.
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config).into())
}

/// In the order that browsers prefer. Few servers then ask for another key share, and X25519's comes free with the first.
fn provider() -> CryptoProvider {
    use aws_lc_rs::kx_group::{SECP256R1, SECP384R1, X25519, X25519MLKEM768};
    CryptoProvider { kx_groups: vec![X25519MLKEM768, X25519, SECP256R1, SECP384R1], ..aws_lc_rs::default_provider() }
}

/// The secured stream, and when its certificate expires in Unix seconds.
pub(crate) async fn secure(
    connector: &TlsConnector,
    stream: Stream,
    url: &Url,
) -> Result<(Stream, Option<i64>), Error> {
    let name = match url.host() {
        Some(Host::Ipv6(ip)) => ServerName::from(ip),
        _ => ServerName::try_from(url.host_str().unwrap_or_default().to_owned())
            .map_err(|error| Error::Tls(error.to_string()))?,
    };
    let stream = connector.connect(name, stream).await.map_err(|error| Error::Tls(explain(&error)))?;
    let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
    let expires =
        leaf.and_then(|der| Some(x509_parser::parse_x509_certificate(der).ok()?.1.validity().not_after.timestamp()));
    Ok((Box::new(stream), expires))
}

fn explain(error: &std::io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
            "the certificate is self-signed, lacks its chain, or comes from an unknown authority".to_owned()
        }
        Some(rustls::Error::InvalidCertificate(
            CertificateError::Expired | CertificateError::ExpiredContext { .. },
        )) => "the certificate has expired".to_owned(),
        Some(rustls::Error::InvalidMessage(_)) => "the server does not speak TLS on this port".to_owned(),
        _ => error.to_string(),
    }
}
