use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::HeaderMap;
use axum::response::{Html, Redirect};
use axum::routing::any;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use super::mocks::{always, mcp, status};
use super::{Case, case, started};

/// The one authority that the suite's prober trusts.
pub static AUTHORITY: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test authority");
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
});

static SELF_SIGNED: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(own_authority);

fn own_authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "localhost");
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

pub fn trusted_pem() -> String {
    AUTHORITY.pem() + &SELF_SIGNED.pem()
}

pub enum Certificate {
    Good,
    /// And it asks the client for one of the same authority.
    Mutual,
    Expiring,
    Expired,
    SelfSigned,
    /// As `openssl req -x509` makes it: an authority, named only in its subject. The prober trusts it.
    TrustedAsItIs,
    /// The same, which it does not.
    OwnAuthority,
    ForAnotherHost,
}

/// A proxy that ends TLS in front of `server`.
pub async fn behind_tls(certificate: Certificate, server: Router, path: &str) -> String {
    let host = if matches!(certificate, Certificate::ForAnotherHost) { "other.example" } else { "localhost" };
    let (mut params, key) = (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
    params.not_after = match certificate {
        Certificate::Expired => date_time_ymd(2020, 1, 1),
        Certificate::Expiring => (std::time::SystemTime::now() + std::time::Duration::from_hours(48)).into(),
        _ => date_time_ymd(2099, 1, 1),
    };
    params.use_authority_key_identifier_extension = true;
    let of_issuer = |issuer: &CertifiedIssuer<KeyPair>| (issuer.der().clone(), issuer.key().serialize_der());
    let (signed, key) = match certificate {
        Certificate::TrustedAsItIs => of_issuer(&SELF_SIGNED),
        Certificate::OwnAuthority => of_issuer(&own_authority()),
        Certificate::SelfSigned => (params.self_signed(&key).unwrap().into(), key.serialize_der()),
        _ => (params.signed_by(&key, &AUTHORITY).unwrap().into(), key.serialize_der()),
    };
    let key = PrivatePkcs8KeyDer::from(key).into();
    let config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = if matches!(certificate, Certificate::Mutual) {
        let mut roots = RootCertStore::empty();
        roots.add(AUTHORITY.der().clone()).unwrap();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::new(default_provider()));
        config.with_client_cert_verifier(verifier.build().unwrap())
    } else {
        config.with_no_client_auth()
    };
    let acceptor = TlsAcceptor::from(Arc::new(config.with_single_cert(vec![signed], key).unwrap()));

    let (listener, backend) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), assay_testkit::serve(server).await);
    let url = format!("https://localhost:{}{path}", listener.local_addr().unwrap().port());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (handshake, backend) = (acceptor.accept(stream), backend.replace("http://", ""));
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(backend).await?).await
            });
        }
    });
    url
}

#[rustfmt::skip]
pub(super) fn cases() -> Vec<Case> {
    let good = || mcp(|_| None);
    let downgrading = good().route("/mcp/", any(async |headers: HeaderMap| Redirect::temporary(&format!("http://{}/mcp", headers["host"].to_str().unwrap()))));
    vec![
        started("A good certificate", "operational", behind_tls(Certificate::Good, good(), "/mcp"))
            .and(|report| report["tls_valid"] == true && report["timings"]["tls_ms"].is_number() && report["certificate_expires_at"] == "2099-01-01T00:00:00Z"),
        started("A certificate that expires in two days", "operational net.certificate_expiring", behind_tls(Certificate::Expiring, good(), "/mcp")),
        started("Redirects `/mcp/` to plain HTTP (report 7)", "reachable http.redirect_downgrade", behind_tls(Certificate::Good, downgrading, "/mcp/")),
        started("An expired certificate", "offline net.tls", behind_tls(Certificate::Expired, good(), "/mcp"))
            .and(|report| report["tls_valid"] == false && report["findings"][0]["seen"] == "TLS failed: the certificate has expired"),
        started("A self-signed certificate", "offline net.tls", behind_tls(Certificate::SelfSigned, good(), "/mcp")).saying("SSL_CERT_FILE"),
        started("A certificate for another host", "offline net.tls", behind_tls(Certificate::ForAnotherHost, good(), "/mcp")).saying("for another host"),
        started("Plain HTTP on an HTTPS URL", "offline net.tls", async move { assay_testkit::serve(good()).await.replace("http:", "https:") }).saying("`http://`"),
        started("A self-signed authority that is trusted", "operational", behind_tls(Certificate::TrustedAsItIs, good(), "/mcp")),
        started("The same, reached by a name that it does not have", "offline net.tls", async move { behind_tls(Certificate::TrustedAsItIs, good(), "/mcp").await.replace("localhost", "127.0.0.1") }).saying("for another host"),
        started("A self-signed authority that is not trusted", "offline net.tls", behind_tls(Certificate::OwnAuthority, good(), "/mcp")).saying("SSL_CERT_FILE"),
        started("Wants a client certificate", "offline net.tls", behind_tls(Certificate::Mutual, good(), "/mcp")).saying("client_certificate"),
        started("TLS on an HTTP URL", "offline net.broken", async move { behind_tls(Certificate::Good, good(), "/mcp").await.replace("https:", "http:") }).saying("`https://`"),
        case("A proxy that says that its port is for HTTPS", "reachable http.not_protocol", "/mcp", always((status(400), Html("<title>400 The plain HTTP request was sent to HTTPS port</title>")))).saying("`https://`"),
    ]
}
