//! blkdat's jobs, done with published crates on a regtest blocks directory.
//!
//! Each job prints one number, so that it can be checked.

mod export;
mod reader;

use std::{env, hint::black_box, ops::ControlFlow, path::Path, process::ExitCode};

use bitcoin::{Block, Network, consensus::deserialize};
use bitcoin_block_parser::BlockParser;
use bitcoin_slices::{Visit, Visitor, bsl};
use rayon::prelude::*;

use reader::{blk_files, sum_blocks};

const USAGE: &str = "\
usage: peers JOB BLOCKS_DIR [OUT_DIR]
  read-floor            reads and de-obfuscates, nothing else; prints bytes
  slices-count          bitcoin_slices under that reader, without chain selection; prints inputs
  slices-txid           the same, computing every txid
  rust-bitcoin-count    rust-bitcoin under that reader; prints inputs
  block-parser-count    bitcoin-block-parser; prints inputs
  iterator-count        blocks_iterator, which leaves out the tip; prints inputs
  iterator-fees         the same; prints fees
  rust-bitcoin-outputs  five columns of outputs as Parquet in OUT_DIR; prints rows";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let answer = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read-floor", dir] => sum_blocks(dir, |block| black_box(block).len() as u64),
        ["slices-count", dir] => sum_blocks(dir, |block| visit(block, false)),
        ["slices-txid", dir] => sum_blocks(dir, |block| visit(block, true)),
        ["rust-bitcoin-count", dir] => {
            sum_blocks(dir, |block| inputs(&deserialize(block).unwrap()))
        }
        ["block-parser-count", dir] => {
            BlockParser::new(dir).unwrap().parse(|block| inputs(&block)).sum()
        }
        ["iterator-count", dir] => {
            iterate(dir, true).map(|block| block.block_total_inputs() as u64).sum()
        }
        ["iterator-fees", dir] => iterate(dir, false).map(|block| block.fee().unwrap()).sum(),
        ["rust-bitcoin-outputs", dir, out] => {
            blk_files(dir).par_iter().map(|file| export::outputs(file, Path::new(out))).sum()
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    println!("{answer}");
    ExitCode::SUCCESS
}

fn inputs(block: &Block) -> u64 {
    block.txdata.iter().map(|tx| tx.input.len() as u64).sum()
}

fn iterate(dir: &str, skip_prevout: bool) -> impl Iterator<Item = blocks_iterator::BlockExtra> {
    let mut config = blocks_iterator::Config::new(dir, Network::Regtest);
    (config.skip_prevout, config.max_reorg) = (skip_prevout, 1); // 0 panics; 1 leaves out the tip
    blocks_iterator::iter(config)
}

fn visit(block: &[u8], txids: bool) -> u64 {
    struct Inputs(u64, bool);
    impl Visitor for Inputs {
        fn visit_tx_ins(&mut self, total: usize) {
            self.0 += total as u64;
        }
        fn visit_transaction(&mut self, tx: &bsl::Transaction) -> ControlFlow<()> {
            if self.1 {
                black_box(tx.txid_sha2());
            }
            ControlFlow::Continue(())
        }
    }
    let mut visitor = Inputs(0, txids);
    bsl::Block::visit(block, &mut visitor).unwrap();
    visitor.0
}
