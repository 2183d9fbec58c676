//! `verify`, `series`, `prices` and `graph`.

use std::fs;

use blkdat_testkit::{Chain, Layout, testdata};
use serde_json::{Value, json};

use crate::balances::{Desk, truth};

#[test]
fn verify_passes_the_sample_chain() {
    let (code, text) = Desk::new().run("verify --json");
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((code, &report["ok"], &report["faults"]), (0, &json!(true), &json!([])));
    assert_eq!(report["checks"]["reward"]["passed"], truth()["blocks"]);
    assert_eq!(report["ranges"], json!([[0, 400]]));
}

#[test]
fn verify_lists_every_fault_and_what_it_could_not_check() {
    let (mut desk, chain) = (Desk::new(), Chain::sample(1, 9));
    desk.source = desk.dir.path().join("blocks");
    let dir = Layout::default().write(&desk.source, chain.blocks());
    let damaged = [3, 7].map(|height| (height, &dir.record(chain.block(height)).block));
    damaged.iter().for_each(|(_, record)| record.overwrite(record.length - 4, b"ruin"));

    let (code, text) = desk.run("verify");
    assert_eq!(code, 1);
    for (height, record) in damaged {
        let place = format!("blk00000.dat, offset {}, height {height}: merkle root", record.offset);
        assert!(text.contains(&place), "{text}");
    }
    for words in ["heights 0-9", "8 passed, 2 FAILED", "2 not checked", "error: found 2 faults"] {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn series_cover_every_block() {
    let lines = Desk::new().lines("series --by hour --columns block_count");
    let blocks: u64 = lines[1..].iter().map(|line| line.parse::<u64>().unwrap()).sum();
    assert_eq!(blocks, truth()["blocks"]);
}

#[test]
fn prices_keep_their_input() {
    let mut desk = Desk::new();
    desk.source = desk.dir.path().join("someUSD.csv");
    fs::copy(testdata().join("prices/generatedUSD.csv"), &desk.source).unwrap();
    assert_eq!(desk.run("prices --out someUSD.csv").0, 2);
    assert!(desk.lines("prices --by day")[1].starts_with("2024-01-01T00:00:00Z,USD,"));

    desk.source = testdata().join("prices");
    let days = desk.lines("prices --by day");
    assert!(days[1].contains(",EUR,") && days[2].contains(",USD,"), "{days:?}");
}

#[test]
fn the_graphs_summary_counts_its_rows() {
    let desk = Desk::new();
    let (code, text) = desk.run("graph --out graph --for gephi --json");
    assert_eq!(code, 0, "{text}");
    let summary: Value = serde_json::from_str(&text).unwrap();
    for name in ["vertices", "edges"] {
        let table = fs::read_to_string(desk.dir.path().join(format!("graph/{name}.csv"))).unwrap();
        assert_eq!(summary[name], table.lines().count() - 1);
    }
}

#[test]
fn a_graph_goes_to_a_directory_by_its_path_or_its_file_url() {
    let desk = Desk::new();
    let (code, text) = desk.run(&format!("graph --out file://{}/graph", desk.dir.path().display()));
    assert_eq!(code, 0, "{text}");
    let (code, text) = desk.run("graph --out graph/edges.parquet");
    assert!(code == 2 && text.contains("needs a directory"), "{text}");
}

#[test]
fn wrong_usage_exits_with_2_and_writes_nothing() {
    let desk = Desk::new();
    for line in [
        "series --out out.csv --by week",
        "series --out out.xlsx",
        "series --out out.csv --all-blocks",
        "prices --out out.csv --currency $",
        "graph --out out --for gephi --format parquet",
        "graph --out out --max-pairs 1000000",
    ] {
        assert_eq!(desk.run(line).0, 2, "{line}");
    }
    assert!(fs::read_dir(&desk.dir).unwrap().all(|entry| entry.unwrap().file_name() == "cache"));
}
