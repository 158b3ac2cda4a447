//! From evidence to facts, and from facts to boards. The writer and the verifier do the same.

use assay_model::{AgentId, Population, Reading, Reputation, Signal, SubjectKind, Window, Workload};
use assay_scoring::{Entrant, Facts, Methodology, Spread, shared_ranks};
use jiff::Timestamp;

use crate::Agent;
use crate::format::Place;

#[derive(Default)]
pub(crate) struct Reckoning {
    pub methodologies: Vec<Methodology>,
    probed: Vec<(AgentId, Window)>,
    signalled: Vec<(AgentId, Signals)>,
}

struct Signals {
    populations: Vec<Population>,
    workloads: Vec<Workload>,
    values: Vec<(Signal, f64)>,
    stack: Option<assay_model::Stack>,
    reputation: Option<(Reputation, Timestamp)>,
}

impl Entrant for Signals {
    fn facts(&self) -> Facts {
        Facts::of_signals(&self.values, self.stack.as_ref(), self.reputation)
    }

    fn workloads(&self) -> &[Workload] {
        &self.workloads
    }
}

impl Reckoning {
    /// Takes an agent in, and returns the facts that its probes and its signals make.
    pub fn admit(
        &mut self,
        agent: &Agent,
        reputation: Option<Reputation>,
        now: Timestamp,
    ) -> Result<[Facts; 2], String> {
        let window = agent.endpoints.first().map(|best| best.window(now)).transpose()?;
        let readings = |is_operators: bool| {
            let kind = agent.readings.iter().filter(move |it| (it.subject.kind == SubjectKind::Agent) == is_operators);
            kind.map(|it| &it.reading)
        };
        let mut values = Reading::pooled(readings(false), Signal::pool, now);
        values.extend(agent.derived.clone());
        values.extend(Reading::pooled(readings(true), |_, a, b| a.max(b), now));
        let (populations, workloads, stack) = (agent.populations.clone(), agent.workloads.clone(), agent.stack.clone());
        let signals = Signals { populations, workloads, values, stack, reputation: reputation.map(|it| (it, now)) };

        let facts = [window.as_ref().map(Window::facts).unwrap_or_default(), signals.facts()];
        self.probed.extend(window.map(|window| (agent.id.clone(), window)));
        self.signalled.extend((!signals.populations.is_empty()).then(|| (agent.id.clone(), signals)));
        Ok(facts)
    }

    pub fn boards(&self) -> impl Iterator<Item = Methodology> {
        self.methodologies.iter().flat_map(Methodology::boards)
    }

    /// Board after board, each in the order of the agents.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.boards().flat_map(|board| match board.population() {
            None => rank(&board, self.probed.iter()),
            Some(_) => {
                rank(&board, self.signalled.iter().filter(|(_, it)| board.admits(&it.populations, &it.workloads)))
            }
        })
    }
}

fn rank<'a>(board: &Methodology, members: impl Iterator<Item = &'a (AgentId, impl Entrant + 'a)>) -> Vec<Place> {
    let (ids, entrants): (Vec<_>, Vec<_>) = members.map(|(id, entrant)| (id, entrant)).unzip();
    let assessments: Vec<_> = board.assess_board(&entrants).into_iter().map(|(assessment, _)| assessment).collect();
    let ranks = shared_ranks(&Vec::from_iter(assessments.iter().map(|it| it.unrounded.filter(|_| it.evidence_ready))));
    let spread = Spread::of(assessments.iter().filter(|it| it.evidence_ready).map(|it| it.bounds));
    let places = ids.into_iter().zip(assessments).zip(ranks).map(|((agent, it), rank)| Place {
        board: board.name().to_owned(),
        agent: agent.clone(),
        score: it.score,
        rank,
        rank_interval: rank.map(|_| spread.ranks(it.bounds)),
    });
    places.collect()
}
