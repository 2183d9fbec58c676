//! `blkdat count`. The targets judge it with an empty cache of header scans.

use crate::suite::{
    Chain, Contender, Program, Suite,
    Target::{self, Beside, Seconds, Speed, Time},
};

const MEMORY: Target = Target::Memory { megabytes: 64, bytes_per_block: 200 };

const COUNT: Contender = Contender {
    name: "blkdat count",
    program: Program::Blkdat,
    args: "count {chain} --json --cache-dir {empty}",
    chain: Chain::Large,
    check: |answer| answer.has_fields(&["blocks", "transactions", "inputs", "outputs", "tip"]),
    targets: &[Speed(10.0, BLOCK_PARSER.name), Speed(0.9, SLICES.name), MEMORY],
};

const CACHED: Contender = Contender {
    name: "blkdat count, cached scans",
    args: "count {chain} --json --cache-dir {kept}",
    targets: &[Beside(SLICES.name), MEMORY],
    ..COUNT
};

const SLICES: Contender = Contender {
    name: "slices-count",
    program: Program::Peers,
    args: "slices-count {chain}",
    chain: Chain::Large,
    check: |answer| answer.is("inputs"),
    targets: &[],
};

// It parses nothing, so it has no answer that expected.json knows.
pub const READ_FLOOR: Contender =
    Contender { name: "read-floor", args: "read-floor {chain}", check: |_| Ok(()), ..SLICES };

const BLOCK_PARSER: Contender =
    Contender { name: "block-parser-count", args: "block-parser-count {chain}", ..SLICES };

const SHUFFLED_SLICES: Contender =
    Contender { name: "slices-count, shuffled", chain: Chain::Shuffled, ..SLICES };

const QUARTER_MILLION: Contender = Contender {
    name: "blkdat count, 250,000 tiny blocks",
    chain: Chain::Tiny(250_000),
    targets: &[MEMORY],
    ..COUNT
};

const MILLION: Contender = Contender {
    name: "blkdat count, 1,000,000 tiny blocks",
    chain: Chain::Tiny(1_000_000),
    // Linear is 4x and quadratic 16x; the margin is for sorting and the processor's caches.
    targets: &[Time(5.0, QUARTER_MILLION.name), Seconds(3.0), MEMORY],
    ..COUNT
};

pub const SUITE: Suite = Suite {
    name: "count",
    contenders: &[
        COUNT,
        CACHED,
        Contender {
            name: "blkdat count --direct-buffer, plain files",
            args: "count {chain} --json --cache-dir {empty} --direct-buffer",
            chain: Chain::Plain,
            // Mapped pages count as resident, so there is no memory target.
            targets: &[Speed(1.5, SLICES.name)],
            ..COUNT
        },
        BLOCK_PARSER,
        SLICES,
        READ_FLOOR,
        Contender {
            name: "blkdat count, shuffled",
            chain: Chain::Shuffled,
            targets: &[Beside(SHUFFLED_SLICES.name), Seconds(3.0), MEMORY],
            ..COUNT
        },
        SHUFFLED_SLICES,
        QUARTER_MILLION,
        MILLION,
        Contender {
            name: "blkdat count, 1,000,000 tiny blocks, cached scans",
            chain: MILLION.chain,
            targets: &[Beside(MILLION.name), MEMORY],
            ..CACHED
        },
    ],
};
