//! Lists every stored block, stale ones too, without decoding any.
//!
//! `cargo run --release --example raw_blocks -- ~/.bitcoin`

use std::io::{Write, stdout};

fn main() -> anyhow::Result<()> {
    let source = std::env::args().nth(1).unwrap_or("testdata".into());
    let chain = blkdat::Options::new().all_blocks(true).open([source])?;
    let mut out = stdout().lock();
    for block in chain.raw_blocks() {
        let block = block?;
        let (info, size) = (block.info(), block.data().len());
        let state = if info.in_best_chain { "best" } else { "stale" };
        writeln!(out, "{} {state:5} {size:7} bytes at {}", info.hash, block.location())?;
    }
    Ok(())
}
