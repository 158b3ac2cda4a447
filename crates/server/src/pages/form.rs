//! A form as it was typed, with every fault that was found in it, so that a refusal loses nothing.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::Problem;

pub(super) type Typed = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Line,
    Paragraph,
    /// Text all the same, so that a unit may be typed after it.
    Figure,
}

#[derive(Clone)]
pub(super) struct Form {
    /// Of its element.
    pub id: &'static str,
    pub fields: &'static [Field],
    typed: Typed,
    faults: Vec<Problem>,
}

impl Field {
    pub const fn new(name: &'static str, label: &'static str, hint: &'static str, kind: Kind) -> Self {
        Self { name, label, hint, kind }
    }
}

impl Form {
    pub fn new(id: &'static str, fields: &'static [Field], typed: Typed) -> Self {
        Self { id, fields, typed, faults: Vec::new() }
    }

    /// Filled in with those of the values that there are.
    pub fn filled<const N: usize>(
        id: &'static str,
        fields: &'static [Field],
        values: [(&str, Option<String>); N],
    ) -> Self {
        Self::new(id, fields, values.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
    }

    pub fn typed(&self, name: &str) -> &str {
        self.typed.get(name).map_or("", String::as_str)
    }

    pub fn set(&mut self, name: &str, value: String) {
        self.typed.insert(name.to_owned(), value);
    }

    /// Spaces alone are nothing.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.typed(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// `None` if it is blank, or wrong. A fault is noted.
    pub fn parse<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        self.text(name)?.parse().map_err(|fault| self.refuse_field(name, fault)).ok()
    }

    pub fn refuse_field(&mut self, name: &str, fault: impl Display) {
        self.refuse(Problem::in_field(name, fault.to_string()));
    }

    pub fn refuse(&mut self, problem: impl Into<Problem>) {
        self.faults.push(problem.into());
    }

    pub fn first_fault(&self) -> Option<&Problem> {
        self.faults.first()
    }

    pub fn fault_of(&self, field: &Field) -> Option<&Problem> {
        self.faults.iter().find(|fault| fault.field.as_deref() == Some(field.name))
    }

    /// Those of no field first, and then in the order of the fields.
    pub fn faults(&self) -> Vec<(Option<&Field>, &Problem)> {
        let position =
            |fault: &Problem| self.fields.iter().position(|field| fault.field.as_deref() == Some(field.name));
        let mut faults = Vec::from_iter(self.faults.iter().map(|fault| (position(fault), fault)));
        faults.sort_by_key(|(position, _)| *position);
        faults.into_iter().map(|(position, fault)| (position.map(|at| &self.fields[at]), fault)).collect()
    }
}
