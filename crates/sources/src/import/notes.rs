//! Notes in YAML or TOML, among which endpoints stand under their names.

use super::row::Column;
use super::{ImportError, Lines, Spool, lists};
use crate::client_settings::document::{Member, Node};
use crate::records::fields::evident_protocol;
use crate::records::pointer::Pointer;

/// False if no URL is plainly an endpoint.
pub(super) fn read(root: &Node, text: &str, spool: &mut Spool) -> Result<bool, ImportError> {
    let mut found = Vec::new();
    gather(root, "", &mut found);
    if !found.iter().any(|(_, pointer)| evident_protocol(&pointer.url).is_some()) {
        return Ok(false);
    }
    found.sort_by_key(|(offset, _)| *offset);
    let mut lines = Lines::of(text);
    for (offset, pointer) in found {
        let line = lines.number_at(offset);
        match evident_protocol(&pointer.url) {
            Some(_) => lists::add(spool, line, pointer)?,
            None => spool.add(line, Err("its link is among notes, and not plainly an endpoint".to_owned()), "")?,
        }
    }
    Ok(true)
}

/// Each URL with its offset. One under `url` or the like has its table's name.
fn gather(table: &Node, table_name: &str, found: &mut Vec<(usize, Pointer)>) {
    for Member { name, offset, node } in table.members().iter().filter(|member| !is_variable(&member.name)) {
        match node.text() {
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                let name = match Column::named(name) {
                    Some(column) if column.is_address() => table.get("name").and_then(Node::text).unwrap_or(table_name),
                    _ => name,
                };
                found.push((*offset, Pointer { name: Some(name.into()), url: url.into(), ..Pointer::default() }));
            }
            _ => gather(node, name, found),
        }
    }
}

/// What a program is told to use, as in a Compose file or a workflow, is not listed by that.
fn is_variable(name: &str) -> bool {
    ["env", "envs", "environment", "variables", "vars", "args", "command"].contains(&name)
        || (name.contains('_') && !name.contains(char::is_lowercase))
}
