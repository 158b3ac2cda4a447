//! Crawling now, and how crawls have gone.

use assay_model::{Viewer, text};
use assay_service::views::{CollectorView, SourceList, SourceView};
use assay_service::{CrawlReport, Service, SourceSettings};
use serde::Serialize;

use super::Context;
use super::listings::describe_tally;
use crate::cli;
use crate::failure::{Failure, Outcome, verdict};
use crate::terminal::{self, Bar, Text, clean, dim, figure};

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
        for source in settings.sources.iter().filter(|source| settings.is_enabled(source)) {
            source
                .need()
                .iter()
                .for_each(|need| terminal::warning(&format!("{} {}", source.name, need.advice(&source.name))));
        }
    }
    if sources.is_empty() {
        return Err(Failure::usage("every source is turned off; name one to crawl it all the same"));
    }
    if let Some((source, need)) = sources.iter().find_map(|source| Some((source, source.need()?))) {
        return Err(Failure::usage(format!("{} {}", source.name, need.advice(&source.name))));
    }
    let crawl = async |service: &Service| {
        let mut reports = Vec::new();
        for source in &sources {
            let bar = Bar::new(format!("Crawling {}", source.name));
            reports.push(service.crawl(source, arguments.full, &|done, total| bar.update(done, total)).await?);
        }
        Ok(Crawled { sources: reports })
    };
    let crawled = context.with_service(crawl).await?;
    context.output.print(&crawled, |text, crawled| {
        let with_results = crawled.sources.iter().filter(|report| report.error.is_none() || report.tally.read > 0);
        with_results.for_each(|report| describe_tally(text, &report.source, &report.tally));
    })?;
    for CrawlReport { source, url, error, doubt, tally } in &crawled.sources {
        doubt
            .iter()
            .for_each(|doubt| terminal::warning(&format!("{source}: {doubt}, so missing listings are kept for now")));
        if let Some(error) = error {
            let kept = if tally.read > 0 { " What was read is kept." } else { "" };
            terminal::error(&format!("could not finish crawling {source} at {url}: {error}.{kept}"));
        }
    }
    verdict(crawled.sources.iter().all(|report| report.error.is_none()))
}

pub(super) async fn list(context: &Context) -> Outcome {
    let list = context.with_service(async |service| service.sources(Viewer::Operator).await).await?;
    context.output.print(&list, describe_sources)
}

fn describe_sources(text: &mut Text, SourceList { sources, collectors }: &SourceList) {
    const REASONS_SHOWN: usize = 5;
    let row = |source: &SourceView| {
        let last_success = figure(source.last_success_at.map(|time| time.strftime("%Y-%m-%d %H:%M UTC")));
        vec![
            source.name.clone(),
            source.state.to_string(),
            text::thousands(source.listings),
            last_success,
            source.title.clone(),
        ]
    };
    text.table(&["Source", "State", ">Listings", "?Last success", "?What it is"], sources.iter().map(row));
    for source in sources {
        let mut tally = source.last_crawl.clone();
        if tally.read > 0 || source.error.is_some() {
            tally.skipped_records.truncate(REASONS_SHOWN);
            text.line("");
            describe_tally(text, &source.name, &tally);
            source.error.iter().for_each(|error| text.line(format!("  failed: {}", clean(error))));
            source.doubt.iter().for_each(|doubt| text.line(format!("  missing listings are kept, because {doubt}")));
        }
    }
    text.line("");
    sources
        .iter()
        .filter_map(|source| Some((&source.name, source.note.as_ref()?)))
        .for_each(|(name, note)| text.line(dim(&format!("{name}: {note}"))));
    text.line(dim(
        "--all-sources turns on those that are off. A key is `sources.NAME.key`, and an address `sources.NAME.url`.\n",
    ));
    describe_collectors(text, collectors);
}

fn describe_collectors(text: &mut Text, collectors: &[CollectorView]) {
    let row = |collector: &CollectorView| {
        vec![
            collector.name.to_owned(),
            collector.state.to_string(),
            if collector.for_all_agents { "all agents" } else { "the catalog" }.to_owned(),
            figure(collector.last_success_at.map(|time| time.strftime("%Y-%m-%d %H:%M UTC"))),
            format!("{}{}", collector.title, if collector.has_key == Some(false) { " (no key)" } else { "" }),
        ]
    };
    text.table(&["Collector", "State", "Asked about", "?Last success", "?What it is"], collectors.iter().map(row));
    text.line("");
    for CollectorView { name, error, note, .. } in collectors {
        error.iter().for_each(|error| text.line(format!("{name} failed: {}", clean(error))));
        note.iter().for_each(|note| text.line(dim(&format!("{name}: {note}"))));
    }
    text.line(dim("--all-sources asks about all agents. A key is the variable ASSAY_COLLECTORS_NAME_KEY."));
}
