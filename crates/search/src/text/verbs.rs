//! Telling a verb from the noun that is spelt like it: "water my plants" from "water treatment plants".

use std::collections::HashSet;
use std::sync::LazyLock;

use super::words::{each_word, is_stop_word, stem};

const DETERMINERS: [&str; 13] =
    ["a", "all", "an", "her", "his", "my", "our", "some", "the", "their", "these", "this", "your"];

/// The stem of the verb that a task starts with, if software is seldom asked to do that. `verbs.txt`, written by a
/// model, lists the usual ones.
pub(super) fn unusual_verb(task: &str) -> Option<String> {
    static USUAL: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("verbs.txt").split_whitespace().collect());
    let mut opening: Vec<String> = Vec::new();
    each_word(task, |word, _| {
        if opening.len() == 1 || (opening.is_empty() && !is_stop_word(word)) {
            opening.push(word.to_owned());
        }
    });
    let [verb, next] = &opening[..] else { return None };
    (DETERMINERS.contains(&next.as_str()) && !USUAL.contains(verb.as_str())).then(|| stem(verb).into_owned())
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
        for task in ["review my contract", "water quality in the Thames", "weather", "what is the time", ""] {
            assert_eq!(unusual_verb(task), None, "{task}");
        }
    }

    #[test]
    fn an_agents_word_is_a_verb_at_its_start_or_before_an_object() {
        let texts = ["Waters plants.", "It can water your garden", "Water treatment plants", "Maps coastal waters"];
        assert_eq!(texts.map(|text| has_as_verb(text, "water")), [true, true, false, false]);
    }
}
