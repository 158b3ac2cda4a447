//! HTTP proxies, from the usual environment variables.

use http::HeaderValue;
use http::header::SERVER;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::address::is_loopback;
use crate::transport::Stream;
use crate::{Error, Policy};

#[derive(Debug, Clone)]
pub(crate) struct Proxy {
    pub url: Url,
    pub authorization: Option<HeaderValue>,
}

pub(crate) struct Proxies {
    matcher: Matcher,
    takes_loopback: bool,
}

impl Proxies {
    pub fn from_env() -> Self {
        // Chromium's way to take loopback out of the exceptions.
        let names_loopback = |variable| std::env::var(variable).is_ok_and(|list| list.contains("<-loopback>"));
        Self { matcher: Matcher::from_env(), takes_loopback: ["NO_PROXY", "no_proxy"].into_iter().any(names_loopback) }
    }

    pub fn covers(&self, target: &Url) -> bool {
        self.for_target(&Policy::default(), target).is_some()
    }

    /// The proxy that `target` goes through. Offline, both must be on loopback, so a proxy is never given a name.
    pub fn for_target(&self, policy: &Policy, target: &Url) -> Option<Proxy> {
        let may_be_proxied = if is_loopback(target) { self.takes_loopback } else { !policy.offline };
        if !may_be_proxied {
            return None;
        }
        let intercept = self.matcher.intercept(&target.origin().ascii_serialization().parse().ok()?)?;
        let url = intercept.uri().to_string().parse().ok().filter(|url| !policy.offline || is_loopback(url))?;
        Some(Proxy { url, authorization: intercept.basic_auth().cloned() })
    }
}

impl Proxy {
    /// Whether the reply to a forwarded request is the proxy's own refusal. Tinyproxy says 401 to a wrong password.
    pub fn is_author_of(reply: &http::response::Parts) -> bool {
        let is_tinyproxy = reply.headers.get(SERVER).is_some_and(|name| name.as_bytes().starts_with(b"tinyproxy"));
        is_tinyproxy || reply.headers.contains_key("x-squid-error") || matches!(reply.status.as_u16(), 407 | 502..=504)
    }

    /// Asks the proxy at the other end of `stream` to join it to `target`.
    pub async fn tunnel(&self, stream: &mut Stream, target: &Url) -> Result<(), Error> {
        const LONGEST_HEAD: usize = 16 * 1024;
        let broken = |error: std::io::Error| Error::Proxy(error.to_string());
        let authority =
            format!("{}:{}", target.host_str().unwrap_or_default(), target.port_or_known_default().unwrap_or(443));
        let credentials = self.authorization.as_ref().and_then(|value| value.to_str().ok());
        let credentials = credentials.map(|value| format!("Proxy-Authorization: {value}\r\n")).unwrap_or_default();
        let request = format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{credentials}\r\n");
        stream.write_all(request.as_bytes()).await.map_err(broken)?;

        // A byte at a time, so as to take nothing that belongs to the tunnel.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
            head.push(stream.read_u8().await.map_err(broken)?);
        }
        match String::from_utf8_lossy(&head).split_whitespace().nth(1).and_then(|code| code.parse::<u16>().ok()) {
            Some(200..=299) => Ok(()),
            Some(code) => Err(Error::Proxy(format!("it answered {code} for {authority}"))),
            None => Err(Error::Proxy("it did not answer in HTTP".to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(policy: &Policy, target: &str) -> Option<Proxy> {
        let matcher = Matcher::builder().all("http://me:pw@proxy.example:3128").no("corp.example").build();
        Proxies { matcher, takes_loopback: false }.for_target(policy, &target.parse().unwrap())
    }

    #[test]
    fn exceptions_loopback_and_offline_bypass_the_proxy() {
        let online = Policy::default();
        assert_eq!(route(&online, "https://agent.example/mcp").unwrap().url.as_str(), "http://proxy.example:3128/");
        assert!(route(&online, "https://wiki.corp.example/").is_none());
        assert!(route(&online, "http://localhost:8000/").is_none());
        assert!(route(&Policy { offline: true, ..online }, "https://agent.example/mcp").is_none());
    }

    async fn tunnel_answered(answer: &str) -> (Result<(), Error>, String, Stream) {
        let (ours, mut theirs) = tokio::io::duplex(1024);
        theirs.write_all(answer.as_bytes()).await.unwrap();
        let mut stream: Stream = Box::new(ours);
        let target = "https://agent.example/mcp";
        let outcome = route(&Policy::default(), target).unwrap().tunnel(&mut stream, &target.parse().unwrap()).await;
        let mut request = vec![0; 1024];
        let length = theirs.read(&mut request).await.unwrap();
        (outcome, String::from_utf8_lossy(&request[..length]).into_owned(), stream)
    }

    #[tokio::test]
    async fn a_tunnel_is_asked_for_with_credentials_and_keeps_its_first_byte() {
        let (outcome, request, mut stream) = tunnel_answered("HTTP/1.1 200 OK\r\n\r\nX").await;
        assert_eq!(outcome, Ok(()));
        assert!(request.starts_with("CONNECT agent.example:443 HTTP/1.1\r\n"));
        assert!(request.contains("Proxy-Authorization: Basic bWU6cHc=\r\n"));
        assert_eq!(stream.read_u8().await.unwrap(), b'X');
    }

    #[tokio::test]
    async fn a_proxys_refusal_says_nothing_about_the_agent() {
        assert!(tunnel_answered("HTTP/1.1 403 Forbidden\r\n\r\n").await.0.unwrap_err().is_ours());
    }
}
