use std::time::Duration;

use assay_model::Viewer::Anyone;
use assay_service::{Direction, ImportFile, MoverQuery, Settings};
use assay_testkit::on_both_engines;
use jiff::Timestamp;

use crate::{open, settings};

on_both_engines! {
    async fn each_day_is_kept_and_movers_compare_with_the_day_asked_for(database) {
        let (catalog, values) = (database.folder.path().join("catalog.toml"), database.folder.path().join("values.csv"));
        std::fs::write(&catalog, "a.name = 'A'\nb.name = 'B'\nc.name = 'C'").unwrap();
        let service = open(&database, Settings { catalog_files: vec![catalog], ..settings() }).await;
        service.load_catalog().await.unwrap();
        let moves = async |days, direction| {
            let movers = service.movers("tokenized", MoverQuery { days, direction, limit: None }, Anyone).await.unwrap();
            movers.agents.iter().map(|mover| format!("{}{:+}", mover.agent.name, mover.change)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(moves(None, None).await, "");

        for (days_ago, sizes) in [(95, [9, 9, 9]), (8, [1000, 100, 10]), (2, [1000, 10, 100]), (0, [100, 10, 1000])] {
            let then = Timestamp::now() - Duration::from_hours(24 * days_ago);
            let rows = ["a", "b", "c"].iter().zip(sizes).map(|(agent, size)| format!("{agent},{size},1000,1000,{then}\n"));
            std::fs::write(&values, "agent,holders,tvl_usd,market_cap_usd,date\n".to_owned() + &rows.collect::<String>()).unwrap();
            service.import(vec![ImportFile::read(&values).unwrap()], Default::default(), &|_, _| {}).await.unwrap();
            service.record_boards(then).await.unwrap();
        }
        let leap = Timestamp::now() + Duration::from_hours(24 * 500);
        for now in [Timestamp::now(), leap, leap + Duration::from_hours(23)] {
            service.prune(now).await.unwrap();
        }
        assert_eq!(moves(None, None).await, "C+2 A-1 B-1");
        assert_eq!(moves(Some(1), Some(Direction::Up)).await, "C+1");
        assert_eq!(moves(Some(90), Some(Direction::Down)).await, "A-1 B-1", "the first day that was kept");

        let history = service.history("b", Anyone).await.unwrap();
        assert_eq!(history.boards[0].days.iter().map(|day| day.rank.unwrap()).collect::<Vec<_>>(), [2, 3, 3]);
        let holders = history.signals.iter().find(|series| series.name.name() == "holders").unwrap();
        assert_eq!(holders.changes.iter().map(|change| change.value).collect::<Vec<_>>(), [9.0, 100.0, 10.0]);

        // A leap of the clock dropped none of that, until it had held for a day.
        service.prune(leap + Duration::from_hours(24)).await.unwrap();
        let history = service.history("b", Anyone).await.unwrap();
        assert!(history.signals.len() == 3 && history.signals.iter().all(|series| series.changes.len() == 1), "the last value stays");
    }
}
