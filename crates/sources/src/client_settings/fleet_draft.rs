//! A client's servers as the fleet of a new settings file, with each key that can be recognised left in a variable.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use assay_model::{EndpointUrl, Handle, text, variables};
use toml::Value;

use super::fleet_table::{BLANK, plain, table, without_keys};
use super::{ClientSettings, Connection, Server, Surroundings};
use crate::records::secrets;

/// One server's `[fleet.NAME]` table.
#[non_exhaustive]
pub struct FleetDraft {
    pub name: String,
    /// As TOML.
    pub table: String,
    /// The environment variables that the table names.
    pub variables: BTreeSet<String>,
    /// Why the table cannot be used until a person has edited it.
    pub gap: Option<String>,
}

impl FleetDraft {
    /// One for each server that is turned on in a client's `file`, for a settings file in `destination`.
    pub fn read_all(file: &Path, folder: &Path, home: Option<&Path>, destination: &Path) -> Result<Vec<Self>, String> {
        let mut surroundings = Surroundings::new(folder.to_owned(), home.map(Path::to_owned), HashMap::new());
        surroundings.keeps_references = true;
        let (mut drafts, mut urls) = (Vec::<Self>::new(), HashSet::new());
        for Server { name, connection, .. } in ClientSettings::read(file, &surroundings)?.servers {
            let mut draft = Self::named(&name, &drafts);
            match connection {
                Ok(Connection::Remote { url, headers, .. }) => {
                    draft.fill_remote(&url, &headers);
                    if !urls.insert(url.key()) {
                        draft.gap = Some("another table has the same URL".to_owned());
                    }
                }
                Ok(Connection::Command { program, arguments, variables, folder }) => {
                    let folder = (folder != destination).then(|| folder.display().to_string());
                    draft.fill_command(&[vec![program], arguments].concat(), &variables, folder.as_deref());
                }
                Err(reason) => draft.gap = Some(text::excerpt(&reason, 200)),
            }
            drafts.push(draft);
        }
        Ok(drafts)
    }

    /// Two projects in one file may each have a server of the same name.
    fn named(name: &str, earlier: &[Self]) -> Self {
        let stem = Handle::from_text(name).map_or("server".to_owned(), |handle| handle.to_string());
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let name = names.find(|name| earlier.iter().all(|draft| draft.name != *name)).unwrap_or_default();
        Self { table: format!("[fleet.{name}]"), name, variables: BTreeSet::new(), gap: None }
    }

    fn fill_remote(&mut self, url: &EndpointUrl, headers: &[(String, String)]) {
        let written = url.to_string();
        let shown = secrets::before_key_in_path(&written).unwrap_or_else(|| secrets::without_keys(&written));
        if shown != written {
            self.gap = Some("a key was cut from its URL; give it in `bearer` or a header instead".to_owned());
        } else if written.contains("$%7B") || written.contains("${") {
            self.gap = Some("its URL has a variable, so write the URL out".to_owned());
        }
        self.add("url", shown);
        self.add("protocol", "mcp".to_owned());
        for (header, value) in headers {
            let token = value.strip_prefix("Bearer ").filter(|_| header.eq_ignore_ascii_case("authorization"));
            let (field, value, suffix) = match token {
                Some(token) => ("bearer".to_owned(), token, "token"),
                None => (format!("headers.{}", Value::from(header.as_str())), value.as_str(), header.as_str()),
            };
            let is_secret = may_be_key(header, value);
            let value = self.setting(value, is_secret, &variable_name(&format!("{}_{suffix}", self.name)));
            self.add(&field, value);
        }
    }

    fn fill_command(&mut self, command: &[String], variables: &[(String, String)], folder: Option<&str>) {
        let hide = |word: String| {
            let has_key = has_labelled_key(&word) || secrets::before_key_in_path(&word).is_some();
            if has_key && !word.contains(BLANK) && !word.contains("${") { BLANK.to_owned() } else { word }
        };
        let shown = Vec::from_iter(without_keys(command).into_iter().map(hide));
        if shown != command {
            self.gap = Some("a key was cut from its arguments; give it in `env` if the server allows".to_owned());
        } else if command.iter().map(String::as_str).chain(folder).any(|word| word.contains("${")) {
            self.gap = Some("its command or folder has a variable, so write that out".to_owned());
        }
        // Of two values for one variable, the later counts.
        let variables: BTreeMap<_, _> = variables.iter().cloned().collect();
        let settings = variables.into_iter().map(|(name, value)| {
            let value = self.setting(&value, may_be_key(&name, &value), &name);
            (name, value)
        });
        let settings: Vec<_> = settings.collect();
        self.table = table(&self.name, &shown, settings.into_iter(), folder);
    }

    /// A reference keeps its variable. A key, or text that a reference is only part of, moves to `fallback`.
    fn setting(&mut self, value: &str, is_secret: bool, fallback: &str) -> String {
        let reference = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).filter(|it| !it.contains('}'));
        let variable = match reference {
            Some(name) if variables::is_name(name) => name.to_owned(),
            Some(prompt) => variable_name(prompt),
            None if is_secret || value.contains("${") => fallback.to_owned(),
            None => return plain(value),
        };
        self.variables.insert(variable.clone());
        format!("env:{variable}")
    }

    fn add(&mut self, field: &str, value: String) {
        self.table.push_str(&format!("\n{field} = {}", Value::from(value)));
    }
}

/// It errs towards yes, since the file is likely to be committed, and a variable is easily set.
fn may_be_key(name: &str, value: &str) -> bool {
    variables::holds_secret(name, value) || secrets::looks_random(value) || has_labelled_key(value)
}

/// As in a connection string, a script, a header or JSON: `Password=…`, `"Authorization": …`.
fn has_labelled_key(text: &str) -> bool {
    text.match_indices(['=', ':']).any(|(at, _)| {
        let mut words = text[..at].trim_end_matches(['"', ' ']).rsplit(|c: char| !c.is_ascii_alphanumeric());
        words.next().is_some_and(variables::names_secret)
    })
}

fn variable_name(words: &str) -> String {
    let name = words.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    // Assay takes every `ASSAY_` variable for a setting.
    if variables::is_name(&name) && !name.starts_with("ASSAY_") { name } else { format!("MCP_{name}") }
}
