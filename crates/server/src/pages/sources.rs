//! Where listings and signals come from.

use askama::Template;
use assay_model::{Period, Status};
use assay_service::views::{CollectorState, CollectorView, SourceList, SourceState, SourceView};
use axum::response::Response;

use super::{Frame, Visit, format};
use crate::Problem;

#[derive(Template)]
#[template(path = "sources.html")]
struct SourcesPage {
    frame: Frame,
    sources: Vec<SourceView>,
    collectors: Vec<CollectorView>,
    interval: Period,
}

impl SourcesPage {
    /// Those that are in use come first.
    fn in_order(&self) -> Vec<&SourceView> {
        let mut sources: Vec<_> = self.sources.iter().collect();
        sources.sort_by_key(|source| !source.enabled && source.listings == 0);
        sources
    }

    fn has_record(&self, source: &SourceView) -> bool {
        source.unfinished || source.last_success_at.or(source.last_failure_at).is_some()
    }

    fn collector_tone(&self, collector: &CollectorView) -> Status {
        match collector.state {
            CollectorState::Failing => Status::Offline,
            CollectorState::Limited => Status::Degraded,
            CollectorState::NeedsKey => Status::AuthRequired,
            CollectorState::Working => Status::Operational,
            CollectorState::Waiting | CollectorState::Off => Status::Unknown,
        }
    }

    /// The status whose colour its state takes.
    fn tone(&self, source: &SourceView) -> Status {
        match source.state {
            SourceState::Failing => Status::Offline,
            SourceState::Crawling => Status::AuthRequired,
            SourceState::UpToDate | SourceState::CrawledOnce => Status::Operational,
            SourceState::NeedsKey | SourceState::NeedsUrl if source.enabled => Status::Degraded,
            _ => Status::Unknown,
        }
    }
}

pub(super) async fn page(visit: Visit) -> Response {
    let (frame, interval) = (visit.frame("/sources"), Period(visit.service.settings().crawl_interval));
    let page = |SourceList { sources, collectors }| SourcesPage { frame, sources, collectors, interval };
    visit.show(visit.service.sources(visit.viewer).await.map(page).map_err(Problem::from))
}
