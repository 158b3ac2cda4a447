use assay_model::{Corroboration, Link, OPERATOR_SOURCE, Protocol, Viewer};
use assay_search::{PublisherGroup, StatedBy};

use crate::{Made, agent, found, index, search};

fn declaring(name: &str, description: Option<&str>) -> Made {
    agent("Listed", "As listed.").health(|health| {
        (health.declared_name, health.declared_description) = (Some(name.to_owned()), description.map(str::to_owned));
        health.declared_instructions = Some("Call me first.".to_owned());
    })
}

#[test]
fn a_listings_name_stands_and_the_endpoints_description_does_and_both_are_searched() {
    let own_word = declaring("Barometer", Some("In its own words."));
    let entry = own_word.clone().entry();
    assert_eq!(
        [entry.named(), entry.described()],
        [Some(("Listed", StatedBy::Listing)), Some(("In its own words.", StatedBy::Endpoint))]
    );
    let unnamed = own_word.clone().profile(|profile| profile.name = Some("mcp-server".to_owned()));
    let with_card = own_word.clone().health(|health| health.protocol = Some(Protocol::A2a));
    assert_eq!([unnamed.entry().name(), with_card.clone().entry().name()], ["Barometer"; 2]);
    let entry = declaring("mcp-typescript server on vercel", None).entry();
    assert_eq!(
        [entry.named(), entry.described()],
        [Some(("Listed", StatedBy::Listing)), Some(("As listed.", StatedBy::Listing))]
    );
    assert_eq!(with_card.profile(|profile| profile.voice = OPERATOR_SOURCE.to_owned()).entry().name(), "Listed");
    let index = index([own_word]);
    assert_eq!([found(&index, "q=barometer"), found(&index, "q=listed")], ["listed", "listed"]);
}

#[test]
fn a_farm_shows_its_best_three_and_the_rest_come_last() {
    let farm = (0..12)
        .map(|number| agent(&format!("f{number:02}"), "Weather.").at(&format!("https://s{number}.farm.example/")));
    let index = index(farm.chain([agent("lone", "Weather.").p95(3000)]));
    assert_eq!(found(&index, "q=weather&limit=5"), "f00 f01 f02 lone f03");
    let all = search(&index, "");
    assert_eq!((all.total, all.farms), (13, vec![PublisherGroup { publisher: "farm.example".to_owned(), agents: 12 }]));
    for strict in ["group=false", "sort=latency", "publisher=Farm.example"] {
        assert_eq!(found(&index, &format!("{strict}&offset=3&limit=1")), "f03", "{strict}");
    }
}

#[test]
fn a_retired_agent_is_found_only_when_asked_for() {
    let index = index([agent("gone", "Weather.").profile(|profile| profile.retired = true), agent("here", "Weather.")]);
    assert_eq!([found(&index, "q=weather"), found(&index, "retired=true")], ["here", "gone"]);
    assert_eq!(crate::route(&index, "q=weather").matched, 1);
    let read_model = index.read();
    assert_eq!(read_model.rank(read_model.find("gone", Viewer::Anyone).unwrap(), Viewer::Anyone), None);
}

#[test]
fn a_link_is_corroborated_by_a_link_back_and_shared_only_with_those_that_are() {
    let linking = |name: &str, corroborated_by| {
        agent(name, "")
            .profile(|profile| profile.links = vec![Link { to: "github.com/a/mono".to_owned(), corroborated_by }])
    };
    let repository = linking("mono", Some(Corroboration::Itself)).package();
    let repository = repository.profile(|profile| {
        profile.same_as = Some("github.com/a/mono".to_owned());
        profile.links_back_to = vec!["https://named.example".to_owned(), "mcp:a/real".to_owned()];
    });
    let index = index([
        repository,
        linking("named", None),
        linking("thief", None).profile(|profile| profile.same_as = Some("mcp:a/real".to_owned())),
        linking("sibling", Some(Corroboration::Registry)),
    ]);
    let read_model = index.read();
    let link_of = |name| {
        let view = read_model.links(read_model.find(name, Viewer::Anyone).unwrap(), Viewer::Anyone).remove(0);
        (view.link.corroborated_by, view.shared_with)
    };
    assert_eq!(
        ["named", "sibling", "thief"].map(link_of),
        [(Some(Corroboration::LinkBack), 1), (Some(Corroboration::Registry), 1), (None, 2)]
    );
}
