use std::time::Duration;

use assay_model::Status;
use assay_search::{Index, MatchLevel, Routing};

use crate::{Made, NOW, agent, handles, index, route};

fn translator(name: &str) -> Made {
    agent(name, "Translates text.")
}

fn probed_ago(made: Made, minutes: u64) -> Made {
    made.health(|health| health.probed_at = Some(NOW - Duration::from_mins(minutes)))
}

fn chosen(index: &Index, parameters: &str) -> String {
    handles(route(index, parameters).choices.iter().map(|choice| &choice.entry))
}

fn excluded(routing: &Routing) -> Vec<(&str, usize)> {
    routing.excluded.iter().map(|exclusion| (exclusion.constraint, exclusion.agents)).collect()
}

#[test]
fn a_long_good_record_beats_a_short_perfect_one_and_fresh_evidence_beats_old() {
    let index = index([
        translator("a-newcomer").up(1.0, 3),
        translator("b-degraded").status(Status::Degraded),
        probed_ago(translator("c-overdue"), 50),
        translator("d-proven").up(0.99, 1000),
    ]);
    assert_eq!(chosen(&index, "q=translate&limit=4"), "d-proven c-overdue a-newcomer b-degraded");
    assert_eq!(chosen(&index, "q=translate&exclude=d-proven&limit=1"), "c-overdue");
}

#[test]
fn nothing_fits_says_which_constraint_excluded_how_many() {
    let index = index([
        translator("package").package(),
        translator("dead").status(Status::Offline),
        translator("unprobed").unprobed(),
        probed_ago(translator("stale"), 61),
        translator("gated").status(Status::AuthRequired),
        translator("paid").costs(Some(0.01)),
        translator("slow").p95(900),
        agent("unrelated", "Does taxes."),
    ]);
    let routing = route(&index, "q=translate&max_latency_ms=500");
    assert_eq!((routing.matched, routing.eligible, routing.choices.len()), (7, 0, 0));
    let expected = [
        ("endpoint", 1),
        ("status", 2),
        ("max_age_s", 1),
        ("auth_required", 1),
        ("payment_enabled", 1),
        ("max_latency_ms", 1),
    ];
    assert_eq!(excluded(&routing), expected);
    for (widening, expected) in [
        ("allow_auth=true", "gated"),
        ("auth_required=true", "gated"),
        ("status=auth_required", "gated"),
        ("allow_payment=true", "paid"),
        ("price_max=0.01", "paid"),
        ("price_max=0.009", ""),
        ("max_age_s=7200", "stale"),
    ] {
        assert_eq!(chosen(&index, &format!("q=translate&max_latency_ms=500&{widening}")), expected, "{widening}");
    }
    assert_eq!(route(&index, "q=zebra").matched, 0);
}

#[test]
fn a_stray_word_in_common_is_no_fallback() {
    let index =
        index([agent("dead", "Translates legal contracts.").status(Status::Offline), agent("lawyer", "Legal news.")]);
    assert_eq!(chosen(&index, "q=translate a legal contract"), "");
}

#[test]
fn fallbacks_share_neither_a_domain_nor_an_operator() {
    let by = |made: Made, provider: &str| made.profile(|profile| profile.provider = Some(provider.to_owned()));
    let index = index([
        by(translator("ace").at("https://one.farm.example/"), "Acme"),
        by(translator("b").at("https://two.farm.example/"), "Bee"),
        by(translator("c"), "ACME"),
        by(translator("d").and_at("https://mirror.example/"), "Dee"),
        by(translator("e"), "Eve").p95(5000),
    ]);
    assert_eq!(chosen(&index, "q=translate"), "ace d e");
    assert_eq!(excluded(&route(&index, "q=translate")), [("independence", 2)]);
}

#[test]
fn the_endpoint_that_has_the_tool_is_chosen_and_never_its_neighbour() {
    let suite = |status| {
        let mail = agent("suite", "Office things.").tools(&[("send_mail", "Sends mail.")]);
        let tools = [("list_languages", "What it can translate into."), ("translate", "Any text.")];
        index([mail.and_at("https://words.example/").p95(900).status(status).tools(&tools)])
    };
    let choice = route(&suite(Status::Operational), "q=please translate this").choices.remove(0);
    assert_eq!(choice.entry.endpoints[choice.place].endpoint.call_url().to_string(), "https://words.example/");
    assert_eq!(choice.skills, ["translate"]);
    assert_eq!(excluded(&route(&suite(Status::Offline), "q=translate")), [("status", 1)]);
}

#[test]
fn a_tool_is_named_alone_only_if_it_stands_out_and_has_the_capability() {
    let tools = [("delete_file", ""), ("read_file", ""), ("write_file", ""), ("list_folder", "")];
    let index = index([agent("disk", "Keeps things.").tools(&tools)]);
    let skills = |parameters| route(&index, parameters).choices.remove(0).skills.join(" ");
    assert_eq!(skills("q=open a file"), "delete_file read_file write_file");
    assert_eq!([skills("q=read a file"), skills("q=file&capability=write")], ["read_file", "write_file"]);
}

#[test]
fn a_choice_says_which_words_it_has_as_what_and_which_it_lacks() {
    let index = index([agent("sky", "A forecast for any place.")]);
    let words = route(&index, "q=forcast for my plane").choices.remove(0).words;
    assert_eq!(words, [("forcast".to_owned(), Some("forecast".to_owned())), ("plane".to_owned(), None)]);
}

#[test]
fn a_listing_stuffed_with_words_does_not_empty_a_route() {
    let task = "translate legal contracts between german french italian";
    let rivals = [agent("stuffed", task).package(), agent("real", "Translates legal contracts.")];
    let index = index(rivals.into_iter().chain((0..20).map(|n| agent(&format!("other{n}"), "Does taxes."))));
    assert_eq!(chosen(&index, &format!("q={task}")), "real");
}

#[test]
fn an_own_agent_and_a_strangers_on_one_host_are_not_independent() {
    let mut own = translator("own").at("https://api.corp.example/a");
    own.endpoints[0].0.target.own = true;
    assert_eq!(
        chosen(&index([own, translator("listed").at("https://api.corp.example/b").p95(900)]), "q=translate"),
        "own"
    );
}

#[test]
fn many_that_do_a_task_leave_it_sure_and_listings_that_cannot_be_called_set_no_bar() {
    let working = (0..10).map(|n| agent(&format!("sky{n}"), "Tells the weather."));
    let listed = (0..2).map(|n| agent(&format!("Lisbon weather {n}"), "The weather in Lisbon.").package());
    let index = index(working.chain(listed).chain([translator("polyglot")]));
    let when =
        ["what will the weather be tomorrow", "weather this weekend", "weather next week", "weather Friday night"];
    for task in ["weather", "weather in Lisbon", "weather in oslo"].into_iter().chain(when) {
        let routing = route(&index, &format!("q={task}"));
        assert_eq!((routing.level(), routing.choices.len()), (MatchLevel::Confident, 3), "{task}");
    }
    assert_eq!(route(&index, "q=hotels in Lisbon").matched, 0, "an argument alone is no match");
}

#[test]
fn a_part_of_a_task_is_only_possible_and_no_fallback_for_the_whole() {
    let index = index([agent("whole", "Resizes images."), agent("part", "Shows images."), translator("polyglot")]);
    let sure = route(&index, "q=resize an image");
    assert_eq!((sure.level(), excluded(&sure)), (MatchLevel::Confident, vec![("confidence", 1)]));
    assert_eq!(chosen(&index, "q=resize an image"), "whole");

    let closest = route(&index, "q=resize an image&exclude=whole");
    assert_eq!((closest.level(), closest.choices.len()), (MatchLevel::Possible, 1));
    let barred = route(&index, "q=resize an image&exclude=whole&min_confidence=0.6");
    assert_eq!((barred.level(), excluded(&barred)), (MatchLevel::None, vec![("exclude", 1), ("min_confidence", 1)]));
    assert_eq!(crate::found(&index, "q=resize an image&min_confidence=0.6"), "whole");
}

#[test]
fn a_verb_that_software_seldom_does_is_not_sure_to_be_the_noun_that_an_agent_has() {
    let designer = agent("designer", "Designs water treatment plants.");
    let index = index([designer, agent("reviewer", "Contract review."), translator("polyglot")]);
    let level = |task| route(&index, &format!("q={task}")).level();
    assert_eq!(level("water my plants while I am away"), MatchLevel::Possible);
    assert_eq!(["design a water plant", "review my contract"].map(level), [MatchLevel::Confident; 2]);
    let gardener = crate::index([agent("gardener", "Waters plants."), translator("polyglot")]);
    assert_eq!(route(&gardener, "q=water my plants").level(), MatchLevel::Confident);
}

#[test]
fn an_agent_that_is_down_is_never_chosen_even_when_asked_for() {
    let index = index([translator("dead").status(Status::Offline), translator("parked").status(Status::Reachable)]);
    assert_eq!(chosen(&index, "q=translate&status=offline,reachable"), "");
    assert_eq!(excluded(&route(&index, "status=offline")), [("status", 2)]);
}

#[test]
fn an_exclusion_is_reported_if_it_names_nothing_that_the_caller_sees() {
    let secret = translator("secret").profile(|profile| profile.visibility = assay_model::Visibility::Private);
    let index = index([translator("one").at("https://api.one.example/mcp"), secret]);
    let names = "one,one.example,https://api.one.example/mcp,ne.example,secret,secret.example,typo";
    let query = crate::query(assay_search::Question::Route, &format!("exclude={names}"));
    assert_eq!(index.read().unmatched_exclusions(&crate::request(&query)), [3, 4, 5, 6]);
}
