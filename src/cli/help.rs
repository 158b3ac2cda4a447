//! What `--help` shows beyond clap's own: examples, and headings over the commands.

use clap::Command;

/// A command's `after_help`. Each example is what follows `assay`.
pub fn examples(examples: &[&str]) -> String {
    let lines: String = examples.iter().map(|example| format!("\n  assay {example}")).collect();
    format!("Examples:{lines}")
}

/// Gives each subcommand those of its parent's examples that name it. `before` is what is typed before `command`.
pub(super) fn share_examples(command: Command, before: &str) -> Command {
    let path = format!("{before} {}", command.get_name());
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    command.mut_subcommands(|child| {
        let start = format!("  {path} {} ", child.get_name());
        let own = help.lines().filter(|line| format!("{line} ").starts_with(&start));
        let lines: String = own.map(|line| format!("\n{line}")).collect();
        share_examples(child.after_help(format!("Examples:{lines}")), &path)
    })
}

/// Clap has one heading for all commands, so a template puts these lists in its place.
pub(super) fn with_headings(assay: Command, headings: &[(&str, &[&str])]) -> Command {
    let style = *assay.get_styles().get_header();
    let section = |(heading, names): &(&str, &[&str])| format!("{style}{heading}:{style:#}\n{}", list(&assay, names));
    let sections = headings.iter().map(section).collect::<Vec<_>>().join("\n\n");
    // The lists go in as `before_help`, since braces in a template's own text would be read as tags.
    assay.before_help(sections).help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{{before-help}}{style}Options:{style:#}\n{{options}}{{after-help}}"
    ))
}

/// The named commands, styled and wrapped by clap. Their names are padded so that all lists line up.
fn list(assay: &Command, names: &[&str]) -> String {
    let width = assay.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or_default();
    let entry = |name: &&str| {
        let about = assay.find_subcommand(name)?.get_about()?;
        Some(Command::new(format!("{name:width$}")).about(about.clone()))
    };
    let mut list = Command::new("list")
        .subcommands(names.iter().filter_map(entry))
        .disable_help_subcommand(true)
        .max_term_width(super::MAX_WIDTH)
        .help_template("{subcommands}");
    list.render_help().ansi().to_string().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use crate::cli::command;
    use crate::commands::HEADINGS;

    #[test]
    fn every_command_is_listed_under_one_heading() {
        let mut assay = command();
        let mut commands: Vec<_> = assay.get_subcommands().map(|command| command.get_name().to_owned()).collect();
        let mut listed: Vec<_> = HEADINGS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(commands, listed);

        let help = assay.render_help().to_string();
        for name in listed {
            assert!(help.contains(&format!("\n  {name} ")), "{name} is not in:\n{help}");
        }
    }

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = Vec::from_iter(command().get_subcommands().cloned());
        while let Some(current) = commands.pop() {
            let (name, help) = (current.get_name(), current.get_after_help().map(ToString::to_string));
            let examples: Vec<_> = help.iter().flat_map(|help| help.lines().skip(1)).collect();
            assert!(!examples.is_empty(), "{name} has no example");
            for example in examples {
                let line = example.replace("TASK", &"0".repeat(64));
                let words: Vec<_> = line.split_whitespace().take_while(|word| *word != ">").collect();
                assert!(words.contains(&name), "{example} is not an example of {name}");
                let parsed = command().try_get_matches_from(words);
                assert!(parsed.is_ok(), "{example}: {}", parsed.unwrap_err());
            }
            commands.extend(current.get_subcommands().cloned());
        }
    }
}
