//! Filling in the variables of a client's settings, as that client does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use assay_model::{text, variables};

use super::Surroundings;
use super::client::Syntax;

pub(super) struct Expander<'a> {
    pub syntax: Syntax,
    pub surroundings: &'a Surroundings,
    pub workspace: &'a Path,
    /// The keys that it has filled in so far.
    pub secrets: Vec<String>,
}

impl Expander<'_> {
    pub fn expand(&mut self, written: &str) -> Result<String, String> {
        let written = if self.syntax == Syntax::Any { in_braces(written) } else { written.to_owned() };
        let (mut expanded, mut rest) = (String::new(), written.as_str());
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let bare =
                after.split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()));
            let (reference, next) = braced.or(Some(bare).filter(|_| self.syntax == Syntax::Shell)).unwrap_or_default();
            let value = self.value_of(reference)?;
            rest = if value.is_some() { next } else { after };
            expanded.push_str(value.as_deref().unwrap_or("$"));
        }
        Ok(expanded + rest)
    }

    /// `None` for what this client leaves as it is.
    fn value_of(&mut self, reference: &str) -> Result<Option<String>, String> {
        let (is_editor, takes_names) = match self.syntax {
            Syntax::Literal => (false, false),
            Syntax::Braces | Syntax::Shell => (false, true),
            Syntax::Editor => (true, false),
            Syntax::Any => (true, true),
        };
        let shown = |path: Option<&Path>| Ok(path.map(|path| path.display().to_string()));
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("workspaceFolder" | "workspaceRoot" | "localWorkspaceFolder" | "containerWorkspaceFolder", _)
                if is_editor =>
            {
                shown(Some(self.workspace))
            }
            ("workspaceFolderBasename", "") if is_editor => shown(self.workspace.file_name().map(Path::new)),
            ("userHome", "") if is_editor => shown(self.surroundings.home.as_deref()),
            ("pathSeparator" | "/", "") if is_editor => Ok(Some("/".to_owned())),
            ("env" | "localEnv" | "containerEnv", name) if is_editor => {
                Ok(Some(self.variable(name).unwrap_or_default()))
            }
            ("file", path) if self.syntax == Syntax::Any && !path.is_empty() => {
                Err("it takes a value from a file, which Assay does not do".to_owned())
            }
            ("input", id) if is_editor => {
                let id_shown = text::excerpt(id, 60);
                let value = self.variable(id);
                let value =
                    value.ok_or(format!("the editor asks for `{id_shown}`; give it with --env {id_shown}=VALUE"))?;
                self.secrets.push(value.clone());
                Ok(Some(value))
            }
            (name, default)
                if takes_names && variables::is_name(name) && (default.is_empty() || default.starts_with('-')) =>
            {
                let default = default.strip_prefix('-');
                let is_known = !self.surroundings.keeps_references;
                let value = self.variable(name).filter(|value| (is_known && !value.is_empty()) || default.is_none());
                value.or(default.map(str::to_owned)).map(Some).ok_or_else(|| format!("the variable {name} is not set"))
            }
            _ => Ok(None),
        }
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        if self.surroundings.keeps_references {
            return Some(format!("${{{name}}}"));
        }
        let value = self.surroundings.variables.get(name)?;
        self.secrets.extend(variables::holds_secret(name, value).then(|| value.clone()));
        Some(value.clone())
    }
}

/// With opencode's and Continue's references written as other clients write theirs.
pub(super) fn in_braces(written: &str) -> String {
    let with_dollar = |text: &str, opening: &str| {
        let marked = format!("${opening}");
        text.replace(&marked, opening).replace(opening, &marked)
    };
    let mut rewritten = with_dollar(&with_dollar(written, "{env:"), "{file:");
    while let Some((before, rest)) = rewritten.split_once("${{")
        && let Some((reference, after)) = rest.split_once("}}")
        && let Some(name) = reference.trim().strip_prefix("secrets.").filter(|name| variables::is_name(name))
    {
        rewritten = format!("{before}${{{name}}}{after}");
    }
    rewritten
}

/// As it reads when no variable is set, if each has a default. Otherwise its references stay, in braces.
pub(crate) fn with_defaults(written: &str) -> String {
    let (written, nothing) = (in_braces(written), Surroundings::new(PathBuf::new(), None, HashMap::new()));
    let mut expander =
        Expander { syntax: Syntax::Braces, surroundings: &nothing, workspace: Path::new(""), secrets: Vec::new() };
    expander.expand(&written).unwrap_or(written)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn expand(syntax: Syntax, written: &str) -> Result<String, String> {
        let surroundings =
            Surroundings::new("/w".into(), Some("/h".into()), [("A".to_owned(), "$B".to_owned())].into());
        Expander { syntax, surroundings: &surroundings, workspace: Path::new("/w"), secrets: Vec::new() }
            .expand(written)
    }

    #[test]
    fn each_client_expands_only_its_own_forms() {
        let written = "${A} ${Z:-d} $A ${env:A}${env:Z} ${workspaceFolder:x}";
        for (syntax, expected) in [
            (Syntax::Literal, written),
            (Syntax::Braces, "$B d $A ${env:A}${env:Z} ${workspaceFolder:x}"),
            (Syntax::Shell, "$B d $B ${env:A}${env:Z} ${workspaceFolder:x}"),
            (Syntax::Editor, "${A} ${Z:-d} $A $B /w"),
            (Syntax::Any, "$B d $A $B /w"),
        ] {
            assert_eq!(expand(syntax, written).unwrap(), expected, "{syntax:?}");
        }
        assert_eq!(expand(Syntax::Any, "{env:A}/${{ secrets.A }}").unwrap(), "$B/$B");
        assert_eq!(expand(Syntax::Braces, "${Z}").unwrap_err(), "the variable Z is not set");
    }

    proptest! {
        #![proptest_config(assay_testkit::seeded())]

        #[test]
        fn text_with_no_reference_is_kept(written in "[$é{ :-]{0,20}", more in "[${}éA:-]{0,20}") {
            prop_assert_eq!(expand(Syntax::Shell, &written), Ok(written));
            prop_assert_eq!(expand(Syntax::Literal, &more), Ok(more));
        }
    }
}
