//! `verify`, `series` and `graph`, beside a count of the same chain.

use crate::suite::{
    Chain, Contender, Program, Suite,
    Target::{self, Beside},
};

const fn memory(megabytes: u64) -> Target {
    Target::Memory { megabytes, bytes_per_block: 0 }
}

const COUNT: Contender = Contender {
    name: "blkdat count",
    program: Program::Blkdat,
    args: "count {chain} --json --cache-dir {empty}",
    chain: Chain::Large,
    check: |answer| answer.has_fields(&["tip"]),
    targets: &[],
};

const fn job(name: &'static str, args: &'static str) -> Contender {
    const TARGETS: &[Target] = &[Beside(COUNT.name), memory(200)];
    Contender { name, args, targets: TARGETS, ..COUNT }
}

pub const SUITE: Suite = Suite {
    name: "analyses",
    contenders: &[
        COUNT,
        job("blkdat verify", "verify {chain} --json --cache-dir {empty}"),
        job(
            "blkdat series --by minute",
            "series {chain} --json --cache-dir {empty} --by minute --out {empty}/series.parquet",
        ),
        job(
            "blkdat graph --memory-limit 128M",
            "graph {chain} --json --cache-dir {empty} --out {empty}/graph --memory-limit 128M",
        ),
        job(
            "blkdat graph --per-transaction --memory-limit 128M",
            "graph {chain} --json --cache-dir {empty} --out {empty}/graph --memory-limit 128M \
             --per-transaction",
        ),
    ],
};
