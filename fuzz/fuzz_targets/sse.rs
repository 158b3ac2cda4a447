//! How a stream is split into pieces must make no difference.
#![no_main]

use assay_probe::sse::{Event, Parser};

fn parse(stream: &[u8], piece: usize) -> Vec<Event> {
    let mut parser = Parser::default();
    stream.chunks(piece).for_each(|chunk| parser.push(chunk));
    std::iter::from_fn(|| parser.pop()).collect()
}

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let whole = parse(stream, usize::MAX);
    assert!(whole.iter().all(|event| !event.data.is_empty()));
    assert_eq!(parse(stream, 1 + stream.len() % 7), whole);
});
