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
    /// Parsed only as events are asked for, since a million tiny ones would outweigh their text.
    unread: VecDeque<u8>,
    line: Vec<u8>,
    after_carriage_return: bool,
    past_first_line: bool,
    pending: Event,
}

impl Parser {
    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend(bytes);
    }

    pub fn pop(&mut self) -> Option<Event> {
        while let Some(byte) = self.unread.pop_front() {
            let completes_crlf = std::mem::replace(&mut self.after_carriage_return, byte == b'\r') && byte == b'\n';
            match byte {
                _ if completes_crlf => {}
                b'\r' | b'\n' => {
                    if let Some(event) = self.end_line() {
                        return Some(event);
                    }
                }
                _ => self.line.push(byte),
            }
        }
        None
    }

    fn end_line(&mut self) -> Option<Event> {
        let whole = std::mem::take(&mut self.line);
        let line = whole.strip_prefix("\u{feff}".as_bytes()).filter(|_| !self.past_first_line).unwrap_or(&whole);
        self.past_first_line = true;
        if line.is_empty() {
            let mut event = std::mem::take(&mut self.pending);
            event.data.pop();
            return Some(event).filter(|event| !event.data.is_empty());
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
        None
    }
}
