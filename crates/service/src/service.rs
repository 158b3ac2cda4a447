//! The crate's public face. Each method hands its work to a component.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use assay_ledger::{Act, Details, Digest, Signed, Wallet};
use assay_model::drift::Decision;
use assay_model::{EndpointUrl, Host, Protocol, Skill, Tally, ValidationSample, Viewer};
use assay_scoring::Methodology;
use assay_search::{Boards, Hit, Query};
use assay_snapshot::Summary;
use assay_sources::client_settings::writing::SettingsFormat;
use assay_store::Database;
use async_trait::async_trait;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use jiff::civil::Date;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::components::Components;
use crate::context::Context;
use crate::rankings::WholeBoard;
use crate::views::*;
use crate::{
    Addition, Answered, BacktestQuery, BlockChange, BlockList, CallReport, ChainReport, ChangeQuery, CheckReport,
    CollectReport, CollectorSettings, CrawlReport, DayQuery, DefinedIn, FinishedLogin, Fleet, ForecastQuery,
    ImportFile, ImportOptions, ImportReport, LoginRequest, MemberFilter, Methodologies, MoverQuery, NoteRequest,
    OwnAgent, PackageReport, Paging, Parts, PendingLogin, Progress, Receipt, RecentScores, Registration, RegistryQuery,
    ReportQuery, Result, ReviewRequest, Role, Settings, SilenceRequest, SourceSettings, SweepReport, TaskQuery,
    TimeRange, TokenView, VersionQuery, backup, jobs,
};

#[derive(Clone)]
pub struct Service(pub(crate) Arc<Components>);

/// Makes `pub async fn name(&self, …)`, which calls a method of a component.
///
/// The body of an `async fn` is compiled again in each crate that awaits it. The trait boxes the future, so that it
/// is compiled here alone, and an edit to a page or a command does not rebuild all that lies beneath.
macro_rules! delegate {
    ($(
        $(#[$doc:meta])*
        fn $name:ident($($argument:ident: $kind:ty),* $(,)?) -> $output:ty => $($method:ident).+;
    )*) => {$(
        $(#[$doc])*
        pub async fn $name(&self, $($argument: $kind),*) -> $output {
            #[async_trait]
            trait Boxed {
                async fn call(&self, $($argument: $kind),*) -> $output;
            }

            #[async_trait]
            impl Boxed for Components {
                async fn call(&self, $($argument: $kind),*) -> $output {
                    self.$($method).+($($argument),*).await
                }
            }

            self.0.call($($argument),*).await
        }
    )*};
}

impl Service {
    pub async fn open(database: &Database, settings: Settings) -> Result<Self> {
        Ok(Self(Arc::new(Components::open(database, settings).await?)))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.context.settings
    }

    pub fn methodologies(&self) -> &Methodologies {
        &self.0.context.methodologies
    }

    pub fn fleet_settings(&self) -> Arc<Fleet> {
        self.0.fleet.fleet_settings()
    }

    /// How many probes this process has stored.
    pub fn probes_stored(&self) -> u64 {
        self.0.probing.probes_stored()
    }

    /// The same, as far as `viewer` may know.
    pub fn probes_shown_to(&self, viewer: Viewer) -> u64 {
        self.0.probing.probes_shown_to(viewer)
    }

    /// Says where people reach this index, so that alerts can link to it.
    pub fn set_base_url(&self, url: String) {
        self.0.fleet.set_base_url(url);
    }

    pub fn open_snapshot(&self, day: Date) -> Result<std::fs::File> {
        self.0.snapshots.open_snapshot(day)
    }

    /// Writes the cache if that is due, and closes the database.
    pub async fn close(&self) {
        self.0.close().await;
    }

    /// Keeps the read model, its text index and its embeddings ready, until `stop`.
    pub async fn follow(self, stop: CancellationToken) {
        self.0.follow(&stop).await;
    }

    /// Every match, as of one moment, with its signals.
    pub async fn export(
        &self,
        query: &Query,
        viewer: Viewer,
    ) -> Result<impl ExactSizeIterator<Item = AgentSummary> + Send + use<>> {
        let (hits, boards) = self.0.export(query, viewer).await?;
        Ok(hits.into_iter().map(move |hit| AgentSummary::exported(&hit, &boards)))
    }

    /// Every match on a board, in its order and as of one moment.
    pub async fn export_board(
        &self,
        board: &str,
        query: &Query,
        viewer: Viewer,
    ) -> Result<impl ExactSizeIterator<Item = (BoardLine, AgentSummary)> + Send + use<>> {
        let lines = self.0.whole_board(board, query, viewer).await?;
        Ok(lines.into_iter().map(|(line, entry)| (line, AgentSummary::of(&entry))))
    }

    delegate! {
        /// Runs the recurring jobs until `stop`, then hands back their leases. Probing is [`Service::run_probes`].
        fn run_jobs(stop: &CancellationToken) -> () => run_jobs;
        /// Probes an agent out of turn, to update its status.
        fn recheck(agent: &str, viewer: Viewer) -> Result<AgentStatus> => recheck;
        /// Only its owner can read the file, and it appears only when it is whole. Returns how many rows it has.
        fn backup(file: &Path) -> Result<u64> => backup;
    }

    // Finding agents.
    delegate! {
        fn agents(query: &Query, viewer: Viewer) -> Result<AgentList> => directory.agents;
        /// Which agent to use for a task now, and which if that fails.
        fn route(query: &Query, viewer: Viewer) -> Result<Route> => routes.route;
        /// One tool or skill of an agent, in full.
        fn tool(agent: &str, tool: &str, viewer: Viewer) -> Result<Skill> => routes.tool;
        /// Whether a question would be answered now, without a wait for the index to load.
        fn is_ready() -> bool => directory.is_ready;
        /// Loads the model that the settings name, if any. Until then, text is matched by its words alone.
        fn load_model() -> Result<()> => directory.load_model;
        /// Gives every text its vectors now, for a caller that will not be running later.
        fn embed_all(progress: Progress<'_>) -> Result<()> => directory.embed_all;
        /// The same for those that are stored, and for as many others as `patience` allows.
        fn embed_within(patience: Duration, progress: Progress<'_>) -> Result<()> => directory.embed_within;
    }

    // One agent, or the whole index.
    delegate! {
        /// An agent with the reason for every number.
        fn explain(agent: &str, viewer: Viewer) -> Result<AgentDetail> => reports.explain;
        fn summary(agent: &str, viewer: Viewer) -> Result<AgentSummary> => reports.summary;
        /// Those that have exactly this name, whatever its case.
        fn agents_named(name: &str, limit: usize, viewer: Viewer) -> Result<Vec<Named>> => reports.agents_named;
        fn status(agent: &str, viewer: Viewer) -> Result<AgentStatus> => reports.status;
        fn capabilities(agent: &str, viewer: Viewer) -> Result<Capabilities> => reports.capabilities;
        fn history(agent: &str, viewer: Viewer) -> Result<AgentHistory> => reports.history;
        /// The operator's own agents have 400 days to choose from.
        fn history_within(agent: &str, range: &TimeRange, viewer: Viewer) -> Result<AgentHistory> => reports.history_within;
        fn fleet_history(filter: &MemberFilter, range: &TimeRange, viewer: Viewer) -> Result<FleetHistory> => reports.fleet_history;
        /// The same as `history`, with its probes alone.
        fn uptime(agent: &str, viewer: Viewer) -> Result<AgentHistory> => reports.uptime;
        /// Agents side by side, in the order given.
        fn compare(agents: &[String], viewer: Viewer) -> Result<Comparison> => reports.compare;
        fn stats(viewer: Viewer) -> Result<Stats> => reports.stats;
        /// The same of the agents that match, with the shares of them that work.
        fn census(query: &Query, by: Option<CensusKey>, viewer: Viewer) -> Result<Census> => census.census;
        /// The commonest first, with how many agents have each.
        fn common_capabilities(viewer: Viewer) -> Result<Vec<(String, u64)>> => reports.common_capabilities;
        fn report_outcome(outcome: CallReport, viewer: Viewer) -> Result<Receipt> => feedback.report_outcome;
    }

    // Boards.
    delegate! {
        /// A board: the ranked agents, then those that still lack evidence. Filters leave each its rank.
        fn ranking(board: &str, query: &Query, viewer: Viewer) -> Result<Ranking> => rankings.ranking;
        /// Every methodology in full, with how many agents it tracks and ranks now.
        fn describe_methodologies(viewer: Viewer) -> Result<Vec<MethodologyView>> => rankings.describe_methodologies;
        fn describe_methodology(name: &str, viewer: Viewer) -> Result<MethodologyView> => rankings.describe_methodology;
        /// In the order of the ranking's agents.
        fn recent_scores(ranking: &Ranking) -> Result<Vec<RecentScores>> => rankings.recent_scores;
        /// Among those that had a rank then and have one now.
        fn movers(board: &str, query: MoverQuery, viewer: Viewer) -> Result<Movers> => rankings.movers;
        /// A board as it last stood on a day, or on the nearest before it that was kept.
        fn ranking_on(board: &str, date: Date, query: DayQuery, viewer: Viewer) -> Result<PastRanking>
            => rankings.ranking_on;
        /// An agent's scores with their breakdown, by the facts and definitions of that day.
        fn explain_on(agent: &str, date: Date, viewer: Viewer) -> Result<PastAgent> => rankings.explain_on;
        fn change(agent: &str, query: ChangeQuery, viewer: Viewer) -> Result<ScoreChange> => rankings.change;
        /// The first `limit` by `methodology`, beside their places on the board `base`.
        fn reweigh(methodology: Methodology, base: &str, limit: usize, viewer: Viewer) -> Result<Reweighing>
            => rankings.reweigh;
        fn forecast(agent: &str, query: ForecastQuery, viewer: Viewer) -> Result<Forecast> => rankings.forecast;
        fn backtest(board: &str, query: BacktestQuery, viewer: Viewer) -> Result<Backtest> => rankings.backtest;
        fn validation_samples(viewer: Viewer) -> Result<Vec<ValidationSample>> => rankings.validation_samples;
        /// Keeps every board as it stands, as that of the day of `now`.
        fn record_boards(now: Timestamp) -> Result<()> => rankings.record_boards;
    }

    // Getting agents and signals in.
    delegate! {
        fn add(addition: Addition, viewer: Viewer) -> Result<AgentSummary> => ingest.add;
        /// Adds an agent of the operator's, or changes the `existing` one, which keeps its history even at another URL.
        fn save_own(existing: Option<&str>, own: OwnAgent, viewer: Viewer) -> Result<AgentSummary> => ingest.save_own;
        /// Takes an agent out of the fleet. What others list of it stays, which is not so when it is removed.
        fn release_own(agent: &str, viewer: Viewer) -> Result<()> => ingest.release_own;
        /// Probes a URL once as the operator's own, and stores nothing.
        fn try_own(url: EndpointUrl, protocol: Option<Protocol>, viewer: Viewer) -> Result<CheckReport> => ingest.try_own;
        /// Where an agent of the operator's can be changed.
        fn defined_in(agent: &str, viewer: Viewer) -> Result<Option<DefinedIn>> => ingest.defined_in;
        /// Returns the agent as it last was.
        fn remove(agent: &str, viewer: Viewer) -> Result<AgentSummary> => ingest.remove;
        /// Makes `others` part of `survivor`, whose id, handle and description stand. Theirs then lead to it.
        fn merge(survivor: &str, others: &[String], viewer: Viewer) -> Result<AgentSummary> => ingest.merge;
        /// Sets one of an agent's listings apart for good. With none named, undoes the operator's merges and splits of it.
        fn split(agent: &str, listing: Option<&str>, viewer: Viewer) -> Result<Parts> => ingest.split;
        fn import(files: Vec<ImportFile>, options: ImportOptions, progress: Progress<'_>) -> Result<Vec<ImportReport>>
            => ingest.import;
        /// Lists the catalog's agents, and retires those that it no longer has. A bad file changes nothing.
        fn load_catalog() -> Result<usize> => ingest.load_catalog;
        /// Crawls now, first waiting for any other process that is doing so. `full` reads everything
        /// again, rather than only what changed.
        fn crawl(source: &SourceSettings, full: bool, progress: Progress<'_>) -> Result<CrawlReport> => ingest.crawl;
        /// Collects what is due now, first waiting for any other process that is doing so. `full` asks about everything.
        fn collect(collector: &CollectorSettings, full: bool, progress: Progress<'_>) -> Result<CollectReport>
            => ingest.collect;
        fn sources(viewer: Viewer) -> Result<SourceList> => ingest.sources;
        /// A blocked host is never contacted, and its endpoints stay out of the index whoever lists them.
        fn set_blocked(host: Host, blocked: bool, viewer: Viewer) -> Result<BlockChange> => blocker.set_blocked;
        fn blocks(viewer: Viewer) -> Result<BlockList> => blocker.blocks;
    }

    // Probing.
    delegate! {
        /// Probes the named agents now, or all of them. The verdicts count as scheduled ones do.
        fn probe(agents: &[String], progress: Progress<'_>, stop: &CancellationToken) -> Result<SweepReport>
            => probing.probe;
        /// Probes whatever falls due, until `stop`. It does not need the read model.
        fn run_probes(stop: &CancellationToken) -> () => probing.run_probes;
        /// Installs the named agents' packages and starts each in a sandbox, whether or not `packages.enabled` is set.
        fn test_packages(agents: &[String], progress: Progress<'_>) -> Result<PackageReport> => packages.test;
        fn endpoints_scheduled() -> Result<u64> => probing.endpoints_scheduled;
        /// Waits until no booked re-check is running.
        fn finish_rechecks() -> () => probing.finish_rechecks;
    }

    // The operator's own agents.
    delegate! {
        /// The operator's own agents, the troubled first, and their incidents.
        fn fleet(viewer: Viewer) -> Result<FleetView> => fleet.fleet;
        /// The same for some of them, with whether their probes are on time. `range` and `paging` are of the incidents.
        fn fleet_status(filter: &MemberFilter, range: &TimeRange, paging: Paging, viewer: Viewer) -> Result<FleetStatus> => fleet.status;
        fn incident(id: i64, viewer: Viewer) -> Result<Incident> => fleet.incident;
        /// `by` is who writes it.
        fn add_note(incident: i64, request: NoteRequest, by: &str, viewer: Viewer) -> Result<Incident> => fleet.add_note;
        /// A month's uptime, outages and latency.
        fn report(filter: &MemberFilter, query: ReportQuery, viewer: Viewer) -> Result<FleetReport> => fleet.report;
        /// The MCP servers that the policy allows, as a client's settings.
        fn client_config(format: SettingsFormat, filter: &MemberFilter, viewer: Viewer) -> Result<ClientConfig> => fleet.client_config;
        /// Lists the settings' agents. `is_whole` also retires those that earlier settings had and these do not.
        fn list_fleet(is_whole: bool) -> Result<()> => fleet.list_fleet;
        /// Puts new settings in force, unless a secret of theirs cannot be read.
        fn reload_fleet(fleet: Fleet, lists: bool) -> Result<()> => fleet.reload_fleet;
        /// Their first page.
        fn versions(agent: &str, viewer: Viewer) -> Result<VersionList> => fleet.versions;
        fn version_page(agent: &str, query: VersionQuery, viewer: Viewer) -> Result<VersionList> => fleet.version_page;
        /// The version with that id or number, or else what is current. Naming one is safer, since it may have changed again.
        fn approve(agent: &str, version: Option<i64>, viewer: Viewer) -> Result<VersionList> => fleet.approve;
        /// Approves or rejects a version, and records that `by` did.
        fn review(agent: &str, decision: Decision, request: ReviewRequest, by: &str, viewer: Viewer) -> Result<VersionList> => fleet.review;
        /// A page, and the cursor of the next. `name` narrows it to one server.
        fn registry(
            name: Option<&str>,
            query: RegistryQuery,
            viewer: Viewer,
        ) -> Result<(Vec<RegistryEntry>, Option<String>)> => fleet.registry;
    }

    // Alerts, and holding them back.
    delegate! {
        /// The latest 100, newest first.
        fn alerts(viewer: Viewer) -> Result<Vec<Alert>> => fleet.alerts;
        fn alert_page(filter: &MemberFilter, range: &TimeRange, paging: Paging, viewer: Viewer) -> Result<AlertPage> => fleet.alert_page;
        /// Whether each channel's latest message arrived.
        fn channels(viewer: Viewer) -> Result<Vec<ChannelStatus>> => alerting.channel_statuses;
        /// Sends a test to the channels that are named, or to all.
        fn test_channels(names: &[String]) -> Result<Vec<ChannelStatus>> => alerting.test;
        /// `by` is who asks.
        fn silence(request: SilenceRequest, by: &str, viewer: Viewer) -> Result<SilenceList> => fleet.silence;
        /// Those that are in force.
        fn silences(filter: &MemberFilter, viewer: Viewer) -> Result<SilenceList> => fleet.silences;
        /// Those that windows of maintenance will open within some time, the earliest first.
        fn planned_silences(within: Duration, viewer: Viewer) -> Result<SilenceList> => fleet.planned_silences;
        /// Gives those that it ended.
        fn end_silences(filter: &MemberFilter, viewer: Viewer) -> Result<SilenceList> => fleet.end_silences;
    }

    // Logins.
    delegate! {
        /// For an agent of the operator's, or for any URL.
        fn begin_login(target: &str, request: LoginRequest) -> Result<PendingLogin> => fleet.begin_login;
        /// `redirect` is where the browser was sent.
        fn finish_login(pending: PendingLogin, redirect: Url) -> Result<FinishedLogin> => logins.finish;
        /// A current token for a URL that someone has logged in to.
        fn login_token(url: &EndpointUrl) -> Result<Option<String>> => fleet.login_token;
        /// Says whether there was a login.
        fn log_out(target: &str) -> Result<bool> => fleet.log_out;
    }

    // The ledger.
    delegate! {
        fn ledger() -> Result<LedgerSummary> => ledger.summary;
        /// Takes a signed message into the log, or refuses it and changes nothing.
        fn submit(signed: Signed, viewer: Viewer) -> Result<Acknowledgement> => ledger.submit;
        /// Lists an agent at once. Until its wallet signs, the listing has no owner and replaces nothing.
        fn register(registration: Registration, viewer: Viewer) -> Result<Registered> => ledger.register;
        /// The same, in the place of the unsigned listing whose correction key is `corrects`, if one is given.
        fn register_details(wallet: Option<Wallet>, details: Details, corrects: Option<&str>, viewer: Viewer) -> Result<Registered>
            => ledger.register_details;
        /// What a wallet has signed. Failing that, what was registered for it at `endpoint`, which signing takes over.
        fn standing_registration(wallet: Wallet, endpoint: Option<EndpointUrl>, viewer: Viewer) -> Result<StandingRegistration>
            => ledger.standing_registration;
        /// The listing that a correction key is for, while it has no owner.
        fn correctable(key: &str, viewer: Viewer) -> Result<StandingRegistration> => ledger.correctable;
        /// A statement for this index, good for an hour.
        fn message_to_sign(wallet: Wallet, act: Act) -> Result<String> => ledger.message_to_sign;
        fn verify_registration(answer: Answered, viewer: Viewer) -> Result<Acknowledgement>
            => ledger.verify_registration;
        fn task(id: Digest, viewer: Viewer) -> Result<TaskView> => ledger.task;
        fn tasks(query: TaskQuery, viewer: Viewer) -> Result<TaskList> => ledger.tasks;
        /// The call that cites a task's worker on the chain that is followed.
        fn citation_transaction(id: Digest) -> Result<Transaction> => ledger.citation_transaction;
        /// Of a wallet, or of an agent's owner.
        fn reputation(name: &str, viewer: Viewer) -> Result<ReputationView> => ledger.reputation;
        /// The agents with the most weight of citations in the last week.
        fn trending(viewer: Viewer) -> Result<Vec<(AgentSummary, u64)>> => ledger.trending;
        /// Reads the confirmed blocks that are new. What it has stored when it fails stays.
        fn follow_chain() -> Result<ChainReport> => ledger.follow_chain;
        /// The next few thousand, and none at the end.
        fn ledger_lines(after: u64) -> Result<Vec<String>> => log.lines_after;
        /// Writes down the expiry of every task that is overdue.
        fn expire_tasks() -> Result<()> => log.expire_tasks;
    }

    // Snapshots and upkeep.
    delegate! {
        /// Of the agents that `viewer` sees. The file appears only when it is whole.
        fn snapshot(path: &Path, viewer: Viewer) -> Result<Summary> => snapshots.snapshot;
        fn snapshots() -> Result<SnapshotList> => snapshots.snapshots;
        /// Makes the public snapshot of the day of `now` unless that is done, and drops the oldest.
        fn publish(now: Timestamp) -> Result<()> => snapshots.publish;
        /// Only into an empty index, or to finish the import of the same file. Nothing is stored unless it verifies.
        fn import_snapshot(
            path: &Path,
            key: Option<assay_ledger::Wallet>,
            dry_run: bool,
            progress: Progress<'_>,
        ) -> Result<Tally> => snapshots.import_snapshot;
        /// Drops what has aged out, moves on the windows that no probe has moved for a day, and keeps the day's boards.
        fn run_maintenance(now: Timestamp) -> Result<()> => maintenance.run;
        /// It goes by a time only once the clock has been past that for a day, so a leap that is put right costs nothing.
        fn prune(now: Timestamp) -> Result<()> => maintenance.prune;
    }

    // Tokens.
    delegate! {
        /// Makes the operator's first token, unless there is an operator's.
        fn first_token() -> Result<Option<String>> => access.first_token;
        /// Makes that one anew, and ends the one before.
        fn replace_token() -> Result<String> => access.replace_token;
        fn create_token(name: &str, role: Role) -> Result<String> => access.create_token;
        fn tokens() -> Result<Vec<TokenView>> => access.tokens;
        fn revoke_token(name: &str) -> Result<TokenView> => access.revoke_token;
        fn viewer_with(token: &str) -> Result<Viewer> => access.viewer_with;
        /// What is recorded of whoever acts with it.
        fn token_name(token: &str) -> Result<Option<String>> => access.token_name;
    }
}

impl Components {
    fn open(database: &Database, settings: Settings) -> BoxFuture<'_, Result<Self>> {
        Box::pin(async { Ok(Self::new(Context::open(database, settings).await?)) })
    }

    async fn run_jobs(&self, stop: &CancellationToken) {
        // On a task of their own, so that no crawl or board can delay an alert.
        let mut of_fleet = JoinSet::new();
        of_fleet.spawn(jobs::run_for_fleet(
            self.fleet.clone(),
            self.alerting.clone(),
            self.leases.clone(),
            stop.clone(),
        ));
        jobs::run(jobs::all(self), &self.leases, stop).await;
        of_fleet.join_all().await;
    }

    async fn recheck(&self, agent: &str, viewer: Viewer) -> Result<AgentStatus> {
        self.probing.recheck(agent, viewer).await?;
        self.reports.status(agent, viewer).await
    }

    async fn backup(&self, file: &Path) -> Result<u64> {
        backup::backup(&self.context.store, file).await
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.directory.close().await;
            self.context.store.close().await;
        })
    }

    fn follow<'a>(&'a self, stop: &'a CancellationToken) -> BoxFuture<'a, ()> {
        Box::pin(self.directory.follow(stop))
    }

    fn whole_board<'a>(
        &'a self,
        board: &'a str,
        query: &'a Query,
        viewer: Viewer,
    ) -> BoxFuture<'a, Result<WholeBoard>> {
        Box::pin(self.rankings.whole_board(board, query, viewer))
    }

    fn export<'a>(&'a self, query: &'a Query, viewer: Viewer) -> BoxFuture<'a, Result<(Vec<Hit>, Arc<Boards>)>> {
        Box::pin(async move { Ok((self.directory.export(query, viewer).await?, self.rankings.boards().await?)) })
    }
}
