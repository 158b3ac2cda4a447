#![allow(clippy::unwrap_used)]

mod grouping;
mod history;
mod names;
