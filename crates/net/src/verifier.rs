//! Checks a server's certificate as browsers do, but for one case that OpenSSL allows and they do not.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_parser::certificate::X509Certificate;

/// Also accepts a certificate that is itself trusted. `openssl req -x509` marks its certificates as
/// authorities, which the usual rules forbid a server to show, and the official clients accept them.
#[derive(Debug)]
pub(crate) struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Verifier {
    /// `None` if none of them can be read.
    pub fn trusting(trusted: Vec<CertificateDer<'static>>, provider: Arc<CryptoProvider>) -> Option<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        Some(Self { usual: WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().ok()?, trusted })
    }

    /// For a certificate that the usual rules refused with `error`.
    fn reconsider(&self, der: &CertificateDer, name: &ServerName, now: UnixTime, error: Error) -> Result<(), Error> {
        let Ok((_, certificate)) = x509_parser::parse_x509_certificate(der) else { return Err(error) };
        let (validity, now) = (certificate.validity(), now.as_secs().cast_signed());
        if !self.trusted.contains(der) {
            let is_self_signed = certificate.subject() == certificate.issuer();
            Err(if is_self_signed { CertificateError::UnknownIssuer.into() } else { error })
        } else if now > validity.not_after.timestamp() {
            Err(CertificateError::Expired.into())
        } else if now < validity.not_before.timestamp() {
            Err(CertificateError::NotValidYet.into())
        } else if !is_for_servers(&certificate) {
            Err(CertificateError::InvalidPurpose.into())
        } else if is_named_only_in_subject(&certificate, name) {
            Ok(())
        } else {
            verify_server_name(&ParsedCertificate::try_from(der)?, name)
        }
    }
}

fn is_for_servers(certificate: &X509Certificate) -> bool {
    certificate
        .extended_key_usage()
        .is_ok_and(|usage| usage.is_none_or(|usage| usage.value.server_auth || usage.value.any))
}

/// As `-subj /CN=host` leaves it.
fn is_named_only_in_subject(certificate: &X509Certificate, name: &ServerName) -> bool {
    let ServerName::DnsName(host) = name else { return false };
    let mut common_names = certificate.subject().iter_common_name().filter_map(|name| name.as_str().ok());
    matches!(certificate.subject_alternative_name(), Ok(None))
        && common_names.any(|name| name.eq_ignore_ascii_case(host.as_ref()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.usual
            .verify_server_cert(certificate, chain, name, ocsp, now)
            .or_else(|error| self.reconsider(certificate, name, now, error).map(|()| ServerCertVerified::assertion()))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
