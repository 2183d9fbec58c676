//! `blkdat balances` and its relatives, with an empty cache of header scans.

use super::tables::{ITERATOR, sum_of};
use crate::{
    Result,
    suite::{
        Answer, Chain, Contender, Program, Suite,
        Target::{self, Beside, Speed, Time},
    },
};

const MEMORY: Target = Target::Memory { megabytes: 300, bytes_per_block: 0 };
const TIGHT_MEMORY: Target = Target::Memory { megabytes: 200, bytes_per_block: 0 };

macro_rules! blkdat {
    ($command:literal) => {
        blkdat!($command, $command)
    };
    ($name:literal, $command:literal) => {
        Contender {
            name: concat!("blkdat ", $name),
            program: Program::Blkdat,
            args: concat!(
                $command,
                " {chain} --out {out}/table.parquet --cache-dir {empty} --json"
            ),
            chain: Chain::Large,
            check: |answer| holds_all_coins(answer, "balance"),
            targets: &[Beside(ITERATOR.name), MEMORY],
        }
    };
}

/// A column of the file adds up to the unspent set's value, and the summary has its size.
fn holds_all_coins(answer: &Answer, column: &str) -> Result {
    answer.compare("utxo_value", &sum_of(answer.out, column)?.into())?;
    answer.has_fields(&["utxos", "tip"])
}

// expected.json has no figures for this height.
const HALF: Contender = Contender {
    check: |_| Ok(()),
    targets: &[TIGHT_MEMORY],
    ..blkdat!(
        "balances in 128M, half the chain",
        "balances --memory-limit 128M --at-height {middle}"
    )
};

pub const SUITE: Suite = Suite {
    name: "balances",
    contenders: &[
        Contender { targets: &[Speed(3.0, ITERATOR.name), MEMORY], ..blkdat!("balances") },
        ITERATOR,
        Contender {
            // Linear is 2x and quadratic 4x.
            targets: &[Time(2.5, HALF.name), TIGHT_MEMORY],
            ..blkdat!("balances in 128M", "balances --memory-limit 128M")
        },
        HALF,
        Contender {
            chain: Chain::NoUndo,
            targets: &[Beside(ITERATOR.name), TIGHT_MEMORY],
            ..blkdat!("balances in 128M, no undo files", "balances --memory-limit 128M")
        },
        Contender {
            check: |answer| {
                answer.compare("largest_balance", &sum_of(answer.out, "balance")?.into())
            },
            ..blkdat!("balances --top 1")
        },
        Contender {
            // Funded scripts hold all value, but not all outputs: some are worth nothing.
            check: |answer| answer.has_fields(&["utxo_value", "tip"]),
            ..blkdat!(
                "balances at six cut-offs",
                "balances --funded --at-height 200,400,600,700,{middle},{tip}"
            )
        },
        Contender {
            check: |answer| holds_all_coins(answer, "value"),
            targets: &[Beside(ITERATOR.name), TIGHT_MEMORY],
            ..blkdat!("utxos in 128M", "utxos --memory-limit 128M")
        },
        Contender {
            // Each script is counted on five scales.
            check: |answer| {
                answer.compare("funded_scripts", &(sum_of(answer.out, "script_count")? / 5).into())
            },
            ..blkdat!("buckets")
        },
        Contender {
            check: |answer| {
                let held = sum_of(answer.out, "received")? - sum_of(answer.out, "sent")?;
                answer.compare("utxo_value", &held.into())
            },
            targets: &[Beside(ITERATOR.name), TIGHT_MEMORY],
            ..blkdat!("flows in 128M", "flows --memory-limit 128M")
        },
    ],
};
