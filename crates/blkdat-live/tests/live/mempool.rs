use blkdat_live::{EventKind, Rolling, now};
use blkdat_testkit::{
    Chain,
    bitcoin::{OutPoint, Transaction},
    output, transaction,
};
use serde_json::{Value, json};

use crate::{
    bitcoin_core::{BitcoinCore, Fault},
    next, rows,
};

fn pay(spent: OutPoint, value: u64) -> Transaction {
    transaction([spent], [output(value, vec![0x51, 2, 0x4e, 0x73])])
}

/// A node whose mempool has a parent that pays a fee of 100 after its child that pays 300, and the
/// value of the coin that they spend.
fn family() -> (BitcoinCore, u64) {
    let chain = Chain::sample(2, 12);
    let (&spent, coin) =
        chain.utxos().iter().max_by_key(|(at, coin)| (coin.output.value, **at)).unwrap();
    let (node, value) = (BitcoinCore::start(&chain), coin.output.value.to_sat());
    let parent = pay(spent, value - 100);
    node.state().mempool = vec![pay(OutPoint::new(parent.compute_txid(), 0), value - 400), parent];
    (node, value)
}

fn column(events: &blkdat_live::Events, name: &str) -> Value {
    rows(events).iter().map(|row| row[name].clone()).collect()
}

#[test]
fn fees_do_not_depend_on_the_order_of_the_listing() {
    let (node, _) = family();
    let added = next(&mut node.follow().start().unwrap());
    assert_eq!(column(&added, "fee"), json!([300, 100]));
    assert_eq!(column(&added, "first_seen")[0], "2020-09-13T12:26:40Z");
    assert_eq!(column(&added, "is_coinbase"), json!([false, false]));
    assert_eq!(rows(&added)[0]["inputs"][0]["script_type"], "anchor");
}

#[test]
fn an_unknown_spent_output_is_null() {
    let (node, _) = family();
    node.state().mempool.pop();
    let orphan = rows(&next(&mut node.follow().start().unwrap())).remove(0);
    assert_eq!(
        [&orphan["fee"], &orphan["input_value"], &orphan["inputs"][0]["value"]],
        [&Value::Null; 3]
    );
}

#[test]
fn an_outage_is_a_gap_and_a_full_queue_is_none() {
    let (node, _) = family();
    let mut follower = node.follow().start().unwrap();
    next(&mut follower);
    let mut state = node.state();
    state.faults.push_back(Fault::FullQueue);
    state.mempool.remove(0);
    drop(state);
    assert_eq!(column(&next(&mut follower), "reason"), json!(["dropped"]));
    node.state().faults.push_back(Fault::WarmingUp);
    let gap = next(&mut follower);
    assert_eq!((gap.kind(), column(&gap, "reason")), (EventKind::Gap, json!(["node_unavailable"])));
}

#[test]
fn statistics_cover_ten_minutes_and_transactions_two() {
    let (node, value) = family();
    let (value, seconds) = (value as i64, now() / 1_000_000);
    let after = |elapsed: i64| (seconds + elapsed) * 1_000_000;
    let mut rolling = Rolling::default();
    rolling.record(&next(&mut node.follow().start().unwrap()));
    assert_eq!(
        (rolling.statistics(after(0)).count, rolling.statistics(after(0)).fees.mean),
        (0, None)
    );

    node.state().entry_time = seconds;
    let added = next(&mut node.follow().start().unwrap());
    rolling.record(&added);
    rolling.record(&added);
    let expected = json!({
        "count": 2,
        "volume": {"total": 2 * value - 500, "mean": (value - 250) as f64, "min": value - 400, "max": value - 100},
        "fees": {"total": 400, "mean": 200.0, "min": 100, "max": 300},
    });
    assert_eq!(json!(rolling.statistics(after(599))), expected);
    assert_eq!(rolling.statistics(after(600)).count, 0);
    assert_eq!((rolling.recent(after(119)).count(), rolling.recent(after(120)).count()), (2, 0));
    let child = rolling.recent(after(0)).find(|recent| recent.fee == Some(300)).unwrap();
    assert_eq!(json!(child.inputs), json!([{"address": "bcrt1pfeesnyr2tx", "value": value - 100}]));
}
