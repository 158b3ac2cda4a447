//! What every board can be asked, whether the read model keeps it current or it is computed from time to time.

use std::cmp::Ordering;
use std::sync::Arc;

use assay_model::{AgentId, Viewer, Workload};
use assay_scoring::{Facts, Methodology, RankIndex, Score, operational};

use super::ties::{Contender, break_tie};
use super::{AgentSignals, Board, Boards};
use crate::{Entry, Found, Question, ReadModel, Request, Result, Roster};

pub trait Leaderboard: Send + Sync {
    fn methodology(&self) -> &Methodology;

    /// The agents on it, in no particular order.
    fn members<'a>(&self, read_model: &'a ReadModel, viewer: Viewer) -> Vec<&'a Arc<Entry>>;

    /// The same, to go through without holding the read model.
    fn roster(&self, read_model: &ReadModel, viewer: Viewer) -> Roster {
        self.members(read_model, viewer).into_iter().cloned().collect()
    }

    fn member_count(&self, read_model: &ReadModel, viewer: Viewer) -> usize;

    /// The members that match a request, in the board's order.
    fn search(&self, read_model: &ReadModel, request: &Request<'_>) -> Result<Found>;

    /// `None` for an agent that is not on it.
    fn place(&self, entry: &Entry) -> Option<Place>;

    fn rank_index<'a>(&'a self, read_model: &'a ReadModel, viewer: Viewer) -> &'a RankIndex;

    /// An agent's score with its breakdown.
    fn score(&self, entry: &Entry) -> Score;

    /// What that score is made of.
    fn facts(&self, entry: &Entry) -> Facts;

    fn signals(&self, _agent: &AgentId) -> Option<&AgentSignals> {
        None
    }

    /// How many other agents have one of this agent's subjects.
    fn sharers(&self, _agent: &AgentId) -> usize {
        0
    }

    /// The boards that an overall one takes each agent's best from.
    fn workloads(&self) -> Vec<&Board> {
        Vec::new()
    }

    /// Among the agents that `viewer` sees. Ties share one.
    fn rank(&self, read_model: &ReadModel, entry: &Entry, viewer: Viewer) -> Option<usize> {
        let (score, _) = self.place(entry)?.ranked_score?;
        Some(self.rank_index(read_model, viewer).rank(score))
    }

    /// The order of two agents with the same score.
    fn break_tie(&self, a: &Entry, b: &Entry) -> Ordering {
        let breadth = |entry| self.place(entry).map_or(0, |place| place.breadth);
        break_tie(self.methodology(), (&Contender::of(a), breadth(a)), (&Contender::of(b), breadth(b)))
    }
}

/// One agent's figures on one board.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Place {
    pub score: Option<f64>,
    pub max_score: Option<f64>,
    /// What ranks compare, and the bounds of that; `None` until it is evidence-ready.
    pub ranked_score: Option<(f64, [f64; 2])>,
    /// The one that it was assessed in.
    pub workload: Option<Workload>,
    breadth: usize,
}

/// The board whose scores the read model holds beside each endpoint, so that it is current after every probe.
pub struct LiveBoard<'a>(&'a Methodology);

/// One of [`Boards`].
pub struct ComputedBoard {
    boards: Arc<Boards>,
    position: usize,
}

impl<'a> LiveBoard<'a> {
    pub fn new(methodology: &'a Methodology) -> Self {
        Self(methodology)
    }

    /// Whether this is the methodology that the read model scores by.
    pub fn serves(methodology: &Methodology) -> bool {
        methodology.name() == operational::NAME
    }
}

impl Leaderboard for LiveBoard<'_> {
    fn methodology(&self) -> &Methodology {
        self.0
    }

    fn members<'a>(&self, read_model: &'a ReadModel, viewer: Viewer) -> Vec<&'a Arc<Entry>> {
        read_model.entries(viewer).filter(|entry| entry.best().is_some()).collect()
    }

    fn roster(&self, read_model: &ReadModel, viewer: Viewer) -> Roster {
        read_model.roster_of(read_model.listed(viewer).map(|(_, row)| row).filter(|row| row.has_endpoint))
    }

    fn member_count(&self, read_model: &ReadModel, viewer: Viewer) -> usize {
        read_model.listed(viewer).filter(|(_, row)| row.has_endpoint).count()
    }

    fn search(&self, read_model: &ReadModel, request: &Request<'_>) -> Result<Found> {
        read_model.search(Question::Board, request)
    }

    fn place(&self, entry: &Entry) -> Option<Place> {
        entry.best().map(|best| Place {
            score: best.score,
            max_score: best.score.map(|_| best.max_score),
            ranked_score: best.merit.filter(|_| !entry.agent.profile.retired).map(|score| (score, best.bounds)),
            workload: None,
            breadth: 0,
        })
    }

    fn rank_index<'a>(&'a self, read_model: &'a ReadModel, viewer: Viewer) -> &'a RankIndex {
        read_model.rank_index(viewer)
    }

    fn score(&self, entry: &Entry) -> Score {
        self.0.score(&self.facts(entry))
    }

    fn facts(&self, entry: &Entry) -> Facts {
        entry.probe_facts()
    }
}

impl ComputedBoard {
    pub fn named(boards: Arc<Boards>, name: &str) -> Option<Self> {
        let position = boards.all().iter().position(|board| board.methodology().name() == name)?;
        Some(Self { boards, position })
    }

    fn board(&self) -> &Board {
        &self.boards.all()[self.position]
    }
}

impl Leaderboard for ComputedBoard {
    fn methodology(&self) -> &Methodology {
        self.board().methodology()
    }

    fn members<'a>(&self, read_model: &'a ReadModel, viewer: Viewer) -> Vec<&'a Arc<Entry>> {
        let leads = self.board().entries(viewer).filter_map(|(id, _)| read_model.lead_of(id));
        leads.map(|lead| read_model.entries.of(lead)).collect()
    }

    fn roster(&self, read_model: &ReadModel, viewer: Viewer) -> Roster {
        read_model.roster_of(self.board().entries(viewer).filter_map(|(id, _)| read_model.lead_of(id)))
    }

    fn member_count(&self, _: &ReadModel, viewer: Viewer) -> usize {
        self.board().entries(viewer).count()
    }

    fn search(&self, read_model: &ReadModel, request: &Request<'_>) -> Result<Found> {
        read_model.search_board(self.board(), request)
    }

    fn place(&self, entry: &Entry) -> Option<Place> {
        self.board().entry(&entry.agent.id).map(|it| Place {
            score: it.assessment.score,
            max_score: Some(it.assessment.max_score),
            ranked_score: it.assessment.ranked_score(),
            workload: it.workload,
            breadth: it.assessment.breadth,
        })
    }

    fn rank_index<'a>(&'a self, _: &'a ReadModel, viewer: Viewer) -> &'a RankIndex {
        self.board().rank_index(viewer)
    }

    fn score(&self, entry: &Entry) -> Score {
        self.boards.score(self.board(), &entry.agent.id)
    }

    fn facts(&self, entry: &Entry) -> Facts {
        self.boards.relevant_facts(self.board(), entry)
    }

    fn signals(&self, agent: &AgentId) -> Option<&AgentSignals> {
        self.boards.signals(agent)
    }

    fn sharers(&self, agent: &AgentId) -> usize {
        let subjects = self.signals(agent).into_iter().flat_map(|signals| &signals.subjects);
        let interests = subjects.filter_map(|subject| self.boards.interests().get(subject));
        interests.map(|interest| interest.agents.saturating_sub(1)).max().unwrap_or(0)
    }

    fn workloads(&self) -> Vec<&Board> {
        self.boards.workloads_of(self.board()).collect()
    }
}
