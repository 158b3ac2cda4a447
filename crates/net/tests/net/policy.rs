//! The address policy as a pure function: nothing here opens a connection.

use std::net::IpAddr;

use assay_net::{Config, Error, Policy, Trust, literal_addresses};
use url::Url;

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

fn url(text: &str) -> Url {
    text.parse().unwrap()
}

#[test]
fn strangers_reach_public_addresses_only() {
    let forbidden = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 169.254.169.254 172.16.0.1 \
        172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 \
        255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b::7f00:1 64:ff9b:1::1 \
        100::1 2001::1 2001:db8::1 2002:a00:1::1 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1";
    let public = "1.2.3.4 9.255.255.255 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
        ::ffff:1.2.3.4 64:ff9b::102:304 2001:200::1 2a00::1";
    for address in forbidden.split_whitespace() {
        assert!(matches!(Policy::default().check_address(ip(address), false), Err(Error::Forbidden(_))), "{address}");
    }
    for address in public.split_whitespace() {
        assert_eq!(Policy::default().check_address(ip(address), false), Ok(()), "{address}");
    }
}

#[test]
fn disguised_literals_are_seen_for_what_they_are() {
    for disguise in ["http://2130706433/", "http://0x7f.1/", "http://[::ffff:127.0.0.1]/", "http://a.LOCALHOST./"] {
        assert_eq!(literal_addresses(&url(disguise)).unwrap()[0], ip("127.0.0.1"), "{disguise}");
    }
    assert_eq!(literal_addresses(&url("http://localhost.example/")), None);
}

#[test]
fn allow_opens_its_range_and_no_other() {
    let policy = Policy { offline: false, allow: vec!["10.1.0.0/16".parse().unwrap(), "0.0.0.0/8".parse().unwrap()] };
    assert_eq!(
        policy.admit(&[ip("10.2.0.1"), ip("10.1.0.1"), ip("1.2.3.4")], false),
        Ok(vec![ip("10.1.0.1"), ip("1.2.3.4")])
    );
    assert_eq!(policy.admit(&[ip("10.2.0.1")], false), Err(Error::Forbidden(ip("10.2.0.1"))));
    assert!(policy.check_address(ip("0.0.0.0"), false).is_err());
}

#[test]
fn offline_leaves_only_loopback_where_the_rule_still_holds() {
    let policy = Policy { offline: true, allow: vec!["10.0.0.0/8".parse().unwrap()] };
    for target in ["https://agent.example/", "http://1.2.3.4/", "http://10.0.0.1/"] {
        assert!(matches!(policy.check_url(&url(target)), Err(Error::Offline(_))), "{target}");
    }
    assert!(matches!(policy.check_address(ip("10.0.0.1"), true), Err(Error::Offline(_))));
    assert!(matches!(policy.check_address(ip("127.0.0.1"), false), Err(Error::Forbidden(_))));
    assert_eq!(policy.check_address(ip("127.0.0.1"), true), Ok(()));
    assert!(matches!(policy.check_url(&url("file://localhost/etc/passwd")), Err(Error::NotHttp(_))));
}

#[test]
fn the_operators_trust_ends_at_the_origin() {
    let trust = Trust::Operator(url("http://localhost:8000/mcp"));
    assert!(["http://localhost:8000/other", "http://127.0.0.1:8000/"].iter().all(|same| trust.covers(&url(same))));
    assert!(
        !["http://localhost:8001/", "https://localhost:8000/", "http://127.0.0.2:8000/"]
            .iter()
            .any(|other| trust.covers(&url(other)))
    );
    assert!(!Trust::Stranger.covers(&url("http://localhost:8000/mcp")));
}

#[test]
fn offline_names_are_looked_up_only_at_named_servers_on_loopback() {
    for (servers, is_asked) in [("", false), ("127.0.0.1:53 [::1]:53", true), ("127.0.0.1:53 10.0.0.2:53", false)] {
        let name_servers = servers.split_whitespace().map(|server| server.parse().unwrap()).collect();
        let config = Config { policy: Policy { offline: true, allow: Vec::new() }, name_servers, ..Config::default() };
        assert_eq!(config.looks_names_up(), is_asked, "{servers}");
    }
}
