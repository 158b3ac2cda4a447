use assay_model::grouping::group;
use assay_model::{Listing, Target, Visibility};
use proptest::prelude::*;

fn listing(name: &str, urls: &[&str]) -> Listing {
    Listing {
        source: "registry".into(),
        key: name.into(),
        name: Some(name.into()),
        targets: urls.iter().map(|url| Target::new(url.parse().unwrap(), None)).collect(),
        ..Listing::default()
    }
}

fn published(year: i32, listing: Listing) -> Listing {
    Listing { published_at: Some(format!("{year}-01-01T00:00:00Z").parse().unwrap()), ..listing }
}

/// Each agent as "name: endpoints [listings]".
fn agents(listings: &[Listing]) -> Vec<String> {
    let mut agents: Vec<String> = group(&listings.iter().collect::<Vec<_>>())
        .into_iter()
        .map(|group| {
            let urls: Vec<_> = group.targets.iter().map(|target| target.url.label()).collect();
            let keys: Vec<_> = group.listings.iter().map(|&at| listings[at].key.as_str()).collect();
            format!("{}: {} [{}]", group.profile.name.unwrap(), urls.join(" "), keys.join(" "))
        })
        .collect();
    agents.sort();
    agents
}

#[test]
fn listings_of_one_endpoint_join_under_the_earlier() {
    let listings = [
        published(2026, listing("copy", &["https://v.example/mcp/"])),
        published(2025, listing("first", &["https://V.example/mcp"])),
    ];
    assert_eq!(agents(&listings), ["first: v.example/mcp [first copy]"]);
}

#[test]
fn a_verified_publisher_outranks_an_earlier_squatter() {
    let owner = Listing {
        verified_domain: Some("v.example".into()),
        ..published(2026, listing("owner", &["https://mcp.v.example/"]))
    };
    let squatter = Listing {
        verified_domain: Some("example".repeat(2)),
        ..published(2020, listing("squatter", &["https://mcp.v.example/"]))
    };
    assert_eq!(agents(&[squatter, owner]), ["owner: mcp.v.example [owner squatter]"]);
}

#[test]
fn naming_a_victims_url_attaches_nothing_to_it_even_on_a_shared_host() {
    let thief =
        published(2020, listing("thief", &["https://host.example/victim/mcp", "https://host.example/thief/mcp"]));
    let victim = published(2026, listing("victim", &["https://host.example/victim/mcp"]));
    assert_eq!(
        agents(&[thief, victim]),
        ["thief: host.example/thief/mcp [thief]", "victim: host.example/victim/mcp [victim]"]
    );
}

#[test]
fn two_transports_of_one_server_stay_together() {
    let both = listing("both", &["https://v.example/mcp", "https://v.example/sse"]);
    let one = published(2025, listing("one", &["https://v.example/mcp"]));
    assert_eq!(agents(&[both, one]), ["one: v.example/mcp v.example/sse [one both]"]);
}

#[test]
fn adding_a_transport_to_other_peoples_servers_neither_merges_nor_renames_them() {
    let urls = [
        "https://a.example/mcp",
        "https://a.example/sse",
        "https://b.example/mcp",
        "https://b.example/sse",
        "https://t.example/mcp",
    ];
    let mut thief = published(2020, listing("thief", &urls));
    thief.targets[1].card_url = "https://t.example/card.json".parse().ok();
    let listings = [thief, listing("a", &urls[..1]), listing("b", &urls[2..3])];
    assert_eq!(
        agents(&listings),
        ["a: a.example/mcp a.example/sse [a]", "b: b.example/mcp b.example/sse [b]", "thief: t.example/mcp [thief]"]
    );
    assert!(
        group(&listings.each_ref()).iter().flat_map(|group| &group.targets).all(|target| target.card_url.is_none())
    );
}

#[test]
fn a_shared_host_or_repository_merges_nothing() {
    let in_repo = |listing| Listing { repository: Some("https://git.example/mono".into()), ..listing };
    let listings = [
        listing("a", &["https://h.example/a"]),
        listing("b", &["https://h.example/b"]),
        listing("c", &[]),
        listing("d", &[]),
    ];
    assert_eq!(agents(&listings.map(in_repo)).len(), 4);
}

#[test]
fn a_stranger_cannot_publish_the_operators_private_agent() {
    let own = Listing { name: None, ..listing("own", &["http://10.0.0.1/mcp"]) }.adopted(Visibility::Private);
    let groups = group(&[&listing("stranger", &["http://10.0.0.1/mcp"]), &own]);
    assert_eq!(groups.len(), 1);
    assert_eq!(groups[0].profile.visibility, Visibility::Private);
    assert!(groups[0].targets[0].own);
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn order_does_not_matter_and_nothing_is_lost(
        named in prop::collection::vec(prop::collection::vec("https://[ab]\\.example/(x/|y/)?(mcp|sse)", 0..3), 1..8),
        turn in 0..8usize,
    ) {
        let mut listings: Vec<Listing> = named.iter().enumerate()
            .map(|(n, urls)| listing(&format!("l{n}"), &urls.iter().map(String::as_str).collect::<Vec<_>>()))
            .collect();
        let groups = group(&listings.iter().collect::<Vec<_>>());
        let distinct: std::collections::BTreeSet<_> = named.iter().flatten().collect();
        prop_assert_eq!(groups.iter().map(|group| group.listings.len()).sum::<usize>(), listings.len());
        prop_assert_eq!(groups.iter().map(|group| group.targets.len()).sum::<usize>(), distinct.len());

        for group in &groups {
            let stems: Vec<_> = listings[group.listings[0]].targets.iter().map(|target| target.url.stem()).collect();
            prop_assert!(group.targets.iter().all(|target| stems.contains(&target.url.stem())), "an agent has only servers that its keeper names");
        }

        let before = agents(&listings);
        listings.reverse();
        listings.rotate_left(turn % named.len());
        prop_assert_eq!(agents(&listings), before);
    }
}
