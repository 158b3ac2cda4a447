use std::collections::HashMap;
use std::time::Duration;

use assay_model::Signal::{self, *};
use assay_model::{AgentId, Corroboration, Framework, Link, Reading, Relation, Tracking, Viewer, Visibility};
use assay_search::{BoardInput, Boards, Change, Index};

use crate::cache::{reopened, save};
use crate::{Made, NOW, agent};

/// Each reading is a subject, a signal, its value, its source and its age in days.
fn boards(agents: impl IntoIterator<Item = Made>, readings: &[(&str, Signal, f64, &str, u64)]) -> Boards {
    let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
    for &(subject, signal, value, source, days) in readings {
        let (measured_at, is_fallback) = (NOW - Duration::from_hours(24 * days), source == "dex");
        by_subject.entry(subject.parse().unwrap()).or_default().push(Reading {
            basis: None,
            signal,
            value,
            source: source.to_owned(),
            measured_at,
            is_fallback,
        });
    }
    let entries: Vec<_> = agents.into_iter().map(Made::entry).collect();
    let (operators, methodologies) = (HashMap::new(), assay_scoring::built_in().unwrap());
    let input = BoardInput { entries: &entries, readings: &by_subject, operators: &operators, now: NOW };
    let in_memory = Boards::new(&input, &methodologies);

    let index = Index::default();
    index.apply(entries.iter().cloned().map(Change::Live).collect()).unwrap();
    let roster = reopened(&save(&index)).read().roster(Viewer::Operator);
    let from_cache = Boards::of(&roster, &by_subject, &operators, NOW, &methodologies);
    for id in entries.iter().map(|entry| &entry.agent.id) {
        let places = |boards: &Boards| Vec::from_iter(boards.all().iter().map(|board| board.entry(id).copied()));
        assert_eq!(places(&from_cache), places(&in_memory));
    }
    from_cache
}

fn id(name: &str) -> AgentId {
    AgentId(format!("id-{name}"))
}

fn value(boards: &Boards, name: &str, signal: Signal) -> Option<f64> {
    boards.signals(&id(name))?.value(signal)
}

fn tracked(name: &str, subjects: &[&str], change: impl FnOnce(&mut Tracking)) -> Made {
    let subjects = subjects.iter().map(|subject| subject.parse().unwrap()).collect();
    let mut tracking = Tracking { key: name.to_owned(), subjects, ..Tracking::default() };
    change(&mut tracking);
    agent(name, "")
        .package()
        .profile(|profile| (profile.tracking, profile.sources) = (Some(Box::new(tracking)), vec!["catalog".to_owned()]))
}

#[test]
fn a_value_holds_until_it_is_stale_and_only_then_gives_way_to_a_fallback() {
    let market_cap = |primary_age, fallback_age| {
        let readings = [
            ("token:base:0x1", MarketCapUsd, 5.0, "virtuals", primary_age),
            ("token:base:0x1", MarketCapUsd, 7.0, "dex", fallback_age),
        ];
        value(&boards([tracked("coin", &["token:base:0x1"], |_| {})], &readings), "coin", MarketCapUsd)
    };
    assert_eq!([market_cap(1, 0), market_cap(2, 0), market_cap(2, 2)], [Some(5.0), Some(7.0), None]);
}

#[test]
fn only_a_corroborated_link_brings_signals_and_two_packages_add_up() {
    let claims = |name: &str, corroborated_by| {
        let links = ["npm:a", "pypi:b"].map(|to| Link { to: to.to_owned(), corroborated_by });
        agent(name, "").profile(|profile| profile.links = links.into())
    };
    let readings = [("npm:a", WeeklyDownloads, 10.0, "npm", 0), ("pypi:b", WeeklyDownloads, 5.0, "pypistats", 0)];
    let boards = boards([claims("owner", Some(Corroboration::Registry)), claims("thief", None)], &readings);
    assert_eq!(
        [value(&boards, "owner", WeeklyDownloads), value(&boards, "owner", TrustLevel)],
        [Some(15.0), Some(90.0)]
    );
    assert!(boards.named("developer").unwrap().entry(&id("thief")).is_none());
}

#[test]
fn a_package_that_names_an_agent_in_return_lends_it_its_signals() {
    let claims = |name: &str| {
        let link = Link { to: "npm:a".to_owned(), corroborated_by: None };
        agent(name, "").profile(|it| (it.same_as, it.links) = (Some(format!("pypi:{name}")), vec![link]))
    };
    let package = agent("package", "")
        .profile(|it| (it.same_as, it.links_back_to) = (Some("npm:a".to_owned()), vec!["pypi:named".to_owned()]));
    let boards = boards([claims("named"), claims("thief"), package], &[("npm:a", WeeklyDownloads, 10.0, "npm", 0)]);
    assert_eq!(["named", "thief"].map(|name| value(&boards, name, WeeklyDownloads)), [Some(10.0), None]);
}

#[test]
fn a_mention_is_a_whole_word_and_counts_once_for_each_public_owner() {
    let family =
        || tracked("cohere", &["huggingface:c"], |it| it.mentions = vec!["cohere".to_owned(), "command-r".to_owned()]);
    let listings = [
        agent("a", "Runs on Cohere's Command-R."),
        agent("b1", "Uses COHERE").at("https://one.farm.example/"),
        agent("b2", "Uses cohere").at("https://two.farm.example/"),
        agent("c", "Gives coherent answers to command-runners"),
        agent("d", "Uses cohere").profile(|profile| profile.visibility = Visibility::Private),
    ];
    assert_eq!(value(&boards(listings.into_iter().chain([family()]), &[]), "cohere", Deployments), Some(2.0));
    assert_eq!(value(&boards([family()], &[]), "cohere", Deployments), None, "nothing has been crawled");
}

#[test]
fn ecosystem_strength_reaches_two_links_and_not_the_other_users_of_a_hub() {
    let on = |name: &str, relation, other: &str| {
        tracked(name, &["npm:x"], |it| it.relations = vec![(relation, other.to_owned())])
    };
    let user = agent("user", "").profile(|profile| profile.frameworks = vec![Framework::Crewai]);
    let hub = tracked("hub", &["npm:x"], |it| it.framework = Some(Framework::Crewai));
    let boards = boards(
        [
            hub,
            user,
            on("near", Relation::PartOf, "hub"),
            on("far", Relation::BuiltOn, "near"),
            tracked("alone", &["npm:x"], |_| {}),
        ],
        &[],
    );
    let strengths = ["hub", "near", "far", "alone"].map(|name| value(&boards, name, EcosystemStrength));
    assert_eq!(strengths, [Some(3.0 + 2.0 + 1.5), Some(2.0 + 3.0), Some(3.0 + 1.0), None]);
}

#[test]
fn ties_share_a_rank_and_a_private_agent_takes_none_from_the_public() {
    let names = ["secret", "a", "b", "c"];
    let subjects = names.map(|name| format!("token:base:{name}"));
    let readings: Vec<_> = (subjects.iter().zip([1e9, 1e6, 1e6, 1e3]))
        .flat_map(|(subject, size)| {
            [MarketCapUsd, TvlUsd, Holders].map(|signal| (subject.as_str(), signal, size, "virtuals", 0))
        })
        .collect();
    let mut agents: Vec<_> =
        names.iter().zip(&subjects).map(|(name, subject)| tracked(name, &[subject], |_| {})).collect();
    agents[0].agent.profile.visibility = Visibility::Private;
    let boards = boards(agents, &readings);
    let ranks =
        |viewer| names.map(|name| boards.named("tokenized").unwrap().entry(&id(name)).unwrap().rank(viewer).unwrap());
    assert_eq!((&ranks(Viewer::Anyone)[1..], ranks(Viewer::Operator)), (&[1, 1, 3][..], [1, 2, 2, 4]));
    assert!(!boards.interests().contains_key(&subjects[0].parse().unwrap()), "its name is sent nowhere");
}
