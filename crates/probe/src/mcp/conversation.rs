//! What an ordinary client does once a server has greeted it: it lists what the server offers.

use std::collections::BTreeSet;
use std::time::Duration;

use assay_model::{CallKind, CallOutcome, Declaration, Lenient, McpDialect, Transport};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::channel::Channel;
use super::lists::{List, Page};
use super::opening::Opening;
use super::{call, tools, transport};
use crate::clients::Clients;
use crate::findings::Loss;
use crate::miss::{Cause, Miss};
use crate::rpc::Answer;
use crate::rules;
use crate::types::{self, Reading};
use crate::visit::Visit;

/// A server whose tools could be listed.
pub(super) struct Conversation {
    channel: Channel,
    audience: Clients,
    declaration: Declaration,
    tools: tools::Reader,
    /// The method, outcome and latency of the safe call.
    timed: (&'static str, CallOutcome, Duration),
}

pub(super) struct Failure {
    pub miss: Miss,
    pub revision: String,
    /// How long the list of tools took, if that is what failed.
    listing: Option<Duration>,
}

impl Conversation {
    pub async fn hold(visit: &mut Visit<'_>, opening: Opening, audience: Clients) -> Result<Self, Failure> {
        let Opening { mut channel, greeting } = opening;
        visit.report.audience = audience;
        describe_channel(visit, &channel);
        let mut declaration = introduce(visit, &channel, &greeting);
        // A server with nothing to list is timed by its greeting.
        let mut timed = (channel.greeting_method(), CallOutcome::Completed, greeting.latency);
        drop(greeting);
        let revision = channel.revision.clone();
        let failure = |miss, listing| Failure { miss, revision: revision.clone(), listing };
        channel.confirm(visit).await.map_err(|miss| failure(miss, None))?;

        let offers = |feature: &str| declaration.features.iter().any(|offered| offered == feature);
        let (has_tools, has_resources, has_prompts) = (offers("tools"), offers("resources"), offers("prompts"));
        let (mut tools, started) = (tools::Reader::default(), Instant::now());
        let undeclared = (!has_tools).then(|| (visit.report.findings.clone(), timed));
        match List::Tools.read(visit, &mut channel, |page| tools.take(page)).await {
            Ok(latency) => timed = (List::Tools.method(), CallOutcome::Completed, latency),
            Err(miss) if miss.is_limit() => {
                timed = (List::Tools.method(), CallOutcome::Failed, started.elapsed());
                visit.report.blame(rules::LIMIT, miss.seen(), &miss.exchange);
            }
            // It never said that it had tools.
            Err(miss) if !has_tools && (miss.is_fault() || has_resources || has_prompts) => {}
            Err(miss) => return Err(failure(miss, Some(started.elapsed()))),
        }
        // Clients do not ask for what is not declared, so a bad answer harms none of them.
        if let Some((before, by_greeting)) =
            undeclared.filter(|(before, _)| before.shut_out() != visit.report.findings.shut_out())
        {
            (visit.report.findings, tools, timed) = (before, tools::Reader::default(), by_greeting);
        } else if !has_tools && !tools.skills.is_empty() {
            visit.report.findings.add(rules::TOOLS_UNDECLARED, "it lists tools but does not declare the capability");
        }
        if has_resources {
            declaration.resources = names(visit, &mut channel, List::Resources).await;
        }
        if has_prompts {
            declaration.prompts = names(visit, &mut channel, List::Prompts).await;
        }
        transport::check(visit, &mut channel).await;
        Ok(Self { channel, audience, declaration, tools, timed })
    }

    /// Makes this the conversation that the probe reports, and the one in which any real call is made.
    pub async fn finish(mut self, visit: &mut Visit<'_>) {
        let (method, outcome, latency) = self.timed;
        // The stateless way in may have failed only for a moment, so it is looked for again.
        let was_stateless = visit.memory.mcp_dialect.replace(self.channel.dialect) == Some(McpDialect::Stateless);
        visit.memory.thorough_at.take_if(|_| was_stateless && self.channel.dialect != McpDialect::Stateless);
        visit.report.audience = self.audience;
        describe_channel(visit, &self.channel);
        visit.report.time(CallKind::Safe, method, outcome, latency);
        let Declaration { resources, prompts, .. } = &self.declaration;
        let is_empty = self.tools.skills.is_empty() && resources.is_empty() && prompts.is_empty();
        if is_empty && !visit.report.findings.has_error() && !has_templates(visit, &mut self).await {
            visit.report.findings.add(rules::EMPTY, "it offers no tool, resource or prompt");
        }
        call::make(visit, &mut self.channel, &self.tools).await;
        visit.report.declaration =
            Some(Declaration { skills: self.tools.finish(&mut visit.report), ..self.declaration });
    }
}

impl Failure {
    pub fn seen(&self) -> String {
        let what = if self.listing.is_some() { List::Tools.method() } else { "the handshake" };
        format!("{what} failed: {}", self.miss.seen())
    }

    pub async fn conclude(self, visit: &mut Visit<'_>) {
        let Some(elapsed) = self.listing else { return visit.conclude(self.miss).await };
        let defect = self.miss.as_defect().map(|defect| match &*self.miss.cause {
            Cause::Defect(..) => defect,
            _ => defect.seen(&self.seen()),
        });
        if self.miss.is_fault() {
            visit.report.findings.fail(rules::DECLARED_BEHAVIOUR);
        }
        visit.time_miss(CallKind::Safe, List::Tools.method(), &self.miss, elapsed);
        visit.conclude_with(self.miss, defect).await;
    }
}

fn describe_channel(visit: &mut Visit<'_>, channel: &Channel) {
    let report = &mut visit.report;
    report.reached = channel.url.clone();
    report.probe.protocol_version = Some(channel.revision.clone());
    report.probe.transport =
        Some(if channel.dialect == McpDialect::Sse { Transport::Sse } else { Transport::StreamableHttp });
}

/// Checks what the server said of itself.
fn introduce(visit: &mut Visit<'_>, channel: &Channel, greeting: &Answer) -> Declaration {
    let result = greeting.outcome.as_ref().unwrap_or(&Value::Null);
    let report = &mut visit.report;
    greeting.credit(report, &types::mcp::ENVELOPE, Loss::Everything);
    report.findings.ran(rules::SERVER_DESCRIPTION);
    report.findings.ran(rules::DECLARED_BEHAVIOUR);
    if channel.dialect == McpDialect::Sse {
        report.findings.add(rules::SSE_DEPRECATED, "this URL speaks only HTTP+SSE");
    }
    let reading = Reading::of_result(channel.greeting_method(), report.audience, Loss::Everything);
    visit.validate(greeting.digest, reading.loss, &greeting.exchange, |findings| {
        reading.check(&channel.results().greeting, result, findings);
    });

    let identity = match channel.dialect {
        McpDialect::Stateless => &result["_meta"]["io.modelcontextprotocol/serverInfo"],
        _ => &result["serverInfo"],
    };
    let capabilities = result["capabilities"].as_object().into_iter().flatten();
    let offered = capabilities.filter(|(_, value)| !value.is_null() && **value != json!(false));
    Declaration {
        name: identity.string("title").or_else(|| identity.string("name")),
        description: identity.string("description"),
        instructions: result.string("instructions"),
        version: identity.string("version"),
        features: offered.map(|(name, _)| name.clone()).take(50).collect(),
        ..Declaration::default()
    }
}

/// The names in a list that the server declared.
async fn names(visit: &mut Visit<'_>, channel: &mut Channel, list: List) -> Vec<String> {
    let mut names = BTreeSet::new();
    let take = |page: Page<'_>| {
        names.extend(page.iter().filter_map(|item| Some((item.string("name")?, item.string("uri")))));
        names.len()
    };
    if let Err(miss) = list.read(visit, channel, take).await {
        list.failed(&mut visit.report, &miss);
    }
    names.into_iter().map(|(name, _)| name).collect()
}

/// Resources whose URIs have parameters are in a list of their own.
async fn has_templates(visit: &mut Visit<'_>, conversation: &mut Conversation) -> bool {
    if !conversation.declaration.features.iter().any(|feature| feature == "resources") {
        return false;
    }
    let answer = conversation.channel.request(visit, "resources/templates/list", json!({})).await;
    answer.is_ok_and(|answer| answer.outcome.is_ok_and(|result| !result.list("resourceTemplates").is_empty()))
}
