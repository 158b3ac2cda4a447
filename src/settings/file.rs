//! The settings file, flattened to dotted keys with their line numbers.

use std::path::Path;

use assay_model::text::lookalike_at;
use toml::de::{DeTable, DeValue};

use super::Assignment;
use crate::failure::Failure;

pub(super) fn read(path: &Path) -> Result<Vec<Assignment>, Failure> {
    let text = assay_sources::read_text(path)
        .map_err(|error| Failure::usage(format!("cannot read the settings file {}: {error}", path.display())))?;
    let file = File { path, line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() };
    // The parser's own report quotes the line, which may hold a password.
    let table = DeTable::parse(&text).map_err(|error| {
        let at = error.span().unwrap_or_default().start;
        Failure::usage(format!("{}: not valid TOML: {}{}", file.origin(at), error.message(), lookalike_at(&text, at)))
    })?;
    let mut assignments = Vec::new();
    file.flatten("", table.get_ref(), &mut assignments)?;
    Ok(assignments)
}

struct File<'a> {
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl File<'_> {
    fn flatten(&self, prefix: &str, table: &DeTable<'_>, assignments: &mut Vec<Assignment>) -> Result<(), Failure> {
        for (name, value) in table {
            let (key, origin) = (format!("{prefix}{}", name.get_ref()), self.origin(name.span().start));
            let value = match value.get_ref() {
                // It is kept, so that what it lacks is named.
                DeValue::Table(inner)
                    if inner.is_empty() && ["fleet.", "channels.", "client_config."].contains(&prefix) =>
                {
                    assignments.push(Assignment { key: format!("{key}."), value: String::new(), origin });
                    continue;
                }
                DeValue::Array(windows) if key == "maintenance" => {
                    for (window, number) in windows.iter().zip(1..) {
                        let (prefix, origin) = (format!("{key}.{number}."), self.origin(window.span().start));
                        let not_table = || Failure::usage(format!("{origin}: each window is a table, [[maintenance]]"));
                        let table = window.get_ref().as_table().ok_or_else(not_table)?;
                        assignments.push(Assignment { key: prefix.clone(), value: String::new(), origin });
                        self.flatten(&prefix, table, assignments)?;
                    }
                    continue;
                }
                DeValue::Table(inner) if key != "probe.arguments" => {
                    self.flatten(&format!("{key}."), inner, assignments)?;
                    continue;
                }
                // A relative path means the same file from whichever folder the command is run.
                DeValue::String(path) if key == "db" && !path.contains("://") && !path.is_empty() => {
                    Some(self.beside(path))
                }
                DeValue::String(path) if names_files(&key) && !path.is_empty() => Some(self.beside(path)),
                DeValue::String(place) if place.starts_with("file:") && may_name_secret(&key) => {
                    Some(format!("file:{}", self.beside(&place["file:".len()..])))
                }
                // Its words may hold commas, so they are joined as a shell would read them.
                DeValue::Array(words) if is_of_member(&key, "command") => {
                    let words = words.iter().map(|word| scalar(word.get_ref())).collect::<Option<Vec<_>>>();
                    words.and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok())
                }
                DeValue::Array(items) => items
                    .iter()
                    .map(|item| {
                        scalar(item.get_ref()).map(|item| if names_files(&key) { self.beside(&item) } else { item })
                    })
                    .collect::<Option<Vec<_>>>()
                    // An example is a sentence, and may hold commas.
                    .map(|items| items.join(if is_of_member(&key, "examples") { "\n" } else { "," })),
                other => scalar(other),
            };
            let value = value.ok_or_else(|| {
                Failure::usage(format!(
                    "{origin}: `{key}` takes a string, a number, true or false, or a list of strings"
                ))
            })?;
            if is_of_member(&key, "command") && !table.contains_key("cwd") {
                assignments.push(Assignment {
                    key: format!("{prefix}cwd"),
                    value: self.beside("."),
                    origin: origin.clone(),
                });
            }
            assignments.push(Assignment { key, value, origin });
        }
        Ok(())
    }

    fn beside(&self, path: &str) -> String {
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        in_home.unwrap_or_else(|| self.path.with_file_name("").join(path)).display().to_string()
    }

    fn origin(&self, offset: usize) -> String {
        format!("{}, line {}", self.path.display(), self.line_ends.partition_point(|end| *end < offset) + 1)
    }
}

fn names_files(key: &str) -> bool {
    ["catalog.files", "methodology.files", "snapshots.folder", "cache.folder", "packages.folder"].contains(&key)
        || is_of_member(key, "cwd")
        || is_of_member(key, "checks")
        || (key.starts_with("client_config.") && key.ends_with(".path"))
}

fn may_name_secret(key: &str) -> bool {
    ["fleet.", "alerts.", "channels.", "login_key", "operator_token", "read_token"]
        .iter()
        .any(|start| key.starts_with(start))
}

fn is_of_member(key: &str, field: &str) -> bool {
    key.strip_prefix("fleet.").and_then(|rest| rest.split_once('.')).is_some_and(|(_, its)| its == field)
}

fn scalar(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.to_string()),
        DeValue::Float(number) => Some(number.to_string()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Datetime(time) => Some(time.to_string()),
        _ => None,
    }
}
