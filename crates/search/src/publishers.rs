//! Keeping one publisher's many listings from filling a page.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use crate::ReadModel;
use crate::crowds::{self, Crowd};
use crate::entries::Column;
use crate::search::Candidate;

const SHOWN_IN_PLACE: usize = 3;
const MOST_NAMED: usize = 10;

/// A publisher with so many matches that all but its best three come after everyone else's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Farm)]
pub struct PublisherGroup {
    /// Give it as `publisher` to see only these.
    pub publisher: String,
    pub agents: u32,
}

/// Folds the surplus of each farm, and names the largest.
pub(crate) fn fold(candidates: &mut [Candidate<'_>], read_model: &ReadModel) -> Vec<PublisherGroup> {
    let (entries, publishers) = (&read_model.entries, read_model.publisher_count as usize);
    let crowds = crowds::fold(candidates, (publishers, |it| it.publisher), SHOWN_IN_PLACE, entries);
    let named = |crowd: Crowd| (Reverse(crowd.size), entries.text(Column::Publisher, candidates[crowd.leaders[0]].row));
    let largest = crowds.into_iter().map(named).k_smallest(MOST_NAMED);
    largest.map(|(Reverse(agents), name)| PublisherGroup { publisher: name.into_owned(), agents }).collect()
}
