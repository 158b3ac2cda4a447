use std::io::Write;

use assay_model::{Listing, ListingState, Record, Tally, Transport};
use assay_sources::{read_listings, read_text};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::entry;

#[derive(Debug)]
pub struct Read {
    pub records: Vec<Record>,
    pub lines: Vec<usize>,
    pub left_out: Tally,
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Read, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let listings = read_listings(&read_text(file.path()).map_err(|error| error.to_string())?)
        .map_err(|error| error.to_string())?;
    let left_out = listings.left_out.clone();
    let (lines, records) = listings.map(Result::unwrap).map(|filed| (filed.line, filed.record)).unzip();
    Ok(Read { records, lines, left_out })
}

pub fn listings(bytes: impl AsRef<[u8]>) -> Vec<Listing> {
    read(bytes).unwrap().records.into_iter().map(|record| record.listing).collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn card() -> Value {
    json!({"name": "Echo", "url": "https://echo.example/a2a", "skills": [{"id": "echo"}]})
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (a, b) = (entry("a", json!({})), card());
    let clean = format!("{a}\n{b}\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let variants: [(&str, Vec<u8>); 13] = [
        ("comments and trailing commas", format!("// ours\n[\u{a0}{a}, /* and */ {b},\n]").into()),
        ("array", format!("{:#}", json!([a, b])).into()),
        ("page", json!({"servers": [a, b], "metadata": {}}).to_string().into()),
        ("pretty documents in a row", format!("{a:#}\n{b:#}").into()),
        ("CRLF and blank lines", format!("\r\n{a}\r\n\r\n{b}").into()),
        ("CR", format!("{a}\r{b}\r").into()),
        ("a mark at each seam", format!("\u{feff}{a}\n\u{feff}{b}\n").into()),
        ("UTF-16", utf16(u16::to_le_bytes, &format!("\u{feff}{clean}"))),
        ("UTF-16, big-endian, no mark", utf16(u16::to_be_bytes, &clean)),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&clean).0.into()),
        ("gzip", gzipped(clean.as_bytes())),
        ("joined gzips", [gzipped(format!("{a}\n").as_bytes()), gzipped(b.to_string().as_bytes())].concat()),
        ("wrapped card", format!("{a}\n{}", json!({"repo": "x", "card": b})).into()),
    ];
    assert_eq!(listings(&clean)[0].description.as_deref(), Some("Prévisions météo"));
    for (name, bytes) in variants {
        assert_eq!(listings(bytes), listings(&clean), "{name}");
    }
}

#[test]
fn a_bad_line_is_skipped_by_its_number() {
    let batch = read(format!("{}\n\n{{\"server\": \n{{\"hello\": 1}}\n{}\n", entry("a", json!({})), card())).unwrap();
    let places: Vec<_> = batch.left_out.skipped_records.iter().map(|skipped| skipped.record.as_str()).collect();
    assert_eq!((batch.records.len(), places), (2, vec!["line 3", "line 4"]));
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let whole = gzipped(card().to_string().repeat(50).as_bytes());
    for (bytes, reason) in [
        (&b" \n"[..], "it is empty"),
        (b"Dear reader,\nhello.\n", "it is not JSON, a table"),
        (b"Echo,https://a.example/mcp\n", "line 1 looks like a row of a table"),
        (b"name,url\n\"Echo,https://a.example/\n\"B\",https://b.example/\n", "quotation mark on line 2 is not closed"),
        (b"name,url,link\nEcho,https://a.example/,x\n", "two columns of URLs"),
        (b"servers:\n  - url: https://a.example/\n", "it is YAML"),
        (b"PK\x03\x04\0", "a spreadsheet"),
        (format!("[\n{},\n{}\n", card(), card()).as_bytes(), "EOF while parsing a list at line 4"),
        (br#"{"hello": "world"}"#, "no listing that can be read (line 1"),
        (br#"{"name": "a-package", "version": "1.0.0"}"#, "no kind of listing"),
        (&whole[..whole.len() - 12], "cut short as a gzip file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"\xef\xbb\xbf\"\xc3\xa9\"\n\"\xe9\"", "line 2 is not valid UTF-8"),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn of_many_versions_the_latest_stands_wherever_it_is() {
    let version = |number: &str, latest: bool, status: &str| {
        let mut entry = entry("a", json!({"version": number}));
        entry["_meta"]["io.modelcontextprotocol.registry/official"] = json!({"isLatest": latest, "status": status});
        entry
    };
    let batch = read(
        json!([version("1", false, "active"), version("3", true, "deprecated"), version("2", false, "deleted")])
            .to_string(),
    )
    .unwrap();
    let listing = &batch.records[0].listing;
    assert_eq!(
        (listing.version.as_deref(), listing.state, batch.left_out.superseded),
        (Some("3"), ListingState::Deprecated, 2)
    );
}

#[test]
fn only_remotes_that_can_be_dialled_become_endpoints() {
    let listing = listings(entry("mcp", json!({
        "websiteUrl": "javascript:alert(1)",
        "packages": [{"registryType": "npm", "identifier": "x", "transport": {"type": "sse", "url": "http://127.0.0.1:8089/sse"}}],
        "remotes": [
            {"type": "sse", "url": "https://a.example/"},
            {"type": "streamable-http", "url": "https://a.example"},
            {"type": "streamable-http", "url": "https://{tenant}.a.example/mcp"},
        ],
    })).to_string()).remove(0);
    assert_eq!(
        listing.targets.iter().map(|target| target.transport).collect::<Vec<_>>(),
        [Some(Transport::StreamableHttp)]
    );
    assert!(
        listing.unprobeable[0].reason.contains("template") && listing.packages.len() == 1 && listing.homepage.is_none()
    );
    assert_eq!(
        (listing.name.as_deref(), listing.verified_domain.as_deref()),
        (Some("example-mcp"), Some("example.com"))
    );
}

#[test]
fn a_bare_server_file_proves_no_domain() {
    let listing = listings(entry("a", json!({}))["server"].to_string()).remove(0);
    assert_eq!((listing.source.as_str(), listing.verified_domain), ("file", None));
}

#[test]
fn an_older_encoding_is_read_as_it_was_meant() {
    let western =
        "Zoë|Señor|Météo|Über|Åland|São Paulo|naïve|“Ours” – €5|Ørsted|Þór|Città|Ça va|½ off|Ñandú|Crème brûlée";
    let others = [
        (encoding_rs::WINDOWS_1251, "Прогноз погоды для любого города мира"),
        (encoding_rs::SHIFT_JIS, "世界の都市の天気予報をお知らせします"),
    ];
    for (encoding, name) in western.split('|').map(|name| (encoding_rs::WINDOWS_1252, name)).chain(others) {
        let table = format!("name,url\n{name},https://a.example/\n");
        assert_eq!(listings(encoding.encode(&table).0)[0].name.as_deref(), Some(name));
    }
}

#[test]
fn a_server_file_in_an_earlier_spelling_reads_as_todays() {
    let with = |package: Value, remote: Value| {
        listings(json!({"name": "com.example/a", "packages": [package], "remotes": [remote]}).to_string())
    };
    let today =
        with(json!({"registryType": "npm", "identifier": "x"}), json!({"type": "sse", "url": "https://a.example/"}));
    assert_eq!(today[0].packages[0].key(), "npm:x");
    for package in [json!({"registry_type": "npm", "identifier": "x"}), json!({"registry_name": "npm", "name": "x"})] {
        assert_eq!(with(package, json!({"transport_type": "sse", "url": "https://a.example/"})), today);
    }
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn damage_to_one_line_never_costs_another(position in 0..150usize, noise in "[ -~]{0,6}", cut in 0..40usize) {
        let mut damaged: Vec<char> = entry("victim", json!({})).to_string().chars().collect();
        damaged.splice(position..position + cut, noise.chars());
        let batch = read(format!("{}\n{}\n{}\n", entry("a", json!({})), String::from_iter(damaged), entry("b", json!({})))).unwrap();
        let keys: Vec<_> = batch.records.iter().map(|record| record.listing.key.as_str()).collect();
        prop_assert!(keys.contains(&"com.example/a") && keys.contains(&"com.example/b"));
        prop_assert!(keys.len() as u64 + batch.left_out.read >= 3);
    }
}

#[test]
fn sorted_by_address_listings_of_one_url_keep_their_order() {
    let at = |name, host| entry(name, json!({"remotes": [{"type": "sse", "url": format!("https://{host}.example/")}]}));
    let mut listings = read_listings(&format!("{}\n{}\n{}\n", at("z", "b"), at("y", "a"), at("x", "b"))).unwrap();
    listings.sort_by_address();
    assert_eq!(Vec::from_iter(listings.map(|filed| filed.unwrap().line)), [2, 1, 3]);
}
