//! Reading a task: which of its words say what is to be done, and which only what it is to be done with.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};

use super::times::is_in_time;
use super::words::{Kind, each_word, is_everyday, is_stop_word, is_unspaced, stem};
use crate::labels::is_keyword;

const MOST_TERMS: usize = 128;
/// For part of an identifier, whose whole is a term too, and for a word that is common in English.
const PART_WEIGHT: f32 = 0.5;
const EVERYDAY_WEIGHT: f32 = 0.6;
const ARGUMENT_WEIGHT: f32 = 0.5;
/// A long task tends to say first what it wants, and then why.
const DECAY_PER_WORD: f32 = 0.02;

const PREPOSITIONS: [&str; 20] = [
    "about", "after", "at", "before", "between", "by", "during", "for", "from", "in", "into", "near", "of", "on",
    "over", "to", "under", "while", "with", "within",
];
const BEFORE_A_PLACE: [&str; 3] = ["at", "in", "near"];
/// As stems. They fit nearly any tool.
const GENERIC: [&str; 27] = [
    "add", "check", "creat", "current", "data", "detail", "fetch", "find", "get", "info", "inform", "latest", "list",
    "look", "make", "manag", "open", "post", "queri", "read", "retriev", "run", "search", "send", "set", "take",
    "updat",
];
/// As stems. They are the whole task, whatever they are done to.
const SELF_CONTAINED: [&str; 8] =
    ["geocod", "paraphras", "proofread", "rephras", "summar", "summaris", "transcrib", "translat"];

#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub word: String,
    pub stem: String,
    /// Stems that stand in for it, at a discount.
    pub relatives: BTreeSet<String>,
    /// How much it counts, before its rarity is known.
    pub weight: f32,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// What is to be done, or to what kind of thing.
    Subject,
    /// After a preposition.
    Detail,
    /// Where a place would stand. It is taken for one if no agent has the word.
    Place,
    /// Such as `get`.
    Generic,
    /// A name, a number or a time.
    Argument,
}

/// What is known of the run between spaces that a word is from.
#[derive(Clone, Copy)]
struct Token {
    is_name: bool,
    is_time: bool,
}

/// What the words so far say about the next.
#[derive(Default)]
struct Reading {
    words: usize,
    has_begun: bool,
    is_past_preposition: bool,
    expects_place: bool,
    is_complete: bool,
}

impl Term {
    /// The distinct terms of `text`. Stop words count only where there is nothing else.
    pub(super) fn of(text: &str) -> Vec<Self> {
        let (mut telling, mut common, mut reading) = (Vec::new(), Vec::new(), Reading::default());
        let mut starts_sentence = true;
        for (before, token, after) in chain!([""], text.split_whitespace(), [""]).tuple_windows() {
            let is_name =
                !starts_sentence && token.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_uppercase);
            let is_time = is_in_time([before, token, after]);
            starts_sentence = token.ends_with(['.', '?', '!', ':']);
            each_word(token, |word, kind| {
                let terms: &mut Vec<(Self, f32)> = if is_stop_word(word) { &mut common } else { &mut telling };
                let term = reading.next(word, kind, Token { is_name, is_time });
                if let Some((_, times)) = terms.iter_mut().find(|(known, _)| known.stem == term.stem) {
                    *times += 1.0;
                } else if kind != Kind::Character && terms.len() < MOST_TERMS {
                    terms.push((term, 1.0));
                }
            });
        }
        let terms = if telling.is_empty() { common } else { telling };
        terms.into_iter().map(|(term, times)| Self { weight: term.weight * (1.0 + times.ln()), ..term }).collect()
    }
}

impl Reading {
    fn next(&mut self, word: &str, kind: Kind, token: Token) -> Term {
        let stem = stem(word).into_owned();
        let role = self.role_of(word, &stem, token);
        let discounts = [
            (kind == Kind::Part, PART_WEIGHT),
            (is_everyday(word), EVERYDAY_WEIGHT),
            (role == Role::Argument, ARGUMENT_WEIGHT),
        ];
        let discount: f32 = discounts.into_iter().filter_map(|(applies, weight)| applies.then_some(weight)).product();
        let weight = discount / (1.0 + DECAY_PER_WORD * self.words as f32);

        self.words += usize::from(!word.starts_with(is_unspaced));
        self.is_past_preposition |= self.has_begun && PREPOSITIONS.contains(&word);
        // The name of a place may have several words.
        self.expects_place = BEFORE_A_PLACE.contains(&word) || (role == Role::Place && !is_stop_word(word));
        self.is_complete |= !self.has_begun && SELF_CONTAINED.contains(&stem.as_str());
        self.has_begun |= !is_stop_word(word);
        Term { word: word.to_owned(), stem, relatives: BTreeSet::new(), weight, role }
    }

    fn role_of(&self, word: &str, stem: &str, Token { is_name, is_time }: Token) -> Role {
        // `s3` is a product, and `ba117` a flight.
        let is_figure = word.starts_with(char::is_numeric) || (word.len() > 3 && word.contains(char::is_numeric));
        // In "post it to Slack", the name says which agent is wanted.
        let is_value = (is_figure || (is_name && self.is_past_preposition)) && !is_keyword(word);
        if self.is_complete || (self.has_begun && (is_value || is_time)) {
            Role::Argument
        } else if GENERIC.contains(&stem) {
            Role::Generic
        } else if self.expects_place && !is_keyword(word) {
            Role::Place
        } else if self.is_past_preposition {
            Role::Detail
        } else {
            Role::Subject
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_told_from_what_is_to_be_done() {
        let roles = |text| Term::of(text).iter().map(|term| format!("{:?}", term.role)).collect::<Vec<_>>().join(" ");
        assert_eq!(roles("weather in Lisbon tomorrow"), "Subject Argument Argument");
        assert_eq!(roles("whats the weather in new york"), "Subject Place Place");
        assert_eq!(roles("Please translate a contract"), "Subject Argument");
        assert_eq!(roles("create an issue in Jira"), "Generic Subject Detail");
        assert_eq!(roles("track flight BA117"), "Subject Subject Argument");
        assert_eq!(roles("flights next Friday, or last week's"), "Subject Argument Argument Argument Argument");
        assert_eq!(roles("deploy Next.js hourly this weekend"), "Subject Subject Subject Subject Argument");
        assert_eq!(roles("convert an hour"), "Subject Subject");
    }
}
