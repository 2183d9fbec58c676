//! Against what Bitcoin Core answered for the same blocks.

use std::{collections::HashMap, fs, path::Path};

use blkdat_testkit::shared_data;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use serde_json::Value;

use crate::kit::{Served, json_rows};

fn expected(node: &Path, table: &str) -> Vec<Value> {
    let file = fs::File::open(node.join(format!("expected/{table}.parquet"))).unwrap();
    let reader = ParquetRecordBatchReader::try_new(file, 8192).unwrap();
    reader.flat_map(|batch| json_rows(&batch.unwrap())).collect()
}

#[track_caller]
fn assert_row(ours: &Value, theirs: &Value, except: &[&str]) {
    for (column, value) in theirs.as_object().unwrap() {
        let is_close = |a: f64| value.is_f64() && (a / value.as_f64().unwrap() - 1.0).abs() < 1e-14;
        let ours = ours.get(column);
        let is_same = ours == Some(value) || ours.and_then(Value::as_f64).is_some_and(is_close);
        assert!(is_same || except.contains(&&**column), "{column} is {ours:?} in {theirs}");
    }
}

fn by_txid(rows: Vec<Value>) -> HashMap<Value, Vec<Value>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry(row["txid"].clone()).or_default().push(row));
    groups
}

fn check(name: &str, with_undo: bool) {
    let Some(node) = shared_data(format!("nodes/{name}")) else { return };
    let (source, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for name in node.join("blocks").read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
        if with_undo || !name.to_string_lossy().starts_with("rev") {
            fs::copy(node.join("blocks").join(&name), source.path().join(name)).unwrap();
        }
    }
    let served = Served::new(source.path(), cache.path(), |dashboard| dashboard).unwrap();
    let is_pruned = name == "regtest-pruned";

    let (ours, theirs) = (served.rows("/api/blocks", 1000), expected(&node, "blocks"));
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().rev().zip(&theirs) {
        let unknowable = ["chainwork", "median_time"]
            .map(|column| if is_pruned && ours[column].is_null() { column } else { "" });
        assert_row(ours, theirs, &unknowable);
    }

    let (inputs, outputs) =
        (by_txid(expected(&node, "inputs")), by_txid(expected(&node, "outputs")));
    for (number, theirs) in expected(&node, "transactions").iter().enumerate() {
        // Thousands of early coinbases are all alike.
        if theirs["is_coinbase"] == true && number % 16 > 0 {
            continue;
        }
        let path = format!("/api/transaction/{}", theirs["txid"].as_str().unwrap());
        let ours = served.get(&path);
        assert_row(&ours, theirs, &[]);
        for (list, theirs) in [("inputs", &inputs), ("outputs", &outputs)] {
            let (mut rows, theirs) =
                (ours[list].as_array().unwrap().clone(), &theirs[&ours["txid"]]);
            if rows.len() == 300 {
                rows = served.rows(&format!("{path}/{list}"), 128);
            }
            assert_eq!(rows.len(), theirs.len());
            for (ours, theirs) in rows.iter().zip(theirs) {
                assert_row(ours, theirs, &["height", "block_hash", "time", "tx_index", "txid"]);
            }
        }
    }
    if is_pruned {
        let script = outputs.values().flatten().find_map(|row| row["address"].as_str()).unwrap();
        let address = served.get(&format!("/api/address/{script}"));
        assert!(address["balance"].is_null() && address["transaction_count"].as_u64() > Some(0));
        assert!(address["note"].as_str().unwrap().contains("does not prune"));
        served.refuses("/api/balances", 404, "does not prune");
        return served.refuses("/api/buckets", 404, "does not prune");
    }

    let by_script = |row: Value| (row["script_pubkey"].clone(), row);
    let mut funded: HashMap<_, _> =
        served.rows("/api/balances", 1000).into_iter().map(by_script).collect();
    for theirs in expected(&node, "balances") {
        let script = format!("script:{}", theirs["script_pubkey"].as_str().unwrap());
        let ours = match theirs["balance"] == 0 {
            true => served
                .get(&format!("/api/address/{}", theirs["address"].as_str().unwrap_or(&script))),
            false => funded.remove(&theirs["script_pubkey"]).unwrap(),
        };
        assert_row(&ours, &theirs, &[]);
    }
    assert!(funded.is_empty());
    let summary = fs::read(node.join("expected/summary.json")).unwrap();
    let summary: Value = serde_json::from_slice(&summary).unwrap();
    assert_eq!(served.get("/api/status")["supply"], summary["utxo_value"]);
}

#[test]
fn mainnet() {
    check("mainnet", true);
}

#[test]
fn testnet3() {
    check("testnet3", true);
}

#[test]
fn testnet3_without_undo_files() {
    check("testnet3", false);
}

#[test]
fn regtest_with_every_script_type() {
    check("regtest-edge", true);
}

#[test]
fn a_pruned_node() {
    check("regtest-pruned", true);
}
