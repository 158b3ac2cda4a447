//! Asking with a query. With `--json`, each answer is the REST reply.

use std::io::{self, Write};
use std::path::Path;

use assay_model::{Protocol, Viewer, text};
use assay_search::{Farm, Query};
use assay_server::export::Format;
use assay_service::Service;
use assay_service::views::{AgentList, AgentSummary, Page, Route, RouteChoice};
use serde::Serialize;

use super::Context;
use super::ask::score;
use crate::cli;
use crate::failure::{Failure, Outcome, verdict};
use crate::terminal::{Bar, Text, bold, clean, dim, figure};

pub(super) const FIGURES: [&str; 6] = ["Agent", "?Protocol", "Status", ">Score", "?>Uptime", "?>P95"];
const WHAT_IS_THERE: &str = "`assay stats` shows what the index holds, and `assay serve` fills it.";

pub(super) async fn search(context: &Context, query: Query) -> Outcome {
    let query = query.by_reputation();
    let list = ask(context, &query, async |service| service.agents(&query, Viewer::Operator).await).await?;
    context.output.print(&list, |text, AgentList { page, agents, farms, .. }| {
        let about = |agent: &AgentSummary| text::excerpt(agent.description.as_deref().unwrap_or_default(), 60);
        let rows = agents.iter().map(|agent| figures(agent).into_iter().chain([about(agent)]).collect());
        describe_page(text, &[&FIGURES[..], &["?About"]].concat(), rows.collect(), page, farms);
    })
}

pub(super) async fn route(context: &Context, query: Query) -> Outcome {
    let route = ask(context, &query, async |service| service.route(&query, Viewer::Operator).await).await?;
    context.output.print(&route, describe_route)?;
    verdict(!route.agents.is_empty())
}

#[derive(Serialize)]
struct Exported {
    total: usize,
    /// Unless they went to a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    agents: Option<Vec<AgentSummary>>,
}

pub(super) async fn export(context: &Context, cli::Export { format, output, flags }: cli::Export) -> Outcome {
    let query = flags.query()?;
    let agents = ask(context, &query, async |service| service.export(&query, Viewer::Operator).await).await?;
    let total = agents.len();
    let by_extension = || output.as_ref()?.extension()?.to_str()?.parse().ok();
    let format = format.or_else(by_extension);
    let write = |agents, to: &mut dyn Write| {
        format.unwrap_or(Format::Csv).chunks(agents).try_for_each(|chunk| to.write_all(&chunk?))
    };
    match &output {
        Some(path) => {
            replace(path, |file| write(agents, file))
                .map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))?;
            let done = format!("Wrote {} to {}.", text::count(total as u64, "agent"), path.display());
            context.output.print(&Exported { total, agents: None }, |text, _| text.line(clean(&done)))
        }
        None if context.output.json && format.is_some() => {
            Err(Failure::usage("--json and --format cannot both be printed; add --output"))
        }
        None if context.output.json => {
            context.output.print(&Exported { total, agents: Some(agents.collect()) }, |_, _| {})
        }
        None => match write(agents, &mut io::stdout().lock()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => verdict(true),
        },
    }
}

/// Writes a file so that a failure leaves the old one whole. A device or a link is written through.
fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let old = path.symlink_metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut std::fs::File::create(path)?);
    }
    let permissions = old.map_or(std::fs::Permissions::from_mode(0o666), |old| old.permissions());
    let folder = std::path::absolute(path)?.with_file_name("");
    folder.metadata()?;
    let mut new = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    write(&mut new)?;
    Ok(new.persist(path).map(drop)?)
}

/// With a model, a command first embeds whatever a server has not, so that its answer is a whole one.
pub(super) async fn ask<T>(
    context: &Context,
    query: &Query,
    question: impl AsyncFnOnce(&Service) -> assay_service::Result<T>,
) -> Result<T, Failure> {
    let prepared = async |service: &Service| {
        if query.text.is_some() && service.settings().model.is_some() {
            service.load_model().await?;
            let bar = Bar::new("Embedding, once".to_owned());
            service.embed_all(&|done, total| bar.update(done, total)).await?;
        }
        question(service).await
    };
    context.with_service(prepared).await
}

pub(super) fn figures(agent: &AgentSummary) -> [String; FIGURES.len()] {
    [
        agent.handle.to_string(),
        figure(agent.protocol.map(Protocol::title)),
        if agent.endpoint_url.is_some() { agent.status.to_string() } else { "no endpoint".to_owned() },
        figure(score(agent).map(|score| if agent.provisional { format!("*{score}") } else { score })),
        figure(agent.uptime_30d.map(text::percent)),
        figure(agent.p95_latency_ms.map(|ms| text::latency(ms.into()))),
    ]
}

pub(super) fn describe_page(text: &mut Text, headings: &[&str], rows: Vec<Vec<String>>, page: &Page, farms: &[Farm]) {
    let (last, total) = (page.offset + rows.len(), text::thousands(page.total as u64));
    if rows.is_empty() {
        return text.line(if page.total == 0 {
            format!("No agent matches. {WHAT_IS_THERE}")
        } else {
            format!("That is past the last of {total}.")
        });
    }
    text.table(headings, rows);
    let more = page.next_offset.map(|next| format!(" (--offset {next} for more)")).unwrap_or_default();
    let key = if headings.ends_with(&FIGURES) || headings.starts_with(&FIGURES) {
        "; * is provisional, on under 24 hours"
    } else {
        ""
    };
    text.line(dim(&format!("\n{}–{last} of {total}{more}. A dash is unmeasured{key}.", page.offset + 1)));
    if headings.contains(&"?>May be") {
        text.line(dim("≈ cannot be told apart from the one above."));
    }
    if let Some(Farm { publisher, agents }) = farms.first() {
        let (publisher, agents) = (clean(publisher), text::thousands((*agents).into()));
        text.line(dim(&format!(
            "A publisher with many shows its best three, and the rest come last: --publisher {publisher} has {agents}."
        )));
    }
}

fn describe_route(text: &mut Text, route: &Route) {
    text.line(&route.summary);
    if route.matched == 0 {
        text.line(dim(WHAT_IS_THERE));
    }
    for (RouteChoice { agent, transport, tools, payment, reason, .. }, place) in route.agents.iter().zip(1..) {
        text.line(format!("\n{place}. {}  {}", bold(&clean(&agent.name)), dim(agent.handle.as_str())));
        let over = transport.map(|transport| format!(" over {}", transport.title())).unwrap_or_default();
        let protocol = figure(agent.protocol.map(Protocol::title));
        text.field("Endpoint", &format!("{} ({protocol}{over})", figure(agent.endpoint_url.as_ref())));
        let label = if agent.protocol == Some(Protocol::A2a) { "Skill" } else { "Tool" };
        match tools.as_slice() {
            [] => {}
            [only] => text.field(label, only),
            several => text.field(label, &format!("none stands out among {}", several.join(", "))),
        }
        let free = || figure(agent.price_usd.map(|_| "free"));
        text.field("Price", &payment.as_ref().map_or_else(free, |payment| payment.summary()));
        text.field("Why", reason);
    }
    if !route.excluded.is_empty() {
        text.heading("Left out");
        for exclusion in &route.excluded {
            let (agents, constraint) =
                (text::thousands(exclusion.agents as u64), dim(&format!("[{}]", exclusion.constraint)));
            text.line(format!("  {agents:>7} because {} {constraint}", exclusion.reason));
        }
    }
}
