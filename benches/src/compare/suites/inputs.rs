//! Each job on other kinds of source, beside the same job on the large chain.

use super::count::READ_FLOOR;
use crate::suite::{
    Chain, Contender, Program, Suite,
    Target::{self, Beside},
};

macro_rules! job {
    ($name:expr, $args:literal, $chain:expr, $targets:expr) => {
        Contender {
            name: $name,
            program: Program::Blkdat,
            args: concat!($args, " {chain} --cache-dir {empty} --json"),
            chain: $chain,
            check: |answer| answer.has_fields(&["tip"]),
            targets: $targets,
        }
    };
}

macro_rules! on_every_source {
    ($($floor:expr),*; $($name:literal: $args:literal,)*) => {
        &[$($floor,)* $(
            job!($name, $args, Chain::Large, &[Beside(READ_FLOOR.name)]),
            job!(concat!($name, ", shuffled"), $args, Chain::Shuffled, &[Beside($name)]),
            job!(concat!($name, ", no undo files"), $args, Chain::NoUndo, &[Beside($name)]),
            job!(concat!($name, ", gzip"), $args, Chain::Gzip, &[Beside($name)]),
            job!(concat!($name, ", tiny blocks"), $args, Chain::Tiny(1_000_000), &[Beside($name)]),
            job!(concat!($name, ", 1 MB"), $args, Chain::Small, &[Beside($name)]),
        )*]
    };
}

// It decompresses on one thread, and parses nothing.
const INFLATE: Contender = Contender {
    name: "inflate",
    program: Program::Inflate,
    args: "{gzip}",
    chain: Chain::Gzip,
    ..READ_FLOOR
};

pub const SOURCES: Suite = Suite {
    name: "sources",
    contenders: on_every_source! {
        READ_FLOOR, INFLATE;
        "count": "count",
        "verify": "verify",
        "series": "series --by minute --out {out}/table.parquet",
        "export": "export --out {out}",
        "balances": "balances --out {out}/table.parquet",
        "utxos": "utxos --out {out}/table.parquet",
        "graph": "graph --out {out}",
    },
};

const COLD_FLOOR: Contender = Contender { chain: Chain::Cold, ..READ_FLOOR };
const BESIDE_FLOOR: &[Target] = &[Beside(COLD_FLOOR.name)];

pub const COLD: Suite = Suite {
    name: "cold",
    contenders: &[
        COLD_FLOOR,
        job!("count", "count", Chain::Cold, BESIDE_FLOOR),
        job!("series", "series --by minute --out {out}/table.parquet", Chain::Cold, BESIDE_FLOOR),
        job!("balances", "balances --out {out}/table.parquet", Chain::Cold, BESIDE_FLOOR),
    ],
};

macro_rules! at_both_sizes {
    ($($floor:expr),*; $($name:literal: $args:literal in $megabytes:literal,)*) => {
        &[$($floor,)* $(
            job!($name, $args, Chain::Large, &[]),
            job!(concat!($name, ", 10 GB"), $args, Chain::Huge, &[
                // Linear is 10x and quadratic 100x.
                Target::Time(12.5, $name),
                Target::Memory { megabytes: $megabytes, bytes_per_block: 0 },
            ]),
        )*]
    };
}

pub const GROWTH: Suite = Suite {
    name: "growth",
    contenders: at_both_sizes! {
        READ_FLOOR,
        Contender { name: "read-floor, 10 GB", chain: Chain::Huge, ..READ_FLOOR };
        "count": "count" in 64,
        "series": "series --by minute --out {out}/table.parquet" in 64,
        "balances in 128M": "balances --memory-limit 128M --out {out}/table.parquet" in 200,
        "utxos in 128M": "utxos --memory-limit 128M --out {out}/table.parquet" in 200,
    },
};
