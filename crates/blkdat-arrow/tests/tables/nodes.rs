//! Every cell against what Bitcoin Core answered for the same blocks.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    path::Path,
};

use blkdat::Options;
use blkdat_arrow::Table;
use blkdat_testkit::shared_data;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use serde_json::Value;

use crate::rows::{Folder, assert_rows, read, read_as_tasks, read_defaults, rows};

const TABLES: [Table; 4] = [Table::Blocks, Table::Transactions, Table::Inputs, Table::Outputs];

fn expected_rows(dir: &Path, table: Table) -> Vec<Value> {
    let file = File::open(dir.join(format!("{table}.parquet"))).unwrap();
    let reader = ParquetRecordBatchReader::try_new(file, 8192).unwrap();
    rows(&reader.map(Result::unwrap).collect::<Vec<_>>())
}

fn columns_of(rows: &[Value]) -> String {
    rows[0].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(",")
}

/// A node knows the headers of the blocks that it has pruned, and its files do not.
fn forget_pruned_ancestors(blocks: &mut [Value]) {
    let height = |block: &Value| block["height"].as_i64().unwrap();
    let heights: HashSet<_> = blocks.iter().map(height).collect();
    for block in blocks.iter_mut().filter(|_| !heights.contains(&0)) {
        block["chainwork"] = Value::Null;
        if !(height(block) - 10..height(block)).all(|earlier| heights.contains(&earlier)) {
            block["median_time"] = Value::Null;
        }
    }
}

fn check_node(name: &str, split_sizes: &[u64]) {
    let Some(node) = shared_data(format!("nodes/{name}")) else { return };
    let folder = Folder::new();
    let open = |options| folder.open(node.join("blocks"), options);
    let whole = open(Options::new());
    let cut: Vec<_> =
        split_sizes.iter().map(|&size| open(Options::new().split_size(size))).collect();
    for table in TABLES {
        let mut expected = expected_rows(&node.join("expected"), table);
        if table == Table::Blocks {
            forget_pruned_ancestors(&mut expected);
        }
        let (columns, what) = (columns_of(&expected), table.name());
        assert_rows(&read_defaults(&whole, table), &expected, what);
        assert_rows(&read_as_tasks(&whole, table, &columns), &expected, what);
        for chain in &cut {
            assert!(chain.splits().len() > 1);
            assert_rows(&read(chain, table, &columns), &expected, what);
            assert_rows(&read_as_tasks(chain, table, &columns), &expected, what);
        }
    }
}

fn check_node_without_undo_files(name: &str) {
    let Some(node) = shared_data(format!("nodes/{name}")) else { return };
    let folder = Folder::new();
    for file in fs::read_dir(node.join("blocks")).unwrap().map(Result::unwrap) {
        if !file.file_name().to_str().unwrap().starts_with("rev") {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
    }
    let chain = folder.open(folder.path(), Options::new());
    assert!(!chain.has_undo_files());
    for table in TABLES {
        let expected = expected_rows(&node.join("expected"), table);
        assert_rows(&read_defaults(&chain, table), &expected, table.name());
    }
}

#[test]
fn mainnet() {
    check_node("mainnet", &[100_000]);
}

#[test]
fn testnet3() {
    check_node("testnet3", &[20_000]);
}

#[test]
fn regtest_with_every_edge() {
    check_node("regtest-edge", &[1, 3_000, 100_000]);
}

#[test]
fn a_pruned_node() {
    check_node("regtest-pruned", &[1, 50_000]);
}

#[test]
fn mainnet_without_undo_files() {
    check_node_without_undo_files("mainnet");
}

#[test]
fn testnet3_without_undo_files() {
    check_node_without_undo_files("testnet3");
}

/// Some of these blocks lost their race, and the answers are in stored order.
fn check_full_blocks(years: &str) {
    let Some(dir) = shared_data("mainnet-blocks") else { return };
    let folder = Folder::new();
    let chain = folder.open(dir.join(format!("{years}.blk")), Options::new().all_blocks(true));
    for table in [Table::Transactions, Table::Outputs] {
        let expected = expected_rows(&dir.join("expected").join(years), table);
        assert_rows(&read(&chain, table, &columns_of(&expected)), &expected, table.name());
    }
}

#[test]
fn full_blocks_up_to_segwit() {
    check_full_blocks("2012-2019");
}

#[test]
fn full_blocks_with_taproot_and_inscriptions() {
    check_full_blocks("2021-2026");
}

#[test]
fn the_columns_that_getblock_does_not_give_hold_well_known_values() {
    let Some(blocks) = shared_data("nodes/mainnet/blocks") else { return };
    let folder = Folder::new();
    let chain = folder.open(blocks, Options::new().to_height(170));
    let genesis = &read(&chain, Table::Blocks, "difficulty,subsidy")[0];
    assert_eq!(genesis["difficulty"], 1.0);
    assert_eq!(genesis["subsidy"], 5_000_000_000i64);

    let outputs = read(&chain, Table::Outputs, "pubkey_address");
    assert_eq!(outputs[0]["pubkey_address"], "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa");

    let inputs = read(&chain, Table::Inputs, "pubkey_address,script_asm,script_sig_asm");
    let first_payment: HashMap<String, String> =
        serde_json::from_value(inputs.last().unwrap().clone()).unwrap();
    assert_eq!(first_payment["pubkey_address"], "12cbQLTFMXRnSzktFkuoG3eHoMeFtpTu3S");
    assert!(first_payment["script_asm"].ends_with("56b412a3 OP_CHECKSIG"));
    assert!(first_payment["script_sig_asm"].ends_with("768d1d09[ALL]"));
    assert_eq!(inputs[0]["script_sig_asm"], Value::Null);
}
