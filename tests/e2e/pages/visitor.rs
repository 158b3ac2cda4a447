//! Just enough of a browser: it keeps cookies, follows redirects and posts forms.

use std::collections::BTreeMap;

use crate::http::{Reply, Site, encoded};

pub struct Visitor<'a> {
    site: &'a Site,
    cookies: BTreeMap<String, String>,
    /// The page that it is on.
    pub path: String,
}

impl<'a> Visitor<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, cookies: BTreeMap::new(), path: String::new() }
    }

    pub async fn operator(site: &'a Site) -> Self {
        let mut visitor = Self::new(site);
        visitor.open(&format!("/sign-in?token={}", site.token.as_ref().unwrap())).await;
        visitor
    }

    pub async fn open(&mut self, path: &str) -> Reply {
        self.request("GET", path, String::new()).await
    }

    pub async fn submit(&mut self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.request("POST", path, encoded(fields.iter().copied())).await
    }

    async fn request(&mut self, mut method: &str, path: &str, mut body: String) -> Reply {
        path.clone_into(&mut self.path);
        loop {
            let cookies = Vec::from_iter(self.cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
            let head = format!("Accept: text/html,application/xhtml+xml\nOrigin: {}\nCookie: {cookies}", self.site.url);
            let reply = self.site.send(&format!("{method} {}\n{head}", self.path), &body).await;
            for cookie in reply.headers("set-cookie") {
                let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
                self.cookies.insert(name.to_owned(), value.to_owned());
            }
            self.cookies.retain(|_, value| !value.is_empty());
            let Some(next) = reply.header("location") else { return reply };
            (method, self.path, body) = ("GET", next.split('#').next().unwrap().to_owned(), String::new());
        }
    }
}
