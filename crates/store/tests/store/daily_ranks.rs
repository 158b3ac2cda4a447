use std::fs::File;
use std::ops::Range;

use assay_model::AgentId;
use assay_model::history::DayNumber;
use assay_store::{DailyRank, Store};
use assay_testkit::{Engine, TestDatabase, on_both_engines, releases};
use flate2::read::GzDecoder;

use crate::{at, open};

const FIRST: i64 = 20_810;

/// Every rank moves every day. So do the uptime, latency and score of a third of the agents.
fn board(day: i64, agents: i64) -> impl Iterator<Item = (DailyRank, String)> {
    (0..agents).filter(move |agent| (agent + day) % 29 != 0).map(move |agent| {
        let noise = (agent * 7919 + if agent % 3 == 0 { day * 104_729 } else { 0 }) % 1000;
        let (uptime, latency) = (1.0 - noise as f64 / 14_401.0, 80 + noise / 7);
        let rank = DailyRank {
            day: DayNumber(day),
            agent: AgentId(format!("01970000-0000-7000-8000-{agent:012}")),
            rank: (agent != 1).then_some((agent * 131 + day * 17) as usize % 20_000),
            score: (10_000 - noise) as f64 / 100.0,
            version: if day < FIRST + 3 { "1.0" } else { "1.1" }.to_owned(),
        };
        let facts = format!(
            r#"{{"declared_conformance":1.0,"p95_latency_ms":{latency}.0,"runtime_conformance":0.95,"uptime":{uptime}}}"#
        );
        (rank, facts)
    })
}

/// All that can be read of these days.
async fn everything(store: &Store, days: Range<i64>) -> (Vec<Vec<DailyRank>>, Vec<(DailyRank, Option<String>)>) {
    let mut boards = Vec::new();
    for day in days.clone() {
        let mut ranks = store.daily_ranks_about("b", DayNumber(day), DayNumber(days.end)).await.unwrap();
        ranks.sort_by(|a, b| a.agent.cmp(&b.agent));
        boards.push(ranks);
    }
    let (agents, mut facts) = (Vec::from_iter(board(1, 4).map(|(rank, _)| rank.agent)), Vec::new());
    for rank in store.daily_ranks_of("b", &Vec::from_iter(&agents), days).await.unwrap() {
        facts.push((rank.clone(), store.daily_facts("b", &rank).await.unwrap()));
    }
    (boards, facts)
}

on_both_engines! {
    async fn archived_days_read_the_same_until_they_are_replaced_or_pruned(database) {
        let (store, days) = (open(&database).await, FIRST - 1..FIRST + 21);
        for day in (FIRST..FIRST + 20).filter(|day| *day != FIRST + 9) {
            store.save_daily_ranks("b", DayNumber(day), board(day, 4), at(0)).await.unwrap();
        }
        let before = everything(&store, days.clone()).await;
        assert_eq!(before.1.len(), 73);

        for end in [FIRST + 12, FIRST + 20] {
            store.archive_daily_ranks(DayNumber(end)).await.unwrap();
            database.execute(&format!("UPDATE placings SET score = 'not archived' WHERE day < {end}")).await;
            assert_eq!(everything(&store, days.clone()).await, before);
        }

        store.save_daily_ranks("b", DayNumber(FIRST + 4), board(FIRST + 4, 1), at(1)).await.unwrap();
        store.archive_daily_ranks(DayNumber(FIRST + 20)).await.unwrap();
        let (boards, facts) = everything(&store, FIRST + 4..FIRST + 5).await;
        assert_eq!((boards[0].len(), facts.len()), (1, 1));

        store.prune_daily_ranks(DayNumber(FIRST + 10)).await.unwrap();
        let kept = Vec::from_iter(before.1.into_iter().filter(|(rank, _)| rank.day.0 >= FIRST + 10));
        assert_eq!(everything(&store, days).await.1, kept);
    }
}

#[tokio::test]
async fn an_archived_day_takes_under_a_third_of_the_room() {
    let mut sizes = Vec::new();
    for (agents, is_archived) in [(0, false), (150, false), (150, true)] {
        let database = TestDatabase::new(Engine::Sqlite).await;
        let store = open(&database).await;
        for day in FIRST + 6..FIRST + 38 {
            store.save_daily_ranks("operational", DayNumber(day), board(day, agents), at(0)).await.unwrap();
            store.archive_daily_ranks(DayNumber(if is_archived { day + 1 } else { 0 })).await.unwrap();
        }
        store.close().await;
        sizes.push(std::fs::metadata(&database.address).unwrap().len());
    }
    let (plain, archived) = (sizes[1] - sizes[0], sizes[2] - sizes[0]);
    assert!(archived * 3 < plain, "{plain} bytes, and {archived} when archived");
}

#[tokio::test]
async fn the_boards_that_a_release_stored_read_the_same_when_archived() {
    const LAST: DayNumber = DayNumber(i64::MAX);
    for release in releases() {
        let database = TestDatabase::new(Engine::Sqlite).await;
        let mut packed = GzDecoder::new(File::open(release.join("assay.db.gz")).unwrap());
        std::io::copy(&mut packed, &mut File::create(&database.address).unwrap()).unwrap();
        let store = open(&database).await;
        let newest_first = async || {
            let (mut day, mut all) = (LAST, Vec::new());
            while let ranks = store.daily_ranks_about("operational", day, DayNumber(0)).await.unwrap()
                && let Some(first) = ranks.first()
            {
                day = DayNumber(first.day.0 - 1);
                for rank in ranks {
                    all.push((store.daily_facts("operational", &rank).await.unwrap().unwrap(), rank));
                }
            }
            all
        };
        let before = newest_first().await;
        store.archive_daily_ranks(LAST).await.unwrap();
        database.execute("DELETE FROM placings").await;
        assert!(!before.is_empty());
        assert_eq!(newest_first().await, before);
    }
}
