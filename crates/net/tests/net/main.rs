#![allow(clippy::unwrap_used)]

mod policy;
mod session;
