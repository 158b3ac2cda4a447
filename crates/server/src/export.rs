//! Agents and reports as files: CSV for spreadsheets, JSON Lines for programs.

use std::fmt::Display;
use std::io;

use assay_model::{Signal, text};
use assay_service::views::{AgentSummary, BoardLine, FleetReport, ReportRow};
use strum::{Display, EnumString, VariantArray, VariantNames};
use utoipa::ToSchema;

const AGENTS_PER_CHUNK: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, ToSchema)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[schema(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Jsonl,
}

type Column = (&'static str, fn(&AgentSummary) -> String);

/// An unmeasured value is an empty cell.
const COLUMNS: [Column; 29] = [
    ("id", |agent| agent.id.to_string()),
    ("handle", |agent| agent.handle.to_string()),
    ("name", |agent| agent.name.clone()),
    ("description", |agent| cell(&agent.description)),
    ("provider", |agent| cell(&agent.provider)),
    ("protocol", |agent| cell(&agent.protocol)),
    ("endpoint_url", |agent| cell(&agent.endpoint_url)),
    ("status", |agent| agent.status.to_string()),
    ("last_probed_at", |agent| cell(&agent.last_probed_at)),
    ("operational_score", |agent| cell(&agent.operational_score)),
    ("max_score", |agent| cell(&agent.max_score)),
    ("provisional", |agent| agent.provisional.to_string()),
    ("uptime_30d", |agent| cell(&agent.uptime_30d)),
    ("p95_latency_ms", |agent| cell(&agent.p95_latency_ms)),
    ("auth_required", |agent| cell(&agent.auth_required)),
    ("payment_enabled", |agent| cell(&agent.payment_enabled)),
    ("price_usd", |agent| cell(&agent.price_usd)),
    ("trust_class", |agent| agent.trust_class.to_string()),
    ("skill_count", |agent| cell(&agent.skill_count)),
    ("capabilities", |agent| cell(&agent.capabilities)),
    ("categories", |agent| cell(&agent.categories)),
    ("frameworks", |agent| cell(&agent.frameworks)),
    ("sources", |agent| cell(&agent.sources)),
    ("deprecated", |agent| agent.deprecated.to_string()),
    ("retired", |agent| agent.retired.to_string()),
    ("visibility", |agent| agent.visibility.to_string()),
    ("credit", |agent| cell(agent.credit.as_ref().map(|credit| &credit.name))),
    ("credit_url", |agent| cell(agent.credit.as_ref().map(|credit| &credit.url))),
    ("withdrawn", |agent| cell(&agent.withdrawn)),
];

impl Format {
    /// The file, in pieces.
    pub fn chunks(self, mut agents: impl Iterator<Item = AgentSummary>) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        let of_signals = <Signal as VariantArray>::VARIANTS.iter().map(|signal| format!("signals.{signal}"));
        let names = COLUMNS.into_iter().map(|(name, _)| name.to_owned()).chain(of_signals);
        let heading = (self == Self::Csv).then(|| csv_lines([names]));
        heading.into_iter().chain(std::iter::from_fn(move || {
            let batch: Vec<AgentSummary> = agents.by_ref().take(AGENTS_PER_CHUNK).collect();
            (!batch.is_empty()).then(|| match self {
                Self::Csv => csv_lines(batch.iter().map(csv_row)),
                Self::Jsonl => json_lines(&batch),
            })
        }))
    }

    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Jsonl => "application/jsonl",
        }
    }
}

/// The file, in pieces. An agent's place on the board comes before its usual columns.
pub(crate) fn board_as_csv(
    lines: impl Iterator<Item = (BoardLine, AgentSummary)>,
) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let names = ["rank", "best_rank", "worst_rank", "board_score", "board_max_score"]
        .into_iter()
        .chain(COLUMNS.map(|(name, _)| name));
    let mut rows = lines.map(|(line, agent)| {
        let [best, worst] = [0, 1].map(|end| line.uncertainty.map(|it| it.rank_interval[end]));
        let place = [cell(&line.rank), cell(&best), cell(&worst), cell(&line.score), cell(&line.max_score)];
        Vec::from_iter(place.into_iter().chain(COLUMNS.map(|(_, value)| inert(&value(&agent)))))
    });
    std::iter::once(csv_lines([names.map(str::to_owned)])).chain(std::iter::from_fn(move || {
        let batch = Vec::from_iter(rows.by_ref().take(AGENTS_PER_CHUNK));
        (!batch.is_empty()).then(|| csv_lines(batch))
    }))
}

/// Its rows, without the total, so that a spreadsheet can add them up.
pub fn report_as_csv(report: &FleetReport) -> io::Result<Vec<u8>> {
    let group = report.by.to_string();
    let row = |row: &ReportRow| {
        [
            ("month", report.month.clone()),
            (group.as_str(), inert(&cell(&row.name))),
            ("agents", row.agents.to_string()),
            ("uptime", cell(&row.uptime)),
            ("minutes_observed", row.minutes_observed.to_string()),
            ("minutes_down", cell(&row.minutes_down)),
            ("minutes_in_maintenance", row.minutes_in_maintenance.to_string()),
            ("incidents", row.incidents.to_string()),
            ("other_incidents", row.other_incidents.to_string()),
            ("mean_minutes_to_recover", cell(&row.mean_minutes_to_recover)),
            ("p95_latency_ms", cell(&row.p95_latency_ms)),
            ("slo", cell(&row.slo)),
            ("slo_met", cell(&row.slo_met)),
            ("agents_under_slo", row.agents_under_slo.to_string()),
        ]
    };
    let heading = row(&report.total).map(|(name, _)| name.to_owned());
    csv_lines([heading].into_iter().chain(report.rows.iter().map(|it| row(it).map(|(_, value)| value))))
}

fn csv_row(agent: &AgentSummary) -> impl Iterator<Item = String> {
    let signals = <Signal as VariantArray>::VARIANTS.iter().map(|signal| cell(agent.signals.get(signal)));
    COLUMNS.into_iter().map(|(_, value)| inert(&value(agent))).chain(signals)
}

fn csv_lines(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn json_lines(agents: &[AgentSummary]) -> io::Result<Vec<u8>> {
    let line = |agent| Ok(text::terminal_safe_json(&serde_json::to_string(agent)?) + "\n");
    agents.iter().map(line).collect::<io::Result<String>>().map(String::into_bytes)
}

/// The value, or the values with spaces between.
fn cell<'a, T: Display + 'a>(values: impl IntoIterator<Item = &'a T>) -> String {
    values.into_iter().map(T::to_string).collect::<Vec<_>>().join(" ")
}

/// One line that no spreadsheet takes for a formula, even where it splits cells at semicolons.
fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut starts_cell = true;
    for c in text::excerpt(text, usize::MAX).chars() {
        if starts_cell && "=+-@＝＋－＠".contains(c) {
            safe.push('\'');
        }
        starts_cell = c == ';' || (starts_cell && matches!(c, ' ' | '"'));
        safe.push(c);
    }
    safe
}
