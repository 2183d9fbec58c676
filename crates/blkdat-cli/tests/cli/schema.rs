use std::{
    env, fs,
    process::{Command, Output},
};

use blkdat_analysis::AnalysisTable;
use blkdat_arrow::Table;
use blkdat_testkit::testdata;
use serde_json::{Value, json};

use crate::balances::Desk;

fn schema(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_blkdat")).arg("schema").args(args).output().unwrap()
}

fn printed(args: &[&str]) -> String {
    let output = schema(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_manual_has_the_columns_as_they_are_defined() {
    const HEADING: &str =
        "<!-- From here on: blkdat schema --markdown, of these five tables -->\n\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tables.md");
    let page = fs::read_to_string(path).unwrap();
    let (prose, tables) = page.split_once(HEADING).unwrap();
    let current = printed(&[&["--markdown"][..], &Table::ALL.map(Table::name)].concat());
    if env::var_os("BLKDAT_UPDATE_DOCS").is_some() {
        return fs::write(path, [prose, HEADING, &current].concat()).unwrap();
    }
    assert!(
        tables == current,
        "docs/tables.md is out of date; run `BLKDAT_UPDATE_DOCS=1 cargo test -p blkdat-cli schema`"
    );
}

#[test]
fn one_table_is_listed_with_its_columns_on_request() {
    let text = printed(&["outputs"]);
    let line = |name| text.lines().find(|line| line.split_whitespace().next() == Some(name));
    assert!(text.starts_with("outputs: ") && line("nonce").is_none());
    assert!(line("value").unwrap().contains(" int64 "));
    assert!(line("script_asm").unwrap().ends_with("[on request]"));
}

#[test]
fn json_has_the_types_of_the_options() {
    let text = printed(&["--json", "--network", "dogecoin", "--hashes", "binary"]);
    let tables: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(tables.as_object().unwrap().len(), 5 + AnalysisTable::ALL.len());
    let column = |name| tables["blocks"].as_array().unwrap().iter().find(|it| it["name"] == name);
    let facts = |name| {
        let keys = ["type", "nullable", "default", "needs_spent_outputs"];
        Value::from_iter(keys.map(|key| column(name).unwrap()[key].clone()))
    };
    assert_eq!(facts("block_hash"), json!(["binary", false, true, false]));
    assert_eq!(facts("fees"), json!(["decimal(38,0)", true, true, true]));
    assert_eq!(facts("transactions"), json!(["list<struct>", false, false, true]));
    assert_eq!(column("transactions").unwrap()["fields"][1]["name"], "txid");
}

#[test]
fn wrong_usage_exits_with_2_and_says_what_is_right() {
    for (args, advice) in [
        (&["ouputs"][..], "the nearest is outputs"),
        (&["--hashes", "base64"], "hex and binary"),
        (&["--json", "--markdown"], "cannot be used with"),
    ] {
        let output = schema(args);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr).unwrap().contains(advice));
    }
}

#[test]
fn the_columns_of_an_analysis_are_those_that_its_command_writes() {
    for name in ["balances", "utxos", "buckets", "flows", "series", "prices"] {
        let mut desk = Desk::new();
        desk.source = testdata().join(if name == "prices" { name } else { "blocks" });
        let listed: Value = serde_json::from_str(&printed(&[name, "--json"])).unwrap();
        let columns = listed[name].as_array().unwrap();
        let names: Vec<_> = columns.iter().map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(names.join(","), desk.lines(name)[0]);
        assert!(columns.iter().all(|column| column["description"] != ""));
    }
    assert!(printed(&["series", "--network", "dogecoin"]).contains("decimal(38,0)"));
    assert!(printed(&["series", "--network", "litecoin"]).contains("outputs_witness_mweb_pegin"));
}
