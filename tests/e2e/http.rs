//! A bare HTTP client, which follows no redirect and hides no header.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub struct Site {
    pub url: String,
    /// Printed on a database's first start.
    pub token: Option<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Site {
    /// `request` is a method and a path, and then any header lines.
    pub async fn send(&self, request: &str, body: &str) -> Reply {
        self.try_send(request, body).await.unwrap_or_else(|| panic!("no reply to {request}"))
    }

    /// `None` if the server is not there, or goes away.
    pub async fn try_send(&self, request: &str, body: &str) -> Option<Reply> {
        let (line, headers) = request.split_once('\n').map_or((request, String::new()), |(line, headers)| {
            (line, format!("{}\r\n", headers.replace('\n', "\r\n")))
        });
        let host = self.url.trim_start_matches("http://");
        let mut stream = TcpStream::connect(host).await.ok()?;
        let host = if headers.contains("Host: ") { String::new() } else { format!("Host: {host}\r\n") };
        let message = format!("{line} HTTP/1.0\r\n{host}Content-Length: {}\r\n{headers}\r\n{body}", body.len());
        stream.write_all(message.as_bytes()).await.ok()?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        Some(Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() })
    }

    pub async fn as_operator(&self, request: &str, body: &str) -> Reply {
        self.send(&format!("{request}\nAuthorization: Bearer {}", self.token.as_ref().unwrap()), body).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), "").await
    }

    /// The JSON at a path under `/api/v1`.
    pub async fn api(&self, path: &str) -> Value {
        self.get(&format!("/api/v1{path}")).await.json()
    }

    /// One JSON-RPC request to the MCP endpoint, with any further header lines.
    pub async fn mcp(&self, method: &str, params: Value, headers: &str) -> Reply {
        let request = "POST /api/mcp/v1\nAccept: application/json, text/event-stream\nContent-Type: application/json";
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(format!("{request}\n{headers}").trim_end(), &body.to_string()).await
    }

    /// The result of calling an MCP tool.
    pub async fn tool(&self, name: &str, arguments: Value) -> Value {
        self.mcp("tools/call", json!({"name": name, "arguments": arguments}), "").await.json()["result"].take()
    }

    /// Polls a path under `/api/v1` until its JSON is as `wanted`.
    pub async fn until(&self, path: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        assay_testkit::eventually(path, async || Some(self.api(path).await).filter(&wanted)).await
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).into_iter().next()
    }

    pub fn headers(&self, name: &str) -> Vec<&str> {
        let all = self.head.lines().filter_map(|line| line.split_once(": "));
        all.filter(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value).collect()
    }

    /// One attribute of each element that matches a CSS selector, and has it.
    pub fn attributes(&self, selector: &str, name: &str) -> Vec<String> {
        let (page, selector) = (scraper::Html::parse_document(&self.body), scraper::Selector::parse(selector).unwrap());
        page.select(&selector).filter_map(|element| element.attr(name)).map(str::to_owned).collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The text of each element that matches a CSS selector.
    pub fn select(&self, selector: &str) -> Vec<String> {
        let text = |element: scraper::ElementRef<'_>| {
            element.text().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
        };
        scraper::Html::parse_document(&self.body)
            .select(&scraper::Selector::parse(selector).unwrap())
            .map(text)
            .collect()
    }
}

/// One field of each agent in a reply.
pub fn each(reply: &Value, field: &str) -> Value {
    let agents = reply["agents"].as_array().unwrap_or_else(|| panic!("no agents in {reply}"));
    agents.iter().map(|agent| agent[field].clone()).collect()
}

pub fn encoded<'a>(pairs: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
