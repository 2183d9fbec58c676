//! `balances`, and its relatives `utxos`, `buckets` and `flows`.

use std::{
    fs,
    process::{Command, Output, Stdio},
};

use blkdat_testkit::{Chain, Layout, testdata};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;
use tempfile::TempDir;

/// A directory to run in, which holds the sample chain's blocks or others.
pub struct Desk {
    pub dir: TempDir,
    pub source: std::path::PathBuf,
}

impl Desk {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap(), source: testdata() }
    }

    /// A command line that lacks its source, with both outputs piped.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
        command.current_dir(&self.dir).args(line.split(' ')).arg(&self.source);
        command.args(["--cache-dir", "cache"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Gives the exit code and both outputs of such a line.
    pub fn run(&self, line: &str) -> (i32, String) {
        outcome(self.command(line).output().unwrap())
    }

    /// As [`run`](Self::run), under some settings of `ulimit`.
    #[cfg(target_os = "linux")]
    pub fn run_limited(&self, limits: &[&str], line: &str) -> (i32, String) {
        let script: String = limits.iter().map(|limit| format!("ulimit {limit} && ")).collect();
        let (inner, mut shell) = (self.command(line), Command::new("sh"));
        shell.current_dir(&self.dir).arg("-c").arg(script + r#"exec "$0" "$@""#);
        outcome(shell.arg(inner.get_program()).args(inner.get_args()).output().unwrap())
    }

    /// The lines of the CSV file that a command writes.
    pub fn lines(&self, line: &str) -> Vec<String> {
        let (code, text) = self.run(&format!("{line} --out table.csv"));
        assert_eq!(code, 0, "{text}");
        let table = fs::read_to_string(self.dir.path().join("table.csv")).unwrap();
        table.lines().map(String::from).collect()
    }
}

pub fn outcome(output: Output) -> (i32, String) {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap_or_else(|| panic!("{}: {text}", output.status)), text)
}

pub fn truth() -> Value {
    serde_json::from_slice(&fs::read(testdata().join("expected.json")).unwrap()).unwrap()
}

#[test]
fn the_summary_and_the_metadata_say_what_the_file_holds() {
    let (desk, truth) = (Desk::new(), truth());
    for (command, rows) in [("balances --funded", "funded_scripts"), ("utxos", "utxos")] {
        let (_, text) = desk.run(&format!("{command} --out a.parquet --json --memory-limit 64K"));
        let summary: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(summary["rows"], truth[rows]);
        assert_eq!(summary["utxo_value"], truth["utxo_value"]);

        let file = fs::File::open(desk.dir.path().join("a.parquet")).unwrap();
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        assert_eq!(truth[rows], reader.metadata().file_metadata().num_rows());
        assert_eq!(truth["tip"], reader.schema().metadata()["block_hash"]);
    }
    let (_, text) = desk.run("balances --out a.jsonl --at-height 100");
    assert!(text.contains("height 100\n") && text.contains("heights 0-100\n"), "{text}");
}

#[test]
fn the_flags_choose_rows_and_columns() {
    let (desk, truth) = (Desk::new(), truth());
    let largest = truth["largest_balance"].to_string();
    assert_eq!(desk.lines("balances --top 1 --columns balance"), ["balance", &largest]);
    let only =
        format!("balances --min-balance {largest} --max-balance {largest} --columns balance");
    assert_eq!(desk.lines(&only), ["balance", &largest]);
    let cutoffs = "utxos --top 1 --at-height 9,5 --at-date 2024-02-01 --columns cutoff_date";
    assert_eq!(desk.lines(cutoffs), ["cutoff_date", "", "", "2024-02-01"]);
    assert!(desk.lines("balances --columns script_type").contains(&"pubkey".into()));
    assert!(
        !desk.lines("balances --columns script_type --merge-pubkeys").contains(&"pubkey".into())
    );

    let sum = |line: &str| {
        desk.lines(line)[1..].iter().map(|cell| cell.parse::<i64>().unwrap()).sum::<i64>()
    };
    assert_eq!(
        sum("buckets --columns script_count"),
        5 * truth["funded_scripts"].as_i64().unwrap()
    );
    assert_eq!(truth["utxo_value"], sum("flows --columns received") - sum("flows --columns sent"));
}

#[test]
fn one_output_can_be_the_list_of_the_next() {
    let desk = Desk::new();
    let mut listed = desk.lines("balances --columns address,balance");
    listed.retain(|line| !line.starts_with(','));
    listed.truncate(10);
    fs::write(desk.dir.path().join("list.csv"), listed.join("\r\n")).unwrap();
    assert_eq!(desk.lines("balances --columns address,balance --addresses list.csv"), listed);

    fs::write(desk.dir.path().join("list.csv"), listed.join("\n") + "\nbcrt1qtypo").unwrap();
    let (code, text) = desk.run("balances --out a.csv --addresses list.csv");
    assert!(code == 1 && text.contains("list.csv, line 11"), "{text}");
}

#[test]
fn a_refusal_has_its_exit_code_and_leaves_no_file() {
    let mut desk = Desk::new();
    for (line, expected, cause) in [
        ("balances --out a.xlsx", 2, "parquet"),
        ("balances --out a.csv --min-balance 1.5", 2, "whole number of satoshis"),
        ("balances --out a.csv --at-date 13/09/2020", 2, "year-month-day"),
        ("flows --out a.csv --columns recieved", 2, "the nearest is received"),
        ("utxos --out a.csv --from-height 5", 2, "from its genesis block"),
        ("utxos --out a.csv --at-height 500", 1, "heights 401-500"),
        ("utxos --out a.csv --at-height 50 --to-height 20", 2, "below the cut-off at 50"),
        ("utxos --out a.csv --columns cutoff_height", 2, "only with several cut-offs"),
        ("buckets --out a.csv --month-ends --at-date 2030-01-01", 1, "the end of 2030-01-01"),
    ] {
        let (code, text) = desk.run(line);
        assert!(code == expected && text.contains(cause), "{line}: {code}: {text}");
    }

    let pruned = tempfile::tempdir().unwrap();
    Layout::default().write(pruned.path(), &Chain::sample(1, 20).blocks()[10..]);
    desk.source = pruned.path().into();
    let (code, text) = desk.run("balances --out a.csv");
    assert!(code == 1 && text.contains("does not have heights 0-9"), "{text}");
    assert!(desk.dir.path().read_dir().unwrap().all(|entry| entry.unwrap().file_name() == "cache"));
}
