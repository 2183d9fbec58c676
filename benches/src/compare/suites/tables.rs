//! `blkdat export` and the table readers, with an empty cache of header scans.

use std::{
    fs::{self, File},
    path::Path,
};

use arrow_array::{cast::AsArray, types::Int64Type};
use parquet::arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder};
use serde_json::Value;

use crate::{
    Result,
    suite::{
        Answer, Chain, Contender, Program, Suite,
        Target::{self, Beside, MemoryBeside, NoLarger, Speed},
    },
};

const MEMORY: Target = Target::Memory { megabytes: 512, bytes_per_block: 0 };

/// Each table of the summary has the rows that it should.
fn has_rows(answer: &Answer) -> Result {
    let summary: Value = serde_json::from_str(answer.printed)?;
    summary["tables"].as_array().ok_or("the summary has no tables")?.iter().try_for_each(|table| {
        let name = table["name"].as_str().ok_or("a table has no name")?;
        answer.compare(name.trim_start_matches("raw_"), &table["rows"])
    })
}

/// The sum of a column over a directory of Parquet files.
pub fn sum_of(dir: &Path, column: &str) -> Result<i64> {
    let mut sum = 0;
    for file in fs::read_dir(dir)? {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(file?.path())?)?;
        let mask = ProjectionMask::columns(reader.parquet_schema(), [column]);
        for batch in reader.with_projection(mask).build()? {
            sum += batch?.column(0).as_primitive::<Int64Type>().iter().flatten().sum::<i64>();
        }
    }
    Ok(sum)
}

/// As [`has_rows`], and a column of the Parquet files adds up to a figure.
fn adds_up(answer: &Answer, table: &str, column: &str, figure: &str) -> Result {
    let sum = sum_of(&answer.out.join(table), column)?;
    has_rows(answer).and(answer.compare(figure, &sum.into()))
}

macro_rules! export {
    ($flags:literal) => {
        export!($flags, $flags)
    };
    ($name:literal, $flags:literal) => {
        Contender {
            name: concat!("blkdat export ", $name),
            program: Program::Blkdat,
            args: concat!("export {chain} --out {out} --cache-dir {empty} --json ", $flags),
            chain: Chain::Large,
            check: has_rows,
            targets: &[MEMORY],
        }
    };
}

const RUST_BITCOIN: Contender = Contender {
    name: "rust-bitcoin-outputs",
    program: Program::Peers,
    args: "rust-bitcoin-outputs {chain} {out}",
    chain: Chain::Large,
    check: |answer| answer.is("outputs"),
    targets: &[],
};

// It leaves out the tip, so its sum is not that of expected.json.
pub const ITERATOR: Contender = Contender {
    name: "iterator-fees",
    args: "iterator-fees {chain}",
    check: |_| Ok(()),
    ..RUST_BITCOIN
};

const HALF: Contender = Contender {
    name: "blkdat export of four tables, half the files",
    program: Program::Blkdat,
    args: "export {chain}/blk0000[0-3].dat --out {out} --cache-dir {empty}",
    // expected.json knows only the whole chain.
    ..ITERATOR
};

const SLICES: Contender = Contender {
    name: "slices-txid",
    args: "slices-txid {chain}",
    check: |answer| answer.is("inputs"),
    ..RUST_BITCOIN
};

const FEES: Contender = Contender {
    check: |answer| adds_up(answer, "blocks", "fees", "fees"),
    targets: &[Speed(15.0, ITERATOR.name), MEMORY],
    ..export!("of fees", "--tables blocks --columns height,fees")
};

const PLAN: Contender = Contender {
    name: "blkdat export --dry-run",
    args: "export {chain} --out {out} --cache-dir {empty} --json --dry-run",
    check: |answer| answer.has_fields(&["tip"]),
    targets: &[],
    ..FEES
};

pub const SUITE: Suite = Suite {
    name: "tables",
    contenders: &[
        Contender {
            check: |answer| adds_up(answer, "outputs", "value", "output_value"),
            targets: &[Speed(2.2, RUST_BITCOIN.name), NoLarger(RUST_BITCOIN.name), MEMORY],
            ..export!(
                "of five output columns",
                "--tables outputs --columns txid,output_index,value,script_pubkey,address"
            )
        },
        RUST_BITCOIN,
        FEES,
        Contender {
            name: "blkdat export of fees, no undo files",
            chain: Chain::NoUndo,
            targets: &[Beside(ITERATOR.name)],
            ..FEES
        },
        ITERATOR,
        Contender {
            name: "all txids, with the merkle check",
            program: Program::ReadTable,
            args: "{chain} transactions txid cache_dir={empty}",
            check: |answer| answer.is("transactions"),
            targets: &[Speed(1.05, SLICES.name), MEMORY],
            ..SLICES
        },
        SLICES,
        export!("--tables blocks"),
        export!("--tables transactions"),
        export!("--tables inputs"),
        export!("--tables outputs"),
        export!("--tables raw_blocks"),
        Contender {
            check: |answer| adds_up(answer, "transactions", "fee", "fees"),
            targets: &[MEMORY, MemoryBeside(1.25, HALF.name)],
            ..export!("of four tables", "--format parquet")
        },
        HALF,
        export!("of four tables, CSV", "--format csv"),
        export!("of four tables, JSON Lines", "--format jsonl"),
        Contender {
            name: "blkdat export, a rerun with nothing new",
            args: "export {chain} --out {kept} --cache-dir {empty} --json",
            check: has_rows,
            targets: &[Target::Time(2.0, PLAN.name)],
            ..PLAN
        },
        PLAN,
    ],
};
