//! Keeping a crowd of like candidates from filling a page: its best stay in place, and the rest come after all others.

use crate::entries::Entries;
use crate::search::Candidate;

/// A few are more likely mirrors or a fleet's replicas, among which a reader wants to choose.
pub(crate) const LARGEST_UNFOLDED: u32 = 10;

pub(crate) struct Crowd {
    pub size: u32,
    /// The positions of those that stay in place, best first.
    pub leaders: Vec<usize>,
}

/// A crowd while its members are gone through.
struct Contest<'a> {
    crowd: Crowd,
    /// A copy of the last leader, once there are enough. Most members lose to it, and it is then at hand.
    bar: Option<Candidate<'a>>,
}

/// `group_of` gives numbers below `groups`. A group that has every candidate is no crowd.
pub(crate) fn fold(
    candidates: &mut [Candidate<'_>],
    (groups, group_of): (usize, impl Fn(&Candidate<'_>) -> Option<u32>),
    kept_in_place: usize,
    entries: &Entries,
) -> Vec<Crowd> {
    let (crowded, mut sizes) = (LARGEST_UNFOLDED + 1..candidates.len() as u32, vec![0_u32; groups]);
    let mut large = Vec::new();
    for group in candidates.iter().filter_map(&group_of) {
        sizes[group as usize] += 1;
        large.extend((sizes[group as usize] == crowded.start).then_some(group as usize));
    }
    large.retain(|group| crowded.contains(&sizes[*group]));
    if large.is_empty() {
        return Vec::new();
    }
    let (mut contests, mut contest_of) = (Vec::with_capacity(large.len()), vec![u32::MAX; groups]);
    for (number, group) in (0..).zip(large) {
        contest_of[group] = number;
        contests.push(Contest { crowd: Crowd { size: sizes[group], leaders: Vec::new() }, bar: None });
    }
    for at in 0..candidates.len() {
        let number = group_of(&candidates[at]).map(|group| contest_of[group as usize] as usize);
        let Some(Contest { crowd: Crowd { leaders, .. }, bar }) = number.and_then(|it| contests.get_mut(it)) else {
            continue;
        };
        let is_better = |leader: &Candidate<'_>| leader.best_first(&candidates[at], entries).is_lt();
        if bar.as_ref().is_some_and(is_better) {
            candidates[at].is_folded = true;
            continue;
        }
        let place = leaders.partition_point(|leader| is_better(&candidates[*leader]));
        leaders.insert(place, at);
        leaders.drain(kept_in_place.min(leaders.len())..).for_each(|surplus| candidates[surplus].is_folded = true);
        *bar = leaders.get(kept_in_place - 1).map(|last| candidates[*last].clone());
    }
    contests.into_iter().map(|contest| contest.crowd).collect()
}
