//! The addresses that an operator is shown.

use std::net::SocketAddr;

pub fn base_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

pub fn sign_in_link(base_url: &str, token: &str) -> String {
    format!("{base_url}/sign-in?token={token}")
}
