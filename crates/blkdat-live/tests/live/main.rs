//! The feed against a server that answers as Bitcoin Core 28 does. A real node, Kafka and ZMQ are
//! in `python/tests/live`.

mod bitcoin_core;
mod blocks;
mod mempool;
mod position;

use std::{
    task::Poll,
    time::{Duration, Instant},
};

use blkdat_live::{Events, Follower};
use serde_json::Value;

fn rows(events: &Events) -> Vec<Value> {
    parse_lines(&events.json_lines())
}

fn parse_lines(lines: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(lines).into_iter().map(Result::unwrap).collect()
}

/// The next events, which must come soon.
fn next(follower: &mut Follower) -> Events {
    let start = Instant::now();
    loop {
        assert!(start.elapsed() < Duration::from_secs(60), "no event came");
        if let Poll::Ready(events) = follower.poll() {
            return events.unwrap().unwrap();
        }
    }
}

/// Every event up to the end.
fn all(follower: Follower) -> Vec<Value> {
    follower.flat_map(|events| rows(&events.unwrap())).collect()
}

fn heights(from: impl Into<Option<u32>>, to: u32) -> blkdat::Options {
    let mut options = blkdat::Options::new();
    (options.from_height, options.to_height) = (from.into(), Some(to));
    options
}
