//! Checks the fields of one JSON object, reporting every defect with its path.

use serde_json::Value;

use crate::json::kind_of;
use crate::report::Findings;
use crate::rules::{self, Rule};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Texts,
    Flag,
    List,
    Object,
}

pub(super) struct Shape<'a> {
    pub json: &'a Value,
    pub findings: &'a mut Findings,
    /// What a defect here is reported as.
    pub rule: &'static Rule,
    /// Empty at the top, else ending in a dot.
    pub path: String,
    /// From 1.0, a required array may not be empty.
    pub forbids_empty: bool,
}

impl Shape<'_> {
    pub fn required(&mut self, kind: Kind, names: &[&str]) {
        self.fields(true, kind, names);
    }

    pub fn optional(&mut self, kind: Kind, names: &[&str]) {
        self.fields(false, kind, names);
    }

    pub fn fields(&mut self, required: bool, kind: Kind, names: &[&str]) {
        for name in names {
            let (fits, expected) = match (kind, &self.json[*name]) {
                (Kind::Text, value) => (value.is_string(), "a string"),
                (Kind::Texts, value) => {
                    (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "an array of strings")
                }
                (Kind::Flag, value) => (value.is_boolean(), "a boolean"),
                (Kind::List, value) => (value.is_array(), "an array"),
                (Kind::Object, value) => (value.is_object(), "an object"),
            };
            match self.json.get(name) {
                None | Some(Value::Null) if required => self.defect(name, "is missing"),
                None => {}
                Some(Value::Null) => self.findings.add(rules::CARD_NULL, format!("`{}{name}` is null", self.path)),
                Some(value) if !fits => {
                    self.defect(name, &format!("should be {expected}, not {}", describe(value, kind)))
                }
                Some(Value::Array(items)) if items.is_empty() && required && self.forbids_empty => {
                    self.defect(name, "is empty")
                }
                Some(_) => {}
            }
        }
    }

    pub fn defect(&mut self, name: &str, problem: &str) {
        self.findings.add(self.rule, format!("`{}{name}` {problem}", self.path));
    }

    /// Checks the object in a field, if there is one.
    pub fn within(&mut self, name: &str, rule: &'static Rule, check: impl FnOnce(&mut Shape<'_>)) {
        let json = &self.json[name];
        if json.is_object() {
            self.descend(json, name, rule, check);
        }
    }

    /// Checks each member of the array or map in a field, which must all be objects.
    pub fn each(&mut self, name: &str, rule: &'static Rule, mut check: impl FnMut(&mut Shape<'_>)) {
        let json = &self.json[name];
        let items = json
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(position, item)| (format!("{name}[{position}]"), item));
        let members = json.as_object().into_iter().flatten().map(|(key, member)| (format!("{name}.{key}"), member));
        for (step, item) in items.chain(members) {
            if item.is_object() {
                self.descend(item, &step, rule, &mut check);
            } else {
                self.findings.add(rule, format!("`{}{step}` should be an object, not {}", self.path, kind_of(item)));
            }
        }
    }

    fn descend(&mut self, json: &Value, step: &str, rule: &'static Rule, check: impl FnOnce(&mut Shape<'_>)) {
        let path = format!("{}{}.", self.path, assay_model::text::excerpt(step, 80));
        check(&mut Shape { json, findings: self.findings, rule, path, forbids_empty: self.forbids_empty });
    }
}

fn describe(value: &Value, expected: Kind) -> &'static str {
    if expected == Kind::Texts && value.is_array() { "one with other values" } else { kind_of(value) }
}
