//! Every setting.

use super::values::{
    self, ADDRESS, CONTACT, COUNT, FLAG, HOSTS, JSON_OBJECT, LEVEL, NAME_SERVERS, PATH, PATHS, PAUSE, POINTS, POSITIVE,
    RANGES, RATE, SECRET_PLACE, SECRET_URL, SHARE, SIZE, TEXT, TIME, URL, URL_OR_PLACE, WALLET, WALLETS, WORDS,
};
use super::{Config, PREFIX};

type Setter = Box<dyn Fn(&mut Config, &str) -> Result<(), String>>;

pub struct Key {
    pub name: String,
    pub help: String,
    pub show: Box<dyn Fn(&Config) -> String>,
    pub(super) set: Setter,
}

impl Key {
    pub fn variable(&self) -> String {
        format!("{PREFIX}{}", self.name.to_ascii_uppercase().replace(['.', '-'], "_"))
    }
}

macro_rules! key {
    ($name:expr, $kind:ident, $($field:ident $([$index:expr])?).+, $help:expr) => {
        Key {
            name: $name.to_string(),
            help: $help.to_string(),
            show: Box::new(move |config| ($kind.show)(&config.$($field $([$index])?).+)),
            set: Box::new(move |config, text| ($kind.read)(text).map(|value| config.$($field $([$index])?).+ = value)),
        }
    };
}
pub(super) use key;

/// `config` says which sources there are.
pub fn all_keys(config: &Config) -> Vec<Key> {
    let database = Key {
        name: "db".to_owned(),
        help: "A SQLite file, or a postgres:// URL.".to_owned(),
        show: Box::new(|config| values::shown(&config.chosen_database())),
        set: Box::new(|config, text| text.parse().map(|database| config.db = Some(database))),
    };
    let general = [
        database,
        key!("listen", ADDRESS, listen, "Where to serve."),
        key!("public_url", URL, server.public_url, "Where users reach the server, if that is through a reverse proxy."),
        key!(
            "trusted_proxies",
            RANGES,
            server.trusted_proxies,
            "Reverse proxies whose `X-Forwarded-For` names the client."
        ),
        key!("hosts", HOSTS, server.hosts, "Its other names, such as an ingress's and a Kubernetes Service's."),
        key!(
            "operator_token",
            SECRET_PLACE,
            service.operator_token,
            "Where a token of the operator's is kept: `env:VARIABLE` or `file:PATH`."
        ),
        key!(
            "read_token",
            SECRET_PLACE,
            service.read_token,
            "Where to read a token that sees everything and changes nothing."
        ),
        key!(
            "login_key",
            SECRET_PLACE,
            service.login_key,
            "Where to read the key that encrypts logins. Unset, it is `assay/login.key` in the user's folder of settings."
        ),
        key!("log", LEVEL, log, "How much to log: error, warn, info, debug or trace."),
        key!("log_json", FLAG, log_json, "Log a line of JSON for each event."),
        key!("private", FLAG, server.private, "Every read needs a token."),
        key!(
            "registry.readers",
            RANGES,
            server.registry_readers,
            "Addresses that may read `/v0.1/servers` whole with no token."
        ),
        key!(
            "registry.origins",
            WORDS,
            server.registry_origins,
            "The origins of the editors that may read it from there."
        ),
        key!(
            "offline",
            FLAG,
            service.net.policy.offline,
            "Contact nothing but loopback. No name is looked up, unless all `name_servers` are there."
        ),
        key!(
            "name_servers",
            NAME_SERVERS,
            service.net.name_servers,
            "The DNS servers that probes, crawls and other HTTP requests use. Unset, they are the system's."
        ),
        key!("allow", RANGES, service.net.policy.allow, "Private ranges that strangers' URLs may reach."),
        key!(
            "contact",
            CONTACT,
            service.net.contact,
            "An e-mail address or URL, sent in the user agent so that hosts can reach you."
        ),
        key!(
            "trust_proxy",
            FLAG,
            service.net.trust_proxy,
            "Hand strangers' host names to the proxy without resolving and checking them."
        ),
        key!(
            "public_sources",
            FLAG,
            service.public_sources,
            "Crawl the public registries, and collect public signals. With a fleet it is off unless set."
        ),
        key!(
            "search.model",
            TEXT,
            service.model,
            "Search by meaning too, with this model: a name such as all-MiniLM-L6-v2, or a folder."
        ),
        key!("search.hub_url", URL, service.model_hub, "A mirror of the model hub to download it from."),
        key!(
            "all_sources",
            FLAG,
            service.all_sources,
            "Crawl every public source, and collect signals for crawled agents too."
        ),
        Key {
            name: "catalog.built_in".to_owned(),
            help: "List the agents of the built-in catalog. Unset, it follows `public_sources`.".to_owned(),
            show: Box::new(|config| config.service.uses_built_in_catalog().to_string()),
            set: Box::new(|config, text| (FLAG.read)(text).map(|on| config.service.built_in_catalog = Some(on))),
        },
        key!("catalog.files", PATHS, service.catalog_files, "Catalog files of your own, which add to it or change it."),
        key!(
            "methodology.files",
            PATHS,
            service.methodology_files,
            "Methodologies of your own, each of which gets a board."
        ),
        key!(
            "snapshots.folder",
            PATH,
            service.snapshots.folder,
            "Where daily snapshots are kept. Unset, it is beside a SQLite file, or in the data folder."
        ),
        key!("snapshots.keep", COUNT, service.snapshots.keep, "How many are kept. With 0 none is made."),
        key!("snapshots.delay", TIME, service.snapshots.delay, "How long a server runs before it makes one."),
        key!(
            "cache.enabled",
            FLAG,
            service.cache.enabled,
            "Whether the index is kept ready in a file, for a quick start."
        ),
        key!(
            "cache.folder",
            PATH,
            service.cache.folder,
            "Where that file is kept. Unset, it is beside a SQLite file, or in the user's folder of caches."
        ),
        key!("cache.min_agents", COUNT, service.cache.min_agents, "A smaller index has none."),
        key!("crawl.interval", TIME, service.crawl_interval, "How often each source is crawled."),
        key!(
            "crawl.retry",
            TIME,
            service.crawl_retry,
            "The wait after a failed crawl or collection. It about doubles each time, up to an hour."
        ),
        key!("probe.interval", TIME, service.probe_interval, "How often each endpoint is probed."),
        key!(
            "probe.host_interval",
            PAUSE,
            service.host_interval,
            "The pause between probes of a stranger's domain. Unset, 1s, and none on loopback."
        ),
        key!(
            "probe.domain_budget",
            POSITIVE,
            service.domain_budget,
            "The most probes of a stranger's domain in one interval. The endpoints of a larger one take turns."
        ),
        key!("pace_loopback", FLAG, service.pace_loopback, "Pace requests to loopback as to other hosts, to rehearse."),
        key!(
            "crawl.accept_losses",
            FLAG,
            service.accept_losses,
            "Store a source's entries even when they have all lost a field, such as their endpoints."
        ),
        key!(
            "probe.concurrency",
            POSITIVE,
            service.probe_concurrency,
            "How many probes run at once. Your own agents have as many again."
        ),
        key!(
            "probe.fleet_concurrency",
            POSITIVE,
            service.fleet_concurrency,
            "The most probes of your own agents that may be under way, with those that hang."
        ),
        key!("probe.rate", POSITIVE, service.probe_rate, "The most probes that one process begins in a second."),
        key!("probe.message", TEXT, service.call.message, "Send this real message to every A2A agent, and time that."),
        key!("probe.tool", TEXT, service.call.tool, "Call this tool on every MCP server that lists it, and time that."),
        key!("probe.arguments", JSON_OBJECT, service.call.arguments, "That tool's arguments, as JSON text."),
        key!(
            "packages.enabled",
            FLAG,
            service.packages.enabled,
            "Install strangers' npm and PyPI packages, and start each in a sandbox."
        ),
        key!("packages.interval", TIME, service.packages.interval, "How often an unchanged package is tested again."),
        key!("packages.pause", TIME, service.packages.pause, "The pause between two installs."),
        key!(
            "packages.npm_registry",
            URL,
            service.packages.npm_registry,
            "Unset, it is `npm_config_registry`, or else npm's own."
        ),
        key!(
            "packages.pypi_index",
            URL,
            service.packages.pypi_index,
            "Unset, it is `PIP_INDEX_URL`, or else pip's own."
        ),
        key!(
            "packages.folder",
            PATH,
            service.packages.folder,
            "Where they are installed. Unset, it is in the user's cache folder."
        ),
        key!(
            "packages.cache_size",
            SIZE,
            service.packages.cache_size,
            "The downloads are cleared when they reach this size."
        ),
        key!(
            "packages.install_time",
            TIME,
            service.packages.install_time,
            "The longest that a step of an install may take."
        ),
        key!("packages.memory", SIZE, service.packages.caps.memory, "The most memory that a sandbox may use."),
        key!(
            "packages.processes",
            POSITIVE,
            service.packages.caps.processes,
            "The most processes and threads that it may have."
        ),
        key!("packages.disk", SIZE, service.packages.caps.disk, "The most that it may write."),
        key!(
            "policy.tags",
            WORDS,
            service.fleet.policy.tags,
            "Allow only your own agents that have one of these tags."
        ),
        key!(
            "policy.min_score",
            POINTS,
            service.fleet.policy.min_score,
            "Withdraw an agent under this operational score."
        ),
        key!(
            "policy.min_uptime",
            SHARE,
            service.fleet.policy.min_uptime,
            "Withdraw an agent whose uptime is under this share."
        ),
        key!(
            "policy.approved_only",
            FLAG,
            service.fleet.policy.approved_only,
            "Or whose latest change is not approved."
        ),
        key!(
            "policy.working_credentials",
            FLAG,
            service.fleet.policy.working_credentials,
            "Or whose credentials do not get a probe in."
        ),
        key!(
            "policy.approve_additive",
            FLAG,
            service.fleet.policy.approve_additive,
            "Approve a change that only adds, as it is seen."
        ),
        key!(
            "alerts.heartbeat_url",
            URL_OR_PLACE,
            service.fleet.alerts.heartbeat_url,
            "A dead man's switch to ping while the fleet is probed on time, or where its URL is kept."
        ),
        key!("alerts.heartbeat_interval", TIME, service.fleet.alerts.heartbeat_interval, "How often it is pinged."),
        key!("alerts.late", TIME, service.fleet.alerts.late, "How far past its turn a probe of the fleet may be."),
        key!("alerts.webhook_url", SECRET_URL, service.fleet.alerts.webhook_url, "Where alerts are posted as JSON."),
        key!(
            "alerts.webhook_secret",
            SECRET_PLACE,
            service.fleet.alerts.webhook_secret,
            "What signs them: `env:VARIABLE` or `file:PATH`."
        ),
        key!(
            "alerts.slack_url",
            SECRET_PLACE,
            service.fleet.alerts.slack_url,
            "Where the URL of a Slack-compatible webhook is, in the same way."
        ),
        key!(
            "alerts.after",
            POSITIVE,
            service.fleet.alerts.after,
            "How many probes in a row open an incident, or close it."
        ),
        key!("alerts.slow", TIME, service.fleet.alerts.slow, "A timed call that takes longer is slow."),
        key!("alerts.unmeasured", TIME, service.fleet.alerts.unmeasured, "How long an agent may go unmeasured."),
        key!(
            "alerts.certificate",
            TIME,
            service.fleet.alerts.certificate,
            "How long before it expires a certificate is told of."
        ),
        key!(
            "ledger.anchors",
            WALLETS,
            service.ledger.anchors,
            "Wallets that are trusted. With any, only they and those whom they reach are believed."
        ),
        key!(
            "ledger.repository_url",
            URL,
            service.ledger.repository_url,
            "Where a repository's proof of a claim is read, in place of GitHub."
        ),
        key!(
            "chain.rpc_url",
            SECRET_URL,
            service.ledger.rpc_url,
            "A node of the EVM chain whose ERC-8004 events are followed."
        ),
        key!("chain.identity_registry", WALLET, service.ledger.identity_registry, "The identity registry's address."),
        key!(
            "chain.reputation_registry",
            WALLET,
            service.ledger.reputation_registry,
            "The reputation registry's address."
        ),
        key!(
            "chain.from_block",
            COUNT,
            service.ledger.from_block,
            "The first block to read, which should be that of their deployment."
        ),
        key!(
            "chain.confirmations",
            COUNT,
            service.ledger.confirmations,
            "How many blocks must follow an event before it is read."
        ),
        key!("chain.interval", TIME, service.ledger.chain_interval, "How often the node is asked."),
        key!(
            "limits.reply_size",
            SIZE,
            service.probe_limits.reply.bytes,
            "The largest probed reply, after decompression."
        ),
        key!("limits.reply_time", TIME, service.probe_limits.reply.time, "The longest wait for one probed reply."),
        key!("limits.probe_time", TIME, service.probe_limits.time, "The longest whole probe."),
        key!("limits.tools", POSITIVE, service.probe_limits.tools, "The most tools that are read from one server."),
        key!("limits.redirects", COUNT, service.net.max_redirects, "The most redirects that one request follows."),
        key!("limits.page_size", SIZE, service.page_limits.bytes, "The largest registry page."),
        key!("limits.page_time", TIME, service.page_limits.time, "The longest wait for one registry page."),
        key!("limits.request_size", SIZE, server.request_size, "The largest request body that the server reads."),
        key!(
            "limits.request_memory",
            SIZE,
            server.request_memory,
            "The most that all request bodies of over 16 KiB may take together. Further ones wait."
        ),
        key!(
            "limits.connections",
            POSITIVE,
            server.connections,
            "The most clients' connections, and never over half of the open files allowed. Further ones wait."
        ),
        key!(
            "limits.request_time",
            TIME,
            server.request_time,
            "The longest wait for the head of a request, for its body, and on Linux for a client to go on reading."
        ),
        key!(
            "limits.requests_per_minute",
            RATE,
            server.requests_per_minute,
            "For each client but the operator; 0 is no limit."
        ),
        key!(
            "limits.costly_requests_per_minute",
            RATE,
            server.costly_requests_per_minute,
            "How many reports, re-checks, registrations and exports one client may ask for in a minute."
        ),
        key!(
            "limits.events_per_minute",
            RATE,
            server.events_per_minute,
            "How many signed messages one client may send to the ledger in a minute."
        ),
        key!(
            "limits.registrations",
            RATE,
            service.ledger.registrations,
            "Strangers' registrations and claims in an hour; 0 takes none."
        ),
        key!(
            "limits.registrations_per_domain",
            RATE,
            service.ledger.registrations_per_domain,
            "Those of them that may name one domain."
        ),
    ];
    general
        .into_iter()
        .chain(config.service.sources.iter().enumerate().flat_map(|(at, source)| super::sources::keys(at, source)))
        .chain(config.service.collectors.iter().enumerate().flat_map(|(at, it)| super::sources::collector_keys(at, it)))
        .collect()
}
