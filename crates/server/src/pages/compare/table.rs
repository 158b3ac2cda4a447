//! The rows of a comparison, each with its best and its worst.

use std::collections::BTreeSet;

use assay_model::{Status, text};
use assay_scoring::{ComponentScore, operational};
use assay_service::views::{AgentHistory, AgentSummary, BoardScore, Compared, Named, Uncertainty};

use crate::Problem;
use crate::pages::drawing::bars::{self, Segment};
use crate::pages::{Visit, format};

const MOST_TOOLS: usize = 60;

pub(super) struct Table {
    pub agents: Vec<AgentSummary>,
    pub sections: Vec<Section>,
}

/// Its first row is its heading.
pub(super) struct Section {
    pub board: Option<String>,
    pub rows: Vec<Row>,
    pub footnote: Option<String>,
}

pub(super) struct Row {
    pub label: String,
    pub cells: Vec<Cell>,
    /// It tells none of them apart.
    pub is_equal: bool,
}

#[derive(Default)]
pub(super) struct Cell {
    /// `None` is unmeasured.
    pub text: Option<String>,
    pub out_of: Option<String>,
    pub notes: Vec<String>,
    pub status: Option<Status>,
    /// With its class.
    pub bar: Option<(Vec<Segment>, &'static str)>,
    pub mark: Option<Mark>,
    /// More is better. Without it, the cell is neither best nor worst.
    worth: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Best,
    Worst,
}

impl Table {
    pub async fn load(&Visit { ref service, viewer, .. }: &Visit, chosen: &[Named]) -> Result<Self, Problem> {
        let ids = Vec::from_iter(chosen.iter().map(|agent| agent.id.0.clone()));
        let (comparison, mut uptimes, mut tools) = (service.compare(&ids, viewer).await?, Vec::new(), Vec::new());
        for id in &ids {
            uptimes.push(service.uptime(id, viewer).await?);
            let skills = service.capabilities(id, viewer).await?.declaration.skills;
            tools.push(BTreeSet::from_iter(skills.into_iter().map(|skill| text::excerpt(&skill.name, 60))));
        }
        let probed = comparison.has_endpoints().then(|| of_probes(&comparison.agents, &uptimes));
        let boards = comparison.boards().into_iter().map(|(first, everyone)| of_board(first, &everyone));
        let sections = probed.into_iter().chain(boards).chain(of_tools(&tools)).collect();
        Ok(Self { agents: comparison.agents.into_iter().map(|it| it.ranked.agent).collect(), sections })
    }
}

fn of_probes(all: &[Compared], uptimes: &[AgentHistory]) -> Section {
    let row = |label, cell: fn(&AgentSummary) -> Cell| Row::new(label, all.iter().map(|it| cell(&it.ranked.agent)));
    let total = |Compared { ranked: it, .. }: &Compared| {
        Cell::of_score(it.score, it.agent.max_score.unwrap_or_default(), &it.components).ranked(it.rank, it.uncertainty)
    };
    let strip = |history: &AgentHistory| Cell { bar: Some((bars::days(history), "strip low")), ..Cell::plain("") };
    let rows = vec![
        Row::new("Operational", all.iter().map(total)),
        row("Status", |it| Cell { status: Some(it.status), ..Cell::plain(format::status(it.status)) }),
        row("Uptime", |it| Cell::figure(format::percent(it.uptime_30d), it.uptime_30d)),
        Row { is_equal: false, ..Row::new("Last 30 days", uptimes.iter().map(strip)) },
        row("P95 latency", |it| {
            Cell::figure(format::latency(it.p95_latency_ms), it.p95_latency_ms.map(|ms| -f64::from(ms)))
        }),
        row("Price of a call", |it| Cell::figure(it.price_usd.map(format::dollars), it.price_usd.map(|price| -price))),
    ];
    Section { board: Some(operational::NAME.to_owned()), rows, footnote: None }
}

fn of_board(first: &BoardScore, everyone: &[Option<&BoardScore>]) -> Section {
    let total = |BoardScore { score, rank, uncertainty, .. }: &BoardScore| {
        let mut cell = Cell::of_score(score.score, score.max_score, &score.components).ranked(*rank, *uncertainty);
        cell.notes.extend(score.cautions.iter().cloned());
        cell
    };
    let mut rows =
        vec![Row::new(&first.title, everyone.iter().map(|it| it.map_or(Cell::plain("Not on this board"), total)))];
    if everyone.iter().flatten().count() > 1 {
        for (position, component) in first.score.components.iter().enumerate() {
            let part = |placed: &BoardScore| Cell::of_part(&placed.score.components[position], placed.score.max_score);
            rows.push(Row::new(&component.title, everyone.iter().map(|it| it.map_or(Cell::plain(""), part))));
        }
    }
    Section { board: Some(first.board.clone()), rows, footnote: None }
}

/// The tools that some have and others lack. An agent with none that is known is unmeasured, and not without them.
fn of_tools(tools: &[BTreeSet<String>]) -> Option<Section> {
    let known = || tools.iter().filter(|own| !own.is_empty());
    known().next()?;
    let row = |label: &str, text: &dyn Fn(&BTreeSet<String>) -> String| {
        Row::new(label, tools.iter().map(|own| Cell::figure((!own.is_empty()).then(|| text(own)), None)))
    };
    let all: BTreeSet<&String> = known().flatten().collect();
    let is_shared = |name: &&String| known().count() > 1 && known().all(|own| own.contains(*name));
    let (shared, differing): (Vec<_>, Vec<_>) = all.into_iter().partition(is_shared);
    let mut rows = vec![row("Tools or skills", &|own| own.len().to_string())];
    for name in differing.iter().take(MOST_TOOLS) {
        rows.push(row(name, &|own| if own.contains(*name) { "✓ Has it" } else { "No" }.to_owned()));
    }
    let more =
        differing.len().checked_sub(MOST_TOOLS).filter(|more| *more > 0).map(|more| format!("{more} more differ."));
    let shared =
        (!shared.is_empty()).then(|| format!("They have {} in common.", text::count(shared.len() as u64, "tool")));
    let footnote = Some(Vec::from_iter(more.into_iter().chain(shared)).join(" ")).filter(|note| !note.is_empty());
    Some(Section { board: None, rows, footnote })
}

impl Row {
    fn new(label: &str, cells: impl Iterator<Item = Cell>) -> Self {
        let mut cells: Vec<Cell> = cells.collect();
        let shown = |cell: &Cell| (cell.text.clone(), cell.out_of.clone());
        let ranked = || cells.iter().filter_map(|cell| Some((cell.worth?, shown(cell))));
        let [best, worst] = [ranked().max_by(|a, b| a.0.total_cmp(&b.0)), ranked().min_by(|a, b| a.0.total_cmp(&b.0))];
        // Two that read the same are marked the same, whatever their last digits.
        if let Some((best, worst)) = best.zip(worst).filter(|(best, worst)| best.0 > worst.0 && best.1 != worst.1) {
            for cell in cells.iter_mut().filter(|cell| cell.worth.is_some()) {
                let is_like = |(worth, text): &(f64, _)| cell.worth == Some(*worth) || shown(cell) == *text;
                cell.mark = is_like(&best).then_some(Mark::Best).or(is_like(&worst).then_some(Mark::Worst));
            }
        }
        let is_equal = cells.windows(2).all(|pair| shown(&pair[0]) == shown(&pair[1]));
        Self { label: label.to_owned(), cells, is_equal }
    }
}

impl Cell {
    fn plain(text: &str) -> Self {
        Self::figure(Some(text.to_owned()), None)
    }

    fn figure(text: Option<String>, worth: Option<f64>) -> Self {
        Self { text, worth, ..Self::default() }
    }

    fn of_score(score: Option<f64>, most: f64, components: &[ComponentScore]) -> Self {
        let (out_of, bar) = score.map(|_| (most.to_string(), (bars::score(components), "components"))).unzip();
        Self { out_of, bar, ..Self::figure(score.map(|score| score.to_string()), score) }
    }

    /// A score with too little evidence for a rank has too little to be the best.
    fn ranked(self, rank: Option<usize>, uncertainty: Option<Uncertainty>) -> Self {
        let note =
            rank.map_or("Not ranked".to_owned(), |rank| format!("Rank {rank}{}", format::rank_interval(uncertainty)));
        Self { worth: self.worth.filter(|_| rank.is_some()), notes: vec![note], ..self }
    }

    /// Each agent's part may be out of another number of points, so its share of them is what is compared.
    fn of_part(part: &ComponentScore, most: f64) -> Self {
        let Some(evidence) = part.evidence() else { return Self::default() };
        let points = format!("{} of {} points", text::points(part.points, most), text::points(part.max_points, most));
        let share = (part.max_points > 0.0).then(|| part.points / part.max_points);
        Self {
            notes: [points].into_iter().chain(evidence.split("; ").map(str::to_owned)).collect(),
            ..Self::figure(share.map(|share| format!("{:.0}%", share * 100.0)), share.filter(|_| !part.assumed))
        }
    }
}
