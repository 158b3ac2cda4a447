//! The few things that a page remembers for the next. None is needed to use the site.

use axum::http::{HeaderMap, HeaderName, header};

#[derive(Clone, Copy)]
pub(super) struct Cookie {
    name: &'static str,
    /// Unset, it lasts until the browser is closed.
    seconds: Option<u32>,
}

/// The handles that were last compared.
pub(super) const COMPARED: Cookie = Cookie { name: "assay_compared", seconds: None };
/// The correction key of the last registration.
pub(super) const REGISTERED: Cookie = Cookie { name: "assay_registered", seconds: Some(86_400) };
/// What a re-check found, for the one page that follows it.
pub(super) const RECHECKED: Cookie = Cookie { name: "assay_rechecked", seconds: Some(60) };

/// Those of a request.
pub(super) struct Cookies(String);

impl Cookie {
    pub fn set(self, value: &str) -> (HeaderName, String) {
        let value: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let age = self.seconds.map(|seconds| format!("; Max-Age={seconds}")).unwrap_or_default();
        (header::SET_COOKIE, format!("{}={value}; Path=/{age}; HttpOnly; SameSite=Lax", self.name))
    }

    pub fn clear(self) -> (HeaderName, String) {
        Self { seconds: Some(0), ..self }.set("")
    }
}

impl Cookies {
    pub fn of(headers: &HeaderMap) -> Self {
        Self(
            Vec::from_iter(headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok())).join(";"),
        )
    }

    pub fn get(&self, cookie: Cookie) -> Option<String> {
        let mut all = self.0.split(';').filter_map(|pair| form_urlencoded::parse(pair.trim().as_bytes()).next());
        all.find(|(name, value)| name == cookie.name && !value.is_empty()).map(|(_, value)| value.into_owned())
    }
}
