use std::collections::BTreeSet;
use std::time::Duration;

use assay_model::history::{DayNumber, History};
use assay_model::{AgentId, CrawlState, Declaration, Health, Listing, Probe, Status, Visibility};
use assay_store::{AgentChange, Claim, DailyRank, Holder, ListingOrigin, Measurement, Scope, Store};
use assay_testkit::on_both_engines;

use crate::{agents, at, crawl, listing, open, save};

const INTERVAL: Duration = Duration::from_secs(1800);

async fn claim(store: &Store, holder: &Holder, now: u64) -> Vec<Claim> {
    store.claim_endpoints(Scope::DueBy(at(now)), 1000, holder, at(now)).await.unwrap()
}

/// An operational probe at `now`, after which its host rests for two seconds.
fn measured(claim: &Claim, now: u64) -> Measurement {
    let mut history = History::default();
    history.observe(at(now), at(now + 60), true);
    Measurement {
        lease: claim.lease.clone(),
        endpoint: claim.endpoint.id,
        health: Health { status: Status::Operational, probed_at: Some(at(now)), ..Health::default() },
        probe: Probe::blank(claim.endpoint.target.url.clone(), at(now)),
        declaration: Some(Declaration { name: Some("declared \0".into()), ..Declaration::default() }),
        history: Some(history),
        next: Some((at(now) + INTERVAL, INTERVAL)),
        dismissed: None,
        drift: None,
        notices: Vec::new(),
        rest_until: at(now + 2),
    }
}

async fn one_per_host(store: &Store, hosts: usize) {
    crawl(store, (0..hosts).map(|n| listing(&format!("a{n}"), &[&format!("https://h{n}.example/")]))).await;
}

on_both_engines! {
    async fn a_host_is_probed_one_endpoint_at_a_time_in_rotation(database) {
        let (store, holder) = (open(&database).await, Holder::unique());
        crawl(&store, (0..3).map(|n| listing(&format!("a{n}"), &[&format!("https://s{n}.big.example/")]))).await;
        let mut visited = BTreeSet::new();
        for now in [0, 2, 4] {
            let claims = claim(&store, &holder, now).await;
            assert_eq!((claims.len(), claim(&store, &holder, now).await.len()), (1, 0));
            store.record(&[measured(&claims[0], now)]).await.unwrap();
            assert_eq!(claim(&store, &holder, now + 1).await.len(), 0, "the host is resting");
            visited.insert(claims[0].endpoint.id);
        }
        assert_eq!(visited.len(), 3);
        assert_eq!(store.next_claim_time(Scope::DueBy(at(9999)), at(5)).await.unwrap(), Some(at(1800)));
        assert_eq!(store.next_claim_time(Scope::DueBy(at(1799)), at(5)).await.unwrap(), None);
    }

    async fn competing_workers_never_share_a_host(database) {
        let stores = [open(&database).await, open(&database).await];
        one_per_host(&stores[0], 90).await;
        let drain = async |store: &Store| {
            let (holder, mut ids) = (Holder::unique(), Vec::new());
            for _ in 0..30 {
                ids.extend(store.claim_endpoints(Scope::DueBy(at(0)), 3, &holder, at(0)).await.unwrap().iter().map(|claim| claim.endpoint.id));
            }
            ids
        };
        let (first, second) = tokio::join!(drain(&stores[0]), drain(&stores[1]));
        assert_eq!((first.len() + second.len(), first.iter().chain(&second).collect::<BTreeSet<_>>().len()), (90, 90));
    }

    async fn workers_that_store_side_by_side_during_a_crawl_leave_no_change_out_of_the_feed(database) {
        let stores = [open(&database).await, open(&database).await, open(&database).await, open(&database).await];
        one_per_host(&stores[0], 120).await;
        let work = async |store: &Store| {
            let (holder, mut stored) = (Holder::unique(), 0);
            while store.count_due(at(0)).await.unwrap() > 0 {
                let claims = store.claim_endpoints(Scope::DueBy(at(0)), 4, &holder, at(0)).await.unwrap();
                store.renew(&holder, at(0)).await.unwrap();
                stored += store.record(&Vec::from_iter(claims.iter().map(|claim| measured(claim, 0)))).await.unwrap();
            }
            stored
        };
        let follow = async {
            let (mut revision, mut probed) = (0, BTreeSet::new());
            for round in 0.. {
                let is_last = stores[3].count_due(at(0)).await.unwrap() == 0;
                let changes = stores[3].changes_since(revision, |change| change).await.unwrap();
                for change in changes.agents {
                    let AgentChange::Live(agent, endpoints) = change else { panic!("no agent ends") };
                    probed.extend(endpoints[0].0.health.probed_at.map(|_| agent.id));
                }
                if is_last {
                    break;
                }
                revision = changes.revision;
                crawl(&stores[3], [Listing { description: Some(round.to_string()), ..listing("a7", &["https://h7.example/"]) }]).await;
            }
            probed.len()
        };
        let (a, b, c, seen) = tokio::join!(work(&stores[0]), work(&stores[1]), work(&stores[2]), follow);
        assert_eq!((a + b + c, seen), (120, 120));
    }

    async fn leases_raise_no_revision(database) {
        let (store, holder) = (open(&database).await, Holder::unique());
        one_per_host(&store, 1).await;
        let revision = async || store.changes_since(0, drop).await.unwrap().revision;
        let before = revision().await;
        assert_eq!(claim(&store, &holder, 0).await.len(), 1);
        store.claim_job("crawl", &holder, at(0)).await.unwrap().unwrap();
        store.renew(&holder, at(1)).await.unwrap();
        store.release(&holder, at(2)).await.unwrap();
        assert_eq!(revision().await, before);
    }

    async fn an_agent_is_read_whole_wherever_its_rows_fall(database) {
        let store = open(&database).await;
        let urls = |n| [1, 2, 3].map(|path| format!("https://h{n}.example/{path}"));
        crawl(&store, (0..400).map(|n| listing(&format!("a{n}"), &urls(n).each_ref().map(String::as_str)))).await;
        assert_eq!(Vec::from_iter(agents(&store).await.iter().map(|(_, endpoints)| endpoints.len())), [3; 400]);
    }

    async fn a_lapsed_lease_is_taken_over_and_its_late_result_dropped(database) {
        let (store, frozen, other) = (open(&database).await, Holder::unique(), Holder::unique());
        one_per_host(&store, 1).await;
        let stale = claim(&store, &frozen, 0).await.remove(0);
        store.renew(&frozen, at(8)).await.unwrap();
        assert!(claim(&store, &other, 15).await.is_empty());
        let fresh = claim(&store, &other, 18).await.remove(0);
        assert_eq!(store.record(&[measured(&stale, 19)]).await.unwrap(), 0);
        assert_eq!(store.record(&[measured(&fresh, 20), measured(&fresh, 21)]).await.unwrap(), 1);
        assert_eq!(agents(&store).await[0].1[0].health.probed_at, Some(at(20)));
    }

    async fn evidence_is_kept_for_thirty_days_after_an_endpoint_is_unlisted(database) {
        let (store, holder) = (open(&database).await, Holder::unique());
        one_per_host(&store, 1).await;
        let first = measured(&claim(&store, &holder, 0).await[0], 0);
        store.record(std::slice::from_ref(&first)).await.unwrap();
        let next = claim(&store, &holder, 1800).await.remove(0);
        assert_eq!(Some(&next.history), first.history.as_ref());
        store.record(&[Measurement { declaration: None, ..measured(&next, 1800) }]).await.unwrap();
        let (probe, declaration) = (store.latest_probe(first.endpoint).await.unwrap(), store.declaration(first.endpoint).await.unwrap());
        assert_eq!((probe.unwrap().probed_at, declaration), (at(1800), first.declaration));

        let day = DayNumber::of(at(0));
        store.prune_history(DayNumber(day.0 + 900)).await.unwrap();
        store.remove_agent(&agents(&store).await[0].0.id, at(1801)).await.unwrap();
        for (later, days_left) in [(29, 1), (30, 0)] {
            store.prune_history(DayNumber(day.0 + later)).await.unwrap();
            assert_eq!(store.history(first.endpoint).await.unwrap().0.len(), days_left);
        }
    }

    async fn what_the_operator_measured_does_not_pass_to_a_stranger(database) {
        let store = open(&database).await;
        save(&store, ListingOrigin::Operator, [listing("own", &["http://10.0.0.1/mcp"]).adopted(Visibility::Private)]).await;
        store.record(&[measured(&claim(&store, &Holder::unique(), 0).await[0], 0)]).await.unwrap();
        store.remove_agent(&agents(&store).await[0].0.id, at(5)).await.unwrap();
        crawl(&store, [listing("guess", &["http://10.0.0.1/mcp"])]).await;

        let (agent, endpoints) = agents(&store).await.remove(0);
        assert_eq!((agent.handle.as_str(), &endpoints[0].health), ("guess", &Health::default()));
        assert!(store.declaration(endpoints[0].id).await.unwrap().is_none());
    }

    async fn missed_turns_are_spread_out_and_not_caught_up(database) {
        let (store, holder) = (open(&database).await, Holder::unique());
        one_per_host(&store, 200).await;
        store.record(&claim(&store, &holder, 0).await.iter().map(|claim| measured(claim, 0)).collect::<Vec<_>>()).await.unwrap();
        let due_by = async |seconds| store.count_due(at(seconds)).await.unwrap();

        store.respread(INTERVAL, INTERVAL, at(10)).await.unwrap();
        assert_eq!(due_by(1799).await, 0, "a quick restart keeps the schedule");
        store.respread(INTERVAL, INTERVAL, at(86_400)).await.unwrap();
        assert!((90..=110).contains(&due_by(86_410).await));
        assert_eq!(due_by(86_420).await, 200);
    }

    async fn a_shorter_interval_takes_effect_at_once(database) {
        let store = open(&database).await;
        one_per_host(&store, 1).await;
        store.record(&[measured(&claim(&store, &Holder::unique(), 0).await[0], 0)]).await.unwrap();
        store.respread(Duration::from_secs(5), INTERVAL, at(10)).await.unwrap();
        assert_eq!(claim(&store, &Holder::unique(), 11).await.len(), 1);
    }

    async fn a_recheck_is_booked_once_in_its_period_and_may_jump_a_pause(database) {
        let (store, holder) = (open(&database).await, Holder::unique());
        one_per_host(&store, 1).await;
        let first = claim(&store, &holder, 0).await.remove(0);
        let book = async |now| store.book_rechecks(&[first.endpoint.id], Duration::from_secs(300), at(now)).await.unwrap();
        let ids = book(0).await.0;
        assert_eq!((book(299).await, book(300).await.0.len()), ((BTreeSet::new(), Some(at(300))), 1));

        let named = async || store.claim_endpoints(Scope::Named(&ids, Duration::from_secs(60)), 9, &holder, at(1)).await.unwrap();
        assert!(named().await.is_empty(), "a probe is in flight");
        store.record(&[measured(&first, 0)]).await.unwrap();
        assert_eq!(named().await[0].not_before, at(2));
    }

    async fn of_two_writers_of_a_days_board_the_later_wins_and_every_board_is_pruned(database) {
        let (store, day) = (open(&database).await, DayNumber::of(at(0)));
        for (now, agents) in [(1, "ab"), (3, "bc"), (2, "b")] {
            let rank = |id: char| DailyRank { day, agent: AgentId(id.into()), rank: None, score: now as f64, version: "1".into() };
            store.save_daily_ranks("gone", day, agents.chars().map(|id| (rank(id), "{}".to_owned())), at(now)).await.unwrap();
        }
        let scores = async || Vec::from_iter(store.daily_ranks_about("gone", day, day).await.unwrap().iter().map(|it| it.score));
        assert_eq!(scores().await, [3.0, 3.0]);
        store.prune_daily_ranks(DayNumber(day.0 + 1)).await.unwrap();
        assert!(scores().await.is_empty());
    }

    async fn a_due_time_holds_against_a_clock_that_is_a_little_behind_but_not_one_set_far_back(database) {
        let (store, holder, hour) = (open(&database).await, Holder::unique(), std::time::Duration::from_hours(1));
        let claim = async |now| store.claim_scheduled_job("hourly", hour, &holder, at(now)).await.unwrap().is_some();
        for (now, is_granted) in [(999, false), (1000, false), (4599, false), (4600, true), (0, true)] {
            store.claim_job("hourly", &holder, at(1000)).await.unwrap();
            store.release(&holder, at(4600)).await.unwrap();
            assert_eq!(store.job_due_at("hourly", hour, at(now)).await.unwrap() <= at(now), is_granted, "at {now}");
            assert_eq!(claim(now).await, is_granted, "at {now}");
        }
    }

    async fn a_job_has_one_holder_and_only_it_saves_progress(database) {
        let (store, first, second) = (open(&database).await, Holder::unique(), Holder::unique());
        let state = |cursor: &str| CrawlState { cursor: Some(cursor.into()), ..CrawlState::default() };
        let lapsed = store.claim_job("crawl", &first, at(0)).await.unwrap().unwrap();
        assert_eq!(store.claim_job("crawl", &second, at(9)).await.unwrap(), None);
        let current = store.claim_job("crawl", &second, at(10)).await.unwrap().unwrap();
        assert!(store.save_crawl_state("registry", &state("new"), Default::default(), &current).await.unwrap());
        assert!(!store.save_crawl_state("registry", &state("old"), Default::default(), &lapsed).await.unwrap());
        assert_eq!(store.crawl_state("registry").await.unwrap(), state("new"));

        // However long ago a listing was last seen, the doubt runs from when it was first missed.
        let crawl = assay_model::CrawlState { started_at: Some(at(0)), ..state("new") };
        store.save_crawl_state("registry", &crawl, [("key".to_owned(), None)].into(), &current).await.unwrap();
        for (started, cutoff, gone) in [(100, 90, 0), (105, 95, 0), (111, 101, 1)] {
            assert_eq!(store.note_missing("registry", &crawl.url, at(started), at(cutoff)).await.unwrap().len(), gone);
        }
        store.release(&second, at(11)).await.unwrap();
        assert!(store.claim_job("crawl", &first, at(11)).await.unwrap().is_some());
    }
}
