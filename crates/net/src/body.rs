//! Reading a reply within its limits of time and of size after decompression.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use http::HeaderValue;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connect::{Connection, Deadline};
use crate::{Error, Phase};

/// Where a connection waits between requests.
pub(crate) type Idle = Arc<Mutex<Option<Connection>>>;

pub(crate) struct Body {
    incoming: Incoming,
    /// Goes back to `idle` when the body ends, and closes if the body is dropped before.
    connection: Option<Connection>,
    idle: Idle,
    decoder: Option<Decoder>,
    deadline: Deadline,
    limit: usize,
    taken: usize,
    last_arrival: Instant,
}

impl Body {
    pub fn new(
        incoming: Incoming,
        coding: Option<&HeaderValue>,
        connection: Connection,
        idle: Idle,
        deadline: Deadline,
        limit: usize,
    ) -> Self {
        // Only gzip is asked for, but some servers send deflate regardless.
        let decoder = match coding.map(|coding| coding.as_bytes().to_ascii_lowercase()).as_deref() {
            Some(b"gzip") => Some(Decoder::Gzip(MultiGzDecoder::new(Capped::default()))),
            Some(b"deflate") => Some(Decoder::Deflate(ZlibDecoder::new(Capped::default()))),
            _ => None,
        };
        Self {
            incoming,
            connection: Some(connection),
            idle,
            decoder,
            deadline,
            limit,
            taken: 0,
            last_arrival: Instant::now(),
        }
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            let next = async { self.incoming.frame().await.transpose().map_err(|error| Error::from_http(&error)) };
            let Some(frame) = self.deadline.limit(Phase::Reply, next).await? else {
                if let Some(connection) = self.connection.take() {
                    *self.idle.lock() = Some(connection);
                }
                return Ok(None);
            };
            self.last_arrival = Instant::now();
            if let Ok(data) = frame.into_data() {
                return self.decode(data).map(Some);
            }
        }
    }

    pub fn last_arrival(&self) -> Instant {
        self.last_arrival
    }

    pub fn shorten(&mut self, to: Duration) {
        self.deadline = Deadline::after(to);
    }

    pub fn renew_for(&mut self, later: &Self) {
        (self.deadline, self.taken) = (later.deadline, 0);
    }

    fn decode(&mut self, mut data: Bytes) -> Result<Bytes, Error> {
        if let Some(decoder) = &mut self.decoder {
            decoder.output().room = self.limit.saturating_sub(self.taken);
            match decoder.feed(&data) {
                Ok(()) => data = std::mem::take(&mut decoder.output().bytes).into(),
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Err(Error::TooLarge(self.limit)),
                Err(error) => return Err(Error::Encoding(error.to_string())),
            }
        }
        self.taken += data.len();
        if self.taken > self.limit { Err(Error::TooLarge(self.limit)) } else { Ok(data) }
    }
}

enum Decoder {
    Gzip(MultiGzDecoder<Capped>),
    Deflate(ZlibDecoder<Capped>),
}

impl Decoder {
    fn feed(&mut self, data: &[u8]) -> io::Result<()> {
        let input: &mut dyn Write = match self {
            Self::Gzip(decoder) => decoder,
            Self::Deflate(decoder) => decoder,
        };
        input.write_all(data).and_then(|()| input.flush())
    }

    fn output(&mut self) -> &mut Capped {
        match self {
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Deflate(decoder) => decoder.get_mut(),
        }
    }
}

/// Stops a compression bomb while it is being unpacked, not after.
#[derive(Default)]
struct Capped {
    bytes: Vec<u8>,
    room: usize,
}

impl Write for Capped {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(data.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        self.bytes.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
