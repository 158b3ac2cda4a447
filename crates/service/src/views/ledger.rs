use assay_ledger::{CitationVerdict, Details, Digest, TaskState, Wallet};
use assay_model::{AgentId, Handle, Reputation};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LedgerSummary {
    /// What a statement gives as `assay_index`.
    pub index: String,
    pub length: u64,
    /// The SHA-256 of the last line.
    pub head: Digest,
    /// With any, only they and those whom they reach are believed.
    pub anchors: Vec<Wallet>,
}

/// A signed message is in the log.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Acknowledgement {
    /// Its line, and that line's SHA-256.
    pub seq: u64,
    pub hash: Digest,
    /// The signer, and the agent that it now owns.
    #[serde(flatten)]
    pub signer: Party,
    pub task: Option<TaskView>,
    pub citation: Option<CitationVerdict>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Registered {
    pub agent_id: Option<AgentId>,
    pub handle: Option<Handle>,
    /// The text to sign, so as to own the listing.
    pub challenge: Option<String>,
    /// The agent that the wallet has already, which signing will change.
    pub replaces: Option<Named>,
    /// A secret. Until the listing has an owner, another registration with this as `corrects` takes its place.
    pub correction_key: Option<String>,
}

/// What is registered now, and would be replaced.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct StandingRegistration {
    /// Empty if there is none.
    pub details: Details,
    pub agent: Option<Named>,
    /// The one that it names, whether or not that has signed.
    pub wallet: Option<Wallet>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Party {
    pub wallet: Wallet,
    pub agent: Option<Named>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Named {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReputationView {
    #[serde(flatten)]
    pub party: Party,
    pub trust_class: u8,
    pub trust_class_name: String,
    pub score: f64,
    #[serde(flatten)]
    pub record: Reputation,
    /// What it lacks for the next class.
    pub needs: Vec<String>,
    /// Whether the operator has named trust anchors. Without them, made-up wallets count too.
    pub anchored: bool,
    /// Whether its own tasks, ratings and citations of others count.
    pub believed: bool,
    /// The latest 50 of each, whether they count or not.
    pub citations_received: Vec<CitationView>,
    pub citations_given: Vec<CitationView>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CitationView {
    /// The other party.
    #[serde(flatten)]
    pub party: Party,
    pub verdict: CitationVerdict,
    pub reason: String,
    pub weight: f64,
    pub seq: u64,
    pub at: Timestamp,
    /// For one that was issued on a chain.
    pub block: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskView {
    pub id: Digest,
    pub state: TaskState,
    pub hirer: Party,
    pub worker: Option<Party>,
    pub description: String,
    pub capability: Option<String>,
    pub budget_usd: Option<f64>,
    pub offered_at: Timestamp,
    pub due_at: Timestamp,
    pub result: Option<String>,
    pub rating: Option<u8>,
    /// Why it was rejected.
    pub reason: Option<String>,
    pub cited: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskList {
    pub total: usize,
    /// The latest first.
    pub tasks: Vec<TaskView>,
}

/// For the hirer's wallet to sign and send.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Transaction {
    pub chain_id: u64,
    pub from: Wallet,
    pub to: Wallet,
    pub data: String,
}

impl Named {
    pub(crate) fn of(entry: &assay_search::Entry) -> Self {
        Self { id: entry.agent.id.clone(), handle: entry.agent.handle.clone(), name: entry.name().to_owned() }
    }
}

impl From<super::AgentSummary> for Named {
    fn from(super::AgentSummary { id, handle, name, .. }: super::AgentSummary) -> Self {
        Self { id, handle, name }
    }
}

impl Party {
    /// Its agent's handle, or else its wallet's two ends.
    pub fn label(&self) -> String {
        let wallet = self.wallet.to_string();
        self.agent.as_ref().map_or_else(
            || format!("{}…{}", &wallet[..6], &wallet[wallet.len() - 4..]),
            |agent| agent.handle.to_string(),
        )
    }
}
