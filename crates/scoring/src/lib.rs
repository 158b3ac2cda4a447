//! The methodology engine: a score is a pure function of facts and a definition.
//! Nothing here does I/O or reads the clock.

mod condition;
mod definition;
mod fact;
mod form;
mod number;
pub mod operational;
mod score;
pub mod statistics;

pub use definition::{ComponentDescription, DefinitionError, Description, Methodology, Missing, Release};
pub use fact::{FactError, FactKind, FactSpec, FactValue, Facts};
pub use score::{ComponentScore, Score, shared_ranks};

const BUILT_IN: [&str; 1] = [include_str!("../definitions/operational.toml")];

/// The methodologies that ship with Assay.
pub fn built_in() -> Result<Vec<Methodology>, DefinitionError> {
    BUILT_IN.into_iter().map(Methodology::parse).collect()
}
