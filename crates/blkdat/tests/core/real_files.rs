//! Files that Bitcoin Core wrote, and damaged ones as users find them.

use std::fs;

use blkdat_testkit::shared_data;
use serde_json::Value;

use crate::common::{Scratch, assert_mentions, listed, through_splits};

#[test]
fn counts_equal_bitcoin_cores() {
    let Some(nodes) = shared_data("nodes") else { return };
    for node in ["mainnet", "testnet3", "regtest-edge", "regtest-pruned"] {
        let summary = fs::read(nodes.join(node).join("expected/summary.json")).unwrap();
        let summary: Value = serde_json::from_slice(&summary).unwrap();
        let scratch = Scratch::new();
        for split_size in [1 << 10, 5_000, 64 << 10, 128 << 20] {
            for direct_buffer in [false, true] {
                let options = scratch.options().split_size(split_size).direct_buffer(direct_buffer);
                let chain = options.open([nodes.join(node)]).unwrap();
                let count = serde_json::to_value(chain.count().unwrap()).unwrap();
                for field in [
                    "blocks",
                    "transactions",
                    "inputs",
                    "outputs",
                    "first_height",
                    "tip_height",
                    "tip",
                ] {
                    assert_eq!(
                        count[field], summary[field],
                        "{field} of {node} in splits of {split_size}"
                    );
                }
                assert_eq!(count["skipped_bytes"], 0);
                assert_eq!(through_splits(&chain), listed(chain.blocks()));
            }
        }

        let chain = scratch.options().open([nodes.join(node)]).unwrap().with_undo().unwrap();
        let fees: i128 =
            chain.blocks().map(|block| block.unwrap().spends().unwrap().fees().unwrap()).sum();
        assert_eq!(summary["fees"], i64::try_from(fees).unwrap(), "{node}");
    }
}

#[test]
fn all_blocks_gives_every_stored_record() {
    let Some(node) = shared_data("nodes/regtest-edge") else { return };
    let count = Scratch::new().options().all_blocks(true).open([node]).unwrap().count().unwrap();
    assert_eq!((count.blocks, count.inputs), (289, 813));
    assert_eq!(count.coverage.left_out.stale_blocks, 11);
}

#[test]
fn harmless_damage_gives_the_clean_result() {
    let Some(same) = shared_data("damaged/same") else { return };
    let scratch = Scratch::new();
    let clean = listed(scratch.options().open([same.join("clean")]).unwrap().blocks());
    let cases: Vec<_> = fs::read_dir(&same).unwrap().map(|case| case.unwrap().path()).collect();
    assert!(cases.len() >= 13);
    for case in cases {
        for direct_buffer in [false, true] {
            let options = scratch.options().split_size(1 << 10).direct_buffer(direct_buffer);
            let chain = options.open([&case]).unwrap();
            let count = chain.count().unwrap();
            assert_eq!(
                (count.blocks, count.transactions, count.inputs),
                (300, 307, 307),
                "{case:?}"
            );
            assert_eq!(through_splits(&chain), clean, "{case:?}");
        }
    }
}

#[test]
fn harmful_damage_is_an_error_that_names_the_cause() {
    let Some(errors) = shared_data("damaged/error") else { return };
    let cases: [(&str, &[&str]); 7] = [
        ("absurd-count", &["blk00000.dat, offset 24169, height 108", "large count"]),
        ("key-left-behind", &["blk00000.dat", "obfuscated", "xor.dat"]),
        ("key-too-short", &["xor.dat", "8 bytes"]),
        ("middle-file-missing", &["blk00001.dat", "height 108", "missing"]),
        ("needed-block-zeroed", &["blk00000.dat, offset 24169, height 108", "zeros"]),
        ("no-block-files", &["no-block-files", "no block files"]),
        ("not-block-data", &["blk00000.dat", "not block data"]),
    ];
    assert_eq!(fs::read_dir(&errors).unwrap().count(), cases.len());
    for (case, words) in cases {
        let error = Scratch::new().options().open([errors.join(case)]).unwrap_err();
        assert_mentions(&error.to_string(), words);
    }
}

#[test]
fn a_flipped_bit_shows_when_txids_are_computed() {
    let Some(case) = shared_data("damaged/verify/flipped-bit-in-amount") else { return };
    let chain = Scratch::new().options().open([case]).unwrap();
    let errors: Vec<_> = chain.blocks().filter_map(|block| block.unwrap().txids().err()).collect();
    assert_eq!(errors.len(), 1);
    assert_mentions(&errors[0].to_string(), &["offset 24169, height 108", "merkle root"]);
}

#[test]
fn other_chains_parse() {
    let Some(chains) = shared_data("other-chains") else { return };
    let describe = |file: &str| {
        let chain = Scratch::new().options().all_blocks(true).open([chains.join(file)]).unwrap();
        let describe = |block: blkdat::BlockRecord| {
            let is_extended = block.aux_pow().is_some() || block.mweb_extension().is_some();
            (block.height(), block.txids().unwrap().len(), is_extended)
        };
        let blocks: Vec<_> = chain.blocks().map(Result::unwrap).map(describe).collect();
        (chain.coverage().network, blocks)
    };
    let dogecoin =
        vec![(None, 2, false), (None, 5, false), (None, 3, true), (Some(4_193_723), 2, true)];
    assert_eq!(describe("dogecoin/mainnet.blk"), ("dogecoin".into(), dogecoin));
    let litecoin = vec![
        (Some(1_821_752), 3, false),
        (Some(2_215_584), 5, true),
        (Some(2_215_586), 37, true),
        (Some(2_319_633), 2, true),
        (Some(2_321_749), 4, true),
    ];
    assert_eq!(describe("litecoin/testnet-mweb.blk"), ("litecoin-testnet".into(), litecoin));
}

#[test]
fn unrelated_mainnet_blocks_are_all_read() {
    let Some(samples) = shared_data("mainnet-blocks") else { return };
    let chain = Scratch::new().options().open([samples]).unwrap();
    assert_eq!(chain.len(), 22);
    for block in chain.blocks().map(Result::unwrap) {
        let theirs: bitcoin::Block = bitcoin::consensus::deserialize(block.as_bytes()).unwrap();
        assert_eq!(block.txids().unwrap().len(), theirs.txdata.len());
        assert_eq!(block.weight() as u64, theirs.weight().to_wu());
        block.check_witnesses().unwrap();
    }
}
