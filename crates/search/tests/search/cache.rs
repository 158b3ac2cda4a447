use std::collections::BTreeMap;
use std::fmt::Write;

use assay_model::Visibility;
use assay_search::{Cache, Frozen, Roster};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const WORDS: [&str; 6] = ["weather", "forecast", "invoice", "translate", "contract", "calendar"];
const LISTS: [&str; 12] = [
    "q=weather forecast",
    "q=translat contrcat",
    "sort=name",
    "sort=percent&reverse=true",
    "sort=newest",
    "capability=invoice",
    "publisher=shared.example",
    "source=second",
    "exclude=long-named-agent-3",
    "exclude=shared.example",
    "exclude=https://h2.example/mcp",
    "retired=true",
];

#[derive(Debug, Clone)]
enum Step {
    Put {
        agent: usize,
        hosts: usize,
        words: [usize; 2],
        uptime: u8,
        kind: u8,
    },
    End {
        agent: usize,
        heir: Option<usize>,
    },
    /// Changes go on between these two.
    Freeze,
    MoveOnto,
    SaveAndReopen,
    Forget,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let put = (0..8_usize, 0..3_usize, [0..6_usize, 0..6], 0..4_u8, 0..6_u8);
    let step = prop_oneof![
        8 => put.prop_map(|(agent, hosts, words, uptime, kind)| Step::Put { agent, hosts, words, uptime, kind }),
        2 => (0..8_usize, prop::option::of(0..8_usize)).prop_map(|(agent, heir)| Step::End { agent, heir }),
        3 => Just(Step::Freeze),
        3 => Just(Step::MoveOnto),
        1 => Just(Step::SaveAndReopen),
        1 => Just(Step::Forget),
    ];
    prop::collection::vec(step, 15..40)
}

/// Their handles begin alike, so that ties are settled by the whole of them.
fn numbered(number: usize, description: &str) -> Made {
    agent(&format!("long named agent {number}"), description).package()
}

fn change(step: &Step) -> Option<Change> {
    match *step {
        Step::Put { agent, hosts, words: [first, second], uptime, kind } => {
            let mut made = numbered(agent, WORDS[first]).profile(|profile| match kind {
                0 => profile.visibility = Visibility::Private,
                1 => profile.retired = true,
                2 => profile.sources = vec!["second".to_owned()],
                _ => profile.confirmed_tasks = vec![WORDS[second].to_owned()],
            });
            let urls = [format!("https://h{agent}.example/mcp"), format!("https://shared.example/{agent}")];
            for (url, uptime) in urls.iter().zip([uptime, 3 - uptime]).take(hosts) {
                made = made.and_at(url).up(0.7 + f64::from(uptime) / 10.0, 100).tools(&[(WORDS[second], "")]);
            }
            Some(Change::Live(made.entry()))
        }
        Step::End { agent, heir } => {
            let Agent { id, handle, .. } = numbered(agent, "").agent;
            Some(Change::Ended { id, handle, merged_into: heir.map(|heir| numbered(heir, "").agent.id) })
        }
        _ => None,
    }
}

fn answers(index: &Index) -> String {
    let mut all = String::new();
    for list in LISTS {
        let Found { hits, total, facets, .. } = search(index, list);
        let hits: Vec<_> = hits.iter().map(|hit| (&hit.entry.agent, hit.relevance, hit.confidence)).collect();
        writeln!(all, "{list}: {total} {hits:?} {facets:?}").unwrap();
    }
    let Routing { choices, excluded, .. } = route(index, "q=weather");
    writeln!(all, "{} {excluded:?}", handles(choices.iter().map(|choice| &choice.entry))).unwrap();
    let read_model = index.read();
    for name in (0..8).flat_map(|n| [format!("long-named-agent-{n}"), format!("https://shared.example/{n}")]) {
        let found = read_model.find(&name, Viewer::Anyone);
        let ranked = found.map(|entry| (&entry.agent.id, read_model.rank(entry, Viewer::Anyone)));
        writeln!(all, "{name}: {ranked:?}").unwrap();
    }
    let named = handles(read_model.entries_named("Long Named Agent 1", Viewer::Operator).into_iter());
    let capabilities = read_model.common_capabilities(Viewer::Anyone, 3);
    all + &format!("{named} {capabilities:?} {}", read_model.has_source("second"))
}

pub fn save(index: &Index) -> tempfile::NamedTempFile {
    written(&index.freeze().unwrap())
}

fn written(frozen: &Frozen) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    frozen.write(&"stamp", &file).unwrap();
    file
}

pub fn reopened(file: &tempfile::NamedTempFile) -> Index {
    Index::from_cache(&Cache::open(file.path()).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(24), ..ProptestConfig::default() })]

    #[test]
    fn an_index_that_is_saved_and_changed_in_any_order_answers_as_a_new_one_does(steps in steps()) {
        let (cached, mut latest, mut frozen) = (index([]), BTreeMap::new(), None);
        for step in &steps {
            match step {
                Step::Put { agent, .. } | Step::End { agent, .. } => {
                    cached.apply(Vec::from_iter(change(step))).unwrap();
                    latest.insert(agent, step);
                }
                Step::Freeze => frozen = Some(cached.freeze().unwrap()),
                Step::MoveOnto => {
                    if let Some(frozen) = frozen.take() {
                        cached.move_onto(&Cache::open(written(&frozen).path()).unwrap(), &frozen).unwrap();
                    }
                }
                Step::SaveAndReopen => cached.replace(reopened(&save(&cached))),
                Step::Forget => cached.forget_decoded(),
            }
        }
        let new = index([]);
        new.apply(latest.into_values().filter_map(change).collect()).unwrap();
        prop_assert_eq!(answers(&cached), answers(&new));
    }
}

fn many() -> Index {
    index((0..300).map(|n| agent(&format!("long named agent {n}"), "weather").tools(&[("get_forecast", "")])))
}

#[test]
fn a_query_decodes_only_the_entries_that_it_shows() {
    let cached = reopened(&save(&many()));
    for list in ["q=weather", "sort=name", "sort=newest", "capability=forecast", "exclude=nowhere.example"] {
        cached.forget_decoded();
        assert_eq!((search(&cached, &format!("{list}&limit=5")).total, cached.decoded_count()), (300, 5), "{list}");
    }
    cached.forget_decoded();
    assert_eq!((route(&cached, "q=weather").choices.len(), cached.decoded_count()), (3, 3));
    cached.forget_decoded();
    assert_eq!((search(&cached, "q=weather the storm&limit=5").total, cached.decoded_count()), (300, 5));
    cached.decode_all();
    assert_eq!((cached.decoded_count(), cached.is_damaged()), (300, false));
}

#[test]
fn a_roster_is_of_one_moment_and_keeps_no_entry_that_it_decodes() {
    let cached = reopened(&save(&index(["c", "a", "d"].map(|name| agent(name, "weather")))));
    cached.apply(vec![Change::Live(agent("b", "tides").entry())]).unwrap();
    let mut roster = cached.read().roster(Viewer::Anyone);
    cached.apply(vec![Change::Live(agent("e", "too late").entry())]).unwrap();
    for sort in [Roster::sort_by_handle, Roster::sort_by_id] {
        sort(&mut roster);
        assert_eq!(Vec::from_iter(roster.iter().map(|entry| entry.name().to_owned())), ["a", "b", "c", "d"]);
    }
    assert_eq!((cached.decoded_count(), roster.is_damaged()), (0, false));
}

#[test]
fn a_file_that_is_cut_is_refused_and_an_entry_that_cannot_be_read_is_noticed() {
    let (file, other) = (save(&many()), tempfile::NamedTempFile::new().unwrap());
    let mut whole = std::fs::read(file.path()).unwrap();
    for length in (0..whole.len()).step_by(997).chain([whole.len() - 1, whole.len() - 8]) {
        std::fs::write(other.path(), &whole[..length]).unwrap();
        assert!(!Cache::open(other.path()).is_ok_and(|cache| Index::from_cache(&cache).is_ok()), "{length}");
    }
    let first_entry = whole.windows(6).position(|bytes| bytes == br#"{"id":"#).unwrap();
    whole[first_entry] = 0;
    std::fs::write(other.path(), whole).unwrap();
    let cached = reopened(&other);
    cached.decode_all();
    assert!(cached.is_damaged());
}
