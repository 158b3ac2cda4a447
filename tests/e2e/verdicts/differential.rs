//! The differential suite: every mutant is put to the official clients and to Assay, and the two must agree.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::mutants::{self, Change, Mutant};
use super::oracle::{self, Judgement};
use crate::binary::Assay;
use crate::docs::{assert_table, head};

/// Where Assay knowingly differs from the clients, and why.
struct Departure {
    covers: fn(&Mutant) -> bool,
    reason: &'static str,
}

#[rustfmt::skip]
const DEPARTURES: &[Departure] = &[
    Departure {
        covers: |mutant| mutant.reply == "tools/list" && mutant.pointer.contains("Schema/"),
        reason: "The schema is not valid JSON Schema. The SDKs pass it on unread, to a model's API or a validator",
    },
    Departure {
        covers: |mutant| mutant.pointer == "/tools/0" && mutant.change == Change::Missing,
        reason: "It then offers nothing",
    },
    Departure {
        covers: |mutant| mutant.server == "mcp-stateless" && mutant.pointer == "/content/0/type",
        reason: "The specification requires the field, and the client guesses it",
    },
    Departure {
        covers: |mutant| mutant.pointer == "/task/status/state",
        reason: "A task in an unknown state has not completed",
    },
    Departure {
        covers: |mutant| mutant.pointer == "/additionalInterfaces/0/url",
        reason: "Python's 0.3 client takes the last URL of a binding. Assay calls the first, as the current clients do",
    },
];

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the official SDKs"]
async fn peers_and_assay_agree_on_every_mutant() {
    let (assay, mutants) = (Assay::new().await, mutants::all());
    let origin = assay_testkit::serve(mutants::router(mutants.clone())).await;
    let servers: Vec<_> = (0..).zip(&mutants).map(|(n, mutant)| mutant.for_clients(&format!("{origin}/{n}"))).collect();
    let judgements = oracle::judge(&servers, &[]).await;
    let check = async |(mutant, url): (&Mutant, &str)| {
        assay.run(&format!("check --json {url} {}", mutant.options())).await.json()
    };
    let urls = || servers.iter().map(|server| server.url.as_str());
    let reports: Vec<Value> = stream::iter(mutants.iter().zip(urls())).map(check).buffered(3).collect().await;

    let (mut departures, mut unexplained) = (BTreeMap::<_, Vec<&Mutant>>::new(), Vec::new());
    for ((mutant, clients), report) in mutants.iter().zip(&judgements).zip(&reports) {
        if mutant.change == Change::None {
            assert_eq!(json!([clients.label(), report["findings"]]), json!(["works", []]), "{mutant}: {clients:?}");
        }
        let Some(disagreement) = clients.disagreement(report) else { continue };
        match DEPARTURES.iter().position(|departure| (departure.covers)(mutant)) {
            Some(position) => departures.entry((position, disagreement)).or_default().push(mutant),
            None => {
                unexplained.push(format!("{mutant}: {disagreement}: {:?} {}", clients.failing(), report["findings"]))
            }
        }
    }
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
    assert!((0..DEPARTURES.len()).all(|position| departures.keys().any(|(used, _)| *used == position)));
    let is_shown_to_a_probe = |mutant: &Mutant| mutant.options().is_empty();
    let unusable = mutants
        .iter()
        .zip(urls())
        .zip(&judgements)
        .filter(|((it, _), clients)| is_shown_to_a_probe(it) && clients.is_unusable());
    let correct = mutants.iter().zip(urls()).find(|(it, _)| it.server == "mcp" && it.change == Change::None);
    assert_never_routed_to(&assay, unusable.map(|((_, url), _)| url).collect(), correct.unwrap().1).await;
    assert_table("verdicts.md", "mutants", totals(&mutants, &judgements, &reports));
    let rows = departures.iter().map(|((position, disagreement), mutants)| {
        let names: Vec<String> = mutants.iter().map(|mutant| format!("`{mutant}`")).collect();
        vec![names.join(", "), (*disagreement).to_owned(), DEPARTURES[*position].reason.to_owned()]
    });
    assert_table("verdicts.md", "departures", head(["Mutants", "Disagreement", "Why"]).chain(rows));
}

async fn assert_never_routed_to(assay: &Assay, unusable: Vec<&str>, correct: &str) {
    const ROUTE: &str = "route the weather forecast --json";
    assay.write("unusable.txt", unusable.join("\n"));
    assay.json("import unusable.txt").await;
    assert_eq!(assay.json("probe --allow 127.0.0.1").await["statuses"], json!({"reachable": unusable.len()}));
    assert_eq!(assay.run(ROUTE).await.code, Some(1));
    assay.json(&format!("add {correct}")).await;
    assay.json(&format!("probe {correct}")).await;
    assert_eq!(assay.run(ROUTE).await.code, Some(0));
}

/// For each correct server: its mutants, by what the clients make of them.
fn totals(
    mutants: &[Mutant],
    judgements: &[Judgement],
    reports: &[Value],
) -> impl Iterator<Item = Vec<String>> + use<> {
    let mut totals = BTreeMap::<String, [usize; 5]>::new();
    for ((mutant, clients), report) in
        mutants.iter().zip(judgements).zip(reports).filter(|((it, _), _)| it.change != Change::None)
    {
        let label = clients.label();
        let counts =
            [true, label == "works", label == "flawed", label == "broken", clients.disagreement(report).is_some()];
        for name in [format!("`{}`", mutant.server), "in all".to_owned()] {
            let total = totals.entry(name).or_default();
            total.iter_mut().zip(counts).for_each(|(total, counts)| *total += usize::from(counts));
        }
    }
    let rows =
        totals.into_iter().map(|(name, total)| [name].into_iter().chain(total.map(|it| it.to_string())).collect());
    head(["Server", "Mutants", "Every client works", "Some fail", "None can use it", "Assay differs"]).chain(rows)
}
