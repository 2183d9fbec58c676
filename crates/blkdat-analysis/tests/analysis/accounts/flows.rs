use blkdat_analysis::Flows;
use blkdat_testkit::Chain;

use super::*;

const FLOW: &str = "height time txid script_pubkey received sent";

/// Sorted. Coins from below `first_known` are unknown.
fn true_flows(blocks: &[MinedBlock], first_known: u32) -> Rows {
    let mut rows = Rows::new();
    for mined in blocks.iter().filter(|mined| mined.height > 0) {
        let coins = [&Vec::new()].into_iter().chain(&mined.spent).cloned().collect::<Vec<_>>();
        for (tx, coins) in mined.block.txdata.iter().zip(coins) {
            let place =
                format!("{} {} {}", mined.height, mined.block.header.time, tx.compute_txid());
            let mut sums = BTreeMap::<_, [u64; 2]>::new();
            for output in tx.output.iter().filter(|output| !output.script_pubkey.is_op_return()) {
                sums.entry(&output.script_pubkey).or_default()[0] += output.value.to_sat();
            }
            for coin in coins.iter().filter(|coin| coin.height >= first_known) {
                sums.entry(&coin.output.script_pubkey).or_default()[1] +=
                    coin.output.value.to_sat();
            }
            rows.extend(
                sums.iter().map(|(script, [got, sent])| format!("{place} {script:x} {got} {sent}")),
            );
            let has_unknown = coins.iter().any(|coin| coin.height < first_known);
            rows.extend(has_unknown.then(|| format!("{place} null 0 null")));
        }
    }
    sorted(rows)
}

fn sorted(mut rows: Rows) -> Rows {
    rows.sort();
    rows
}

#[test]
fn a_chain_and_its_splits_give_the_same_true_rows() {
    let chain = Chain::sample(13, 60);
    let source = Source::new(chain.blocks());
    let opened = source.chain();
    let flows = Flows::new(None, &opened).unwrap();
    let whole = rows_of(flows.read(&opened), FLOW);
    let splits = opened.with_undo().unwrap().splits();
    assert!(splits.len() > 3);
    assert_eq!(
        splits.flat_map(|split| rows_of(flows.read_split(&split), FLOW)).collect::<Rows>(),
        whole
    );

    let names = ["sent".into(), "script_pubkey".into()];
    let narrow = Flows::new(Some(&names), &opened).unwrap().read(&opened);
    assert_eq!(
        rows_of(narrow, "script_pubkey sent"),
        rows_of(flows.read(&opened), "script_pubkey sent")
    );
    assert_eq!(sorted(whole), true_flows(chain.blocks(), 0));
}

#[test]
fn any_range_works_and_unknown_spends_are_null() {
    let chain = Chain::sample(14, 60);
    let blocks = &chain.blocks()[30..];
    for (source, first_known) in [(Source::new(blocks), 0), (Source::without_undo(blocks), 30)] {
        let opened = source.chain();
        let mut reader = Flows::new(None, &opened).unwrap().read(&opened);
        assert_eq!(sorted(rows_of(reader.by_ref(), FLOW)), true_flows(blocks, first_known));
        let coins = blocks.iter().flat_map(|block| block.spent.iter().flatten());
        let unknown = coins.filter(|coin| coin.height < first_known).count();
        assert_eq!(reader.totals().unknown_spent_outputs, Some(unknown as u64));
    }
}

#[test]
fn a_split_without_undo_records_is_refused() {
    let source = Source::without_undo(Chain::sample(15, 10).blocks());
    let split = source.chain().with_undo().unwrap().splits().next().unwrap();
    let parts = source.accounts(Query::new()).parts().unwrap();
    let flows = Flows::new(None, &split).unwrap();
    for mut reader in [flows.read_split(&split), parts.read(Part::Sums, &split)] {
        assert!(reader.next_batch().unwrap_err().to_string().contains("rev*.dat"));
    }
}
