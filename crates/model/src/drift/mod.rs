//! What an endpoint offers, and how two versions of that differ.

mod noise;
mod schema;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::{Declaration, Probe, Skill, Status, text};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offering {
    pub description: Option<String>,
    pub instructions: Option<String>,
    pub skills: Vec<Skill>,
    pub price_usd: Option<f64>,
    /// For an asset whose value is not known.
    pub amount: Option<String>,
    pub receivers: BTreeSet<String>,
}

/// One distinct offering of one endpoint.
#[derive(Debug, Clone, PartialEq)]
pub struct Version {
    pub id: i64,
    pub first_seen_at: Timestamp,
    pub approved_at: Option<Timestamp>,
    pub is_current: bool,
    pub offering: Offering,
}

/// From the most harmless.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = DriftClass)]
pub enum Class {
    /// Counters, dates and spacing.
    Noise,
    Additive,
    Breaking,
    Suspicious,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    pub class: Class,
    /// Such as "`search`: its description changed".
    pub what: String,
    /// From just before they differ, with hidden characters written out.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Offering {
    /// What a probe showed, with whatever it could not see as it was before. `None` if it showed nothing.
    pub fn seen(probe: &Probe, declaration: Option<&Declaration>, before: Option<&Self>) -> Option<Self> {
        if !matches!(probe.status, Status::Operational | Status::Degraded | Status::PaymentRequired) {
            return None;
        }
        let mut seen = before.cloned().unwrap_or_default();
        if let Some(declaration) = declaration {
            // A list that failed shows what is there, but not what is gone.
            let has = |part: &str| probe.findings.iter().any(|finding| finding.code.contains(part));
            let has_failed_list = (declaration.skills.is_empty() && !has("mcp.empty")) || has("list");
            let is_unseen = |old: &Skill| declaration.skills.iter().all(|new| key(new) != key(old));
            seen.skills.retain(|old| probe.status != Status::Operational && has_failed_list && is_unseen(old));
            seen.skills.extend(declaration.skills.iter().cloned());
            (seen.description, seen.instructions) = (declaration.description.clone(), declaration.instructions.clone());
        }
        let prices =
            || probe.payment.iter().flat_map(|payment| [&payment.price].into_iter().chain(&payment.alternatives));
        seen.price_usd = prices().next().and_then(|price| price.price_usd);
        seen.amount = prices().next().filter(|_| seen.price_usd.is_none()).and_then(|price| price.amount.clone());
        seen.receivers = prices()
            .filter_map(|price| price.pay_to.clone())
            .map(|to| if to.starts_with("0x") { to.to_lowercase() } else { to })
            .collect();
        Some(seen)
    }

    /// Whether they differ by no more than noise and order.
    pub fn is_same(&self, other: &Self) -> bool {
        self == other || self.differences(other).iter().all(|difference| difference.class == Class::Noise)
    }

    /// The gravest first.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let mut all = Vec::from_iter(prose("its description", &self.description, &after.description));
        all.extend(prose("its instructions", &self.instructions, &after.instructions));
        let (mut old, new) = (by_key(&self.skills), by_key(&after.skills));
        for (key, skill) in new {
            let name = format!("`{}`", shown(&skill.name, 0, 80));
            match old.remove(&key) {
                Some(was) => {
                    all.extend(prose(&format!("{name}: its name"), &Some(was.name.clone()), &Some(skill.name.clone())));
                    all.extend(prose(&format!("{name}: its description"), &was.description, &skill.description));
                    all.extend(schema::differences(
                        &format!("{name}: input"),
                        was.input_schema.as_ref(),
                        skill.input_schema.as_ref(),
                    ));
                    all.extend(schema::differences(
                        &format!("{name}: its"),
                        was.details.as_ref(),
                        skill.details.as_ref(),
                    ));
                }
                None => {
                    let parsed = [&skill.input_schema, &skill.details]
                        .into_iter()
                        .flatten()
                        .flat_map(|it| crate::parse_json(it.text().as_bytes()));
                    let said =
                        Vec::from_iter(skill.description.clone().into_iter().chain(parsed.map(|it| it.to_string())))
                            .join(" ");
                    let class = if has_hidden(&skill.name) { Class::Suspicious } else { Class::Additive };
                    all.push(Difference::new(class, format!("{name} was added"), None, Some(&said)));
                }
            }
        }
        let removed = |skill: &Skill| {
            Difference::new(Class::Breaking, format!("`{}` was removed", shown(&skill.name, 0, 80)), None, None)
        };
        all.extend(old.into_values().map(removed));
        all.extend(self.terms_changed(after));
        all.sort_by_key(|difference| std::cmp::Reverse(difference.class));
        all
    }

    fn terms_changed(&self, after: &Self) -> impl Iterator<Item = Difference> {
        let price = |it: &Self| {
            it.price_usd.map(|price| format!("${price}")).or(it.amount.clone()).unwrap_or("none".to_owned())
        };
        let is_cheaper = after.amount.is_none() && after.price_usd < self.price_usd;
        let class = if is_cheaper { Class::Additive } else { Class::Breaking };
        let price = (price(self) != price(after))
            .then(|| Difference::new(class, "its price changed".to_owned(), Some(&price(self)), Some(&price(after))));
        let [was, is] = [self, after].map(|it| Vec::from_iter(it.receivers.iter().map(String::as_str)).join(", "));
        let (class, what) = if after.receivers.is_subset(&self.receivers) {
            (Class::Breaking, "a receiver is gone")
        } else {
            (Class::Suspicious, "payments go to a new receiver")
        };
        price.into_iter().chain((was != is).then(|| Difference::new(class, what.to_owned(), Some(&was), Some(&is))))
    }
}

impl Difference {
    fn new(class: Class, what: String, before: Option<&str>, after: Option<&str>) -> Self {
        const CONTEXT: usize = 60;
        let shared = before.zip(after).map_or(0, |(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count());
        let hides_more = hidden_count(after.unwrap_or_default()) > hidden_count(before.unwrap_or_default());
        let (class, what) =
            if hides_more { (Class::Suspicious, format!("{what}, with hidden characters")) } else { (class, what) };
        let [before, after] = [before, after].map(|text| {
            text.filter(|text| !text.is_empty()).map(|text| shown(text, shared.saturating_sub(CONTEXT), usize::MAX))
        });
        Self { class, what, before, after }
    }

    /// As in a unified diff.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let sides = [("-", &self.before), ("+", &self.after)]
            .into_iter()
            .filter_map(|(sign, text)| Some(format!("{sign} {}", text.as_ref()?)));
        std::iter::once(format!("{}: {}", self.class, self.what)).chain(sides)
    }
}

/// Models follow what a description says, so any change of its words is a change of instructions.
fn prose(what: &str, before: &Option<String>, after: &Option<String>) -> Option<Difference> {
    let (was, is) = (before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
    let class = || if noise::is_only_difference(was, is) { Class::Noise } else { Class::Suspicious };
    (was != is).then(|| Difference::new(class(), format!("{what} changed"), Some(was), Some(is)))
}

fn key(skill: &Skill) -> &str {
    skill.id.as_deref().unwrap_or(&skill.name)
}

/// Numbered, so that a second tool of the same name is not lost.
fn by_key(skills: &[Skill]) -> BTreeMap<(&str, usize), &Skill> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    skills
        .iter()
        .map(|skill| ((key(skill), *counts.entry(key(skill)).and_modify(|count| *count += 1).or_default()), skill))
        .collect()
}

fn is_hidden(c: char) -> bool {
    text::is_hidden(c)
        || (c.is_control() && !c.is_ascii_whitespace())
        || matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{2064}' | '\u{FEFF}' | '\u{E0100}'..='\u{E01EF}')
}

fn hidden_count(text: &str) -> usize {
    text.chars().filter(|c| is_hidden(*c)).count()
}

fn has_hidden(text: &str) -> bool {
    hidden_count(text) > 0
}

fn shown(text: &str, skipped: usize, longest: usize) -> String {
    let written =
        text.chars().skip(skipped).map(|c| if is_hidden(c) { c.escape_unicode().to_string() } else { c.to_string() });
    text::excerpt(&format!("{}{}", if skipped > 0 { "…" } else { "" }, written.collect::<String>()), longest)
}
