//! Finding the servers in a client's settings, as they are written.

use std::collections::HashMap;

use assay_model::card::Card;
use assay_model::{Lenient, Transport};
use serde_json::Value;

use super::document::{Format, Member, Node};
use super::package_run_by;

/// The names of tables that hold servers.
pub(crate) const SECTIONS: [&str; 4] = ["mcpServers", "mcp_servers", "context_servers", "servers"];
/// In Continue's `config.json` this holds one server, and with an `s` a list of them.
pub(crate) const CONTINUE_SECTION: &str = "modelContextProtocolServer";
/// The tables that a section may stand in. The last three are a dev container's.
const WRAPPERS: [&str; 5] = ["mcp", "experimental", "customizations", "vscode", "settings"];

/// One server's settings, with their variables unexpanded.
pub(crate) struct Entry {
    pub name: String,
    /// Where it starts in the file.
    pub offset: usize,
    /// The folder of the Claude Code project that it belongs to.
    pub project: Option<String>,
    pub settings: Value,
}

impl Entry {
    fn of(member: &Member, project: Option<&str>) -> Self {
        let settings = member.node.to_value();
        // Continue keeps a list, whose entries have their names inside.
        let name = Some(member.name.clone())
            .filter(|name| !name.is_empty())
            .or(settings.string("name"))
            .or(settings.string("uses"));
        Self { name: name.unwrap_or_default(), offset: member.offset, project: project.map(str::to_owned), settings }
    }

    /// Continue's `config.json` has each server's settings under `transport`, and gives it no name.
    fn of_transport(member: &Member) -> Self {
        let settings = member.node.get("transport").unwrap_or(&member.node).to_value();
        let entry = Self { name: String::new(), offset: member.offset, project: None, settings };
        let name = member.node.get("name").and_then(Node::text).map(str::to_owned);
        Self { name: name.or_else(|| entry.implied_name()).unwrap_or_default(), ..entry }
    }

    /// Its host, its package or its program. Any other argument may be a key.
    fn implied_name(&self) -> Option<String> {
        let host = || Some(url::Url::parse(self.url()?).ok()?.host_str()?.to_owned());
        let program = || Some(self.command().first()?.split_whitespace().next()?.rsplit(['/', '\\']).next()?.into());
        host().or_else(|| self.package()).or_else(program)
    }

    fn package(&self) -> Option<String> {
        let line = self.command().join(" ");
        package_run_by(&Vec::from_iter(line.split_whitespace())).map(|(package, _)| package.identifier)
    }

    pub fn url(&self) -> Option<&str> {
        ["httpUrl", "url", "serverUrl", "uri"].into_iter().find_map(|field| self.settings.text(field))
    }

    pub fn transport(&self) -> Option<Transport> {
        let is_sse =
            ["type", "transport", "transportType"].into_iter().any(|field| self.settings.text(field) == Some("sse"));
        is_sse.then_some(Transport::Sse)
    }

    /// The program and its arguments, or nothing.
    pub fn command(&self) -> Vec<String> {
        let command = &self.settings["command"];
        let program = self.settings.string("command").or(self.settings.string("cmd")).or(command.string("path"));
        let arguments = [command, &self.settings["args"], &command["args"]].into_iter().filter_map(Value::as_array);
        program.into_iter().chain(arguments.flatten().filter_map(scalar)).collect()
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        let settings = &self.settings;
        [&settings["env"], &settings["envs"], &settings["environment"], &settings["command"]["env"]].map(pairs).concat()
    }

    /// The names of the variables that it takes from the client's own.
    pub fn passed_variables(&self) -> Vec<String> {
        [self.settings.strings("env_vars"), self.settings.strings("env_keys")].concat()
    }

    pub fn headers(&self) -> Vec<(String, String)> {
        let settings = &self.settings;
        [&settings["headers"], &settings["http_headers"], &settings["requestOptions"]["headers"]].map(pairs).concat()
    }

    pub fn is_disabled(&self) -> bool {
        let says =
            |field: &str, word: &str| scalar(&self.settings[field]).is_some_and(|it| it.eq_ignore_ascii_case(word));
        ["true", "yes"].iter().any(|word| says("disabled", word))
            || ["false", "no"].iter().any(|word| says("enabled", word))
    }

    /// Goose lists parts of itself among its servers.
    pub fn is_built_in(&self) -> bool {
        matches!(self.settings.text("type"), Some("builtin" | "platform" | "frontend"))
    }

    /// Whether it shows itself to be one, where its table's name does not.
    fn is_server(&self) -> bool {
        let is_remote = self.url().is_some() && (self.settings["type"].is_string() || !Card::resembles(&self.settings));
        is_remote || !self.command().is_empty() || self.is_built_in()
    }

    /// Whether it is one of MCP, and not a database or a container, which have URLs and commands too.
    fn is_of_mcp(&self) -> bool {
        const TYPES: [&str; 8] =
            ["stdio", "http", "sse", "streamable-http", "streamable_http", "local", "remote", "builtin"];
        let words = [self.name.as_str(), self.url().unwrap_or_default(), &self.command().join(" ")].concat();
        let has_type = self.settings.text("type").is_some_and(|kind| TYPES.contains(&kind));
        let is_marked = has_type || self.settings["args"].is_array() || words.to_lowercase().contains("mcp");
        self.is_server() && (is_marked || self.url().is_some_and(|url| url.ends_with("/sse")))
    }
}

pub(super) fn pairs(object: &Value) -> Vec<(String, String)> {
    let members = object.as_object().into_iter().flatten();
    members.filter_map(|(name, value)| Some((name.clone(), scalar(value)?))).collect()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// In the file's order. `None` if it has no section of servers, and is not one itself.
pub(crate) fn entries(root: &Node, format: Format) -> Option<Vec<Entry>> {
    let Node::Table(members) = root else { return None };
    if members.iter().any(|member| ["openapi", "asyncapi"].contains(&member.name.as_str())) {
        return None;
    }
    let mut sections = Vec::new();
    gather(root, None, format, &mut sections);
    if sections.is_empty() {
        let entries = members.iter().filter(|member| member.name != "$schema").map(|member| Entry::of(member, None));
        let is_section = |all: &Vec<Entry>| all.iter().all(Entry::is_server) && all.iter().any(Entry::is_of_mcp);
        return Some(Vec::from_iter(entries)).filter(is_section);
    }
    let mut entries = Vec::from_iter(sections.into_iter().flatten());
    tell_namesakes_apart(&mut entries);
    Some(entries)
}

/// A command is known by its name, which two projects may each give to another one. The later gets its project's
/// name too, or else a number.
fn tell_namesakes_apart(entries: &mut [Entry]) {
    let (mut uses, mut names) = (HashMap::<String, usize>::new(), HashMap::new());
    for entry in entries.iter_mut().filter(|entry| entry.url().is_none() && !entry.is_disabled()) {
        // A script is its project's own, whereas a package is the same anywhere.
        let folder = entry.project.clone().filter(|_| entry.package().is_none());
        let identity = (entry.name.clone(), entry.command(), entry.variables(), folder);
        let unused_name = || {
            let project = entry.project.iter().flat_map(|path| path.rsplit(['/', '\\'])).find(|part| !part.is_empty());
            let name = match project.filter(|_| uses.contains_key(&entry.name)) {
                Some(project) => format!("{} ({project})", entry.name),
                None => entry.name.clone(),
            };
            match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                number => format!("{name} {number}"),
            }
        };
        entry.name = names.entry(identity).or_insert_with(unused_name).clone();
    }
}

fn gather(table: &Node, project: Option<&str>, format: Format, sections: &mut Vec<Vec<Entry>>) {
    // Claude Code and Gemini CLI name the servers that are switched off beside the section.
    let off = [table.get("disabledMcpServers"), table.get("mcp").and_then(|mcp| mcp.get("excluded"))];
    let off = Vec::from_iter(off.into_iter().flatten().flat_map(Node::scalars));
    let entry = |member: &Member| {
        let mut entry = Entry::of(member, project);
        if let Some(settings) = entry.settings.as_object_mut().filter(|_| off.iter().any(|name| **name == entry.name)) {
            settings.insert("disabled".to_owned(), true.into());
        }
        entry
    };
    for member @ Member { name, node, .. } in table.members() {
        let entries = || Vec::from_iter(node.members().iter().map(entry));
        let is_section = match (name.as_str(), node) {
            (_, Node::Scalar(_)) => false,
            (name, _) if name.ends_with("mcpServers") || name == "mcp_servers" => true,
            (_, Node::List(_)) => false,
            ("context_servers" | "mcp.servers", _) => true,
            ("servers", _) if format == Format::Json => true,
            // Other files than opencode's and Goose's have tables of these names too.
            ("servers" | "extensions", _) => entries().iter().any(Entry::is_of_mcp),
            ("mcp", _) => node.get("servers").is_none() && entries().iter().any(Entry::is_server),
            _ => false,
        };
        if is_section {
            sections.push(entries());
        } else if name == CONTINUE_SECTION {
            sections.push(vec![Entry::of_transport(member)]);
        } else if name.strip_suffix('s') == Some(CONTINUE_SECTION) {
            sections.push(node.members().iter().map(Entry::of_transport).collect());
        } else if WRAPPERS.contains(&name.as_str()) {
            gather(node, project, format, sections);
        } else if name == "projects" {
            node.members().iter().for_each(|folder| gather(&folder.node, Some(&folder.name), format, sections));
        }
    }
}
