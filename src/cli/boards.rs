//! A board as an argument.

use assay_service::Error;

use crate::failure::Failure;

pub const BOARDS: &str =
    "operational, model-family, tokenized, service, developer, payments-stack, reputation, pulse or pulse.WORKLOAD";

/// A board that does not exist is a slip in typing, and so exits as wrong usage.
pub fn unknown_board(error: Error) -> Failure {
    if let Error::NotFound(board) = error { Failure::usage(board) } else { error.into() }
}
