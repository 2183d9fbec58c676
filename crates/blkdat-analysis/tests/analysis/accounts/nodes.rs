//! Against Bitcoin Core's answers.

use std::{fs, path::Path};

use blkdat_analysis::{Accounts, Cutoff, Query};
use blkdat_testkit::shared_data;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{BALANCE, Rows, Source, balances_from_parts, rows, rows_of};

const ALL: &str =
    "script_pubkey script_type address received sent balance utxo_count first_height last_height";

fn expected(file: &Path, columns: &str) -> Rows {
    let builder = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(file).unwrap());
    let mut rows = rows_of(builder.unwrap().build().unwrap(), columns);
    rows.sort();
    rows
}

fn check(name: &str, earlier: u32, with_undo: bool) {
    let Some(node) = shared_data(format!("nodes/{name}")) else { return };
    let source = Source(tempfile::tempdir().unwrap());
    for name in node.join("blocks").read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
        if with_undo || !name.to_string_lossy().starts_with("rev") {
            fs::copy(node.join("blocks").join(&name), source.path().join(name)).unwrap();
        }
    }
    let summary = fs::read(node.join("expected/summary.json")).unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
    let (at_tip, at_earlier) = (
        node.join("expected/balances.parquet"),
        node.join(format!("expected/balances_at_{earlier}.parquet")),
    );

    for memory_limit in [None, Some(1 << 20), Some(1)] {
        let mut options = source.options().split_size(100_000);
        options.memory_limit = memory_limit;
        let chain = options.open([source.path()]).unwrap();
        let accounts = Accounts::new(&chain, Query::new()).unwrap();
        assert!(rows(accounts.balances(None), ALL) == expected(&at_tip, ALL));
        assert_eq!(accounts.metadata()["block_hash"], summary["tip"]);

        let values = rows(accounts.utxos(None), "value");
        let total: u64 = values.iter().map(|value| value.parse::<u64>().unwrap()).sum();
        assert_eq!(summary["utxos"], values.len());
        assert_eq!(summary["utxo_value"], total);
    }
    let accounts = source.accounts(Query::new().at(Cutoff::Height(earlier)));
    assert!(rows(accounts.balances(None), ALL) == expected(&at_earlier, ALL));
    assert!(balances_from_parts(&accounts, with_undo) == expected(&at_earlier, BALANCE));
}

#[test]
fn mainnet() {
    check("mainnet", 2260, true);
}

#[test]
fn mainnet_without_undo_files() {
    check("mainnet", 2260, false);
}

#[test]
fn testnet3() {
    check("testnet3", 2000, true);
}

#[test]
fn testnet3_without_undo_files() {
    check("testnet3", 2000, false);
}

#[test]
fn regtest_with_every_script_type() {
    check("regtest-edge", 200, true);
}
