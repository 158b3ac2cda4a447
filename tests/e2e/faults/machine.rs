//! A machine that runs out of something, a clock that jumps, and a database server that restarts.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assay_testkit::{eventually, free_port};
use rustix::process::{Pid, Resource, Rlimit, geteuid, getrlimit, prlimit};

use super::keep_flawless_agents;
use crate::binary::Assay;

#[tokio::test]
async fn with_no_file_descriptors_probes_are_unmeasured_until_there_are_some() {
    let assay = Assay::new().await;
    keep_flawless_agents(&assay, 3).await;
    let (running, site) = assay.serve("serve").await;
    site.assert_recovered().await;
    let (process, usual) = (Some(Pid::from_child(&running.process)), getrlimit(Resource::Nofile));
    let usual = prlimit(process, Resource::Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    let starved = async {
        let is_unmeasured = async || assay.json("explain a0").await["status_reason"].as_str().map(str::to_owned);
        let reason = eventually("an unmeasured probe", is_unmeasured).await;
        assert!(
            reason.contains("Too many open files") && running.log().contains("cannot take a connection"),
            "{reason}"
        );
        prlimit(process, Resource::Nofile, usual).unwrap();
    };
    let (waiting, ()) = tokio::join!(site.get("/healthz"), starved);
    assert_eq!(waiting.status, 200);
    site.assert_recovered().await;
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn peers_on_a_full_disk_writes_are_refused_reads_go_on_and_all_recovers() {
    let mut assay = Assay::new().await;
    keep_flawless_agents(&assay, 3).await;
    let mount = "mkdir small && mount -t tmpfs -o size=24m small small && exec \"$0\" \"$@\"";
    assay.program.splice(..0, ["unshare", "--map-root-user", "--mount", "sh", "-c", mount].map(str::to_owned));
    let (running, site) = assay.serve("serve --db small/assay.db --set limits.costly_requests_per_minute=0").await;
    site.assert_recovered().await;

    let filler = format!("/proc/{}/cwd/small/filler", running.process.id());
    assert_eq!(std::fs::write(&filler, vec![1; 24 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    let mut acknowledged = Vec::new();
    for name in (0..5000).map(|n| format!("n{n}")) {
        if !site.register(&name).await {
            break;
        }
        acknowledged.push(name);
    }
    eventually("the cause in the log", async || running.log().contains("disk is full").then_some(())).await;
    assert_eq!(site.api("/agents/a0").await["status"], "operational");

    std::fs::remove_file(filler).unwrap();
    assert!(site.register("later").await);
    acknowledged.push("later".to_owned());
    site.assert_recovered().await;
    site.assert_listed(&acknowledged).await;
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn peers_a_full_disk_fails_a_snapshot_and_a_missing_folder_is_wrong_usage() {
    let mut assay = Assay::new().await;
    keep_flawless_agents(&assay, 3).await;
    assert!(assay.refusal(2, "snapshot missing/today.gz").await.contains("cannot write"));
    let mount = "mkdir full && mount -t tmpfs -o size=4k full full && echo > full/filler && exec \"$0\" \"$@\"";
    assay.program.splice(..0, ["unshare", "--map-root-user", "--mount", "sh", "-c", mount].map(str::to_owned));
    assert!(assay.refusal(1, "snapshot full/today.gz").await.contains("No space left"));
}

#[tokio::test]
#[ignore = "needs libfaketime"]
async fn peers_a_clock_that_jumps_by_a_year_either_way_costs_no_history() {
    let mut assay = Assay::new().await;
    // Enough that some result is always waiting to be stored when it jumps.
    keep_flawless_agents(&assay, 20).await;
    let offset = assay.database.folder.path().join("offset");
    assay.write("offset", "+0");
    let faked = [
        ("LD_PRELOAD", find("/usr/lib", "faketime/libfaketimeMT.so.1").display().to_string()),
        ("FAKETIME_TIMESTAMP_FILE", offset.display().to_string()),
        ("FAKETIME_NO_CACHE", "1".to_owned()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".to_owned()),
    ];
    assay.variables.extend(faked);
    let (_running, site) = assay.serve("serve").await;
    let year =
        |agent: &serde_json::Value| agent["last_probed_at"].as_str().map(|time| time[..4].parse::<i32>().unwrap());
    let probes = |agent: &serde_json::Value| agent["endpoints"][0]["window"]["probes"].as_u64();
    let before = site.until("/agents/a0", |agent| probes(agent) > Some(20)).await;

    for (to, years) in [("+1y", 1), ("+0", 0), ("-1y", -1), ("+0", 0)] {
        assay.write("next", to);
        std::fs::rename(offset.with_file_name("next"), &offset).unwrap();
        site.until("/agents/a0", |agent| year(agent) == year(&before).map(|year| year + years)).await;
        site.assert_recovered().await;
    }
    assert!(probes(&site.api("/agents/a0").await) > probes(&before));
}

/// A PostgreSQL server of one test's own.
struct Cluster {
    folder: tempfile::TempDir,
    port: u16,
}

impl Cluster {
    fn start() -> Self {
        let cluster = Self { folder: tempfile::tempdir().unwrap(), port: free_port() };
        std::os::unix::fs::chown(cluster.folder.path(), Some(Self::owner()), None).unwrap();
        cluster.control(&["init", "-o", "--auth=trust --username=assay --encoding=UTF8 --no-locale --no-sync"]);
        cluster.resume();
        cluster
    }

    fn resume(&self) {
        self.control(&["start", "--log=log", "-o", &format!("-h 127.0.0.1 -p {} -k ''", self.port)]);
    }

    fn control(&self, arguments: &[&str]) {
        let mut command = Command::new(find("/usr/lib/postgresql", "bin/pg_ctl"));
        command.args(["--silent", "--pgdata=data"]).args(arguments).current_dir(&self.folder).uid(Self::owner());
        assert!(command.status().unwrap().success() || std::thread::panicking(), "{arguments:?}");
    }

    /// It refuses to run as root.
    fn owner() -> u32 {
        const NOBODY: u32 = 65534;
        if geteuid().is_root() { NOBODY } else { geteuid().as_raw() }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.control(&["stop", "--mode=immediate"]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_crashing_and_starting_again_is_ridden_out_by_a_server_and_a_worker() {
    let (cluster, mut assay) = (Cluster::start(), Assay::new().await);
    assay.variables = vec![("ASSAY_DB", format!("postgres://assay@127.0.0.1:{}/postgres", cluster.port))];
    assay.variables.push(("ASSAY_CACHE_MIN_AGENTS", "0".to_owned()));
    keep_flawless_agents(&assay, 3).await;
    let ((server, site), worker) = (assay.serve("serve --no-probes").await, assay.start("worker"));
    site.assert_recovered().await;
    assert!(site.register("before").await);

    cluster.control(&["stop", "--mode=immediate"]);
    eventually("both to say so", async || {
        [&server, &worker].iter().all(|it| it.log().contains("the database failed")).then_some(())
    })
    .await;
    assert_eq!((site.get("/readyz").await.status, site.get("/api/v1/agents?source=operator").await.status), (503, 200));
    cluster.resume();
    site.assert_recovered().await;
    assert!(site.register("after").await);
    site.assert_listed(&["before".to_owned(), "after".to_owned()]).await;
}

/// `path` in one of the folders of `parent`.
fn find(parent: &str, path: &str) -> PathBuf {
    let mut candidates = Path::new(parent).read_dir().unwrap().map(|folder| folder.unwrap().path().join(path));
    candidates.find(|candidate| candidate.exists()).unwrap_or_else(|| panic!("no {path} is installed"))
}
