use std::{fs, path::Path};

use blkdat_live::{Error, Events, Follow, Result, sink::Sink};
use blkdat_testkit::Chain;
use serde_json::{Value, json};

use crate::{all, bitcoin_core::BitcoinCore, heights};

fn follow(node: &BitcoinCore, home: &Path, from: impl Into<Option<u32>>, to: u32) -> Follow {
    node.follow().mempool(false).position(home.join("position")).options(heights(from, to))
}

fn story(follow: Follow) -> Value {
    let events = all(follow.start().unwrap());
    events
        .iter()
        .map(|event| json!([event["event"], event["height"], event["size"].is_u64()]))
        .collect()
}

#[test]
fn the_same_settings_resume_and_another_height_starts_over() {
    let (node, home) = (BitcoinCore::start(&Chain::sample(1, 12)), tempfile::tempdir().unwrap());
    let follow = |from: Option<u32>, to| follow(&node, home.path(), from, to);
    assert_eq!(story(follow(Some(3), 3)), json!([["block", 3, true]]));
    assert_eq!(story(follow(Some(3), 4)), json!([["block", 4, true]]));
    assert_eq!(story(follow(None, 5)), json!([["block", 5, true]]));
    assert_eq!(story(follow(Some(3), 3).restart(true)), json!([["block", 3, true]]));
    assert_eq!(story(follow(Some(9), 9)), json!([["block", 9, true]]));
}

#[test]
fn a_reorganisation_is_unwound_even_through_blocks_that_the_node_has_lost() {
    let (trunk, home) = (Chain::sample(1, 12), tempfile::tempdir().unwrap());
    let (mut old, mut new) = (trunk.clone(), trunk);
    let kept = old.mine_spends(2).clone();
    old.mine_empty(1);
    new.mine_empty(3);
    story(follow(&BitcoinCore::start(&old), home.path(), 12, 14));

    let node = BitcoinCore::start(&new);
    node.state().stale.push(kept);
    let gone = "block_disconnected";
    assert_eq!(
        story(follow(&node, home.path(), None, 15)),
        json!([
            [gone, 14, false],
            [gone, 13, true],
            ["block", 13, true],
            ["block", 14, true],
            ["block", 15, true]
        ])
    );

    let stranger = BitcoinCore::start(&Chain::sample(7, 16));
    let first = follow(&stranger, home.path(), None, 16).start().unwrap().next();
    assert!(matches!(first, Some(Err(Error::OtherChain))));
}

#[test]
fn the_position_stays_behind_what_a_sink_cannot_make_durable() {
    #[derive(Default)]
    struct Failing {
        has_rows: bool,
    }
    impl Sink for Failing {
        fn write(&mut self, _: &Events) -> Result<()> {
            self.has_rows = true;
            Ok(())
        }
        fn flush(&mut self) -> Result<()> {
            if self.has_rows { Err(Error::Kafka("down".into())) } else { Ok(()) }
        }
    }
    let (node, home) = (BitcoinCore::start(&Chain::sample(1, 12)), tempfile::tempdir().unwrap());
    let follower = follow(&node, home.path(), 11, 12).start().unwrap();
    assert!(follower.publish(&mut [Box::new(Failing::default())]).is_err());
    assert_eq!(story(follow(&node, home.path(), None, 11)), json!([["block", 11, true]]));
}

#[test]
fn a_position_that_is_taken_damaged_or_newer_is_refused() {
    let (node, home) = (BitcoinCore::start(&Chain::sample(1, 12)), tempfile::tempdir().unwrap());
    let start = || follow(&node, home.path(), 1, 1).start();
    let error = || start().err().unwrap().to_string();
    let first = start().unwrap();
    assert!(error().contains("another follower"));
    drop(first);
    for (text, cause) in [("{", "not a position"), (r#"{"version": 2}"#, "version 2")] {
        fs::write(home.path().join("position"), text).unwrap();
        assert!(error().contains(cause), "{}", error());
    }
}
