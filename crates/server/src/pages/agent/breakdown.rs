//! Each of an agent's scores, opened down to its inputs and their sources.

use assay_model::{CATALOG_SOURCE, Population, Signal, text};
use assay_scoring::{
    ComponentDescription, ComponentScore, Description, FactValue, Missing, Score, WorkloadRule, operational,
};
use assay_service::views::{AgentDetail, AgentHistory, Forecast, ScoreChange, SignalView, Uncertainty};
use assay_service::{ChangeQuery, Error, ForecastQuery};

use crate::Problem;
use crate::pages::drawing::chart::Chart;
use crate::pages::drawing::series;
use crate::pages::{Visit, format};

pub(super) struct Breakdown {
    pub board: String,
    pub title: String,
    pub rank: Option<usize>,
    pub uncertainty: Option<Uncertainty>,
    pub score: Score,
    /// The largest value of a part.
    pub scale: f64,
    /// The one that the score is from.
    pub workload: Option<WorkloadRule>,
    pub parts: Vec<Part>,
    pub chart: Option<Chart>,
    pub forecast: Option<Forecast>,
    /// Over the last week.
    pub change: Option<ScoreChange>,
}

pub(super) struct Part {
    pub scored: ComponentScore,
    pub defined: ComponentDescription,
    pub evidence: Option<String>,
    /// Whether the score is out of its points too. Most methodologies leave out a part that is unmeasured.
    pub counts: bool,
    pub inputs: Vec<Input>,
}

pub(super) struct Input {
    pub name: String,
    pub value: Option<String>,
    pub sources: Vec<String>,
    /// It says nothing of the workload that the score is from.
    pub is_left_out: bool,
}

impl Breakdown {
    pub async fn all(
        &Visit { ref service, viewer, .. }: &Visit,
        detail: &AgentDetail,
        history: &AgentHistory,
    ) -> Result<Vec<Self>, Problem> {
        let ranked = &detail.ranked;
        let probed = detail
            .endpoints
            .first()
            .map(|best| (operational::NAME, ranked.rank, ranked.uncertainty, &best.score, None));
        let placed = detail.boards.iter().map(|it| {
            (it.board.as_str(), it.rank, it.uncertainty, &it.score, it.pulse.as_ref().and_then(|pulse| pulse.workload))
        });
        let (id, mut all) = (&ranked.agent.id.0, Vec::new());
        for (board, rank, uncertainty, score, workload) in Vec::from_iter(probed.into_iter().chain(placed)) {
            let methodology = service.methodologies().named(board)?;
            let about = methodology.describe();
            let workload = about.workloads.iter().find(|rule| Some(rule.name) == workload).cloned();
            let setting =
                Setting { detail, about: &about, population: methodology.population(), workload: workload.as_ref() };
            let parts = score
                .components
                .iter()
                .zip(&about.components)
                .map(|(scored, defined)| setting.part(scored, defined))
                .collect();
            let days = history.boards.iter().find(|history| history.board == board);
            let query = ForecastQuery { board: Some(board.to_owned()), ..ForecastQuery::default() };
            let forecast =
                if methodology.is_hourly() { if_any(service.forecast(id, query, viewer).await)? } else { None };
            let change = if_any(
                service
                    .change(id, ChangeQuery { board: Some(board.to_owned()), ..ChangeQuery::default() }, viewer)
                    .await,
            )?;
            all.push(Self {
                board: board.to_owned(),
                rank,
                uncertainty,
                score: score.clone(),
                scale: about.scale,
                workload,
                chart: days.and_then(|history| series::score(&history.days, about.max_score)),
                parts,
                title: about.title,
                forecast,
                change: change.filter(|change| !change.components.is_empty()),
            });
        }
        Ok(all)
    }

    /// To the places that suit this score.
    pub fn points(&self, points: &f64) -> String {
        text::points(*points, self.score.max_score)
    }

    /// Of its parts, before the score is rounded.
    pub fn sum(&self) -> String {
        self.points(&self.parts.iter().map(|part| part.scored.points).sum())
    }
}

/// What the parts of one score have in common.
struct Setting<'a> {
    detail: &'a AgentDetail,
    about: &'a Description,
    population: Option<Population>,
    workload: Option<&'a WorkloadRule>,
}

impl Setting<'_> {
    fn part(&self, scored: &ComponentScore, defined: &ComponentDescription) -> Part {
        let inputs = Vec::from_iter(scored.inputs.iter().map(|(name, value)| self.input(name, value.as_ref())));
        let evidence = match self.detail.endpoints.first().filter(|_| self.population.is_none()) {
            Some(best) => best.evidence_for(scored),
            None if scored.assumed && inputs.iter().any(|input| input.is_left_out && input.value.is_some()) => {
                Some("assumed, since what is measured does not bear on this workload".to_owned())
            }
            None => scored.evidence(),
        };
        let counts = scored.value.is_some() || self.about.missing == Missing::Zero;
        Part { scored: scored.clone(), defined: defined.clone(), evidence, counts, inputs }
    }

    fn input(&self, name: &str, value: Option<&FactValue>) -> Input {
        let signals =
            Vec::from_iter(self.detail.signals.iter().filter(|signal| signal.counted && signal.name.name() == name));
        let is_left_out = self.workload.is_some_and(|rule| rule.without.iter().any(|fact| fact == name));
        let value = match (name.parse::<Signal>(), value) {
            (Ok(signal), Some(FactValue::Number(number))) => Some(signal.show(*number)),
            (_, Some(FactValue::Number(number))) => Some(text::trimmed(*number, 4)),
            (_, Some(other)) => Some(serde_json::to_string(other).unwrap_or_default().replace(['"', '[', ']'], "")),
            (_, None) => signals.first().filter(|_| is_left_out).map(|signal| signal.name.show(signal.value)),
        };
        let mut sources: Vec<String> = signals.into_iter().map(source_of).collect();
        if sources.is_empty() && value.is_some() {
            sources.push(self.own_source());
        }
        Input { name: name.to_owned(), value, sources, is_left_out }
    }

    /// Where the facts that are no signals come from, and their age.
    fn own_source(&self) -> String {
        let detail = self.detail;
        let (source, age) = match self.population {
            None => (
                "this index's probes",
                detail.ranked.agent.last_probed_at.map(|time| format!("the last {}", format::relative(time))),
            ),
            Some(Population::Reputation) => {
                let last = detail.reputation.as_ref().and_then(|it| it.record.last_task_at);
                (
                    "this index's signed ledger",
                    last.map(|time| format!("the last approved task {}", format::relative(time))),
                )
            }
            Some(Population::PaymentsStack) => {
                let entry = detail.listings.iter().find(|listing| listing.source == CATALOG_SOURCE);
                let age =
                    entry.and_then(|entry| entry.updated_at).map(|time| format!("as of {}", time.strftime("%Y-%m-%d")));
                ("the catalog", age.or(Some("which gives no date".to_owned())))
            }
            Some(_) => ("this index", None),
        };
        format!("{source}, {}", age.unwrap_or("as it stands now".to_owned()))
    }
}

fn source_of(signal: &SignalView) -> String {
    let age = signal.measured_at.map_or("as it stands now".to_owned(), format::relative);
    Vec::from_iter([Some(signal.source.clone()), signal.subject.clone(), Some(age)].into_iter().flatten()).join(", ")
}

fn if_any<T>(outcome: assay_service::Result<T>) -> assay_service::Result<Option<T>> {
    match outcome {
        Err(Error::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
