mod cutoffs;
mod flows;
mod nodes;
mod options;
mod refusals;
mod repeats;

use std::{collections::BTreeMap, path::Path};

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use arrow_schema::{ArrowError, DataType};
use blkdat::Options;
use blkdat_analysis::{Accounts, AnalysisReader, Part, Parts, Query, Result};
use blkdat_testkit::{
    Balance, Layout, MinedBlock,
    bitcoin::{Address, Network, Script, ScriptBuf},
};
use tempfile::TempDir;

/// Each row is its cells as text, with spaces between them.
type Rows = Vec<String>;

const BALANCE: &str = "script_pubkey received sent balance utxo_count first_height last_height";
const UTXO: &str = "txid output_index height is_coinbase value script_pubkey";

/// Blocks on disk, and room for what reading them writes.
pub struct Source(TempDir);

impl Source {
    pub fn new(blocks: &[MinedBlock]) -> Self {
        Self::in_layout(blocks, Layout::default())
    }

    pub fn without_undo(blocks: &[MinedBlock]) -> Self {
        Self::in_layout(blocks, Layout { undo_files: false, ..Layout::default() })
    }

    fn in_layout(blocks: &[MinedBlock], layout: Layout) -> Self {
        let source = Self(tempfile::tempdir().unwrap());
        Layout { max_file_size: 30_000, shuffle_window: 4, ..layout }.write(source.path(), blocks);
        source
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Tight enough that every job spills and splits its partitions again.
    pub fn options(&self) -> Options {
        let options = Options::new().cache_dir(self.path().join("cache")).threads(3);
        options.memory_limit(16 << 10).split_size(5_000)
    }

    pub fn chain(&self) -> blkdat::Chain {
        self.options().open([self.path()]).unwrap()
    }

    fn accounts(&self, query: Query) -> Accounts {
        Accounts::new(&self.chain(), query).unwrap()
    }
}

fn cell(array: &dyn Array, row: usize) -> String {
    match array.data_type() {
        _ if array.is_null(row) => "null".into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Decimal128(38, 0) => {
            array.as_primitive::<Decimal128Type>().value(row).to_string()
        }
        DataType::Timestamp(..) => {
            (array.as_primitive::<TimestampMicrosecondType>().value(row) / 1_000_000).to_string()
        }
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).to_string(),
        DataType::Boolean => array.as_boolean().value(row).to_string(),
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Binary => const_hex::encode(array.as_binary::<i32>().value(row)),
        other => panic!("no table has {other}"),
    }
}

/// Some columns, whose names have spaces between them.
pub fn rows_of(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    columns: &str,
) -> Rows {
    let rows = |batch: RecordBatch| {
        let row = |row| {
            let cells = columns.split(' ').map(|name| cell(&batch[name], row));
            cells.collect::<Vec<_>>().join(" ")
        };
        (0..batch.num_rows()).map(row).collect::<Rows>()
    };
    batches.flat_map(|batch| rows(batch.unwrap())).collect()
}

pub fn rows(reader: Result<AnalysisReader>, columns: &str) -> Rows {
    rows_of(reader.unwrap(), columns)
}

pub fn cells<const N: usize>(row: &str) -> [&str; N] {
    row.split(' ').collect::<Vec<_>>().try_into().unwrap()
}

fn balance_row((script, sums): (&ScriptBuf, &Balance)) -> String {
    let Balance { received, sent, balance, utxo_count, first_height, last_height } = sums;
    format!("{script:x} {received} {sent} {balance} {utxo_count} {first_height} {last_height}")
}

fn true_balances(chain: &blkdat_testkit::Chain) -> Rows {
    chain.balances().iter().map(balance_row).collect()
}

fn true_utxos(chain: &blkdat_testkit::Chain) -> Rows {
    let mut coins: Vec<_> = chain.utxos().iter().collect();
    coins.sort_by_cached_key(|(outpoint, _)| (outpoint.txid.to_string(), outpoint.vout));
    let mut rows = Rows::new();
    for (outpoint, coin) in coins {
        let (value, script) = (coin.output.value.to_sat(), &coin.output.script_pubkey);
        let (txid, index, height) = (outpoint.txid, outpoint.vout, coin.height);
        rows.push(format!("{txid} {index} {height} {} {value} {script:x}", coin.is_coinbase));
    }
    rows
}

pub fn address_of(script: &Script) -> Option<String> {
    Some(Address::from_script(script, Network::Regtest).ok()?.to_string())
}

/// Balances as an engine makes them from the parts, with or without undo records.
fn balances_from_parts(accounts: &Accounts, with_undo: bool) -> Rows {
    let parts = Parts::from_bytes(&accounts.parts().unwrap().to_bytes()).unwrap();
    let history = accounts.history().with_undo().unwrap();
    let read = |part, columns| -> Rows {
        let sent = history.splits().map(|split| blkdat::Split::from_bytes(&split.to_bytes()));
        sent.flat_map(|split| rows_of(parts.read(part, &split.unwrap()), columns)).collect()
    };

    let mut changes = Rows::new();
    if with_undo {
        changes =
            read(Part::Sums, "script_pubkey received sent utxo_count first_height last_height");
    } else {
        let (credits, mut coins) =
            (read(Part::Credits, "outpoint script_pubkey value height"), BTreeMap::new());
        for [outpoint, script, value, height] in credits.iter().map(|row| cells(row)) {
            assert!(coins.insert(outpoint, (script, value)).is_none());
            changes.push(format!("{script} {value} 0 1 {height} {height}"));
        }
        for [outpoint, height] in read(Part::Spends, "outpoint height").iter().map(|row| cells(row))
        {
            let joined = coins.remove(outpoint);
            changes.extend(
                joined.map(|(script, value)| format!("{script} 0 {value} -1 {height} {height}")),
            );
        }
    }

    let mut sums = BTreeMap::new();
    for [script, numbers @ ..] in changes.iter().map(|row| cells::<6>(row)) {
        let [received, sent, count, first, last] =
            numbers.map(|text| text.parse::<i128>().unwrap());
        let sum = sums.entry(script).or_insert([0, 0, 0, first, last]);
        *sum =
            [sum[0] + received, sum[1] + sent, sum[2] + count, sum[3].min(first), sum[4].max(last)];
    }
    let row = |(script, [received, sent, count, first, last]): (&str, [i128; 5])| {
        format!("{script} {received} {sent} {} {count} {first} {last}", received - sent)
    };
    sums.into_iter().map(row).collect()
}
