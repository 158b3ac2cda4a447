//! An incremental parser of server-sent events, after the WHATWG HTML standard.

use std::collections::VecDeque;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Event {
    /// Empty for the default, `message`.
    pub name: String,
    pub data: Vec<u8>,
}

/// Takes a stream in pieces of any size. Events with no data, which only prime a stream, are dropped.
#[derive(Debug, Default)]
pub struct Parser {
    line: Vec<u8>,
    after_carriage_return: bool,
    past_first_line: bool,
    pending: Event,
    ready: VecDeque<Event>,
}

impl Parser {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let completes_crlf = self.after_carriage_return && piece == b"\n";
            self.after_carriage_return = piece.ends_with(b"\r");
            match piece.split_last() {
                _ if completes_crlf => {}
                Some((b'\r' | b'\n', text)) => {
                    self.line.extend_from_slice(text);
                    self.end_line();
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.ready.pop_front()
    }

    fn end_line(&mut self) {
        let whole = std::mem::take(&mut self.line);
        let line = whole.strip_prefix("\u{feff}".as_bytes()).filter(|_| !self.past_first_line).unwrap_or(&whole);
        self.past_first_line = true;
        if line.is_empty() {
            let mut event = std::mem::take(&mut self.pending);
            event.data.pop();
            if !event.data.is_empty() {
                self.ready.push_back(event);
            }
            return;
        }
        let mut halves = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match field {
            b"event" => self.pending.name = String::from_utf8_lossy(value).into_owned(),
            b"data" => {
                self.pending.data.extend_from_slice(value);
                self.pending.data.push(b'\n');
            }
            _ => {}
        }
    }
}
