//! Running one of `serve`'s jobs now.

use assay_model::text;
use assay_probe::rules::RULES;
use assay_service::{CrawlReport, Service, SourceSettings, SweepReport};
use serde::Serialize;

use super::listings::describe_tally;
use super::{Context, stop_on_signal};
use crate::cli;
use crate::failure::{Failure, Outcome, verdict};
use crate::terminal::{self, Bar, Text, dim};

#[derive(Serialize)]
struct Crawled {
    sources: Vec<CrawlReport>,
}

pub(super) async fn crawl(context: &Context, arguments: cli::Crawl) -> Outcome {
    let settings = &context.config.service;
    let named = |name: &String| {
        settings
            .source(name)
            .map(|source| SourceSettings { url: arguments.url.clone().or(source.url.clone()), ..source.clone() })
    };
    let mut sources = arguments.sources.iter().map(named).collect::<Result<Vec<_>, _>>()?;
    if sources.is_empty() {
        sources.extend(settings.enabled_sources().cloned());
    }
    if sources.is_empty() {
        return Err(Failure::usage("every source is turned off; name one to crawl it all the same"));
    }
    let crawl = async |service: &Service| {
        let mut reports = Vec::new();
        for source in &sources {
            let bar = Bar::new(format!("Crawling {}", source.registry.name()));
            reports.push(service.crawl(source, arguments.full, &|done, total| bar.update(done, total)).await?);
        }
        Ok(Crawled { sources: reports })
    };
    let crawled = context.with_service(crawl).await?;
    context.output.print(&crawled, |text, crawled| {
        let with_results = crawled.sources.iter().filter(|report| report.error.is_none() || report.tally.read > 0);
        with_results.for_each(|report| describe_tally(text, &report.source, &report.tally));
    })?;
    for CrawlReport { source, url, error, tally } in &crawled.sources {
        if let Some(error) = error {
            let kept = if tally.read > 0 { " What was read is kept." } else { "" };
            terminal::error(&format!("could not finish crawling {source} at {url}: {error}.{kept}"));
        }
    }
    verdict(crawled.sources.iter().all(|report| report.error.is_none()))
}

pub(super) async fn probe(context: &Context, agents: &[String]) -> Outcome {
    let (stop, bar) = (stop_on_signal()?, Bar::new("Probing".to_owned()));
    let report = context
        .with_service(async |service| service.probe(agents, &|done, total| bar.update(done, total), &stop).await)
        .await?;
    drop(bar);
    context.output.print(&report, describe_sweep)?;
    verdict(!stop.is_cancelled())
}

fn describe_sweep(text: &mut Text, report: &SweepReport) {
    if report.probed + report.postponed == 0 {
        return text
            .line("There is nothing to probe. Add agents with `assay crawl`, `assay import FILE` or `assay add URL`.");
    }
    text.line(format!("Probed {}.", text::count(report.probed, "endpoint")));
    for (status, count) in &report.statuses {
        text.line(format!("  {:>7} {}", text::thousands(*count), terminal::status(*status)));
    }
    for (rule, count) in RULES.iter().filter_map(|rule| Some((rule, report.unmeasured.get(rule.code)?))) {
        text.line(dim(&format!("          {} {}: {}", text::thousands(*count), rule.code, rule.fix)));
    }
    if report.postponed > 0 {
        text.line(format!(
            "{} must wait: the sweep was stopped, or a host asked for a pause.",
            text::count(report.postponed, "endpoint")
        ));
    }
}
