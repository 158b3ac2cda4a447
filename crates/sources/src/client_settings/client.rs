//! The MCP clients: where each keeps its settings, and how it writes a variable in them.

use std::path::{Path, PathBuf};

/// One that ends in a slash is a folder, all of whose files are settings.
type Paths = &'static [&'static str];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Client {
    pub name: &'static str,
    pub(super) syntax: Syntax,
    /// Under the working folder, the home folder, and the system's folder for settings.
    in_project: Paths,
    in_home: Paths,
    in_config: Paths,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// It expands nothing.
    Literal,
    /// `${NAME}` and `${NAME:-default}`.
    Braces,
    /// The same, and `$NAME`.
    Shell,
    /// `${env:NAME}`, `${input:ID}`, `${workspaceFolder}` and their like.
    Editor,
    /// Every kind in braces, for a file that may be any client's. That includes opencode's `{env:NAME}` and
    /// Continue's `${{ secrets.NAME }}`.
    Any,
}

#[rustfmt::skip]
const CLIENTS: [Client; 11] = [
    Client::new("Claude Code", Syntax::Braces, &[".mcp.json"], &[".claude.json"], &[]),
    Client::new("Claude Desktop", Syntax::Literal, &[], &[], &["Claude/claude_desktop_config.json"]),
    Client::new("Cursor", Syntax::Editor, &[".cursor/mcp.json"], &[".cursor/mcp.json"], &[]),
    Client::new("VS Code", Syntax::Editor, &[".vscode/mcp.json", ".vscode/settings.json", ".devcontainer/devcontainer.json", ".devcontainer.json"], &[], &["Code/User/mcp.json", "Code/User/settings.json"]),
    Client::new("Windsurf", Syntax::Editor, &[], &[".codeium/windsurf/mcp_config.json"], &[]),
    Client::new("Gemini CLI", Syntax::Shell, &[".gemini/settings.json"], &[".gemini/settings.json"], &[]),
    Client::new("Codex", Syntax::Literal, &[".codex/config.toml"], &[".codex/config.toml"], &[]),
    Client::new("Zed", Syntax::Literal, &[".zed/settings.json"], &[".config/zed/settings.json"], &[]),
    Client::new("Continue", Syntax::Any, &[".continue/mcpServers/"], &[".continue/config.yaml", ".continue/config.json", ".continue/mcpServers/"], &[]),
    Client::new("Goose", Syntax::Shell, &[], &[".config/goose/config.yaml"], &[]),
    Client::new("opencode", Syntax::Any, &["opencode.json", "opencode.jsonc"], &[".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"], &[]),
];

impl Client {
    const UNKNOWN: Self = Self::new("a client", Syntax::Any, &[], &[], &[]);

    const fn new(name: &'static str, syntax: Syntax, in_project: Paths, in_home: Paths, in_config: Paths) -> Self {
        Self { name, syntax, in_project, in_home, in_config }
    }

    /// By the end of the file's path.
    pub(super) fn of(file: &Path) -> Self {
        let is_its = |client: &Self| {
            let is_unique_name = client.name == "Claude Desktop" && file.ends_with("claude_desktop_config.json");
            let mut ends = [client.in_project, client.in_home, client.in_config].into_iter().flatten();
            is_unique_name || ends.any(|end| folder_before(file, end).is_some())
        };
        CLIENTS.into_iter().find(is_its).unwrap_or(Self::UNKNOWN)
    }

    /// The folder that the file is the settings of, if it is a project's.
    pub(super) fn project_of(self, file: &Path, home: Option<&Path>) -> Option<PathBuf> {
        let is_users = self.in_home.iter().any(|end| home.is_some() && folder_before(file, end) == home);
        self.in_project.iter().find_map(|end| folder_before(file, end)).filter(|_| !is_users).map(Path::to_owned)
    }

    /// Every place where a client may have settings.
    pub fn places(project: &Path, home: Option<&Path>, config: Option<&Path>) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for client in CLIENTS {
            for (folder, ends) in
                [(Some(project), client.in_project), (home, client.in_home), (config, client.in_config)]
            {
                let files = folder.into_iter().flat_map(|folder| ends.iter().flat_map(|end| files_at(folder, end)));
                places.extend(Vec::from_iter(files.filter(|file| !places.contains(file))));
            }
        }
        places
    }
}

fn folder_before<'a>(file: &'a Path, end: &str) -> Option<&'a Path> {
    let place = if end.ends_with('/') { file.parent()? } else { file };
    place.ancestors().nth(Path::new(end).components().count()).filter(|_| place.ends_with(end))
}

fn files_at(folder: &Path, end: &str) -> Vec<PathBuf> {
    if !end.ends_with('/') {
        return vec![folder.join(end)];
    }
    let mut files = Vec::from_iter(folder.join(end).read_dir().into_iter().flatten().flatten().map(|file| file.path()));
    files.sort();
    files
}
