//! Settings: the file, then `ASSAY_*` variables, then flags, all through one table of keys.

mod channels;
mod client_files;
mod file;
mod fleet;
mod keys;
mod maintenance;
mod sources;
mod table;
mod values;

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use assay_model::text;
use assay_store::Database;
use tracing::level_filters::LevelFilter;

pub use keys::{Key, all_keys};

use crate::cli::Global;
use crate::failure::Failure;
use crate::terminal;

const PREFIX: &str = "ASSAY_";
const CONFIG_VARIABLE: &str = "ASSAY_CONFIG";

pub struct Config {
    db: Option<Database>,
    pub listen: SocketAddr,
    pub log: LevelFilter,
    pub log_json: bool,
    /// The settings file that was read.
    pub file: Option<PathBuf>,
    pub service: assay_service::Settings,
    pub server: assay_server::Settings,
    /// Where each key that was set got its value.
    pub origins: BTreeMap<String, String>,
}

const USUAL_MODEL: &str = "all-MiniLM-L6-v2";

/// A command's own flags that stand for settings: the flag, its key and its value.
pub type SettingFlags = Vec<(&'static str, &'static str, Option<String>)>;

/// One key's value, as text, and where it was written.
struct Assignment {
    key: String,
    value: String,
    origin: String,
}

impl Config {
    pub fn load(global: &Global, flags: SettingFlags) -> Result<Self, Failure> {
        let named = global
            .config
            .clone()
            .or_else(|| std::env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from));
        let path = named.or_else(|| Some(PathBuf::from("assay.toml")).filter(|path| path.exists()));
        let mut assignments = path.as_deref().map(file::read).transpose()?.unwrap_or_default();
        let (mut config, flagged) = (Self::default(), from_flags(global, flags)?);
        sources::declare(&mut config, assignments.iter().chain(&flagged))?;
        let keys = all_keys(&config);
        assignments.extend(from_variables(&keys)?);
        assignments.extend(flagged);
        let mut fleet = fleet::take(&mut assignments)?;
        fleet.channels = channels::take(&mut assignments)?;
        fleet.maintenance = maintenance::take(&mut assignments, &fleet)?;
        fleet.client_files = client_files::take(&mut assignments)?;
        (config.service.fleet, config.file) = (fleet, path);
        config.service.public_sources = config.service.fleet.members.is_empty();

        for Assignment { key, value, origin } in assignments {
            let known = keys
                .iter()
                .find(|known| known.name == key)
                .ok_or_else(|| Failure::usage(format!("{origin}: {}", unknown_key(&key, &keys))))?;
            (known.set)(&mut config, value.trim())
                .map_err(|reason| Failure::usage(format!("{origin}: bad value for `{key}`: {reason}")))?;
            config.origins.insert(key, origin);
        }
        config.service.public_sources |= config.service.all_sources && !config.origins.contains_key("public_sources");
        Ok(config)
    }

    pub fn database(&self) -> Result<Database, Failure> {
        let database = self
            .chosen_database()
            .ok_or_else(|| Failure::usage("this user has no data folder; name a database with --db"))?;
        let is_loopback = |host: &str| {
            host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
        };
        match database.host().filter(|host| self.service.net.policy.offline && !is_loopback(host)) {
            Some(host) => Err(Failure::usage(format!("offline mode does not contact {host}, where the database is"))),
            None => Ok(database),
        }
    }

    /// Where people reach the index, if it is served at `address`.
    pub fn base_url(&self, address: SocketAddr) -> String {
        self.server.public_url.as_ref().map_or_else(|| crate::serving::links::base_url(address), |url| url.key())
    }

    fn chosen_database(&self) -> Option<Database> {
        self.db.clone().or_else(|| Some(Database::Sqlite(dirs::data_dir()?.join("assay").join("assay.db"))))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            db: None,
            listen: ([127, 0, 0, 1], 8080).into(),
            log: LevelFilter::INFO,
            log_json: false,
            file: None,
            service: Default::default(),
            server: Default::default(),
            origins: BTreeMap::new(),
        }
    }
}

fn unknown_key(typed: &str, keys: &[Key]) -> String {
    let names = || keys.iter().map(|key| key.name.as_str());
    // A key under the wrong table, or outside its own, is a likelier slip than a misspelling.
    let last_part = |name: &str| name.rsplit('.').next().map(str::to_owned);
    let misplaced = names().find(|name| last_part(name) == last_part(typed));
    let typed = text::excerpt(typed, 80);
    let source = typed.strip_prefix("sources.").and_then(|rest| rest.split_once('.')).map(|(source, _)| source);
    let known_sources = || names().filter_map(|name| name.strip_prefix("sources.")?.split('.').next());
    if let Some(source) = source.filter(|source| text::closest(source, known_sources()).is_none()) {
        return format!("unknown source `{source}`; to add it, set `sources.{source}.kind`, such as to mcp-registry");
    }
    match misplaced.filter(|name| !name.contains('.')).or(text::closest(&typed, names())).or(misplaced) {
        Some(meant) => format!("unknown setting `{typed}`; did you mean `{meant}`?"),
        None => format!("unknown setting `{typed}`; `assay settings` lists them"),
    }
}

fn from_variables(keys: &[Key]) -> Result<Vec<Assignment>, Failure> {
    let known: BTreeMap<String, &Key> = keys.iter().map(|key| (key.variable(), key)).collect();
    let mut assignments = Vec::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        let Some(suffix) = name.strip_prefix(PREFIX).filter(|_| name != CONFIG_VARIABLE && !value.is_empty()) else {
            continue;
        };
        if let Some(key) = known.get(&name) {
            let value = value.into_string().map_err(|_| Failure::usage(format!("{name} is not valid UTF-8")))?;
            assignments.push(Assignment { key: key.name.clone(), value, origin: name });
            continue;
        }
        if is_from_kubernetes(&name) {
            continue;
        }
        // Another program may have set it, so only a near miss is an error.
        let suffixes =
            known.keys().map(String::as_str).chain([CONFIG_VARIABLE]).filter_map(|known| known.strip_prefix(PREFIX));
        match text::closest(suffix, suffixes) {
            Some(meant) => {
                return Err(Failure::usage(format!("unknown variable {name}; did you mean {PREFIX}{meant}?")));
            }
            None => terminal::warning(&format!("{name} is not a setting, and is ignored")),
        }
    }
    Ok(assignments)
}

/// For a Service named `assay` or `assay-db`, every pod gets `ASSAY_SERVICE_HOST`, `ASSAY_DB_PORT` and their like.
fn is_from_kubernetes(variable: &str) -> bool {
    let mut services = ["_SERVICE_", "_PORT"].into_iter().filter_map(|mark| Some(variable.split_once(mark)?.0));
    services.any(|service| std::env::var_os(format!("{service}_SERVICE_HOST")).is_some())
}

fn from_flags(global: &Global, mut flags: SettingFlags) -> Result<Vec<Assignment>, Failure> {
    let assignment =
        |origin: &str, key: &str, value| Assignment { key: key.trim().to_owned(), value, origin: origin.to_owned() };
    // First, so that `--set` can name another model.
    let mut assignments =
        Vec::from_iter(global.semantic.then(|| assignment("--semantic", "search.model", USUAL_MODEL.to_owned())));
    for pair in &global.set {
        let (key, value) =
            pair.split_once('=').ok_or_else(|| Failure::usage("--set takes KEY=VALUE, such as probe.interval=5m"))?;
        assignments.push(assignment("--set", key, value.to_owned()));
    }
    flags.extend([
        ("--db", "db", global.db.clone()),
        ("--all-sources", "all_sources", global.all_sources.then(|| "true".to_owned())),
        ("--offline", "offline", global.offline.then(|| "true".to_owned())),
        ("--allow", "allow", (!global.allow.is_empty()).then(|| global.allow.join(","))),
        (
            "--verbose",
            "log",
            (global.verbose > 0).then(|| if global.verbose == 1 { "debug" } else { "trace" }.to_owned()),
        ),
    ]);
    assignments.extend(flags.into_iter().filter_map(|(flag, key, value)| Some(assignment(flag, key, value?))));
    Ok(assignments)
}
