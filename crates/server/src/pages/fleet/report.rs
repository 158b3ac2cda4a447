//! A month of the fleet.

use std::collections::HashMap;

use askama::Template;
use assay_model::history::DayNumber;
use assay_model::text;
use assay_service::views::{FleetReport, Grouping, ReportRow};
use assay_service::{MemberFilter, ReportQuery};
use axum::http::Uri;
use axum::response::Response;
use jiff::ToSpan;

use crate::Problem;
use crate::api::parameters::pairs;
use crate::extract::Params;
use crate::pages::{Frame, Visit, format};
use crate::throttle::Costly;

#[derive(Template)]
#[template(path = "fleet/report.html")]
struct ReportPage {
    frame: Frame,
    report: FleetReport,
    /// By handle, where each row is of an agent.
    names: HashMap<String, String>,
    is_filtered: bool,
    is_over: bool,
    uri: Uri,
}

pub(super) async fn page(
    visit: Visit,
    allowance: Result<Costly, Problem>,
    query: Result<Params<ReportQuery>, Problem>,
    filter: Result<Params<MemberFilter>, Problem>,
    uri: Uri,
) -> Response {
    let loading = async {
        let (Costly, Params(query), Params(filter)) = (allowance?, query?, filter?);
        let report = visit.service.report(&filter, query, visit.viewer).await?;
        let mut names = HashMap::new();
        for handle in
            Vec::from_iter(report.rows.iter().flat_map(|row| &row.name).filter(|_| report.by == Grouping::Agent))
        {
            names.insert(handle.clone(), visit.service.summary(handle, visit.viewer).await?.name);
        }
        let is_over = report.to.strftime("%Y-%m").to_string() != report.month;
        Ok(ReportPage { frame: visit.frame("/fleet"), report, names, is_filtered: !filter.is_everyone(), is_over, uri })
    };
    visit.show(loading.await)
}

impl ReportPage {
    const GROUPINGS: [(Grouping, &str); 3] =
        [(Grouping::Agent, "Agent"), (Grouping::Owner, "Owner"), (Grouping::Tag, "Tag")];

    /// The same report with one parameter changed.
    fn href(&self, path: &str, name: &str, value: impl ToString) -> String {
        let is_kept = |known: &str| known != name && ["month", "by", "slo", "agent", "owner", "tag"].contains(&known);
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(pairs(&self.uri).filter(|(known, _)| is_kept(known))).append_pair(name, &value.to_string());
        format!("{path}?{}", query.finish())
    }

    fn month_after(&self, months: i32) -> String {
        let first = DayNumber::of(self.report.from).date().saturating_add(months.months());
        self.href("/fleet/report", "month", first.strftime("%Y-%m"))
    }

    fn rows(&self) -> impl Iterator<Item = (String, &ReportRow)> {
        let named = |row: &ReportRow| row.name.clone().unwrap_or(format!("No {}", self.report.by));
        self.report.rows.iter().map(move |row| (named(row), row)).chain([("All".to_owned(), &self.report.total)])
    }

    /// To three places, since targets such as 99.95% are common. It is rounded down.
    fn uptime(&self, row: &ReportRow) -> Option<String> {
        row.uptime.map(|uptime| format!("{}%", text::trimmed((uptime * 1e5).floor() / 1e3, 3)))
    }

    fn minutes(&self, minutes: impl std::borrow::Borrow<Option<f64>>) -> Option<String> {
        minutes.borrow().map(|minutes| format!("{} min", text::trimmed(minutes, 1)))
    }
}
