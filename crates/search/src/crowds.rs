//! Keeping a crowd of like candidates from filling a page: its best stay in place, and the rest come after all others.

use crate::HashMap;
use crate::entries::Entries;
use crate::search::Candidate;

/// A few are more likely mirrors or a fleet's replicas, among which a reader wants to choose.
pub(crate) const LARGEST_UNFOLDED: u32 = 10;

pub(crate) struct Crowd {
    pub size: u32,
    /// The positions of those that stay in place, best first.
    pub leaders: Vec<usize>,
}

/// `group_of` gives numbers below `groups`. A group that has every candidate is no crowd.
pub(crate) fn fold(
    candidates: &mut [Candidate<'_>],
    (groups, group_of): (usize, impl Fn(&Candidate<'_>) -> Option<u32>),
    kept_in_place: usize,
    entries: &Entries,
) -> Vec<Crowd> {
    let mut sizes = vec![0_u32; groups];
    candidates.iter().filter_map(&group_of).for_each(|group| sizes[group as usize] += 1);
    let (crowded, mut crowds) = (LARGEST_UNFOLDED + 1..candidates.len() as u32, HashMap::default());
    for at in 0..candidates.len() {
        let Some(group) = group_of(&candidates[at]).filter(|group| crowded.contains(&sizes[*group as usize])) else {
            continue;
        };
        let Crowd { leaders, .. } =
            crowds.entry(group).or_insert_with(|| Crowd { size: sizes[group as usize], leaders: Vec::new() });
        // From the worst, since most candidates beat none of them.
        let is_better = |leader: &usize| candidates[*leader].best_first(&candidates[at], entries).is_lt();
        leaders.insert(leaders.iter().rposition(is_better).map_or(0, |better| better + 1), at);
        if leaders.len() > kept_in_place
            && let Some(surplus) = leaders.pop()
        {
            candidates[surplus].is_folded = true;
        }
    }
    crowds.into_values().collect()
}
