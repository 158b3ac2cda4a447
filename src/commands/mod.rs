//! Each command calls one use case and prints its answer.

mod ask;
mod boards;
mod check;
mod collect;
mod curation;
mod demo;
mod find;
mod fleet;
mod ledger;
mod listings;
mod methodology;
mod operator;
mod past;
mod probe;
mod pulse;
mod reload;
mod score;
mod sentiment;
mod serve;
mod snapshot;
mod sources;
mod traffic;
mod worker;

use assay_service::Service;
use tokio_util::sync::CancellationToken;

use crate::cli::{Cli, Command, audit};
use crate::failure::Outcome;
use crate::settings::Config;
use crate::terminal::{self, Output};

/// What every command starts from.
struct Context {
    config: Config,
    /// Reads the settings again.
    reload: Box<dyn Fn() -> Result<Config, crate::failure::Failure>>,
    output: Output,
}

pub async fn run(Cli { command, global }: Cli) -> Outcome {
    let flags = match &command {
        Command::Serve(serve) => vec![
            ("--listen", "listen", serve.listen.clone()),
            ("--no-public-sources", "public_sources", serve.no_public_sources.then(|| "false".to_owned())),
        ],
        Command::Demo { listen } => vec![("--listen", "listen", listen.clone())],
        _ => Vec::new(),
    };
    let (output, reload) = (Output { json: global.json }, Box::new(move || Config::load(&global, flags.clone())));
    let context = Context { config: reload()?, reload, output };
    terminal::start_logging(context.config.log, context.config.log_json);
    match command {
        Command::Serve(arguments) => serve::serve(context, &arguments).await,
        Command::Worker => worker::work(&context).await,
        Command::Completions { shell } => operator::completions(shell),
        Command::Demo { .. } => demo::demo(context).await,
        Command::Check(arguments) => check::check(&context, arguments).await,
        Command::Add(arguments) => listings::add(&context, arguments).await,
        Command::Import(arguments) => listings::import(&context, arguments).await,
        Command::Remove { agent } => listings::remove(&context, &agent).await,
        Command::Merge { agent, others } => curation::merge(&context, &agent, &others).await,
        Command::Split { agent, listing } => curation::split(&context, &agent, listing.as_deref()).await,
        Command::Block { host: None } => curation::list_blocks(&context).await,
        Command::Block { host: Some(host) } => curation::set_blocked(&context, host, true).await,
        Command::Unblock { host } => curation::set_blocked(&context, host, false).await,
        Command::Sources => sources::list(&context).await,
        Command::Crawl(arguments) => sources::crawl(&context, arguments).await,
        Command::Probe { agents } => probe::probe(&context, &agents).await,
        Command::Search(flags) => find::search(&context, flags.query()?).await,
        Command::Route(flags) => find::route(&context, flags.query()?).await,
        Command::Rank(arguments) => boards::rank(context, arguments).await,
        Command::Movers(arguments) => boards::movers(&context, arguments).await,
        Command::Compare { agents } => boards::compare(&context, &agents).await,
        Command::History { agent } => boards::history(&context, &agent).await,
        Command::Forecast(arguments) => pulse::forecast(&context, arguments).await,
        Command::Backtest { board, level } => pulse::backtest(&context, &board, level).await,
        Command::Validate { file } => pulse::validate(&context, file.as_deref()).await,
        Command::Sentiment(arguments) => sentiment::run(&context, arguments),
        Command::Collect(arguments) => collect::collect(&context, arguments).await,
        Command::Export(arguments) => find::export(&context, arguments).await,
        Command::Ledger(command) => ledger::run(&context, command).await,
        Command::Mcp => serve::mcp(context).await,
        Command::Explain { agent, as_of: None } => ask::explain(&context, &agent).await,
        Command::Explain { agent, as_of: Some(day) } => past::explain(&context, &agent, day).await,
        Command::Audit(audit::Command::Why { agent, board, from, to }) => {
            past::why(&context, &agent, assay_service::ChangeQuery { board: Some(board), from, to }).await
        }
        Command::Audit(audit::Command::Snapshot { file, private }) => snapshot::make(&context, &file, private).await,
        Command::Audit(audit::Command::Verify { files, key }) => snapshot::verify(&context, &files, key),
        Command::Audit(audit::Command::Methodology(command)) => methodology::run(&context, command),
        Command::Stats => ask::stats(&context).await,
        Command::Score { methodology, facts, missing } => score::score(&context, &methodology, &facts, missing),
        Command::Fleet(command) => fleet::run(&context, command).await,
        Command::Settings => operator::settings(&context),
    }
}

impl Context {
    /// Opens the database for `work`, and closes it after.
    async fn with_service<T>(
        &self,
        work: impl AsyncFnOnce(&Service) -> assay_service::Result<T>,
    ) -> Result<T, crate::failure::Failure> {
        let service = Service::open(&self.config.database()?, self.config.service.clone()).await?;
        let outcome = work(&service).await;
        service.close().await;
        Ok(outcome?)
    }
}

/// A token that Ctrl-C or a termination signal cancels. A second signal ends the process at once.
fn stop_on_signal() -> std::io::Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let cancel = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if cancel.is_cancelled() {
                std::process::exit(130);
            }
            cancel.cancel();
        }
    });
    Ok(stop)
}
