//! What is known of one agent: the subjects that are its own, and one value for each signal.

use assay_model::{
    Link, OPERATOR_SOURCE, Population, Reading, Reputation, Signal, Stack, Subject, SubjectKind, Workload,
};
use assay_scoring::{BoardMember, Facts, SignalValues};
use jiff::Timestamp;

use super::graph::Graph;
use super::ties::Contender;
use super::{SignalInput, derived};
use crate::links::Witnesses;
use crate::{Entry, Roster};

#[derive(Debug, Default)]
pub struct AgentSignals {
    /// Those whose signals count for it.
    pub subjects: Vec<Subject>,
    /// Those that hold the operator's values for it.
    pub operators: Vec<Subject>,
    /// What the index itself shows of it, as facts.
    pub derived: Vec<(Signal, f64)>,
    pub stack: Option<Stack>,
    /// The sources of posts that its mentions and sentiment rest on.
    pub heard_from: Vec<String>,
    /// Its owner's, as of a time.
    reputation: Option<(Reputation, Timestamp)>,
    workloads: Vec<Workload>,
    values: SignalValues,
    pub populations: Vec<Population>,
    pub(super) is_chosen: bool,
}

/// The signals of the agents that are on any board. It goes through the roster once, and shows `visit` each agent.
pub(super) fn compile(
    roster: &Roster,
    input: &SignalInput<'_>,
    mut visit: impl FnMut(&Entry),
) -> Vec<(Contender, Box<AgentSignals>)> {
    let (witnesses, catalog) = (Witnesses::among(roster), Vec::from_iter(roster.tracked()));
    let (mut graph, mut positions, mut compiled) = (Graph::around(&catalog), Vec::new(), Vec::new());
    for (position, entry) in roster.iter().enumerate() {
        visit(&entry);
        graph.add(position, &entry);
        let links: Vec<Link> = witnesses.links_of(&entry).collect();
        let mut signals = AgentSignals::measured(&entry, &links, input);
        signals.populations = populations(&entry, &signals);
        if !signals.populations.is_empty() || signals.values.set_by_operator().next().is_some() {
            signals.derived = derived::of(&entry, &links, &signals, input.now).collect();
            positions.push(position);
            compiled.push((Contender::of(&entry), Box::new(signals)));
        }
    }
    for (position, (_, signals)) in positions.into_iter().zip(&mut compiled) {
        signals.derived.extend(graph.signals_of(position));
        signals.values.set_derived(signals.derived.clone());
    }
    compiled
}

impl AgentSignals {
    fn measured(entry: &Entry, links: &[Link], input: &SignalInput<'_>) -> Self {
        let (profile, tracking) = (&entry.agent.profile, entry.agent.profile.tracking.as_deref());
        let corroborated = links.iter().filter(|link| link.corroborated_by.is_some()).map(|link| &link.to);
        let mut subjects: Vec<Subject> =
            corroborated.chain(&profile.same_as).filter_map(|name| name.parse().ok()).collect();
        // Anyone can launch a token, and one has readings only once it has been admitted.
        subjects.retain(|subject| subject.kind != SubjectKind::Token || input.readings.contains_key(subject));
        subjects.extend(tracking.into_iter().flat_map(|tracking| tracking.subjects.iter().cloned()));
        subjects.sort_unstable();
        subjects.dedup();
        let has_token = subjects.iter().any(|subject| subject.kind == SubjectKind::Token);
        let of_posts = subjects
            .iter()
            .filter(|subject| subject.kind == SubjectKind::Talk)
            .filter_map(|talk| input.readings.get(talk));
        let heard = of_posts
            .flat_map(|readings| Reading::counted(readings, input.now))
            .find_map(|reading| reading.basis.as_deref());
        let operators = input.operators.get(&entry.agent.id).cloned().unwrap_or_default();
        Self {
            reputation: entry.reputation.map(|(reputation, _)| (reputation, input.now)),
            heard_from: heard.into_iter().flat_map(|sources| sources.split(", ")).map(str::to_owned).collect(),
            workloads: tracking.map(|tracking| tracking.workloads.clone()).unwrap_or_default(),
            values: SignalValues::new(counted(&subjects, input), counted(&operators, input), input.now),
            operators,
            stack: tracking.and_then(|tracking| tracking.stack.clone()),
            is_chosen: tracking.is_some()
                || has_token
                || profile.sources.iter().any(|source| source == OPERATOR_SOURCE),
            subjects,
            ..Self::default()
        }
    }

    /// Every subject that has readings for it: its own, and the operator's.
    pub fn all_subjects(&self) -> Vec<Subject> {
        [&self.subjects[..], &self.operators].concat()
    }

    pub fn value(&self, signal: Signal) -> Option<f64> {
        self.values.get(signal)
    }
}

impl BoardMember for AgentSignals {
    fn facts(&self) -> Facts {
        self.values.facts(self.stack.as_ref(), self.reputation)
    }

    fn workloads(&self) -> &[Workload] {
        &self.workloads
    }
}

/// The fresh readings of some subjects.
fn counted<'a>(subjects: &'a [Subject], input: &'a SignalInput<'_>) -> impl Iterator<Item = &'a Reading> {
    let all = subjects.iter().filter_map(|subject| input.readings.get(subject));
    all.flat_map(|readings| Reading::counted(readings, input.now))
}

/// The catalog says which boards its agents are on. Others are on those that their kind of evidence belongs to.
fn populations(entry: &Entry, signals: &AgentSignals) -> Vec<Population> {
    let of_subject = |subject: &Subject| match subject.kind {
        SubjectKind::Repository | SubjectKind::Npm | SubjectKind::Pypi | SubjectKind::Phrase => {
            Some(Population::Developer)
        }
        SubjectKind::ModelAuthor | SubjectKind::ArenaModel | SubjectKind::Paper => Some(Population::ModelFamily),
        SubjectKind::Token => Some(Population::Tokenized),
        SubjectKind::Agentverse => Some(Population::Service),
        SubjectKind::Agent => None,
        _ => Some(Population::Pulse),
    };
    let mut populations: Vec<Population> =
        match entry.agent.profile.tracking.as_ref().filter(|tracking| !tracking.boards.is_empty()) {
            Some(tracking) => tracking.boards.clone(),
            None => (signals.subjects.iter().filter_map(of_subject))
                .chain(derived::is_service(entry).then_some(Population::Service))
                .chain(signals.stack.as_ref().map(|_| Population::PaymentsStack))
                .collect(),
        };
    populations.retain(|population| *population != Population::Reputation);
    populations.extend(signals.reputation.map(|_| Population::Reputation));
    populations.extend(signals.values.set_by_operator().filter_map(Signal::home));
    populations
}
