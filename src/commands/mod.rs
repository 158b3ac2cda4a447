//! A file for each command, with its arguments, examples, `run` and printing.
//!
//! A question's answer under `--json` is the REST reply.

mod add;
mod alert;
mod approve;
mod backtest;
mod backup;
mod block;
mod check;
mod cite;
mod claim;
mod client_config;
mod collect;
mod compare;
mod completions;
mod config;
mod crawl;
mod demo;
mod diff;
mod doctor;
mod drift;
mod embed;
mod explain;
mod export;
mod fleet;
mod forecast;
mod history;
mod import;
mod init;
mod key;
mod ledger;
mod login;
mod mcp;
mod merge;
mod methodology;
mod movers;
mod probe;
mod rank;
mod register;
mod reject;
mod remove;
mod report;
mod reputation;
mod restore;
mod route;
mod score;
mod search;
mod sentiment;
mod serve;
mod settings;
mod silence;
mod snapshot;
mod sources;
mod split;
mod stats;
mod task;
mod token;
mod tools;
mod unblock;
mod validate;
mod verify;
mod why;
mod withdraw;
mod worker;

use crate::context::Context;
use crate::failure::CommandResult;
use crate::settings::SettingFlags;

/// The commands as `assay --help` lists them.
pub const HEADINGS: &[(&str, &[&str])] = &[
    ("Everyday", &["check", "diff", "search", "route", "tools", "serve", "demo", "explain", "rank", "mcp"]),
    (
        "Fill the index",
        &[
            "add", "import", "crawl", "collect", "probe", "embed", "sources", "remove", "merge", "split", "block",
            "unblock",
        ],
    ),
    ("Explore the rankings", &["compare", "movers", "history", "why", "forecast", "stats", "export"]),
    ("Verify the rankings", &["methodology", "score", "snapshot", "verify", "backtest", "validate", "sentiment"]),
    (
        "Wallets, tasks and reputation",
        &["key", "register", "claim", "withdraw", "task", "cite", "reputation", "ledger"],
    ),
    ("Watch a fleet", &["fleet", "silence", "drift", "approve", "reject", "report", "alert", "login", "client-config"]),
    ("Run an index", &["init", "doctor", "worker", "token", "config", "settings", "backup", "restore", "completions"]),
];

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Args),
    Worker(worker::Args),
    Demo(demo::Args),
    Check(Box<check::Args>),
    Diff(diff::Args),
    Add(add::Args),
    Import(import::Args),
    Remove(remove::Args),
    Merge(merge::Args),
    Split(split::Args),
    Block(block::Args),
    Unblock(unblock::Args),
    Sources(sources::Args),
    Crawl(crawl::Args),
    Collect(collect::Args),
    Probe(probe::Args),
    Search(search::Args),
    Route(route::Args),
    Tools(tools::Args),
    Embed(embed::Args),
    Rank(rank::Args),
    Movers(movers::Args),
    Compare(compare::Args),
    History(history::Args),
    Forecast(forecast::Args),
    Backtest(backtest::Args),
    Validate(validate::Args),
    Sentiment(sentiment::Args),
    Explain(explain::Args),
    Why(why::Args),
    Snapshot(snapshot::Args),
    Verify(verify::Args),
    Methodology(methodology::Args),
    Stats(stats::Args),
    Export(export::Args),
    Key(key::Args),
    Register(register::Args),
    Claim(claim::Args),
    Withdraw(withdraw::Args),
    Task(task::Args),
    Cite(cite::Args),
    Reputation(reputation::Args),
    Ledger(ledger::Args),
    Mcp(mcp::Args),
    Score(score::Args),
    Fleet(fleet::Args),
    Drift(drift::Args),
    Approve(approve::Args),
    Reject(reject::Args),
    Silence(silence::Args),
    Report(report::Args),
    Alert(alert::Args),
    Login(login::Args),
    ClientConfig(client_config::Args),
    Init(init::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    Token(token::Args),
    Backup(backup::Args),
    Restore(restore::Args),
    Settings(settings::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn setting_flags(&self) -> SettingFlags {
        match self {
            Self::Serve(args) => args.setting_flags(),
            Self::Demo(args) => args.setting_flags(),
            _ => Vec::new(),
        }
    }

    /// Whether it asks about an index, and has nothing to put into a new one.
    fn only_reads(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Search(_)
                | Route(_)
                | Tools(_)
                | Explain(_)
                | Rank(_)
                | Movers(_)
                | Compare(_)
                | History(_)
                | Why(_)
                | Forecast(_)
                | Backtest(_)
                | Stats(_)
                | Export(_)
                | Snapshot(_)
                | Sources(_)
                | Fleet(_)
                | Drift(_)
                | Report(_)
                | Reputation(_)
        )
    }

    pub async fn run(self, context: Context) -> CommandResult {
        if self.only_reads() {
            context.require_named_index()?;
        }
        match self {
            Self::Serve(args) => serve::run(&context, args).await,
            Self::Worker(_) => worker::run(&context).await,
            Self::Demo(args) => demo::run(&context, args).await,
            Self::Check(args) => check::run(&context, *args).await,
            Self::Diff(args) => diff::run(&context, args),
            Self::Add(args) => add::run(&context, args).await,
            Self::Import(args) => import::run(&context, args).await,
            Self::Remove(args) => remove::run(&context, args).await,
            Self::Merge(args) => merge::run(&context, args).await,
            Self::Split(args) => split::run(&context, args).await,
            Self::Block(args) => block::run(&context, args).await,
            Self::Unblock(args) => unblock::run(&context, args).await,
            Self::Sources(_) => sources::run(&context).await,
            Self::Crawl(args) => crawl::run(&context, args).await,
            Self::Collect(args) => collect::run(&context, args).await,
            Self::Probe(args) => probe::run(&context, args).await,
            Self::Search(args) => search::run(&context, args).await,
            Self::Route(args) => route::run(&context, args).await,
            Self::Tools(args) => tools::run(&context, args).await,
            Self::Embed(_) => embed::run(&context).await,
            Self::Rank(args) => rank::run(context, args).await,
            Self::Movers(args) => movers::run(&context, args).await,
            Self::Compare(args) => compare::run(&context, args).await,
            Self::History(args) => history::run(&context, args).await,
            Self::Forecast(args) => forecast::run(&context, args).await,
            Self::Backtest(args) => backtest::run(&context, args).await,
            Self::Validate(args) => validate::run(&context, args).await,
            Self::Sentiment(args) => sentiment::run(&context, args),
            Self::Explain(args) => explain::run(&context, args).await,
            Self::Why(args) => why::run(&context, args).await,
            Self::Snapshot(args) => snapshot::run(&context, args).await,
            Self::Verify(args) => verify::run(&context, args),
            Self::Methodology(args) => methodology::run(&context, args),
            Self::Stats(args) => stats::run(&context, args).await,
            Self::Export(args) => export::run(&context, args).await,
            Self::Key(args) => key::run(&context, args),
            Self::Register(args) => register::run(&context, args).await,
            Self::Claim(args) => claim::run(&context, args).await,
            Self::Withdraw(args) => withdraw::run(&context, args).await,
            Self::Task(args) => task::run(&context, args).await,
            Self::Cite(args) => cite::run(&context, args).await,
            Self::Reputation(args) => reputation::run(&context, args).await,
            Self::Ledger(args) => ledger::run(&context, args).await,
            Self::Mcp(args) => mcp::run(&context, args).await,
            Self::Score(args) => score::run(&context, args),
            Self::Fleet(args) => fleet::run(&context, args).await,
            Self::Drift(args) => drift::run(&context, args).await,
            Self::Approve(args) => approve::run(&context, args).await,
            Self::Reject(args) => reject::run(&context, args).await,
            Self::Silence(args) => silence::run(&context, args).await,
            Self::Report(args) => report::run(&context, args).await,
            Self::Alert(args) => alert::run(&context, args).await,
            Self::Login(args) => login::run(&context, args).await,
            Self::ClientConfig(args) => client_config::run(&context, args).await,
            Self::Init(args) => init::run(&context, args),
            Self::Doctor(args) => doctor::run(&context, args).await,
            Self::Config(args) => config::run(&context, args),
            Self::Token(args) => token::run(&context, args).await,
            Self::Backup(args) => backup::run(&context, args).await,
            Self::Restore(args) => restore::run(&context, args).await,
            Self::Settings(_) => settings::run(&context),
            Self::Completions(args) => completions::run(args),
        }
    }
}
