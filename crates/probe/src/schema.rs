//! Whether a tool's JSON Schema is valid and can be compiled. Nothing that it refers to is fetched.

use assay_model::text;
use jsonschema::{draft4, draft7, draft202012};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::json::{kind_of, pointer_to};

const ONE_SCHEMA: [&str; 11] = [
    "additionalProperties",
    "items",
    "additionalItems",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const LIST_OF_SCHEMAS: [&str; 5] = ["allOf", "anyOf", "oneOf", "prefixItems", "items"];
const MAP_OF_SCHEMAS: [&str; 5] = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
/// Keywords that describe, which a compiler passes over.
const ANNOTATIONS: [&str; 9] =
    ["title", "description", "examples", "deprecated", "readOnly", "writeOnly", "$comment", "$schema", "$anchor"];

pub(crate) struct Flaw {
    /// Within the schema.
    pub pointer: String,
    pub complaint: String,
    pub gravity: Gravity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gravity {
    /// It is in a keyword that only describes, or in a definition that nothing refers to.
    Inert,
    /// JavaScript refuses the pattern only in the Unicode mode in which the TypeScript SDK compiles it.
    UnicodePattern,
    Uncompilable,
}

/// Checks the schemas of one reply.
pub(crate) struct Checker {
    /// Compiling a pattern can cost a thousand times its length, so a reply gets only so many bytes of them.
    pattern_budget: usize,
}

/// A schema and all those inside it, each with its pointer.
struct Outline<'a> {
    root: &'a Value,
    nodes: Vec<(String, &'a Map<String, Value>)>,
    flaws: Vec<Flaw>,
}

impl Checker {
    pub fn new() -> Self {
        Self { pattern_budget: 64 << 10 }
    }

    pub fn flaws(&mut self, schema: &Value) -> Vec<Flaw> {
        let mut outline = Outline { root: schema, nodes: Vec::new(), flaws: Vec::new() };
        outline.enter(String::new(), schema);
        let is_valid = metaschema_of(schema);
        // The whole is checked first, since most are valid. An invalid one is taken apart to say where.
        let suspect = Some(is_valid).filter(|is_valid| !is_valid(schema));
        let mut flaws = std::mem::take(&mut outline.flaws);
        for (pointer, node) in &outline.nodes {
            for (keyword, value) in *node {
                if let Some((complaint, gravity)) = self.keyword_flaw(&outline, keyword, value, suspect) {
                    flaws.push(Flaw { pointer: pointer_to(pointer, keyword), complaint, gravity });
                }
            }
            flaws.truncate(MOST_FLAWS);
        }
        for flaw in flaws.iter_mut().filter(|flaw| outline.is_unused(&flaw.pointer)) {
            flaw.gravity = Gravity::Inert;
        }
        flaws
    }

    fn keyword_flaw(
        &mut self,
        outline: &Outline,
        keyword: &str,
        value: &Value,
        suspect: Option<fn(&Value) -> bool>,
    ) -> Option<(String, Gravity)> {
        let shown = || text::excerpt(&value.to_string(), 60);
        match (keyword, value) {
            ("$ref", Value::String(target)) => (!outline.resolves(target))
                .then(|| (format!("is {}, which is nowhere in the schema", shown()), Gravity::Uncompilable)),
            ("pattern", Value::String(pattern)) => self.pattern_flaw(pattern),
            ("patternProperties", Value::Object(patterns)) => patterns.keys().find_map(|it| self.pattern_flaw(it)),
            ("enum", Value::Array(choices)) => {
                choices.is_empty().then(|| ("is empty".to_owned(), Gravity::Uncompilable))
            }
            ("$id" | "$schema", Value::String(_)) => None,
            _ if holds_schemas(keyword) || suspect?(&json!({keyword: value})) => None,
            _ => {
                let gravity = if ANNOTATIONS.contains(&keyword) { Gravity::Inert } else { Gravity::Uncompilable };
                Some((format!("is {}, which JSON Schema does not allow", shown()), gravity))
            }
        }
    }

    fn pattern_flaw(&mut self, pattern: &str) -> Option<(String, Gravity)> {
        const LONGEST: usize = 4096;
        self.pattern_budget = self.pattern_budget.checked_sub(pattern.len()).filter(|_| pattern.len() <= LONGEST)?;
        let compile = |unicode| {
            regress::Regex::with_flags(pattern, regress::Flags { unicode, no_opt: true, ..Default::default() })
        };
        let error = compile(true).err()?;
        let gravity = if compile(false).is_ok() { Gravity::UnicodePattern } else { Gravity::Uncompilable };
        Some((format!("is a pattern that JavaScript refuses ({})", error.text.to_lowercase()), gravity))
    }
}

const MOST_FLAWS: usize = 50;

impl<'a> Outline<'a> {
    fn enter(&mut self, pointer: String, schema: &'a Value) {
        /// Each node's pointer holds its parents' keys, so long keys would multiply.
        const LONGEST_POINTER: usize = 1024;
        let Value::Object(node) = schema else {
            return if schema.is_boolean() {
            } else {
                self.misshapen(pointer, "a schema", schema)
            };
        };
        for (keyword, value) in node.iter().filter(|(keyword, _)| holds_schemas(keyword)) {
            let (here, keyword) = (pointer_to(&pointer, keyword), keyword.as_str());
            match value {
                _ if here.len() > LONGEST_POINTER => {}
                Value::Array(items) if LIST_OF_SCHEMAS.contains(&keyword) => {
                    items
                        .iter()
                        .enumerate()
                        .for_each(|(position, item)| self.enter(format!("{here}/{position}"), item));
                }
                Value::Object(members) if MAP_OF_SCHEMAS.contains(&keyword) => {
                    members.iter().for_each(|(key, member)| self.enter(pointer_to(&here, key), member));
                }
                _ if ONE_SCHEMA.contains(&keyword) => self.enter(here, value),
                _ if LIST_OF_SCHEMAS.contains(&keyword) => self.misshapen(here, "an array", value),
                _ => self.misshapen(here, "an object", value),
            }
        }
        if !node.is_empty() {
            self.nodes.push((pointer, node));
        }
    }

    fn misshapen(&mut self, pointer: String, expected: &str, found: &Value) {
        if self.flaws.len() < MOST_FLAWS {
            let complaint = format!("should be {expected}, not {}", kind_of(found));
            self.flaws.push(Flaw { pointer, complaint, gravity: Gravity::Uncompilable });
        }
    }

    fn texts_of(&self, keyword: &'static str) -> impl Iterator<Item = &'a str> {
        self.nodes.iter().filter_map(move |(_, node)| node.get(keyword)?.as_str())
    }

    fn resolves(&self, reference: &str) -> bool {
        /// Searching for an id costs as much as the schema is long, so a huge one gets the benefit of the doubt.
        const MOST_SEARCHED: usize = 1000;
        let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let is_pointer = fragment.is_empty() || fragment.starts_with('/');
        if document.is_empty() && is_pointer && self.root.pointer(&fragment).is_some() {
            return true;
        }
        let mut anchors = self.texts_of("$anchor").chain(self.texts_of("$dynamicAnchor"));
        let mut inner_roots = self.nodes.iter().filter(|(_, node)| node.contains_key("$id"));
        self.nodes.len() > MOST_SEARCHED
            || match (document, is_pointer) {
                ("", true) => inner_roots.any(|(at, _)| self.root.pointer(&format!("{at}{fragment}")).is_some()),
                ("", false) => anchors.any(|it| it == fragment) || self.texts_of("$id").any(|id| id == reference),
                _ => document.contains("://json-schema.org/") || self.texts_of("$id").any(|id| id.ends_with(document)),
            }
    }

    /// Whether `pointer` is in a definition that nothing refers to.
    fn is_unused(&self, pointer: &str) -> bool {
        let steps: Vec<&str> = pointer.splitn(4, '/').take(3).collect();
        let definition = format!("#{}", steps.join("/"));
        matches!(steps[..], [_, "$defs" | "definitions", ..])
            && self.texts_of("$ref").all(|reference| !reference.starts_with(&definition))
    }
}

fn holds_schemas(keyword: &str) -> bool {
    [&ONE_SCHEMA[..], &LIST_OF_SCHEMAS, &MAP_OF_SCHEMAS].iter().any(|keywords| keywords.contains(&keyword))
}

/// MCP's default is 2020-12, which also stands in for 2019-09 and for any dialect that is unknown.
fn metaschema_of(schema: &Value) -> fn(&Value) -> bool {
    match schema["$schema"].as_str().unwrap_or_default() {
        dialect if dialect.contains("draft-04") => draft4::meta::is_valid,
        dialect if dialect.contains("draft-0") => draft7::meta::is_valid,
        _ => draft202012::meta::is_valid,
    }
}
