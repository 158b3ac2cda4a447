//! Paged lists of tools, resources and prompts.

use std::collections::HashSet;
use std::time::Duration;

use assay_model::{Exchange, McpDialect};
use serde_json::{Value, json};

use super::channel::Channel;
use super::list_failed;
use crate::miss::Miss;
use crate::report::Report;
use crate::rules;
use crate::visit::Visit;

const MOST_PAGES: usize = 250;

#[derive(Debug, Clone, Copy)]
pub(super) enum List {
    Tools,
    Resources,
    Prompts,
}

pub(super) struct Page<'a> {
    pub items: &'a [Value],
    pub exchange: &'a Exchange,
    pub dialect: McpDialect,
}

/// How far a list has been read.
#[derive(Default)]
struct Progress {
    cursor: Option<String>,
    visited: HashSet<String>,
    distinct: usize,
    items: usize,
    bytes: usize,
}

impl List {
    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Resources => "resources/list",
            Self::Prompts => "prompts/list",
        }
    }

    fn field(self) -> &'static str {
        self.method().trim_end_matches("/list")
    }

    /// Hands each page to `take`, which returns how many distinct items it now holds. The first
    /// page's latency is the list's, and a fault after that page becomes a finding.
    pub async fn read(
        self,
        visit: &mut Visit<'_>,
        channel: &mut Channel,
        mut take: impl FnMut(&mut Report, Page<'_>) -> usize,
    ) -> Result<Duration, Miss> {
        let mut progress = Progress::default();
        let latency = self.read_page(visit, channel, &mut progress, &mut take).await?;
        while let Some(cursor) = progress.cursor.clone() {
            match self.read_page(visit, channel, &mut progress, &mut take).await {
                Ok(_) => continue,
                // A gate or a rate limit must not leave half a list looking like the whole.
                Err(miss) if !miss.is_fault() => return Err(miss),
                Err(_) if cursor.is_empty() => self.empty_cursor(&mut visit.report),
                Err(miss) => list_failed(&mut visit.report, self, &miss),
            }
            break;
        }
        Ok(latency)
    }

    async fn read_page(
        self,
        visit: &mut Visit<'_>,
        channel: &mut Channel,
        progress: &mut Progress,
        take: &mut impl FnMut(&mut Report, Page<'_>) -> usize,
    ) -> Result<Duration, Miss> {
        let (method, limits) = (self.method(), visit.prober.limits);
        let asked = progress.cursor.take();
        let answer = channel
            .request(visit, method, asked.as_ref().map_or(json!({}), |cursor| json!({"cursor": cursor})))
            .await?;
        let (result, exchange) = (answer.result()?, &answer.exchange);
        let no_list = || {
            Miss::defect(
                rules::RESULT_SHAPE,
                format!("the result of {method} has no `{}` array", self.field()),
                exchange,
            )
        };
        let items = result[self.field()].as_array().ok_or_else(no_list)?;

        let report = &mut visit.report;
        answer.credit(report);
        report.findings.ran(rules::PAGINATION);
        if channel.dialect == McpDialect::Stateless {
            check_cache_fields(report, method, result);
        }
        let room = limits.tools.saturating_sub(progress.items);
        let distinct =
            take(report, Page { items: items.get(..room).unwrap_or(items), exchange, dialect: channel.dialect });
        let is_repeat = !items.is_empty() && std::mem::replace(&mut progress.distinct, distinct) == distinct;
        progress.items += items.len();
        progress.bytes += answer.size;

        match result.get("nextCursor") {
            None | Some(Value::String(_)) => {}
            Some(Value::Null) => {
                report.findings.add(rules::NULL_FIELD, format!("the `nextCursor` of {method} is null"))
            }
            Some(_) => {
                report.blame(rules::RESULT_SHAPE, format!("the `nextCursor` of {method} is not a string"), exchange)
            }
        }
        let next = result["nextCursor"].as_str();
        let limit = if progress.items > limits.tools {
            Some(format!("more than {} items (`limits.tools`)", limits.tools))
        } else if next.is_some() && progress.bytes > limits.reply.bytes {
            Some(format!("more than {} bytes (`limits.reply_size`)", limits.reply.bytes))
        } else {
            (next.is_some() && progress.visited.len() >= MOST_PAGES).then(|| format!("more than {MOST_PAGES} pages"))
        };
        match (next, limit) {
            // Many servers write "" for the last page, and then start again when it is followed.
            _ if is_repeat && asked.as_deref() == Some("") => self.empty_cursor(report),
            (Some(""), _) if progress.visited.contains("") => self.empty_cursor(report),
            // A long list of resources is no defect; the rest of it just goes unread.
            (_, Some(_)) if matches!(self, Self::Resources) => {}
            (_, Some(limit)) => report.blame(rules::LIMIT, format!("{method} has {limit}"), exchange),
            (Some(next), None) if (is_repeat && asked.is_some()) || !progress.visited.insert(next.to_owned()) => {
                report.blame(rules::CURSOR_LOOP, format!("the cursor of {method} does not advance"), exchange);
            }
            (next, None) => progress.cursor = next.map(str::to_owned),
        }
        Ok(answer.latency)
    }

    fn empty_cursor(self, report: &mut Report) {
        report
            .findings
            .add(rules::CURSOR_EMPTY, format!("the last page of {} has an empty `nextCursor`", self.method()));
    }
}

pub(super) fn check_cache_fields(report: &mut Report, method: &str, result: &Value) {
    let valid = [
        ("resultType", result["resultType"] == "complete"),
        ("ttlMs", result["ttlMs"].is_number()),
        ("cacheScope", matches!(result["cacheScope"].as_str(), Some("public" | "private"))),
    ];
    for (field, _) in valid.into_iter().filter(|(_, valid)| !valid) {
        report.findings.add(rules::RESULT_FIELDS, format!("the result of {method} has no valid `{field}`"));
    }
}
