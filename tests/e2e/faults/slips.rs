//! A command that is interrupted, or given the wrong index.

use assay_testkit::eventually;
use rustix::process::Signal;

use crate::binary::Assay;

#[tokio::test]
async fn an_interrupted_backup_leaves_nothing() {
    let assay = Assay::new().await;
    assay.json("add http://127.0.0.1:9/mcp").await;
    let many = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)";
    assay.database.execute(&format!("{many} INSERT INTO admissions SELECT 'a', i FROM n")).await;
    let folder = assay.database.folder.path().join("backups");
    std::fs::create_dir(&folder).unwrap();

    let running = assay.start("backup backups/today.db");
    let drafts = || folder.read_dir().unwrap().flat_map(|draft| draft.unwrap().path().read_dir().unwrap()).count();
    eventually("a draft and its log", async || (drafts() == 3).then_some(())).await;
    running.signal(Signal::INT);
    assert_eq!((running.finish().await.code, folder.read_dir().unwrap().count()), (Some(130), 0));
}

#[tokio::test]
async fn a_command_that_only_reads_makes_no_index_at_a_mistyped_path() {
    let assay = Assay::new().await;
    for command in ["search weather", "stats", "explain a", "rank", "export", "sources"] {
        let refusal = assay.refusal(2, &format!("{command} --db typo/assay.db")).await;
        assert!(refusal.contains("there is no index at typo/assay.db"), "{refusal}");
    }
    assert!(!assay.database.folder.path().join("typo").exists());
}
