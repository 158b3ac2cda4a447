//! What a page shows of a score must add up, and lead to a file that bears it out.

use std::collections::HashMap;

use assay_testkit::eventually;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::binary::Assay;
use crate::http::{Reply, Site, each};
use crate::serving::entry;

fn figures(page: &Reply, selector: &str) -> Vec<f64> {
    page.select(selector).iter().map(|text| text.parse().unwrap()).collect()
}

async fn download(site: &Site, path: &str) -> Vec<u8> {
    let (mut stream, mut reply) =
        (tokio::net::TcpStream::connect(&site.url["http://".len()..]).await.unwrap(), Vec::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
    stream.read_to_end(&mut reply).await.unwrap();
    reply.split_off(reply.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4)
}

async fn assert_card_adds_up(site: &Site, board: &str, ranked: &Value) {
    let handle = ranked["handle"].as_str().unwrap();
    let (page, card, at) =
        (site.get(&format!("/agents/{handle}")).await, format!("#{board} + .card"), format!("{handle} on {board}"));
    let shown = page.select(&format!("{card} .figures .score")).remove(0);
    let (score, most) = shown.split(' ').next().unwrap().split_once('/').unwrap();
    let decimals = score.split_once('.').map_or(0, |(_, digits)| digits.len());
    let [score, most] = [score, most].map(|text| text.parse::<f64>().unwrap());
    let [earned, maxima] = ["earned", "most"].map(|class| figures(&page, &format!("{card} .{class}")));
    let (slack, rounding) = (most / 1000.0, 0.5 * 0.1_f64.powi(decimals as i32));
    assert!((maxima.iter().sum::<f64>() - most).abs() <= slack, "{at}: {maxima:?} of {most}");
    assert!((earned.iter().sum::<f64>() - score).abs() <= slack + rounding, "{at}: {earned:?} for {score}");

    let values = figures(&page, &format!("{card} .working b"));
    let maxima = figures(&page, &format!("{card} .number:has(.earned) .most"));
    assert_eq!(values.len(), 2 * earned.len(), "{at}");
    for ((value, most), earned) in values.chunks(2).zip(maxima).zip(earned) {
        assert!((value[0] / value[1] * most - earned).abs() <= slack, "{at}: {value:?} of {most} is not {earned}");
    }
    for input in page.select(&format!("{card} .breakdown dd")) {
        let has_age = ["ago", "as of", "now"].iter().any(|word| input.contains(word));
        assert!(input.starts_with('—') || (input.contains(" from ") && has_age), "{at}: {input}");
    }
}

#[tokio::test]
async fn every_card_of_the_demo_adds_up_and_every_board_leads_to_files_that_bear_it_out() {
    let assay = Assay::new().await;
    let (_running, site) = assay.serve("demo --set limits.requests_per_minute=0").await;
    site.until("/agents/pairwright/forecast", |forecast| forecast["history"][2].is_object()).await;
    let boards = site.api("/methodologies").await["methodologies"].take();
    assert_eq!(boards.as_array().unwrap().len(), 8);
    for board in boards.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()) {
        let ranking = site.until(&format!("/rankings/{board}?group=false"), |it| it["agents"][0]["rank"] == 1).await;
        for ranked in ranking["agents"].as_array().unwrap().iter().filter(|it| it["score"].is_number()) {
            assert_card_adds_up(&site, board, ranked).await;
        }
        let links = site.get(&format!("/rankings/{board}")).await.attributes(".downloads a", "href");
        assert_eq!(links[1], "/snapshots");
        let file = site.get(&links[0]).await.body;
        let rows: Vec<HashMap<String, String>> =
            csv::Reader::from_reader(file.as_bytes()).deserialize().map(Result::unwrap).collect();
        assert_eq!(json!([rows.len(), rows[0]["rank"]]), json!([ranking["total"], "1"]), "{board}");
    }
    let backtest = site.get("/rankings/pulse/backtest").await;
    assert_eq!(backtest.select(".chart figcaption b"), ["Outcomes that fell within the band", "Mean error, in points"]);

    let listed = async || Some(site.get("/snapshots").await).filter(|page| !page.select("#downloads a").is_empty());
    let page = eventually("a snapshot", listed).await;
    assay.write(&page.select("#downloads a")[0], download(&site, &page.attributes("#downloads a", "href")[0]).await);
    assert_eq!(assay.json(page.select("#verify pre")[0].strip_prefix("assay ").unwrap()).await["key_pinned"], true);
}

#[tokio::test]
async fn a_benchmark_is_shown_as_measured_assumed_or_left_out_and_never_as_zero() {
    let assay = Assay::new().await;
    let agent = |key: &str, workload: &str| format!("[{key}]\nname = '{key}'\nworkloads = ['{workload}']\n");
    assay.write(
        "mine.toml",
        agent("coder", "coding-agents") + &agent("reader", "research-agents") + &agent("silent", "memory"),
    );
    assay.write("assay.toml", "catalog.files = ['mine.toml']\ncatalog.built_in = false");
    assay.json("collect").await;
    assay.write("signals.csv", "agent,swe_bench,mentions_24h\ncoder,0.8,5\nreader,0.7,5");
    assay.json("import signals.csv").await;
    let table = assay.run("compare coder reader silent").await.stdout;
    let row = table.lines().find(|line| line.contains("Benchmarks")).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace())[2..], ["0.3/0.375", "assumed", "0.1875/0.375", "-"]);

    let (_running, site) = assay.serve("serve --no-jobs").await;
    let part = "#pulse + .card details:first-child";
    let coder = site.get("/agents/coder").await;
    assert!(
        coder.select(&format!("{part} p code"))[0].starts_with("weighted mean of whichever are measured: (swe_bench)")
    );
    assert_eq!(figures(&coder, &format!("{part} .working b")), [0.8, 1.0]);
    let inputs = site.get("/agents/reader").await.select(&format!("{part} dd"));
    let measured = inputs.iter().find(|input| input.starts_with("70")).unwrap_or_else(|| panic!("{inputs:?}"));
    assert!(measured.ends_with("Not counted in this workload"), "{measured}");
}

#[tokio::test]
async fn the_file_of_a_reweighing_ranks_as_its_page_does_and_the_page_says_where_it_stops() {
    let assay = Assay::new().await;
    let names = Vec::from_iter((0..30).map(|n| format!("s{n:02}")));
    let catalog =
        names.iter().map(|name| format!("[{name}]\nname = '{name}'\nboards = ['developer']\nworkloads = ['memory']\n"));
    assay.write("mine.toml", String::from_iter(catalog));
    assay.write("assay.toml", "catalog.files = ['mine.toml']\ncatalog.built_in = false");
    assay.json("collect").await;
    let signals = names.iter().zip(1..).map(|(name, n)| {
        let downloads = if n % 2 == 0 { (n * 977).to_string() } else { String::new() };
        format!("{name},{},{downloads},{},{}\n", n * 331 % 5000, n * 7 % 40, n * 13 % 50)
    });
    assay.write(
        "signals.csv",
        "agent,github_stars,weekly_downloads,dependents,mentions_24h\n".to_owned() + &String::from_iter(signals),
    );
    assay.json("import signals.csv").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    for board in ["developer", "pulse"] {
        for component in site.api(&format!("/methodologies/{board}")).await["components"].as_array().unwrap() {
            let weights = format!("{board}?w.{}=0", component["name"].as_str().unwrap());
            let page = site.get(&format!("/methodology/{weights}&all")).await;
            let file = page.body.split("<pre>").nth(1).unwrap().split("</pre>").next().unwrap();
            assay.write("zero.toml", file.replace("&#34;", "\""));
            let by_file = assay.json(&format!("rank {board} --methodology zero.toml --limit 100")).await;
            let ranks = page.select("#reranked tbody td:first-child");
            let ranks = Value::from_iter(ranks.iter().map(|cell| cell.split(' ').next().unwrap().parse::<u64>().ok()));
            assert_eq!(
                json!([page.select("#reranked bdi"), ranks]),
                json!([each(&by_file, "name"), each(&by_file, "rank")]),
                "{weights}"
            );
        }
    }
    let cut = site.get("/methodology/pulse?w.adoption=50").await;
    assert_eq!(cut.select("#cut"), ["These are the first 25 of 30. Show all"]);
    let link = cut.attributes("#cut a", "href").remove(0);
    assert_eq!(site.get(link.split('#').next().unwrap()).await.select("#reranked tbody tr").len(), 30);
}

#[tokio::test]
async fn an_agents_card_has_the_same_rank_interval_as_the_board_and_its_file() {
    let (assay, origin) = (Assay::new().await, assay_testkit::serve(crate::commands::echo().router()).await);
    let entries = ["a", "b", "c"].map(|name| entry(name, Some(format!("{origin}/mcp?{name}"))));
    assay.write("entries.json", json!(entries).to_string());
    assay.json("import --own --public entries.json").await;
    assay.json("probe").await;
    let (_running, site) = assay.serve("serve --no-jobs").await;
    assert_eq!(site.get("/rankings/operational").await.select(".spread")[0], "1–3");
    assert_eq!(site.get("/agents/a").await.select("#operational + .card .figures small"), ["may be 1–3"]);
    assert!(site.get("/api/v1/rankings/operational/export").await.body.lines().nth(1).unwrap().starts_with("1,1,3,"));
}
