use assay_model::text::excerpt;
use assay_model::{AgentId, EndpointUrl, Handle, Target, UrlError};
use proptest::prelude::*;

fn url(text: &str) -> EndpointUrl {
    text.parse().unwrap()
}

#[test]
fn spellings_of_one_endpoint_share_a_key_and_keep_their_own_path() {
    for spelling in ["https://a.example/mcp", " HTTPS://A.Example:443/mcp/#top", "https://a.example/mcp?"] {
        assert_eq!(url(spelling).key(), "https://a.example/mcp");
    }
    assert_eq!(url("https://a.example/mcp/").to_string(), "https://a.example/mcp/");
    assert_ne!(url("https://a.example/mcp?team=1").key(), url("https://a.example/mcp?team=2").key());
}

#[test]
fn what_cannot_be_dialled_says_why() {
    let refusal = |text: &str| text.parse::<EndpointUrl>().unwrap_err();
    for template in [
        "https://{host}/mcp",
        "https://a.example/?key={api_key}",
        "https://a.example/<your id>",
        "https://a.example/%7Bid%7D",
    ] {
        assert_eq!(refusal(template), UrlError::Templated);
    }
    assert_eq!(refusal("localhost:8080/mcp"), UrlError::NotHttp);
    assert_eq!(refusal("javascript://alert(1)"), UrlError::NotHttp);
    assert_eq!(refusal("https://me:secret@a.example/"), UrlError::Credentials);
    assert_eq!(refusal(&format!("https://a.example/{}", "x".repeat(3000))), UrlError::TooLong);
}

#[test]
fn handles_spell_out_other_scripts() {
    let handles = ["Café one", "Cafe\u{301} one", "Погода"].map(|name| Handle::from_text(name).unwrap().0);
    assert_eq!(handles, ["cafe-one", "cafe-one", "pogoda"]);
}

#[test]
fn strangers_share_a_lane_by_registrable_domain() {
    let lane = |text| Target::new(url(text), None).lane();
    assert_eq!(lane("https://a.shop.co.uk/1"), lane("https://b.shop.co.uk:8443/2"));
    assert_ne!(lane("https://a.vercel.app/"), lane("https://b.vercel.app/"));
    assert_ne!(lane("http://127.0.0.1:1/"), lane("http://127.0.0.1:2/"));
    let own = |text| Target { own: true, ..Target::new(url(text), None) }.lane();
    assert_ne!(own("https://corp.example/1"), own("https://corp.example/2"));
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn a_url_that_was_accepted_reads_back(tail in "[a-z{}<>%7BD/?#.:@ \t]{0,24}") {
        if let Ok(parsed) = format!("https://a.example/{tail}").parse::<EndpointUrl>() {
            prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
        }
    }

    #[test]
    fn space_before_a_text_does_not_change_its_excerpt(text in "[ab  é\n]{0,3}[ab ]{0,6}[aé\u{202E}]?", limit in 0..10usize) {
        prop_assert_eq!(excerpt(&text, limit), excerpt(&format!("\n{text}"), limit));
    }

    #[test]
    fn handles_are_short_and_plain(text in ".{0,200}") {
        let handle = Handle::from_text(&text).unwrap_or_else(Handle::anonymous);
        for handle in [handle.qualified(&AgentId("0f3a9c1e-77".into())), handle] {
            let text = handle.as_str();
            prop_assert!((1..=64).contains(&text.len()) && !text.ends_with('-'));
            prop_assert!(text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-'));
        }
    }
}
