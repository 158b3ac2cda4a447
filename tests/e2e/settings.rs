use crate::binary::Assay;

async fn value(assay: &Assay, flags: &str, key: &str) -> String {
    let listed = assay.json(&format!("settings {flags}")).await;
    listed["settings"].as_array().unwrap().iter().find(|setting| setting["key"] == key).unwrap()["value"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn flags_outrank_variables_which_outrank_the_file() {
    let mut assay = Assay::new().await;
    assay.write(
        "assay.toml",
        "\u{feff}allow = ['10.0.0.0/8', '::1']\r\n[probe]\r\ninterval = '5 minutes'\r\nconcurrency = 1_000\r\n",
    );
    assert_eq!(value(&assay, "", "probe.interval").await, "5m");
    assert_eq!(value(&assay, "", "probe.concurrency").await, "1000");
    assert_eq!(value(&assay, "", "allow").await, "10.0.0.0/8,::1/128");
    assay.variables.push(("ASSAY_PROBE_INTERVAL", "6m".into()));
    assert_eq!(value(&assay, "", "probe.interval").await, "6m");
    assert_eq!(value(&assay, "--set probe.interval=7m", "probe.interval").await, "7m");
}

#[tokio::test]
async fn a_source_with_its_own_address_stays_on_without_the_public_ones() {
    let assay = Assay::new().await;
    assay.write("assay.toml", "public_sources = false\n[sources.mcp-registry]\nurl = 'http://127.0.0.1:9/'\n");
    assert_eq!(
        [
            value(&assay, "", "sources.mcp-registry.enabled").await,
            value(&assay, "", "sources.a2aregistry.enabled").await
        ],
        ["true", "false"]
    );
}

#[tokio::test]
async fn a_bad_setting_gets_one_error_with_its_place_and_changes_nothing() {
    let mut assay = Assay::new().await;
    for (file, message) in [
        (
            "\n[probe]\nintervall = '5m'",
            "assay.toml, line 3: unknown setting `probe.intervall`; did you mean `probe.interval`?",
        ),
        ("[probe]\nlisten = '127.0.0.1:1'", "line 2: unknown setting `probe.listen`; did you mean `listen`?"),
        ("[sources.mcp_registry]\nurl = 'http://a.example'", "did you mean `sources.mcp-registry.url`?"),
        ("probe.interval = 30", "line 1: bad value for `probe.interval`: expected a length of time"),
        ("probe.interval = '0s'", "expected 100ms or more"),
        ("limits.reply_size = 'big'", "expected a size"),
        ("allow = ['10.0.0.0/33']", "expected a range"),
        ("db = 'mysql://root:hunter2@db/assay'", "starts with postgres://"),
        ("\ndb = \"postgres://root:hunter2@db", "line 2: not valid TOML"),
    ] {
        assay.write("assay.toml", file);
        let error = assay.refusal(2, "stats").await;
        assert!(error.contains(message) && !error.contains("hunter2"), "{error}");
    }
    assay.write("assay.toml", "");
    assert!(
        assay.refusal(2, "stats --config missing.toml").await.contains("cannot read the settings file missing.toml")
    );
    assay.variables.push(("ASSAY_OFLINE", "1".into()));
    assert_eq!(assay.refusal(2, "stats").await, "error: unknown variable ASSAY_OFLINE; did you mean ASSAY_OFFLINE?");
    assert!(!std::path::Path::new(&assay.database.address).exists());
}

#[tokio::test]
async fn a_database_password_is_never_shown() {
    assert_eq!(
        value(&Assay::new().await, "--db postgres://me:hunter2@db.example/assay", "db").await,
        "postgres://db.example/assay"
    );
}

#[tokio::test]
async fn offline_covers_the_database_too() {
    let error = Assay::new().await.refusal(2, "stats --db postgres://127.0.0.2.invalid/assay").await;
    assert_eq!(error, "error: offline mode does not contact 127.0.0.2.invalid, where the database is");
}

#[tokio::test]
async fn flags_before_and_after_a_commands_name_add_up_and_the_later_wins() {
    let (before, after) =
        ("--allow 10.1.0.0/16 --set probe.rate=7 --set contact=a@a.example", "--allow 10.2.0.0/16 --set probe.rate=9");
    let listed = Assay::new().await.json(&format!("{before} settings {after}")).await;
    let value = |key: &str| {
        listed["settings"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap()["value"].to_string()
    };
    assert_eq!([value("contact"), value("probe.rate")], ["\"a@a.example\"", "\"9\""]);
    assert!(value("allow").contains("10.1.0.0") && value("allow").contains("10.2.0.0"));
}

#[tokio::test]
async fn the_variables_that_kubernetes_injects_for_a_service_raise_no_warning() {
    let mut assay = Assay::new().await;
    assay.variables.push(("ASSAY_PORT", "tcp://10.0.0.11:80".into()));
    assert!(assay.run("settings").await.stderr.contains("ASSAY_PORT is not a setting"), "alone, it is someone's guess");

    let injected = [
        ("ASSAY_SERVICE_HOST", "10.0.0.11"),
        ("ASSAY_SERVICE_PORT", "80"),
        ("ASSAY_SERVICE_PORT_HTTP", "80"),
        ("ASSAY_PORT_80_TCP", "tcp://10.0.0.11:80"),
        ("ASSAY_PORT_80_TCP_PROTO", "tcp"),
        ("ASSAY_PORT_80_TCP_PORT", "80"),
        ("ASSAY_PORT_80_TCP_ADDR", "10.0.0.11"),
        // For a second Service, named `assay-db`.
        ("ASSAY_DB_SERVICE_HOST", "10.0.0.12"),
        ("ASSAY_DB_PORT", "tcp://10.0.0.12:5432"),
    ];
    assay.variables.extend(injected.map(|(name, value)| (name, value.to_owned())));
    let finished = assay.run("settings").await;
    assert_eq!((finished.code, finished.stderr.as_str()), (Some(0), ""));
}
