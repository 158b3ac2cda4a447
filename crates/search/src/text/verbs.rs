//! Telling a verb from the noun that is spelt like it: "water my plants" from "water treatment plants".

use std::collections::HashSet;
use std::sync::LazyLock;

use super::times::may_be_time;
use super::words::{each_word, is_stop_word, stem};

const DETERMINERS: [&str; 13] =
    ["a", "all", "an", "her", "his", "my", "our", "some", "the", "their", "these", "this", "your"];

/// The stem of the verb that a task starts with, if software is seldom asked to do that. `verbs.txt`, written by a
/// model, lists the usual ones.
pub(super) fn unusual_verb(task: &str) -> Option<String> {
    static USUAL: LazyLock<HashSet<String>> =
        LazyLock::new(|| include_str!("verbs.txt").split_whitespace().map(|verb| stem(verb).into_owned()).collect());
    let mut words: Vec<String> = Vec::new();
    each_word(task, |word, _| words.push(word.to_owned()));
    let (before, [verb, next, object @ ..]) = words.split_at(words.iter().position(|word| !is_stop_word(word))?) else {
        return None;
    };
    let is_determiner = |word: &String| DETERMINERS.contains(&word.as_str());
    let has_object = !object.first().is_some_and(|word| may_be_time(word));
    let is_verb = !before.last().is_some_and(is_determiner) && is_determiner(next) && has_object;
    Some(stem(verb).into_owned()).filter(|verb| is_verb && !USUAL.contains(verb))
}

/// Whether `text` has a word with this stem before an object, or starts with it as "Waters plants" does.
pub(crate) fn has_as_verb(text: &str, verb: &str) -> bool {
    let (mut is_first, mut follows_it, mut is_verb) = (true, false, false);
    each_word(text, |word, _| {
        is_verb |= follows_it && DETERMINERS.contains(&word);
        follows_it = word.bytes().next() == verb.bytes().next() && stem(word) == verb;
        is_verb |= std::mem::take(&mut is_first) && follows_it && word.ends_with('s');
    });
    is_verb
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_first_word_with_an_object_is_taken_for_a_tasks_verb() {
        assert_eq!(unusual_verb("water my plants").as_deref(), Some("water"));
        assert_eq!(unusual_verb("Please could you iron the shirts?").as_deref(), Some("iron"));
        let usual = ["review my contract", "help translating a document", "something that sends an email"];
        let nouns =
            ["water quality", "weather this weekend", "flights this Friday", "the games my team won", "the", ""];
        for task in usual.into_iter().chain(nouns) {
            assert_eq!(unusual_verb(task), None, "{task}");
        }
    }

    #[test]
    fn an_agents_word_is_a_verb_at_its_start_or_before_an_object() {
        let texts = ["Waters plants.", "It can water your garden", "Water treatment plants", "Maps coastal waters"];
        assert_eq!(texts.map(|text| has_as_verb(text, "water")), [true, true, false, false]);
    }
}
