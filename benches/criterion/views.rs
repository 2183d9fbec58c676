//! The views beside bitcoin_slices and rust-bitcoin, on one thread and blocks in memory.
//!
//! Run with `cargo bench -p blkdat-benches`.

use std::{hint::black_box, ops::ControlFlow};

use bitcoin_slices::{Visit, Visitor, bsl};
use blkdat::{Block, Format};
use blkdat_testkit::{
    Chain, Mix,
    bitcoin::{self, consensus::deserialize, hashes::Hash},
};
use criterion::{Criterion, Throughput};

/// Reduces a block to a number, on which all parsers must agree.
type Job = fn(&[u8]) -> u64;

const COUNT_INPUTS: &[(&str, Job)] = &[
    ("blkdat", |bytes| view(bytes).input_count() as u64),
    ("bitcoin_slices", |bytes| visit(bytes, CountInputs(0)).0),
    ("rust-bitcoin", |bytes| decode(bytes).iter().map(|tx| tx.input.len() as u64).sum()),
];

const WALK_OUTPUTS: &[(&str, Job)] = &[
    ("blkdat", |bytes| {
        let block = view(bytes);
        let outputs = block.transactions().flat_map(|tx| tx.outputs());
        outputs.map(|output| output.value() as u64 + output.script_pubkey().len() as u64).sum()
    }),
    ("bitcoin_slices", |bytes| visit(bytes, WalkOutputs(0)).0),
    ("rust-bitcoin", |bytes| {
        let transactions = decode(bytes);
        let outputs = transactions.iter().flat_map(|tx| &tx.output);
        outputs.map(|output| output.value.to_sat() + output.script_pubkey.len() as u64).sum()
    }),
];

const TXIDS: &[(&str, Job)] = &[
    ("blkdat", |bytes| view(bytes).transactions().map(|tx| prefix(tx.txid().as_bytes())).sum()),
    ("blkdat with merkle check", |bytes| {
        view(bytes).txids().unwrap().iter().map(|txid| prefix(txid.as_bytes())).sum()
    }),
    ("bitcoin_slices", |bytes| visit(bytes, Txids(0)).0),
    ("rust-bitcoin", |bytes| {
        decode(bytes).iter().map(|tx| prefix(tx.compute_txid().as_byte_array())).sum()
    }),
];

fn main() {
    // Enough transactions that the branch predictor cannot learn them.
    let mut chain = Chain::sample(1, 10).with_mix(Mix::Realistic);
    chain.mine_spends(5_000);
    let blocks: Vec<_> = (0..8).map(|_| chain.mine_spends(2_500).bytes()).collect();
    let run = |job: Job| blocks.iter().map(|block| job(black_box(block))).sum::<u64>();

    let mut criterion = Criterion::default().configure_from_args();
    for (name, jobs) in
        [("count inputs", COUNT_INPUTS), ("walk outputs", WALK_OUTPUTS), ("txids", TXIDS)]
    {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(blocks.iter().map(|block| block.len() as u64).sum()));
        for &(parser, job) in jobs {
            assert_eq!(run(job), run(jobs[0].1), "{name}: {parser} disagrees");
            group.bench_function(parser, |bencher| bencher.iter(|| run(job)));
        }
        group.finish();
    }
    criterion.final_summary();
}

fn view(bytes: &[u8]) -> Block<&[u8]> {
    Block::parse(bytes, Format::Bitcoin).unwrap()
}

fn decode(bytes: &[u8]) -> Vec<bitcoin::Transaction> {
    deserialize::<bitcoin::Block>(bytes).unwrap().txdata
}

fn visit<V: Visitor>(bytes: &[u8], mut visitor: V) -> V {
    bsl::Block::visit(bytes, &mut visitor).unwrap();
    visitor
}

fn prefix(hash: &[u8]) -> u64 {
    u32::from_le_bytes(*hash.first_chunk().unwrap()).into()
}

struct CountInputs(u64);

impl Visitor for CountInputs {
    fn visit_tx_ins(&mut self, total: usize) {
        self.0 += total as u64;
    }
}

struct WalkOutputs(u64);

impl Visitor for WalkOutputs {
    fn visit_tx_out(&mut self, _: usize, output: &bsl::TxOut) -> ControlFlow<()> {
        self.0 += output.value() + output.script_pubkey().len() as u64;
        ControlFlow::Continue(())
    }
}

struct Txids(u64);

impl Visitor for Txids {
    fn visit_transaction(&mut self, tx: &bsl::Transaction) -> ControlFlow<()> {
        self.0 += prefix(&tx.txid_sha2());
        ControlFlow::Continue(())
    }
}
