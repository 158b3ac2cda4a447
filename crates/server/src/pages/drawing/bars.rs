//! Bars and strips.

use std::collections::BTreeMap;

use assay_model::{Status, text};
use assay_scoring::ComponentScore;
use assay_service::views::AgentHistory;

use crate::pages::format;

/// The class of a component whose value is a prior or a fallback.
pub const ASSUMED: &str = "assumed";

/// One rectangle of a bar, in percent of its width.
pub struct Segment {
    pub start: f64,
    pub width: f64,
    pub class: String,
    pub label: String,
    /// How much of it is filled, if it is a track.
    pub filled: Option<f64>,
}

/// A track for each component, as wide as its points, and filled as far as they were earned.
pub fn score(components: &[ComponentScore]) -> Vec<Segment> {
    const GAP: f64 = 1.5;
    let whole: f64 = components.iter().map(|component| component.max_points).sum();
    let (scale, mut start) = ((100.0 - GAP * components.len().saturating_sub(1) as f64) / whole.max(1e-9), 0.0);
    let segment = |(position, it): (usize, &ComponentScore)| {
        let worth = format!("{} of {}", format::points(it.points), format::points(it.max_points));
        let (class, worth) = match (it.value, it.assumed) {
            (None, _) => ("gap".to_owned(), "unmeasured".to_owned()),
            (Some(_), true) => (ASSUMED.to_owned(), format!("{worth}, assumed")),
            (Some(_), false) => (hue(position), worth),
        };
        let width = it.max_points * scale;
        start += width + GAP;
        Segment {
            start: start - width - GAP,
            width,
            class,
            label: format!("{}: {worth}", it.title),
            filled: it.value.map(|_| it.points * scale),
        }
    };
    components.iter().enumerate().map(segment).collect()
}

/// The class that colours a methodology's component.
pub fn hue(position: impl std::borrow::Borrow<usize>) -> String {
    format!("h{}", position.borrow() % 8)
}

pub fn statuses(counts: &BTreeMap<Status, u64>) -> Vec<Segment> {
    let (whole, mut start) = (counts.values().sum::<u64>() as f64, 0.0);
    let segment = |(status, count): (&Status, &u64)| {
        let (width, label) =
            (*count as f64 / whole * 100.0, format!("{}: {}", format::status(status), format::count(count)));
        start += width;
        Segment { start: start - width, width, class: status.to_string(), label, filled: None }
    };
    counts.iter().filter(|(_, count)| **count > 0).map(segment).collect()
}

pub fn days(history: &AgentHistory) -> Vec<Segment> {
    strip(history.days.iter().map(|day| (format::day(day.start), day.uptime)))
}

pub fn half_hours(history: &AgentHistory) -> Vec<Segment> {
    strip(history.slots.iter().map(|slot| (format::time(slot.start), slot.uptime)))
}

fn strip(cells: impl ExactSizeIterator<Item = (String, Option<f64>)>) -> Vec<Segment> {
    let pitch = 100.0 / cells.len() as f64;
    let segment = |(position, (when, uptime)): (usize, (String, Option<f64>))| {
        let class = match uptime {
            None => "gap",
            Some(0.995..) => "operational",
            Some(0.5..) => "degraded",
            Some(_) => "offline",
        };
        let label = format!(
            "{when}: {}",
            uptime.map_or("unmeasured".to_owned(), |uptime| format!("{} up", text::percent(uptime)))
        );
        Segment { start: position as f64 * pitch, width: pitch * 0.78, class: class.to_owned(), label, filled: None }
    };
    cells.enumerate().map(segment).collect()
}
