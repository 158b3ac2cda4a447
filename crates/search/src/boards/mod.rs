//! The boards that rest on signals. They are worked out together, since ranks, mentions and links involve everyone.

mod board;
mod derived;
mod graph;
mod leaderboard;
mod neighbourhood;
mod signals;
mod ties;

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{AgentId, Population, Reading, Subject, SubjectKind, Visibility, Window};
use assay_scoring::{BoardMember, Facts, Methodology, Score};
use jiff::Timestamp;

pub use board::{Board, BoardEntry};
pub use leaderboard::{ComputedBoard, Leaderboard, LiveBoard, Place};
pub use signals::AgentSignals;

use crate::{Entry, Roster};
use ties::Contender;

/// What the boards are worked out from.
pub struct BoardInput<'a> {
    /// Every agent that is listed, private ones too.
    pub entries: &'a [Arc<Entry>],
    pub readings: &'a HashMap<Subject, Vec<Reading>>,
    /// The subjects of the operator's values for each agent: its own, and those of agents that it has absorbed.
    pub operators: &'a HashMap<AgentId, Vec<Subject>>,
    pub now: Timestamp,
}

/// The same without the agents.
struct SignalInput<'a> {
    readings: &'a HashMap<Subject, Vec<Reading>>,
    operators: &'a HashMap<AgentId, Vec<Subject>>,
    now: Timestamp,
}

#[derive(Default)]
pub struct Boards {
    /// Of the agents that are on any.
    all_signals: HashMap<AgentId, Box<AgentSignals>>,
    /// Kept only where a methodology of the operator's ranks on probes.
    windows: HashMap<AgentId, Window>,
    boards: Vec<Board>,
    interests: HashMap<Subject, Interest>,
}

/// Who a subject's signals are wanted for. Private agents want none, so that their names are sent nowhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Interest {
    pub agents: usize,
    /// For an agent in the catalog or of the operator's, or an admitted token; not only for crawled ones.
    pub is_chosen: bool,
    /// For an agent with no package, which must pass a gate on its repository alone.
    pub is_all_there_is: bool,
}

impl Boards {
    pub fn new(input: &BoardInput<'_>, methodologies: &[Methodology]) -> Self {
        Self::of(&input.entries.iter().cloned().collect(), input.readings, input.operators, input.now, methodologies)
    }

    /// The same from a roster, so that the agents need not all be in memory at once.
    pub fn of(
        roster: &Roster,
        readings: &HashMap<Subject, Vec<Reading>>,
        operators: &HashMap<AgentId, Vec<Subject>>,
        now: Timestamp,
        methodologies: &[Methodology],
    ) -> Self {
        let methodologies = || methodologies.iter().filter(|methodology| !LiveBoard::serves(methodology));
        let ranks_on_probes = methodologies().any(|methodology| methodology.population().is_none());
        let mut probed = Vec::new();
        let all_signals = signals::compile(roster, &SignalInput { readings, operators, now }, |entry| {
            let health = entry.health().filter(|_| ranks_on_probes);
            probed.extend(health.map(|health| (Contender::of(entry), health.window.clone())));
        });
        let board = |methodology: &Methodology| {
            if methodology.population().is_none() {
                return Board::new(methodology, probed.iter().map(|(agent, window)| (agent, window)));
            }
            let members = all_signals.iter().filter(|(_, it)| methodology.admits(&it.populations, it.workloads()));
            Board::new(methodology, members.map(|(agent, signals)| (agent, &**signals)))
        };
        let boards = methodologies().map(board).collect();
        let windows = probed.into_iter().map(|(agent, window)| (agent.id, window)).collect();
        let mut interests: HashMap<Subject, Interest> = HashMap::new();
        for (_, signals) in all_signals.iter().filter(|(agent, _)| agent.visibility == Visibility::Public) {
            let is_package = |subject: &Subject| matches!(subject.kind, SubjectKind::Npm | SubjectKind::Pypi);
            for subject in &signals.subjects {
                let interest = interests.entry(subject.clone()).or_default();
                interest.agents += 1;
                interest.is_chosen |= signals.is_chosen;
                interest.is_all_there_is |=
                    !signals.subjects.iter().any(is_package) && signals.populations != [Population::Pulse];
            }
        }
        let all_signals = all_signals.into_iter().map(|(agent, signals)| (agent.id, signals)).collect();
        Self { all_signals, windows, boards, interests }
    }

    /// The board that any methodology would make of `entries`, on the same evidence.
    pub fn board_by(&self, methodology: &Methodology, entries: &[Arc<Entry>]) -> Board {
        let agents: Vec<Contender> = entries.iter().map(|entry| Contender::of(entry)).collect();
        if methodology.population().is_none() {
            let probed = agents.iter().zip(entries).filter_map(|(agent, entry)| Some((agent, &entry.health()?.window)));
            return Board::new(methodology, probed);
        }
        let known = agents.iter().filter_map(|agent| Some((agent, self.signals(&agent.id)?)));
        Board::new(methodology, known.filter(|(_, it)| methodology.admits(&it.populations, it.workloads())))
    }

    pub fn all(&self) -> &[Board] {
        &self.boards
    }

    pub fn named(&self, name: &str) -> Option<&Board> {
        self.boards.iter().find(|board| board.methodology().name() == name)
    }

    pub fn signals(&self, agent: &AgentId) -> Option<&AgentSignals> {
        self.all_signals.get(agent).map(Box::as_ref)
    }

    pub fn interests(&self) -> &HashMap<Subject, Interest> {
        &self.interests
    }

    /// An agent's score on a board, with its breakdown.
    pub fn score(&self, board: &Board, agent: &AgentId) -> Score {
        let early_rank = board.entry(agent).and_then(|place| place.assessment.early_rank);
        let (methodology, facts) = self.breakdown(board, agent);
        methodology.score_at_rank(&facts, early_rank)
    }

    /// What an agent's score on a board is made of: the methodology in its best workload, and its facts.
    pub fn breakdown<'a>(&'a self, board: &'a Board, agent: &AgentId) -> (&'a Methodology, Facts) {
        let workload = board.entry(agent).and_then(|place| place.workload);
        let narrowed =
            self.workloads_of(board).map(Board::methodology).find(|narrowed| narrowed.workload() == workload);
        let facts = match board.methodology().population() {
            Some(_) => self.signals(agent).map(AgentSignals::facts),
            None => self.windows.get(agent).map(Window::facts),
        };
        (narrowed.unwrap_or(board.methodology()), facts.unwrap_or_default())
    }

    /// Without the facts that its best workload leaves out, so that the family's definition gives the same score.
    pub fn relevant_facts(&self, board: &Board, entry: &Entry) -> Facts {
        if board.methodology().population().is_none() {
            return entry.probe_facts();
        }
        let (narrowed, facts) = self.breakdown(board, &entry.agent.id);
        narrowed.relevant(&facts)
    }

    /// The boards that an overall one takes each agent's best from.
    pub fn workloads_of(&self, overall: &Board) -> impl Iterator<Item = &Board> {
        self.boards.iter().filter(|board| {
            board.methodology().workload().is_some() && board.methodology().family() == overall.methodology().name()
        })
    }
}
