//! The fleet over months, and across an upgrade.

use std::time::Duration;

use assay_model::history::DayNumber;
use assay_model::watch::IncidentKind;
use assay_model::{Clock, Listing, Record, Target, Viewer, Visibility};
use assay_service::{Credentials, Member, MemberFilter, ReportQuery, Service, Settings, TimeRange};
use assay_store::{ListingOrigin, Store};
use assay_testkit::{free_port, on_both_engines};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{mcp, open, settings};

const DAY: Duration = Duration::from_hours(24);

/// Nothing listens at its URL.
fn dead_member() -> Member {
    Member {
        name: "billing".to_owned(),
        url: format!("http://127.0.0.1:{}/mcp", free_port()).parse().unwrap(),
        protocol: None,
        description: None,
        owner: None,
        tags: Vec::new(),
        interval: Duration::from_mins(1),
        slow: None,
        public: false,
        credentials: Credentials::default(),
    }
}

fn settings_with(member: Member, clock: Clock) -> Settings {
    let mut settings = Settings { clock, ..settings() };
    settings.fleet.members.insert(member.url.key(), member);
    settings
}

async fn probe(service: &Service) {
    service.probe(&[], &|_, _| {}, &CancellationToken::new()).await.unwrap();
}

on_both_engines! {
    async fn a_month_can_be_reported_for_400_days_and_no_longer(database) {
        let (clock, advance) = Clock::adjustable();
        // From a month's last day, so that the days which `history` holds are all of later months.
        let today = DayNumber::of(clock.now()).date();
        advance(DAY * (today.days_in_month() - today.day()) as u32);
        let (service, first) = (open(&database, settings_with(dead_member(), clock.clone())).await, DayNumber::of(clock.now()).date());
        // More days than `history` holds.
        for _ in 0..35 {
            probe(&service).await;
            advance(DAY);
        }
        let mut query = ReportQuery::default();
        query.month = Some(first.strftime("%Y-%m").to_string());
        let first_day = TimeRange::new(Some(first.to_string()), Some(first.to_string()));
        for (days_later, is_kept) in [(360, true), (45, false)] {
            advance(DAY * days_later);
            for _ in 0..2 {
                service.prune(clock.now()).await.unwrap();
                advance(DAY + Duration::from_secs(1));
            }
            let report = service.report(&MemberFilter::default(), query.clone(), Viewer::Operator).await.unwrap();
            assert_eq!(report.total.uptime, is_kept.then_some(0.0));
            let days = service.history_within("billing", &first_day, Viewer::Operator).await.unwrap().days;
            assert_eq!(Vec::from_iter(days.iter().map(|day| day.probes)), Vec::from_iter(is_kept.then_some(1)));
        }
    }

    async fn an_agent_that_an_earlier_release_listed_is_known_by_its_name_when_it_moves(database) {
        let (store, before) = (Store::open(&database.address.parse().unwrap()).await.unwrap(), dead_member());
        let listing = Listing { key: before.url.key(), name: Some(before.name), targets: vec![Target::new(before.url.clone(), None)], ..Listing::default() };
        let record = Record { listing: listing.adopted(Visibility::Private), raw: "{}".to_owned() };
        store.save_listings(vec![record], ListingOrigin::Operator, Clock::SYSTEM.now()).await.unwrap();
        store.save_note("fleet", &[before.url.key()]).await.unwrap();

        let after = dead_member();
        let service = open(&database, settings_with(after.clone(), Clock::SYSTEM)).await;
        let id = service.summary("billing", Viewer::Operator).await.unwrap().id;
        service.list_fleet(true).await.unwrap();
        let agents = service.fleet(Viewer::Operator).await.unwrap().agents;
        assert_eq!(Vec::from_iter(agents.into_iter().map(|it| (it.agent.id, it.agent.endpoint_url))), [(id, Some(after.url))]);
    }

    async fn an_agents_troubles_are_its_open_incidents_as_soon_as_another_process_has_stored_them(database) {
        let address = format!("127.0.0.1:{}", free_port());
        let member = Member { url: format!("http://{address}/mcp").parse().unwrap(), ..dead_member() };
        let settings = settings_with(member, Clock::SYSTEM);
        let (worker, server) = (open(&database, settings.clone()).await, open(&database, settings).await);
        let troubles_after_probes = async || {
            let mut troubles = Vec::new();
            for _ in 0..3 {
                probe(&worker).await;
                let mut fleet = server.fleet(Viewer::Operator).await.unwrap();
                let open = fleet.incidents.iter().filter(|it| it.ended_at.is_none());
                troubles = fleet.agents.remove(0).troubles;
                assert_eq!(troubles, Vec::from_iter(open.map(|it| it.trouble)));
            }
            troubles
        };
        assert_eq!(troubles_after_probes().await, [IncidentKind::Down]);

        let listener = TcpListener::bind(address).await.unwrap();
        tokio::spawn(async { axum::serve(listener, mcp()).await.unwrap() });
        assert_eq!(troubles_after_probes().await, []);
    }

    async fn a_dry_run_holds_up_no_probe(database) {
        let store = Store::open(&database.address.parse().unwrap()).await.unwrap();
        let mut dry_run = store.begin_dry_run().await.unwrap();
        let listing = Listing { source: "file".to_owned(), key: "a".to_owned(), ..Listing::default() };
        dry_run.save_listings(vec![Record { listing, raw: "{}".to_owned() }], Clock::SYSTEM.now()).await.unwrap();

        let service = open(&database, settings_with(dead_member(), Clock::SYSTEM)).await;
        probe(&service).await;
        assert_eq!((service.probes_stored(), service.stats(Viewer::Operator).await.unwrap().total), (1, 1));
        drop(dry_run);
    }
}
