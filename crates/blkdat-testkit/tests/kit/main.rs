//! The kit is an oracle, so it is checked against rust-bitcoin and a real node's files.

mod chain;
mod command;
mod files;
