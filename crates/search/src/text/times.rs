//! The words with which a task says when.

const DAYS: &[&str] = &[
    "today",
    "tonight",
    "tomorrow",
    "yesterday",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const PERIODS: &[&str] = &[
    "afternoon",
    "autumn",
    "day",
    "evening",
    "hour",
    "month",
    "morning",
    "night",
    "quarter",
    "season",
    "spring",
    "summer",
    "week",
    "weekend",
    "winter",
    "year",
];
/// They pick one day or period out.
const POINTERS: &[&str] = &["coming", "last", "next", "past", "this"];

/// Whether the middle word is part of a time, such as "tomorrow", "Friday night" or "next week". Neither `next` nor
/// `hour` is one alone.
pub(super) fn is_in_time([before, word, after]: [&str; 3]) -> bool {
    let are_one = |first, second| {
        (is_among(POINTERS, first) || is_among(DAYS, first)) && (is_among(PERIODS, second) || is_among(DAYS, second))
    };
    is_among(DAYS, word) || are_one(before, word) || are_one(word, after)
}

/// Whether a determiner before `word` starts a time, as in "weather this weekend".
pub(super) fn may_be_time(word: &str) -> bool {
    [DAYS, PERIODS, POINTERS].iter().any(|words| is_among(words, word))
}

/// In any case, and whatever punctuation is around it.
fn is_among(words: &[&str], typed: &str) -> bool {
    let word = typed.split(|c: char| !c.is_alphanumeric()).find(|part| !part.is_empty()).unwrap_or_default();
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
