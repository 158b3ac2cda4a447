//! The boards that rest on signals. They are worked out together, since ranks, mentions and links involve everyone.

mod derived;
mod dossier;
mod graph;

use std::collections::HashMap;
use std::sync::Arc;

use assay_model::{AgentId, Population, Reading, Subject, SubjectKind, Viewer, Visibility, Window, Workload};
use assay_scoring::{Assessment, Entrant, Facts, Methodology, Score, Spread, operational};
use jiff::Timestamp;
use parking_lot::Mutex;

pub use dossier::Dossier;

use crate::row::Row;
use crate::{Catalog, Entry};

/// What the boards are worked out from.
pub struct Survey<'a> {
    /// Every agent that is listed, private ones too.
    pub entries: &'a [Arc<Entry>],
    pub readings: &'a HashMap<Subject, Vec<Reading>>,
    /// The subjects of the operator's values for each agent: its own, and those of agents that it has absorbed.
    pub operators: &'a HashMap<AgentId, Vec<Subject>>,
    pub now: Timestamp,
}

#[derive(Default)]
pub struct Boards {
    /// Of the agents that are on any.
    dossiers: HashMap<AgentId, Dossier>,
    /// Kept only where a methodology of the operator's ranks on probes.
    windows: HashMap<AgentId, Window>,
    boards: Vec<Board>,
    interests: HashMap<Subject, Interest>,
}

pub struct Board {
    methodology: Methodology,
    placings: HashMap<AgentId, Placing>,
    /// Among the public agents, and among all.
    spreads: [Spread; 2],
    /// For one layout of the catalog.
    seats: Mutex<Option<(u64, Seats)>>,
}

/// By slot: an agent's position, and whether it has a rank.
pub(crate) type Seats = Arc<[Option<(u32, bool)>]>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placing {
    /// In the board's order, which has no ties.
    pub position: usize,
    pub assessment: Assessment,
    /// The one that it was assessed in.
    pub workload: Option<Workload>,
    visibility: Visibility,
    /// Among the public agents, and among all.
    ranks: Option<[usize; 2]>,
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
    pub fn new(survey: &Survey<'_>, methodologies: &[Methodology]) -> Self {
        let dossiers = dossier::compile(survey);
        let methodologies = || methodologies.iter().filter(|methodology| methodology.name() != operational::NAME);
        let probed: Vec<(&Entry, &Window)> = match methodologies().any(|methodology| methodology.population().is_none())
        {
            true => survey.entries.iter().filter_map(|entry| Some((&**entry, &entry.health()?.window))).collect(),
            false => Vec::new(),
        };
        let board = |methodology: &Methodology| {
            if methodology.population().is_none() {
                return Board::new(methodology, probed.iter().copied());
            }
            let members = dossiers.iter().filter(|(_, it)| methodology.admits(&it.populations, it.workloads()));
            Board::new(methodology, members.map(|(entry, dossier)| (*entry, dossier)))
        };
        let boards = methodologies().map(board).collect();
        let windows = probed.iter().map(|&(entry, window)| (entry.agent.id.clone(), window.clone())).collect();
        let mut interests: HashMap<Subject, Interest> = HashMap::new();
        for (_, dossier) in dossiers.iter().filter(|(entry, _)| entry.agent.profile.visibility == Visibility::Public) {
            let is_package = |subject: &Subject| matches!(subject.kind, SubjectKind::Npm | SubjectKind::Pypi);
            for subject in &dossier.subjects {
                let interest = interests.entry(subject.clone()).or_default();
                interest.agents += 1;
                interest.is_chosen |= dossier.is_chosen;
                interest.is_all_there_is |=
                    !dossier.subjects.iter().any(is_package) && dossier.populations != [Population::Pulse];
            }
        }
        let dossiers = dossiers.into_iter().map(|(entry, dossier)| (entry.agent.id.clone(), dossier)).collect();
        Self { dossiers, windows, boards, interests }
    }

    /// The board that any methodology would make of `entries`, on the same evidence.
    pub fn board_by(&self, methodology: &Methodology, entries: &[Arc<Entry>]) -> Board {
        if methodology.population().is_none() {
            return Board::new(
                methodology,
                entries.iter().filter_map(|entry| Some((&**entry, &entry.health()?.window))),
            );
        }
        let known = entries.iter().filter_map(|entry| Some((&**entry, self.dossier(&entry.agent.id)?)));
        Board::new(methodology, known.filter(|(_, it)| methodology.admits(&it.populations, it.workloads())))
    }

    pub fn all(&self) -> &[Board] {
        &self.boards
    }

    pub fn named(&self, name: &str) -> Option<&Board> {
        self.boards.iter().find(|board| board.methodology.name() == name)
    }

    pub fn dossier(&self, agent: &AgentId) -> Option<&Dossier> {
        self.dossiers.get(agent)
    }

    pub fn interests(&self) -> &HashMap<Subject, Interest> {
        &self.interests
    }

    /// An agent's score on a board, with its working.
    pub fn score(&self, board: &Board, agent: &AgentId) -> Score {
        let early_rank = board.placing(agent).and_then(|placing| placing.assessment.early_rank);
        let (methodology, facts) = self.working(board, agent);
        methodology.score_at_rank(&facts, early_rank)
    }

    /// What an agent's score on a board is made of: the methodology in its best workload, and its facts.
    pub fn working<'a>(&'a self, board: &'a Board, agent: &AgentId) -> (&'a Methodology, Facts) {
        let workload = board.placing(agent).and_then(|placing| placing.workload);
        let narrowed =
            self.workloads_of(board).map(Board::methodology).find(|narrowed| narrowed.workload() == workload);
        let facts = match board.methodology.population() {
            Some(_) => self.dossier(agent).map(Dossier::facts),
            None => self.windows.get(agent).map(Window::facts),
        };
        (narrowed.unwrap_or(&board.methodology), facts.unwrap_or_default())
    }

    /// The boards that an overall one takes each agent's best from.
    pub fn workloads_of(&self, overall: &Board) -> impl Iterator<Item = &Board> {
        self.boards.iter().filter(|board| {
            board.methodology.workload().is_some() && board.methodology.family() == overall.methodology.name()
        })
    }
}

impl Board {
    fn new<'a>(methodology: &Methodology, members: impl Iterator<Item = (&'a Entry, impl Entrant)>) -> Self {
        let (entries, entrants): (Vec<_>, Vec<_>) = members.unzip();
        let assessed = entries.into_iter().zip(methodology.assess_board(&entrants));
        let mut order: Vec<_> = assessed.map(|(entry, (assessment, workload))| (entry, assessment, workload)).collect();
        // A renormalised score on little evidence says little, so the unranked go by what they are sure of.
        let merit = |it: &Assessment| {
            if it.evidence_ready { it.unrounded } else { it.unrounded.and(Some(it.assured)) }.unwrap_or(-1.0)
        };
        order.sort_unstable_by(|(a, of_a, _), (b, of_b, _)| {
            let by_name = || {
                a.name()
                    .bytes()
                    .map(|byte| byte.to_ascii_lowercase())
                    .cmp(b.name().bytes().map(|byte| byte.to_ascii_lowercase()))
            };
            (of_b.evidence_ready.cmp(&of_a.evidence_ready))
                .then(merit(of_b).total_cmp(&merit(of_a)))
                .then(of_b.breadth.cmp(&of_a.breadth))
                .then_with(by_name)
                .then_with(|| a.agent.handle.cmp(&b.agent.handle))
        });

        let (mut placings, mut public_ahead, mut tie) = (HashMap::with_capacity(order.len()), 0, (None, [1, 1]));
        for (position, (entry, assessment, workload)) in order.into_iter().enumerate() {
            if assessment.unrounded != tie.0 {
                tie = (assessment.unrounded, [public_ahead + 1, position + 1]);
            }
            let (visibility, ranks) = (entry.agent.profile.visibility, assessment.evidence_ready.then_some(tie.1));
            public_ahead += usize::from(visibility == Visibility::Public);
            placings.insert(entry.agent.id.clone(), Placing { position, assessment, workload, visibility, ranks });
        }
        let spreads = [Viewer::Anyone, Viewer::Operator].map(|viewer| {
            let ranked = placings.values().filter(|placing| placing.ranks.is_some() && viewer.sees(placing.visibility));
            Spread::of(ranked.map(|placing| placing.assessment.bounds))
        });
        Self { methodology: methodology.clone(), placings, spreads, seats: Mutex::default() }
    }

    /// Looking every agent up by its id takes longer than all the rest of a query, so the result is kept.
    pub(crate) fn seats(&self, catalog: &Catalog) -> Seats {
        let mut known = self.seats.lock();
        known.take_if(|(layout, _)| *layout != catalog.layout);
        let seat = |row: &Option<Row>| {
            self.placing(&row.as_ref()?.entry.agent.id).map(|it| (it.position as u32, it.assessment.evidence_ready))
        };
        known.get_or_insert_with(|| (catalog.layout, catalog.rows.iter().map(seat).collect())).1.clone()
    }

    pub fn spread(&self, viewer: Viewer) -> &Spread {
        &self.spreads[usize::from(viewer.sees(Visibility::Private))]
    }

    pub fn methodology(&self) -> &Methodology {
        &self.methodology
    }

    pub fn placing(&self, agent: &AgentId) -> Option<&Placing> {
        self.placings.get(agent)
    }

    /// In no particular order.
    pub fn placings(&self, viewer: Viewer) -> impl Iterator<Item = (&AgentId, &Placing)> {
        self.placings.iter().filter(move |(_, placing)| viewer.sees(placing.visibility))
    }
}

impl Placing {
    /// Ties share one. `None` until it is evidence-ready.
    pub fn rank(&self, viewer: Viewer) -> Option<usize> {
        self.ranks.map(|[public, all]| if viewer.sees(Visibility::Private) { all } else { public })
    }
}
