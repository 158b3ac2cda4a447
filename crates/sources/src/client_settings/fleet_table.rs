//! A server's command written out for people, without its keys: as a line, and as a table of Assay's settings.

use std::collections::HashMap;

use assay_model::{Handle, Lenient, Record, variables};
use toml::Value;

use super::document::Format;
use super::expansion::in_braces;
use super::sections::{self, Entry};
use crate::import::LARGEST_WRITTEN;
use crate::recipe::Recipe;
use crate::records::fields::line;
use crate::records::secrets::looks_random;

pub(super) const BLANK: &str = "<KEY>";

/// The table for each command in a client's settings, by the name of its listing. Any other text has none.
pub fn fleet_tables(text: &str) -> HashMap<String, String> {
    let format = Format::of(text);
    let has_command = text.len() <= LARGEST_WRITTEN && (text.contains("command") || text.contains("cmd"));
    let entries = has_command.then(|| sections::entries(&format.parse(text).ok()?, format)).flatten();
    let of_entry = |entry: Entry| {
        let mut command = entry.command();
        if let [whole] = &command[..] {
            command = shlex::split(whole).unwrap_or(command);
        }
        let variables = entry.variables().into_iter().map(|(name, value)| {
            let value = in_braces(&value);
            let reference = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let value = match reference.map(|name| name.trim_start_matches("env:")).filter(|it| variables::is_name(it))
            {
                Some(other) => format!("env:{other}"),
                None if reference.is_some() || is_key(&name, &value) => format!("env:{name}"),
                None => plain(&value),
            };
            (name, value)
        });
        let passed = entry.passed_variables().into_iter().map(|name| (name.clone(), format!("env:{name}")));
        let table = table(&entry.name, &without_keys(&command), variables.chain(passed), entry.settings.text("cwd"));
        (!command.is_empty()).then(|| (line(&entry.name), table))
    };
    entries.into_iter().flatten().filter_map(of_entry).collect()
}

/// The table for a listing of a package.
pub fn fleet_table_of(record: &Record) -> Option<String> {
    let recipe = Recipe::of(record).filter(|recipe| recipe.is_stdio)?;
    let variables = recipe.blanks().into_iter().map(|name| (name.clone(), format!("env:{name}")));
    Some(table(record.listing.name.as_deref()?, &recipe.command()?, variables, None))
}

/// A value that the settings will not take for the place of a secret.
pub(super) fn plain(value: &str) -> String {
    let is_ambiguous = ["env:", "file:", "text:"].iter().any(|start| value.starts_with(start));
    format!("{}{value}", if is_ambiguous { "text:" } else { "" })
}

pub(super) fn table(
    name: &str,
    command: &[String],
    variables: impl Iterator<Item = (String, String)>,
    folder: Option<&str>,
) -> String {
    let key = Handle::from_text(name).unwrap_or_else(Handle::anonymous);
    let mut lines = vec![format!("[fleet.{key}]"), format!("command = {}", Value::from(command.to_vec()))];
    let variables = variables.filter(|(name, _)| variables::is_name(name));
    lines.extend(variables.map(|(name, value)| format!("env.{name} = {}", Value::from(value))));
    lines.extend(folder.map(|folder| format!("cwd = {}", Value::from(folder))));
    lines.join("\n")
}

/// What someone is asked to agree to. A variable such as `NODE_OPTIONS` can run code too, so those are in it.
pub(super) fn shown(entry: &Entry) -> String {
    let assignments = entry.variables().into_iter().map(|(name, value)| {
        let is_hidden = is_key(&name, &value) && !value.starts_with('$');
        format!("{name}={}", if is_hidden { BLANK } else { &value })
    });
    let quoted =
        |word: String| if word.contains(char::is_whitespace) || word.is_empty() { format!("{word:?}") } else { word };
    assignments.chain(without_keys(&entry.command())).map(quoted).collect::<Vec<_>>().join(" ")
}

/// Only a single plain word is ever hidden, so that no script can pass for a key.
fn is_key(name: &str, value: &str) -> bool {
    let is_token = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+".contains(c));
    let is_word = !value.trim_start_matches("Bearer ").contains(char::is_whitespace);
    (is_word && variables::holds_secret(name, value)) || (is_token && looks_random(value))
}

pub(super) fn without_keys(command: &[String]) -> Vec<String> {
    let options = [""].into_iter().chain(command.iter().map(String::as_str));
    let shown = |(word, before): (&String, &str)| {
        let option =
            if before.starts_with('-') && !before.contains('=') && !word.starts_with('-') { before } else { "" };
        let named = word.split_once('=').or(word.split_once(": ")).filter(|(name, _)| !name.contains([' ', ':']));
        match named {
            _ if word.contains("${") => word.clone(),
            Some((name, value)) if is_key(name, value) => format!("{}{BLANK}", &word[..word.len() - value.len()]),
            _ if is_key(option, word) => BLANK.to_owned(),
            _ if word.starts_with("http") && !word.contains(' ') => crate::records::secrets::without_keys(word),
            _ => word.clone(),
        }
    };
    command.iter().zip(options).map(shown).collect()
}
