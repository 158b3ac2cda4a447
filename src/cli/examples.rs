//! The examples in each command's `--help`.

use clap::{Command, CommandFactory};

use super::Cli;

/// Each follows `assay`, and its first words say whose help it is in.
const EXAMPLES: &str = "\
serve
serve --listen 0.0.0.0:8080 --set contact=ops@example.com
serve --no-public-sources
worker --db postgres://assay@db.internal/assay --set probe.concurrency=1000
demo --listen 127.0.0.1:9000
check http://localhost:8000/mcp
check https://agent.example --wait 30s --accept auth_required
add http://10.0.0.7:8000/mcp --name Billing
import mcp.json --own
import registry.jsonl.gz --dry-run
remove old-agent
merge weather weather-2
split weather a2aregistry
block spam.example
unblock spam.example
sources --json
crawl mcp-registry --full
collect github
probe weather translator
search weather forecast --protocol mcp --min-uptime 0.99
route translate a contract --max-latency-ms 500 --price-max 0.05
rank operational --sort latency --limit 10
rank developer --as-of 2026-12-01
rank --methodology mine.toml
movers pulse --days 30 --direction up
compare weather sky-watch
history weather
forecast aider --hours 24
backtest pulse.coding-agents --level 0.9
validate agents.csv
sentiment posts.jsonl
sentiment train labelled.jsonl --output weights.bin
explain weather
why weather --from 2026-12-01
why aider --board pulse
snapshot today.jsonl.gz
verify today.jsonl.gz
methodology list
methodology show operational
methodology check mine.toml
stats --json
export --protocol mcp --output agents.csv
key new
key new solana.key --solana
key show
register --name Scribe --endpoint https://scribe.example/mcp --price 0.05
claim scribe --index https://assay.example
withdraw --key wallet.key
task offer translate this --worker scribe
task accept TASK
task deliver TASK
task approve TASK --rating 5 --key hirer.key
task reject TASK --key hirer.key
task show TASK
task list
cite TASK --key hirer.key
reputation scribe
ledger export > ledger.jsonl
ledger check ledger.jsonl
ledger follow
mcp --db assay.db
score operational facts.json
fleet --json
drift billing
approve billing --version 12
config check
token create grafana
token list
token revoke grafana
backup assay-backup.db
restore assay.db --db postgres://assay@localhost/assay
settings --json
completions bash > ~/.local/share/bash-completion/completions/assay
completions zsh > ~/.zfunc/_assay
completions fish > ~/.config/fish/completions/assay.fish";

pub fn command() -> Command {
    Cli::command().mut_subcommands(|command| with_examples(command, ""))
}

/// `parents` are the words between `assay` and its name, each with a space after it.
fn with_examples(command: Command, parents: &str) -> Command {
    let words = format!("{parents}{} ", command.get_name());
    let own = EXAMPLES.lines().filter(|example| format!("{example} ").starts_with(&words));
    let lines: String = own.map(|example| format!("\n  assay {example}")).collect();
    command.after_help(format!("Examples:{lines}")).mut_subcommands(|child| with_examples(child, &words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = Vec::from_iter(command().get_subcommands().cloned());
        while let Some(command) = commands.pop() {
            assert!(command.get_after_help().unwrap().to_string().contains("assay"), "{}", command.get_name());
            commands.extend(command.get_subcommands().cloned());
        }
        for example in EXAMPLES.lines() {
            let line = format!("assay {}", example.replace("TASK", &"0".repeat(64)));
            let parsed = command().try_get_matches_from(line.split(' ').take_while(|word| *word != ">"));
            assert!(parsed.is_ok(), "{example}: {}", parsed.unwrap_err());
        }
    }
}
