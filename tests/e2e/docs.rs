//! The docs' links, and their tables that must agree with the product. `UPDATE_DOCS=1` rewrites those.

use std::path::Path;

use assay_probe::rules::{CHECKS, RULES};
use assay_search::Question;

use crate::binary::Assay;

/// Holds the table after the marker `<!-- name -->` in a page to `rows`, the first being its head.
pub fn assert_table(page: &str, name: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let marker = format!("<!-- {name} -->\n");
    let (before, rest) = text.split_once(&marker).unwrap_or_else(|| panic!("{page} has no marker for {name}"));
    let written: String = rest.split_inclusive('\n').take_while(|line| line.starts_with('|')).collect();

    let mut lines: Vec<String> = rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    lines.insert(1, format!("{}|\n", "|---".repeat(lines[0].matches(" | ").count() + 1)));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, format!("{before}{marker}{}{}", lines.concat(), &rest[written.len()..])).unwrap();
    } else {
        assert_eq!(
            written,
            lines.concat(),
            "docs/{page} is out of date; run this test with UPDATE_DOCS=1 --test-threads=1"
        );
    }
}

pub fn head<const N: usize>(titles: [&str; N]) -> impl Iterator<Item = Vec<String>> + use<N> {
    std::iter::once(titles.map(str::to_owned).to_vec())
}

#[test]
fn every_check_and_finding_is_documented() {
    let checks = CHECKS.iter().map(|check| {
        vec![format!("`{}`", check.name), check.tier.to_string(), check.weight.to_string(), check.description.into()]
    });
    assert_table("findings.md", "checks", head(["Check", "Tier", "Weight", "Passes when"]).chain(checks));
    let rules = RULES.iter().map(|rule| {
        vec![
            format!("`{}`", rule.code),
            rule.severity.to_string(),
            rule.check.map_or(String::new(), |check| format!("`{}`", check.name)),
            rule.fix.into(),
        ]
    });
    assert_table("findings.md", "findings", head(["Code", "Severity", "Fails", "Fix"]).chain(rules));
}

#[tokio::test]
async fn every_setting_is_documented_with_its_default() {
    let listed = Assay::new().await.json("settings").await;
    // Those that every source or collector has are described once, with them.
    let is_common = |key: &str| {
        (key.starts_with("sources.") || key.starts_with("collectors."))
            && [".enabled", ".url", ".pause", ".key"].iter().any(|end| key.ends_with(end))
    };
    let rows = listed["settings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|setting| !is_common(setting["key"].as_str().unwrap()))
        .map(|setting| {
            let [key, value, help] = ["key", "value", "help"].map(|field| setting[field].as_str().unwrap());
            let default = match key {
                "db" => "`assay/assay.db` in the user's data folder".to_owned(),
                "offline" => "`false`".to_owned(),
                _ => format!("`{value}`").replace("``", ""),
            };
            vec![format!("`{key}`"), default, help.to_owned()]
        });
    assert_table("settings.md", "settings", head(["Key", "Default", "Meaning"]).chain(rows));
}

#[test]
fn every_query_parameter_is_documented() {
    let only_routes = Question::Route.parameters().filter(|route| Question::Search.parameter(route.name).is_none());
    let rows = Question::Search.parameters().chain(only_routes).map(|parameter| {
        let names: Vec<String> = parameter.names().map(|name| format!("`{name}`")).collect();
        vec![names.join(", "), parameter.help.to_owned()]
    });
    assert_table("search.md", "parameters", head(["Names", "Meaning"]).chain(rows));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ["", "docs", "docs/guides"].into_iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let pages = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let (mut followed, mut broken) = (0, Vec::new());
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name("").join(file) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
            followed += 1;
        }
    }
    assert!(broken.is_empty() && followed > 100, "of {followed} links, these are broken: {broken:#?}");
}

/// By the rule with which GitHub makes an anchor of a heading.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = std::fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
    })
}
