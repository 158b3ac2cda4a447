//! Small inputs that could take much memory, under a cap on it.

use std::io::Write;
use std::time::Duration;

use assay_testkit::eventually;
use flate2::Compression;
use flate2::write::GzEncoder;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::binary::Assay;

const MEBIBYTE: usize = 1 << 20;

/// Runs the binary under a limit of the shell's `ulimit`.
fn limit(assay: &mut Assay, option: &str) {
    assay.program.splice(..0, ["sh".to_owned(), "-c".to_owned(), format!("ulimit {option} && exec \"$0\" \"$@\"")]);
}

/// An allocation past 400 MB aborts it. The allocator's reserve of addresses would count too.
async fn capped() -> Assay {
    let mut assay = Assay::new().await;
    limit(&mut assay, "-d 400000");
    assay.variables.extend([("MIMALLOC_ARENA_RESERVE", "32MiB".to_owned()), ("TOKIO_WORKER_THREADS", "2".to_owned())]);
    assay
}

/// A gzip of `start`, so many mebibytes of `filler`, and `end`.
fn padded(start: &str, filler: &str, mebibytes: usize, end: &str) -> Vec<u8> {
    let [start, middle, end] = [start, &filler.repeat(MEBIBYTE / filler.len()), end].map(|text| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    });
    [start, middle.repeat(mebibytes), end].concat()
}

#[tokio::test]
async fn a_snapshots_huge_line_is_refused_before_it_is_parsed() {
    let assay = capped().await;
    assay.write("first.gz", padded("{\"assay_snapshot\":[", "0,", 60, "0]}\n"));
    assert!(assay.refusal(2, "verify first.gz").await.contains("its first line is over 1 MiB"));

    assay.json("snapshot sound.gz").await;
    let sound = assay_sources::read_text(&assay.database.folder.path().join("sound.gz")).unwrap();
    for (start, filler, end, reason) in [
        ("{\"agent\":{\"readings\":[{\"x\":[", "0,", "0]}]}}\n", "over a million values"),
        ("{\"methodology\":\"", "a.b.c=1\\n", "\"}\n", "a methodology of over 1 MiB"),
    ] {
        assay.write("later.gz", padded(&format!("{}\n{start}", sound.lines().next().unwrap()), filler, 24, end));
        assert!(assay.refusal(1, "verify later.gz").await.contains(reason), "{start}");
    }
}

#[tokio::test]
async fn a_file_of_very_many_tiny_values_is_refused_by_name() {
    let assay = capped().await;
    for (start, filler, mebibytes, end, reason) in [
        ("[", "0,", 33, "0]", "it is not JSON, a table"),
        ("[{},", "0,", 33, "0]", "no kind of listing"),
        ("{\"mcpServers\":{\"a\":{\"args\":[", "0,", 8, "0]}}}", "over a million values"),
        ("[mcp_servers.a]\nargs = [", "0,", 8, "0]", "over a million values"),
        ("name,url\n", ",", 60, "\n", "line 2 has over 16,384 cells"),
        ("", ",", 33, "\n", "it is not JSON, a table"),
        ("- https://a.example/ ", "*a", 12, "\n", "marks of Markdown"),
    ] {
        assay.write("file.gz", padded(start, filler, mebibytes, end));
        let refusal = assay.refusal(2, "import file.gz").await;
        assert!(refusal.contains(reason), "{start}: {refusal}");
    }
}

async fn connect(origin: &str) -> TcpStream {
    TcpStream::connect(origin.trim_start_matches("http://")).await.unwrap()
}

/// All but the last byte of a form of a mebibyte.
fn unfinished_form() -> String {
    let head = "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded";
    format!("{head}\r\nContent-Length: {MEBIBYTE}\r\n\r\n{}", "a".repeat(MEBIBYTE - 1))
}

#[tokio::test]
async fn hundreds_of_unfinished_bodies_take_little_memory_and_small_requests_pass_them() {
    let (assay, form) = (capped().await, unfinished_form());
    let (_running, site) = assay.serve("serve --no-jobs").await;
    let mut clients = Vec::new();
    for _ in 0..500 {
        clients.push(connect(&site.url).await);
    }
    // Those that are made to wait may never take it all.
    let sending = futures_util::future::join_all(clients.iter_mut().map(|client| client.write_all(form.as_bytes())));
    tokio::time::timeout(Duration::from_secs(3), sending).await.ok();
    assert!(site.register("small").await);
}

#[tokio::test]
async fn a_large_body_that_finds_no_room_in_time_is_told_the_setting() {
    let assay = Assay::new().await;
    let (_running, site) =
        assay.serve("serve --no-jobs --set limits.request_memory=1MiB --set limits.request_time=1s").await;
    let answer = async |_| {
        let (mut client, mut said) = (connect(&site.url).await, String::new());
        client.write_all(&unfinished_form().as_bytes()[..200]).await.unwrap();
        client.read_to_string(&mut said).await.ok();
        said
    };
    let said = futures_util::future::join_all((0..4).map(answer)).await;
    assert!(said.iter().any(|it| it.starts_with("HTTP/1.1 503") && it.contains("limits.request_memory")), "{said:?}");
}

#[tokio::test]
async fn idle_clients_cannot_take_the_descriptors_that_probes_need() {
    let mut assay = Assay::new().await;
    limit(&mut assay, "-n 128");
    super::keep_flawless_agents(&assay, 3).await;
    let (running, site) = assay.serve("serve").await;
    let mut clients = Vec::new();
    for _ in 0..140 {
        clients.push(connect(&site.url).await);
    }
    eventually("the limit in the log", async || running.log().contains("`limits.connections`").then_some(())).await;
    let probes = async || assay.json("explain a0").await["endpoints"][0]["window"]["probes"].as_u64().unwrap_or(0);
    let before = probes().await;
    eventually("more probes", async || (probes().await > before + 3).then_some(())).await;
    assert!(!running.log().contains("Too many open files"), "{}", running.log());
    drop(clients);
    site.assert_recovered().await;
}
