//! Holds the manual to the command line. `UPDATE_DOCS=1` rewrites `docs/commands.md`.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, Command};

use crate::commands::HEADINGS;

const INTRODUCTION: &str = "\
# Commands

This page is generated from the program, and `assay help COMMAND` prints the same.

Every command exits 0 when it is done, 1 when it failed or its verdict is negative, and 2 for wrong usage or input that it
cannot read. Answers go to standard output, and progress and errors to standard error. An `AGENT` is named by its handle, its
id, the URL of one of its endpoints, or its name in a registry.
";

#[test]
fn the_page_of_commands_is_current() {
    let (path, page) = (root().join("docs/commands.md"), page());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == page;
    assert!(is_current, "docs/commands.md is out of date; run this test with UPDATE_DOCS=1");
}

/// The reference pages write placeholders for values, so only the names are judged. The guides are run by
/// `tests/field/guides.py`.
#[test]
fn every_command_and_flag_in_the_manual_exists() {
    let folders = ["", "docs", "docs/guides"].into_iter().flat_map(|folder| root().join(folder).read_dir().unwrap());
    let pages = folders.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let mut judged = 0;
    for page in pages.filter(|page| !page.ends_with("commands.md")) {
        let text = std::fs::read_to_string(&page).unwrap().replace("\\\n", "");
        let blocks = text.split("```").filter(|block| block.starts_with("sh\n"));
        for line in blocks.flat_map(str::lines).filter(|line| line.starts_with("assay ")) {
            let words = shlex::split(line).unwrap().into_iter().take_while(|it| !["&&", ">", "|"].contains(&&**it));
            let fault = super::command().try_get_matches_from(words).err();
            let fault =
                fault.filter(|it| [ErrorKind::UnknownArgument, ErrorKind::InvalidSubcommand].contains(&it.kind()));
            assert!(fault.is_none(), "{}: {line}: {}", page.display(), fault.unwrap());
            judged += 1;
        }
    }
    assert!(judged > 50, "only {judged} commands were found");
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).to_owned()
}

fn page() -> String {
    let mut assay = super::command();
    assay.build();
    let mut parts = vec![INTRODUCTION.trim_end().to_owned(), contents(), "## Global options".to_owned()];
    parts.extend(table(assay.get_arguments()));
    for (heading, names) in HEADINGS {
        parts.push(format!("## {heading}"));
        for name in *names {
            describe(assay.find_subcommand(name).unwrap(), &assay, &mut parts);
        }
    }
    parts.join("\n\n") + "\n"
}

fn contents() -> String {
    let row = |(heading, names): &(&str, &[&str])| {
        let links = Vec::from_iter(names.iter().map(|name| format!("[`{name}`](#assay-{name})")));
        format!("\n| {heading} | {} |", links.join(", "))
    };
    format!("| Group | Commands |\n|---|---|{}", HEADINGS.iter().map(row).collect::<String>())
}

fn describe(command: &Command, assay: &Command, parts: &mut Vec<String>) {
    let name = command.get_bin_name().unwrap();
    let depth = name.split(' ').count();
    parts.push(format!("{} {name}", "#".repeat(depth + 1)));
    parts.push(format!("{}.", command.get_about().unwrap()));
    let usage = command.clone().render_usage().to_string();
    let mut lines = Vec::from_iter(usage.trim_start_matches("Usage:").lines().map(|line| line.trim().to_owned()));
    // A subcommand's examples are among its parent's.
    if depth == 2 {
        let examples = command.get_after_help().unwrap().to_string();
        lines.extend(["".to_owned(), "# For example:".to_owned()]);
        lines.extend(examples.lines().skip(1).map(|line| line.trim().to_owned()));
    }
    parts.push(format!("```sh\n{}\n```", lines.join("\n")));
    let is_global = |it: &&Arg| assay.get_arguments().any(|global| global.get_id() == it.get_id());
    parts.extend(table(command.get_arguments().filter(|it| !is_global(it))));
    for child in command.get_subcommands().filter(|child| child.get_name() != "help") {
        describe(child, assay, parts);
    }
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> Option<String> {
    // The usage line has already said all that there is to say of a bare positional argument.
    let is_bare = |argument: &Arg| argument.is_positional() && argument.get_help().is_none();
    let rows: String = arguments.filter(|argument| !argument.is_hide_set() && !is_bare(argument)).map(row).collect();
    (!rows.is_empty()).then(|| format!("| Argument | Meaning |\n|---|---|{rows}"))
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().filter(|_| argument.get_long().is_some()).map(|letter| format!("`-{letter}`, "));
    let mut sentences = Vec::from_iter(argument.get_help().map(ToString::to_string));
    if argument.get_action().takes_values() {
        let choices = Vec::from_iter(argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())));
        sentences.extend((!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))));
        sentences.extend(argument.get_default_values().iter().map(|it| format!("The default is `{}`", it.display())));
    }
    let [name, meaning] = [format!("{}`{argument}`", short.unwrap_or_default()), sentences.join(". ")];
    format!("\n| {} | {} |", name.replace('|', "\\|"), meaning.replace('|', "\\|"))
}
