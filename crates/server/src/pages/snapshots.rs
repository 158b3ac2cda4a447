//! The daily snapshots, and how to check one.

use askama::Template;
use assay_service::views::{SnapshotFile, SnapshotList};
use axum::response::Response;

use super::{Frame, Visit, format};
use crate::Problem;

#[derive(Template)]
#[template(path = "snapshots.html")]
struct SnapshotsPage {
    frame: Frame,
    base: String,
    list: SnapshotList,
}

pub(super) async fn page(visit: Visit) -> Response {
    let page = |list| SnapshotsPage { frame: visit.frame("/methodology"), base: visit.base.clone(), list };
    visit.show(visit.service.snapshots().await.map(page).map_err(Problem::from))
}

impl SnapshotsPage {
    fn download(&self, SnapshotFile { day, .. }: &SnapshotFile) -> String {
        format!("curl -o assay-{day}.jsonl.gz {}", format::quoted(&format!("{}/api/v1/snapshots/{day}", self.base)))
    }

    fn verify(&self, SnapshotFile { day, .. }: &SnapshotFile) -> String {
        format!("assay verify assay-{day}.jsonl.gz --key {}", self.list.key)
    }

    fn size(&self, file: &SnapshotFile) -> String {
        format!("{} KB", format::count(file.bytes.div_ceil(1000)))
    }
}
