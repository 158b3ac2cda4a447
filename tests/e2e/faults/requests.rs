//! Clients that are slow, or send too much.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::binary::Assay;

/// Sends `start`, and then a byte now and then until the server answers or hangs up. Gives what it said.
async fn trickle(origin: &str, start: &str) -> String {
    let (mut from, mut to) = TcpStream::connect(origin.trim_start_matches("http://")).await.unwrap().into_split();
    to.write_all(start.as_bytes()).await.ok();
    let dripping = async {
        for _ in 0..300 {
            tokio::time::sleep(Duration::from_millis(200)).await;
            to.write_all(b"a").await.ok();
        }
    };
    let mut said = Vec::new();
    tokio::select! {
        _ = from.read_to_end(&mut said) => String::from_utf8_lossy(&said).into_owned(),
        () = dripping => panic!("it was still being waited for: {}", &start[..start.len().min(40)]),
    }
}

#[tokio::test]
async fn slow_and_oversized_requests_are_cut_off_while_others_are_answered() {
    let assay = Assay::new().await;
    let (_running, site) =
        assay.serve("serve --no-jobs --set limits.request_time=1s --set limits.request_size=1KiB").await;
    let post = |path: &str, length: usize, sent: usize| {
        let kind = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\n{kind}\r\nContent-Length: {length}\r\n\r\n{}",
            "a".repeat(sent)
        )
    };
    let heads = join_all((0..200).map(|_| trickle(&site.url, "GET / HTTP/1.1\r\nX-Slow: ")));
    let (heads, other) = tokio::join!(heads, site.get("/api/v1/stats"));
    assert!(other.status == 200 && heads.iter().all(String::is_empty), "{heads:?}");

    for (request, status, reason) in [
        (post("/api/v1/register", 900, 1), "408", "limits.request_time"),
        (post("/register", 900, 1), "408", "limits.request_time"),
        (post("/api/mcp/v1", 900, 1), "408", "limits.request_time"),
        (post("/api/v1/register", 1 << 40, 2000), "413", "limits.request_size"),
        (format!("GET / HTTP/1.1\r\n{}\r\n", "X-Many: a\r\n".repeat(500)), "431", ""),
    ] {
        let said = trickle(&site.url, &request).await;
        assert!(said.starts_with(&format!("HTTP/1.1 {status}")) && said.contains(reason), "{}: {said}", &request[..30]);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_client_that_stops_reading_is_cut_off() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("serve --no-jobs --set limits.request_time=1s").await;
    let mut client = TcpStream::connect(site.url.trim_start_matches("http://")).await.unwrap();
    // Far more than the system's buffers hold.
    let requests = "GET /static/assay.css HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000);
    client.write_all(requests.as_bytes()).await.unwrap();
    for _ in 0..300 {
        tokio::time::sleep(Duration::from_millis(200)).await;
        if client.write_all(b"\r\n").await.is_err() {
            return assert_eq!(site.get("/api/v1/stats").await.status, 200);
        }
    }
    panic!("it was still being waited for");
}
