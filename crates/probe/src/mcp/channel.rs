//! Requests to an MCP server, in whichever dialect it speaks.

use assay_model::{Exchange, McpDialect};
use assay_net::{Request, Response};
use http::header::ACCEPT;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::miss::{Cause, Miss};
use crate::rpc::{self, Answer};
use crate::visit::{Opened, SESSION_HEADER, Visit};
use crate::{rules, sse};

pub(super) const REVISION_HEADER: &str = "mcp-protocol-version";

pub(super) struct Channel {
    pub dialect: McpDialect,
    /// Empty until it is negotiated.
    pub revision: String,
    /// Where requests are posted, after any redirect.
    pub url: Url,
    session_id: Option<String>,
    /// On HTTP+SSE, where the answers arrive.
    stream: Option<(Response, sse::Parser)>,
    last_id: u32,
}

pub(super) fn client_info() -> Value {
    json!({"name": "Assay", "version": env!("CARGO_PKG_VERSION")})
}

impl Channel {
    pub fn over_http(dialect: McpDialect, revision: &str, url: Url) -> Self {
        Self { dialect, revision: revision.to_owned(), url, session_id: None, stream: None, last_id: 0 }
    }

    /// Opens the event stream of HTTP+SSE, whose first event says where to post.
    pub async fn over_sse(visit: &mut Visit<'_>, url: Url) -> Result<Self, Miss> {
        let mut opened = visit.send(Request::new(Method::GET, url).header(ACCEPT, "text/event-stream")).await?;
        if !opened.response.status.is_success() || !opened.is_stream() {
            return Err(opened.into_miss().await);
        }
        let mut parser = sse::Parser::default();
        let address = loop {
            match rpc::next_event(&mut opened.response, &mut parser).await {
                Ok(Some(event)) if event.name == "endpoint" => break String::from_utf8_lossy(&event.data).into_owned(),
                Ok(Some(_)) => {}
                Ok(None) => {
                    return Err(Miss::defect(
                        rules::SSE_ENDPOINT,
                        "the stream ended with no `endpoint` event",
                        &opened.exchange,
                    ));
                }
                Err(error) => return Err(Miss::new(Cause::Net(error), &opened.exchange)),
            }
        };
        let Some(url) =
            opened.response.url.join(&address).ok().filter(|url| url.origin() == opened.response.url.origin())
        else {
            return Err(Miss::defect(
                rules::SSE_ENDPOINT,
                format!("the `endpoint` event points to {address}"),
                &opened.exchange,
            ));
        };
        visit.note_redirects(&opened);
        Ok(Self { stream: Some((opened.response, parser)), ..Self::over_http(McpDialect::Sse, "", url) })
    }

    pub fn greeting_method(&self) -> &'static str {
        if self.dialect == McpDialect::Stateless { "server/discover" } else { "initialize" }
    }

    pub async fn request(&mut self, visit: &mut Visit<'_>, method: &str, mut params: Value) -> Result<Answer, Miss> {
        self.last_id += 1;
        let stateless = self.dialect == McpDialect::Stateless;
        let name = params["name"].as_str().map(str::to_owned);
        if stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.revision,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        let mut request =
            Request { has_effects: method == "tools/call", ..self.post(rpc::request(self.last_id, method, params)) };
        if stateless {
            request = request.header("mcp-method", method);
            if let Some(name) = name {
                request = request.header("mcp-name", &name);
            }
        }

        let opened = visit.send(request).await?;
        if opened.response.status.is_success() {
            visit.note_redirects(&opened);
            self.url = opened.response.url.clone();
            self.session_id =
                self.session_id.take().or_else(|| opened.response.header(SESSION_HEADER).map(str::to_owned));
        }
        match &mut self.stream {
            Some((stream, parser)) if opened.response.status.is_success() => {
                let Opened { response, exchange } = opened;
                let sent_at = response.sent_at;
                stream.renew_for(&response);
                let exchange = Exchange { content_type: stream.media_type(), ..exchange };
                let answer = Answer::await_on(stream, parser, self.last_id, exchange).await?;
                response.finish().await;
                Ok(answer.timed(stream.latency_since(sent_at)))
            }
            _ => Answer::read(opened, self.last_id).await,
        }
    }

    /// Completes the handshake, in the dialects that have one.
    pub async fn confirm(&mut self, visit: &mut Visit<'_>) -> Result<(), Miss> {
        const METHOD: &str = "notifications/initialized";
        if self.dialect == McpDialect::Stateless {
            return Ok(());
        }
        visit.report.findings.ran(rules::LIFECYCLE);
        let miss = match visit.send(self.post(json!({"jsonrpc": "2.0", "method": METHOD}).to_string())).await {
            Ok(Opened { response, .. }) if response.status.is_success() => {
                if response.status != StatusCode::ACCEPTED && self.dialect == McpDialect::Handshake {
                    visit
                        .report
                        .findings
                        .add(rules::INITIALIZED_STATUS, format!("{METHOD} was answered with {}", response.status));
                }
                response.finish().await;
                return Ok(());
            }
            Ok(opened) => opened.into_miss().await,
            Err(miss) if miss.is_final() => return Err(miss),
            Err(miss) => miss,
        };
        visit.report.blame(rules::INITIALIZED_REFUSED, format!("{METHOD} failed: {}", miss.seen()), &miss.exchange);
        Ok(())
    }

    fn post(&self, body: String) -> Request {
        let mut request =
            Request::post_json(self.url.clone(), body).header(ACCEPT, "application/json, text/event-stream");
        if !self.revision.is_empty() {
            request = request.header(REVISION_HEADER, &self.revision);
        }
        match &self.session_id {
            Some(id) if self.dialect == McpDialect::Handshake => request.header(SESSION_HEADER, id),
            _ => request,
        }
    }
}
