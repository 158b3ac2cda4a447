use assay_probe::sse::{Event, Parser};
use proptest::prelude::*;

fn parse(stream: &[u8], piece: usize) -> Vec<Event> {
    let mut parser = Parser::default();
    stream.chunks(piece).for_each(|chunk| parser.push(chunk));
    std::iter::from_fn(|| parser.pop()).collect()
}

#[test]
fn comments_priming_events_and_unfinished_ones_are_dropped() {
    let stream =
        "\u{feff}data:one\n\n: ping\n\nid: 1\ndata:\n\nevent: lost\n\nretry: 5\ndata:  two\ndata\n\ndata: cut short\n";
    let message = |data: &str| Event { name: String::new(), data: data.into() };
    assert_eq!(parse(stream.as_bytes(), 1), [message("one"), message(" two\n")]);
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn events_survive_any_line_ending_and_any_split(
        events in prop::collection::vec(("[a-z]{0,8}", prop::collection::vec("\\PC{1,20}", 1..4)), 0..6),
        ending in "\n|\r|\r\n",
        piece in 1..40usize,
    ) {
        let lines = events.iter().flat_map(|(name, data)| {
            [format!("event: {name}"), ": comment".into()].into_iter().chain(data.iter().map(|line| format!("data: {line}"))).chain([String::new()])
        });
        let stream: String = lines.map(|line| line + &ending).collect();
        let expected: Vec<Event> = events.into_iter().map(|(name, data)| Event { name, data: data.join("\n").into() }).collect();
        prop_assert_eq!(parse(stream.as_bytes(), piece), expected);
    }

    #[test]
    fn how_garbage_is_split_makes_no_difference(stream in "(data|event|:| |\r|\n|\u{feff}|x){0,60}", piece in 1..9usize) {
        prop_assert_eq!(parse(stream.as_bytes(), piece), parse(stream.as_bytes(), usize::MAX));
    }
}
