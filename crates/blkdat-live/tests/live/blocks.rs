use blkdat_arrow::{Projection, Table, file::json_lines};
use blkdat_live::Error;
use blkdat_testkit::{Chain, Layout};
use serde_json::Value;

use crate::{
    all,
    bitcoin_core::{BitcoinCore, Fault},
    heights, parse_lines,
};

#[test]
fn events_have_the_rows_of_the_tables() {
    let (chain, home) = (Chain::sample(6, 40), tempfile::tempdir().unwrap());
    let follow = BitcoinCore::start(&chain).follow().transactions(true);
    let events = all(follow.options(heights(0, 40)).start().unwrap());

    Layout::default().write(home.path().join("blocks"), chain.blocks());
    let options = blkdat::Options::new().cache_dir(home.path().join("cache"));
    let stored = options.open([home.path().join("blocks")]).unwrap();
    for (table, kind, own) in [(Table::Blocks, "block", 2), (Table::Transactions, "transaction", 5)]
    {
        let found: Vec<_> = events.iter().filter(|event| event["event"] == kind).collect();
        let fields = found[0].as_object().unwrap();
        let names: Vec<_> =
            fields.keys().filter(|name| table.column(name).is_ok()).cloned().collect();
        assert_eq!(names.len() + own, fields.len());
        let defaults = Projection::new(table, None, &stored).unwrap();
        assert!(defaults.columns().iter().all(|column| fields.contains_key(column.name())));

        let batches = Projection::new(table, Some(&names), &stored).unwrap().read(&stored).unwrap();
        let rows: Vec<Value> =
            batches.flat_map(|batch| parse_lines(&json_lines(&batch.unwrap()).unwrap())).collect();
        assert_eq!(found.len(), rows.len());
        for (event, row) in found.iter().zip(&rows) {
            names.iter().for_each(|name| assert_eq!(event[name], row[name], "{name}"));
        }
    }
    assert!(events.iter().any(|event| event["fees"].as_i64() > Some(0)));
}

#[test]
fn warming_up_and_a_full_queue_are_waited_out() {
    let node = BitcoinCore::start(&Chain::sample(1, 12));
    node.state().faults = [Fault::WarmingUp, Fault::FullQueue].into();
    let mut follower = node.follow().options(heights(1, 13)).start().unwrap();
    let mut found = crate::rows(&crate::next(&mut follower));
    node.state().faults = [Fault::FullQueue, Fault::WarmingUp].into();
    node.state().chain.mine_spends(2);
    found.extend(all(follower));
    found.retain(|event| event["event"] == "block");
    assert!(found.iter().map(|block| block["height"].as_u64().unwrap()).eq(1..=13));
    assert!(node.state().faults.is_empty());
}

#[test]
fn what_cannot_be_waited_out_is_an_error() {
    let node = BitcoinCore::start(&Chain::sample(1, 12));
    let error =
        |options| node.follow().options(options).start().unwrap().find_map(Result::err).unwrap();
    node.state().pruned_below = 5;
    assert!(error(heights(4, 9)).to_string().contains("pruned"));
    assert!(error(heights(14, 20)).to_string().contains("height 14"));
    assert!(error(heights(5, 9).network(blkdat::Network::Signet)).is_usage());
    node.state().faults.push_back(Fault::Garbage);
    assert!(matches!(error(heights(5, 9)), Error::BadReply { .. }));
}

#[test]
fn fees_come_from_undo_records_that_were_written_after_the_start() {
    let (mut chain, home) = (Chain::sample(1, 12), tempfile::tempdir().unwrap());
    chain.mine_spends(2);
    let node = BitcoinCore::start(&chain);
    node.state().version = 220_000;
    let mut files = Layout::default().write(home.path().join("blocks"), chain.blocks());
    // A syncing node stores blocks well ahead of those that it has connected.
    let ahead: Vec<_> = (0..3).map(|_| chain.mine_spends(2).clone()).collect();
    files.append(ahead.iter().map(|block| block.unconnected()));

    let options = heights(13, 16).cache_dir(home.path().join("cache"));
    let expected =
        all(BitcoinCore::start(&chain).follow().options(options.clone()).start().unwrap());
    let follow = node.follow().source(files.path().display().to_string());
    let mut follower = follow.options(options).start().unwrap();
    let mut found = crate::rows(&crate::next(&mut follower));
    ahead.iter().for_each(|block| files.connect(block));
    node.state().chain = chain;
    found.extend(all(follower));

    let fees =
        |events: Vec<Value>| Vec::from_iter(events.iter().map(|block| block["fees"].as_i64()));
    let (found, expected) = (fees(found), fees(expected));
    assert_eq!((found.iter().flatten().count(), found), (4, expected));
}
