//! DNS, through a name server on loopback.

use std::net::{Ipv4Addr, TcpListener};

use assay_net::CONTROL_HOST;
use assay_testkit::serve;
use serde_json::{Value, json};
use tokio::net::UdpSocket;

use crate::binary::Assay;
use crate::commands::echo;

/// It is only ever judged by the doctor, and never dialled.
const PUBLIC: Ipv4Addr = Ipv4Addr::new(1, 2, 3, 4);

/// Starts one that knows only these names, and gives the flag that has it asked.
async fn name_server(known: &'static [(&str, Ipv4Addr)]) -> String {
    const HEADER: usize = 12;
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let flag = format!("--set name_servers={}", socket.local_addr().unwrap());
    tokio::spawn(async move {
        let mut query = [0; 512];
        while let Ok((_, client)) = socket.recv_from(&mut query).await {
            let length = query[HEADER..].iter().position(|byte| *byte == 0).unwrap();
            let (name, question) = (&query[HEADER + 1..HEADER + length], &query[HEADER..HEADER + length + 5]);
            let name = String::from_utf8_lossy(name).replace(char::is_control, ".");
            let address = known.iter().find(|(known, _)| *known == name).map(|(_, address)| address.octets());
            let record = address.filter(|_| question.ends_with(&[0, 1, 0, 1]));
            let record = record.map(|address| [&[0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4][..], &address].concat());
            let code = if address.is_some() { 0x80 } else { 0x83 };
            let head = [query[0], query[1], 0x81, code, 0, 1, 0, record.is_some().into(), 0, 0, 0, 0];
            socket.send_to(&[&head, question, &record.unwrap_or_default()].concat(), client).await.unwrap();
        }
    });
    flag
}

/// Names a proxy that takes connections and answers none.
fn behind_proxy(assay: &mut Assay) -> TcpListener {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    assay.variables.extend([("HTTP_PROXY", url.clone()), ("HTTPS_PROXY", url)]);
    proxy
}

#[tokio::test]
async fn behind_a_proxy_a_missing_name_is_the_agents_fault_only_if_other_names_are_known() {
    for (known, status, reason) in
        [(&[][..], "unknown", "`trust_proxy`"), (&[(CONTROL_HOST, PUBLIC)], "offline", "gone.test")]
    {
        let (mut assay, dns) = (Assay::new().await, name_server(known).await);
        let proxy = behind_proxy(&mut assay);
        assay.write("list", "gone https://gone.test/mcp");
        assay.json("import list").await;
        assay.json(&format!("probe {dns}")).await;
        let agent = assay.json("explain gone").await;
        assert_eq!(agent["status"], status);
        assert!(agent["status_reason"].as_str().unwrap().contains(reason), "{agent}");
        assert!(proxy.accept().is_err());
    }
}

#[tokio::test]
async fn offline_a_name_is_reached_only_through_a_name_server_that_was_named_and_never_through_the_proxy() {
    let (mut assay, dns) = (Assay::new().await, name_server(&[("echo.test", Ipv4Addr::LOCALHOST)]).await);
    let (proxy, url) = (behind_proxy(&mut assay), serve(echo().router()).await.replace("127.0.0.1", "echo.test"));
    for (flags, status) in [(&*format!("{dns} --set trust_proxy=true"), "operational"), ("", "unknown")] {
        let checked = assay.run(&format!("check {url}/mcp --json {flags}")).await;
        assert_eq!(checked.json()["status"], status, "{checked:?}");
    }
    assert!(proxy.accept().is_err());
}

#[tokio::test]
async fn the_doctor_tells_a_sound_dns_from_a_blind_one_and_one_that_gives_private_addresses() {
    let mut assay = Assay::new().await;
    let dns = async |assay: &Assay, known| -> Value {
        let command = format!("doctor --json --set public_sources=false {}", name_server(known).await);
        assay.run(&command).await.json()["checks"][3].take()
    };
    let says = |check: &Value, field: &str, words| json!([check["outcome"], check[field].to_string().contains(words)]);
    assert_eq!(says(&dns(&assay, &[(CONTROL_HOST, PUBLIC)]).await, "seen", "knows outside names"), json!(["ok", true]));
    let private = dns(&assay, &[(CONTROL_HOST, Ipv4Addr::LOCALHOST)]).await;
    assert_eq!(says(&private, "seen", "strangers may not have"), json!(["failed", true]));
    assert_eq!(says(&dns(&assay, &[]).await, "fix", "`name_servers`"), json!(["failed", true]));
    let _proxy = behind_proxy(&mut assay);
    assert_eq!(says(&dns(&assay, &[]).await, "fix", "`trust_proxy`"), json!(["failed", true]));
}
