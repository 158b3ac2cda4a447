//! Figures and labels as pages show them.

use std::borrow::Borrow;

use askama::filters::{Html, HtmlSafeOutput, escape};
use assay_model::{Clock, Period, Status, text};
use assay_service::views::Uncertainty;
use jiff::Timestamp;

pub(super) fn status(status: impl Borrow<Status>) -> &'static str {
    match status.borrow() {
        Status::Operational => "Operational",
        Status::Degraded => "Degraded",
        Status::AuthRequired => "Needs login",
        Status::PaymentRequired => "Needs payment",
        Status::Reachable => "Not usable",
        Status::Offline => "Offline",
        Status::Unknown => "Untested",
    }
}

/// For someone who knows no protocol.
pub(super) fn status_plainly(status: impl Borrow<Status>) -> &'static str {
    match status.borrow() {
        Status::Operational => "answers correctly",
        Status::Degraded => "answers, but some apps cannot use it",
        Status::AuthRequired => "answers only those who log in",
        Status::PaymentRequired => "answers only those who pay",
        Status::Reachable => "answers, but no app can use it",
        Status::Offline => "does not answer",
        Status::Unknown => "has no result yet",
    }
}

/// What every page means by "works", as `assay stats` does.
pub(super) fn works(status: Status) -> bool {
    matches!(status, Status::Operational | Status::Degraded)
}

pub(super) fn dollars(price: impl Borrow<f64>) -> String {
    format!("${}", text::trimmed(*price.borrow(), 6))
}

/// Rounded down, so that a chance is never overstated.
pub(super) fn chance(confidence: impl Borrow<f64>) -> String {
    format!("{}%", (confidence.borrow() * 100.0).floor())
}

pub(super) fn length(from: impl Borrow<Timestamp>, to: impl Borrow<Timestamp>) -> String {
    Period(to.borrow().duration_since(*from.borrow()).unsigned_abs()).roughly()
}

pub(super) fn exact_time(time: impl Borrow<Timestamp>) -> String {
    time.borrow().strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// Such as `, and may be 2 to 7`. Empty for a rank that is sure.
pub(super) fn rank_interval(uncertainty: impl Borrow<Option<Uncertainty>>) -> String {
    let interval = uncertainty.borrow().map(|it| it.rank_interval).filter(|[best, worst]| best != worst);
    interval.map(|[best, worst]| format!(", and may be {best} to {worst}")).unwrap_or_default()
}

pub(super) fn count(number: impl Borrow<u64>) -> String {
    text::thousands(*number.borrow())
}

pub(super) fn points(points: impl Borrow<f64>) -> String {
    text::points(*points.borrow(), *points.borrow())
}

/// To a hundredth of `most`.
pub(super) fn range(low: &f64, high: &f64, most: impl Borrow<f64>) -> String {
    let places = if *most.borrow() <= 1.0 { 2 } else { 0 };
    format!("{low:.places$}–{high:.places$}")
}

pub(super) fn percent(share: impl Borrow<Option<f64>>) -> Option<String> {
    share.borrow().map(text::percent)
}

pub(super) fn latency(milliseconds: impl Borrow<Option<u32>>) -> Option<String> {
    milliseconds.borrow().map(|milliseconds| text::latency(milliseconds.into()))
}

pub(super) fn time(time: impl Borrow<Timestamp>) -> String {
    time.borrow().strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub(super) fn day(time: impl Borrow<Timestamp>) -> String {
    time.borrow().strftime("%b %-d").to_string()
}

pub(super) fn signed(points: impl Borrow<f64>) -> String {
    format!("{}{}", if *points.borrow() < 0.0 { '−' } else { '+' }, self::points(points.borrow().abs()))
}

/// One word of a shell command, whatever is in it.
pub(super) fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@,".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Whether a stranger's address may be made a link.
pub(super) fn is_web_link(url: impl AsRef<str>) -> bool {
    url.as_ref().starts_with("https://") || url.as_ref().starts_with("http://")
}

/// "5m ago", or "in 5m".
pub(super) fn relative(time: impl Borrow<Timestamp>) -> String {
    let since = Clock::SYSTEM.now().duration_since(*time.borrow());
    let length = Period(since.unsigned_abs()).roughly();
    if since.is_negative() { format!("in {length}") } else { format!("{length} ago") }
}

/// A sentence of ours, with what it puts in backticks set as code. Everything in it is escaped.
pub(super) fn prose(sentence: impl AsRef<str>) -> HtmlSafeOutput<String> {
    let sentence = sentence.as_ref();
    let is_balanced = sentence.matches('`').count().is_multiple_of(2);
    let pieces = sentence.split(|character| is_balanced && character == '`').enumerate().map(|(position, piece)| {
        let Ok(escaped) = escape(piece, Html);
        if position % 2 == 1 { format!("<code>{escaped}</code>") } else { escaped.to_string() }
    });
    HtmlSafeOutput(pieces.collect())
}

/// The same, begun with a capital and ended with a stop.
pub(super) fn sentence(fragment: impl AsRef<str>) -> HtmlSafeOutput<String> {
    let mut characters = fragment.as_ref().trim_end_matches('.').chars();
    let start: String = characters.next().into_iter().flat_map(char::to_uppercase).collect();
    let stop = if characters.as_str().ends_with(['?', '…']) { "" } else { "." };
    prose(format!("{start}{}{stop}", characters.as_str()))
}
