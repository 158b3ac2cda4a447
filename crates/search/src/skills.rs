//! Which of an endpoint's tools or skills fits a task.

use assay_model::Skill;

use crate::document::{names_of, texts_of};
use crate::labels::Capabilities;
use crate::relevance::{Relevance, largest};
use crate::{Entry, Query};

const MOST_NAMED: usize = 8;
/// For a word that only a parameter has, and for one that a tool has only a near miss of.
const PARAMETER_WEIGHT: f32 = 0.3;
const NEAR_MISS_WEIGHT: f32 = 0.45;

/// The names of those that fit best and do not fail the operator's checks. More than one is a tie.
pub(crate) fn best_names(entry: &Entry, place: usize, query: &Query, relevance: Option<&Relevance<'_>>) -> Vec<String> {
    let passing = fitting(entry, place, query, relevance).into_iter().filter(|skill| !fails(entry, place, skill));
    passing.take(MOST_NAMED).map(|skill| skill.name.clone()).collect()
}

/// For an endpoint that fails some check. Its other tools still serve. A check that names no skill speaks for them all.
pub(crate) fn fail_for_task(entry: &Entry, place: usize, query: &Query, relevance: Option<&Relevance<'_>>) -> bool {
    fitting(entry, place, query, relevance).iter().all(|skill| fails(entry, place, skill))
}

fn fitting<'a>(entry: &'a Entry, place: usize, query: &Query, relevance: Option<&Relevance<'_>>) -> Vec<&'a Skill> {
    let all = entry.skills_at(place);
    let tests: Vec<_> = query.capability.iter().map(|wanted| Capabilities::having(wanted)).collect();
    let is_wanted = |skill: &&Skill| {
        let capabilities = Capabilities::of(std::slice::from_ref(skill), &[]);
        tests.iter().any(|has| has(capabilities.as_str()))
    };
    let mut skills: Vec<&Skill> = all.iter().filter(|skill| !tests.is_empty() && is_wanted(skill)).collect();
    if skills.is_empty() {
        skills.extend(all);
    }
    let Some(relevance) = relevance else { return skills };
    let weights: Vec<f32> = skills.iter().map(|skill| weight(skill, relevance)).collect();
    let most = largest(weights.iter().copied());
    skills.into_iter().zip(weights).filter(|(_, weight)| *weight == most).map(|(skill, _)| skill).collect()
}

/// How many of the task's words it has, a name counting triple.
fn weight(skill: &Skill, relevance: &Relevance<'_>) -> f32 {
    let within = |texts: &mut dyn Iterator<Item = &str>| -> f32 {
        let found = relevance.found_in(texts).into_iter().filter_map(|(term, word)| Some((term, word?)));
        found.map(|(term, word)| term.weight * if word == term.word { 1.0 } else { NEAR_MISS_WEIGHT }).sum()
    };
    2.0 * within(&mut names_of(skill))
        + within(&mut texts_of(skill))
        + PARAMETER_WEIGHT * within(&mut skill.parameters.as_deref().into_iter())
}

fn fails(entry: &Entry, place: usize, skill: &Skill) -> bool {
    entry
        .failed_checks_at(place)
        .any(|check| check.tool.as_ref().is_none_or(|tool| tool == skill.key() || *tool == skill.name))
}
