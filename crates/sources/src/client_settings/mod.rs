//! The settings of MCP clients, read as the client would in order to use its servers. Nothing here runs any.

mod client;
pub(crate) mod document;
mod expansion;
mod fleet_draft;
mod fleet_table;
mod runner;
pub(crate) mod sections;
pub mod writing;
mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use assay_model::{EndpointUrl, Lenient, Transport, variables};
pub use client::Client;
use document::Format;
use expansion::Expander;
pub(crate) use expansion::with_defaults;
pub use fleet_draft::FleetDraft;
pub use fleet_table::{fleet_table_of, fleet_tables};
pub(crate) use runner::package_run_by;
pub use runner::pinned_package;
use sections::Entry;

/// What a client would find around it.
#[non_exhaustive]
pub struct Surroundings {
    pub folder: PathBuf,
    pub home: Option<PathBuf>,
    pub variables: HashMap<String, String>,
    /// Whether a variable with no default reads as `${NAME}`, so that its value is never seen.
    keeps_references: bool,
}

#[non_exhaustive]
pub struct ClientSettings {
    pub client: Client,
    /// In the file's order.
    pub servers: Vec<Server>,
    /// The names of those that are turned off.
    pub disabled: Vec<String>,
}

#[non_exhaustive]
pub struct Server {
    pub name: String,
    /// Its command as it is written, without its keys. `None` for a remote one.
    pub shown_command: Option<String>,
    /// Or why the client could not use it.
    pub connection: Result<Connection, String>,
    /// The keys that are in its URL or arguments.
    pub secrets: Vec<String>,
}

pub enum Connection {
    Remote { url: EndpointUrl, transport: Option<Transport>, headers: Vec<(String, String)> },
    Command { program: String, arguments: Vec<String>, variables: Vec<(String, String)>, folder: PathBuf },
}

impl Surroundings {
    pub fn new(folder: PathBuf, home: Option<PathBuf>, variables: HashMap<String, String>) -> Self {
        Self { folder, home, variables, keeps_references: false }
    }
}

impl ClientSettings {
    pub fn read(file: &Path, surroundings: &Surroundings) -> Result<Self, String> {
        let text = crate::read_text(file).map_err(|error| error.to_string())?;
        let file = surroundings.folder.join(file);
        let format = Format::of(&text);
        let root = format.parse(&text).map_err(|error| error.to_string())?;
        let mut entries = sections::entries(&root, format)
            .ok_or("it has no section of MCP servers, such as `mcpServers` or `servers`")?;
        entries.retain(|entry| !entry.is_built_in());
        let client = Client::of(&file);
        let project = client.project_of(&file, surroundings.home.as_deref()).unwrap_or(surroundings.folder.clone());
        let (disabled, enabled): (Vec<_>, Vec<_>) = entries.into_iter().partition(Entry::is_disabled);
        let server = |entry: Entry| {
            let workspace = entry.project.as_ref().map_or(project.as_path(), Path::new);
            let mut expander = Expander { syntax: client.syntax, surroundings, workspace, secrets: Vec::new() };
            let connection = match entry.url() {
                Some(url) => remote(&entry, url, &mut expander),
                None => command(&entry, &mut expander),
            };
            let shown_command =
                matches!(connection, Ok(Connection::Command { .. })).then(|| fleet_table::shown(&entry));
            Server { name: entry.name, shown_command, connection, secrets: expander.secrets }
        };
        let disabled = disabled.into_iter().map(|entry| entry.name).collect();
        Ok(Self { client, servers: enabled.into_iter().map(server).collect(), disabled })
    }
}

fn remote(entry: &Entry, url: &str, expander: &mut Expander<'_>) -> Result<Connection, String> {
    let url: EndpointUrl = expander.expand(url)?.parse().map_err(|error| format!("its URL cannot be used: {error}"))?;
    let keys = url.as_url().query_pairs().filter(|(name, _)| variables::names_secret(name));
    expander.secrets.extend(keys.map(|(_, value)| value.into_owned()));
    let mut headers = expand_values(entry.headers(), expander)?;
    // Codex names variables in fields of their own.
    for (header, name) in sections::pairs(&entry.settings["env_http_headers"]) {
        headers.extend(expander.variable(&name).map(|value| (header, value)));
    }
    if let Some(name) = entry.settings.text("bearer_token_env_var") {
        let token = expander.variable(name).ok_or_else(|| format!("the variable {name} is not set"))?;
        headers.push(("Authorization".to_owned(), format!("Bearer {token}")));
    }
    Ok(Connection::Remote { url, transport: entry.transport(), headers })
}

fn command(entry: &Entry, expander: &mut Expander<'_>) -> Result<Connection, String> {
    let mut words = entry.command().iter().map(|word| expander.expand(word)).collect::<Result<Vec<_>, _>>()?;
    let keys = words.iter().zip(fleet_table::without_keys(&words)).filter(|(word, shown)| *word != shown);
    expander.secrets.extend(keys.map(|(word, _)| word.clone()));
    // Some write the whole command line as the command.
    if let [line] = &words[..]
        && !expander.workspace.join(line).exists()
    {
        words = shlex::split(line).unwrap_or(words);
    }
    let (program, arguments) = words.split_first().ok_or("it has neither a `url` nor a `command`")?;
    let mut path_in = |field: &str| {
        let written = entry.settings.text(field).map(|path| expander.expand(path)).transpose()?;
        Ok::<_, String>(written.map(|path| expander.workspace.join(path)))
    };
    let (folder, file) = (path_in("cwd")?, path_in("envFile")?);
    let mut variables = file.map_or(Ok(Vec::new()), |file| read_variables(&file))?;
    if expander.surroundings.keeps_references {
        variables.iter_mut().for_each(|(name, value)| *value = format!("${{{name}}}"));
    }
    for name in entry.passed_variables() {
        variables.extend(expander.variable(&name).map(|value| (name, value)));
    }
    variables.extend(expand_values(entry.variables(), expander)?);
    let folder = folder.unwrap_or(expander.workspace.to_owned());
    Ok(Connection::Command { program: program.clone(), arguments: arguments.to_vec(), variables, folder })
}

fn expand_values(pairs: Vec<(String, String)>, expander: &mut Expander<'_>) -> Result<Vec<(String, String)>, String> {
    pairs.into_iter().map(|(name, value)| Ok((name, expander.expand(&value)?))).collect()
}

fn read_variables(file: &Path) -> Result<Vec<(String, String)>, String> {
    let text = crate::read_text(file).map_err(|error| format!("its `envFile` cannot be read: {error}"))?;
    // The parser's own message quotes the line.
    let pairs = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>();
    pairs.map_err(|_| "its `envFile` has a line that is not NAME=VALUE".to_owned())
}
