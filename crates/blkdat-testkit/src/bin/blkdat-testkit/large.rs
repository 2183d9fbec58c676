//! A chain of full blocks, of any size, written as it is mined.

use std::{iter, path::Path};

use bitcoin::{Block, Transaction, consensus::deserialize_partial};
use blkdat_testkit::{Chain, Layout, Mix};

use crate::{Result, create_empty, number, read, write_expected};

/// Leaves room for the coinbase under the limit of four million.
const MAX_WEIGHT: u64 = 3_950_000;
/// Leaves room for one more random spend too.
const FULL_WEIGHT: u64 = 3_850_000;
/// Coinbases take 100 blocks to mature, and the first 450 mint most of regtest's coins.
const EMPTY_BLOCKS: usize = 550;

pub fn write(out: &Path, megabytes: &str, seed: &str, mut rest: &[&str]) -> Result {
    let target_size = number(megabytes)?.saturating_mul(1_000_000);
    let seed = seed.parse().map_err(|_| format!("the seed `{seed}` is not a number"))?;
    let (mut shuffle_window, mut templates) = (16, Vec::new());
    loop {
        rest = match rest {
            [] => break,
            ["--shuffle-window", blocks, rest @ ..] => {
                shuffle_window = number(blocks)?;
                rest
            }
            [path, rest @ ..] => {
                templates.extend(read_template(path)?);
                rest
            }
        };
    }
    create_empty(out)?;

    let mut chain = Chain::new(seed).with_maturity(100).with_mix(Mix::Realistic);
    chain.mine_empty(EMPTY_BLOCKS);
    let empty = chain.take_blocks();
    let mut size: usize = empty.iter().map(|mined| mined.block.total_size()).sum();
    let mut shapes = templates.iter().cycle().peekable();
    let full = iter::from_fn(|| {
        if size >= target_size {
            return None;
        }
        let mut draft = chain.next_block();
        if templates.is_empty() {
            while draft.weight() < FULL_WEIGHT {
                draft = draft.spends(1);
            }
        }
        while let Some(shape) = shapes.next_if(|shape| draft.weight() + weight(shape) < MAX_WEIGHT)
        {
            draft = draft.imitation(shape);
        }
        size += draft.mine().block.total_size();
        chain.take_blocks().pop()
    });

    let blocks = empty.into_iter().chain(full);
    let layout = Layout { shuffle_window, seed, ..Layout::default() };
    #[cfg(feature = "index")]
    crate::index::write_with_index(layout, out, blocks)?;
    #[cfg(not(feature = "index"))]
    layout.write(out, blocks);
    write_expected(out, &chain)
}

fn weight(tx: &Transaction) -> u64 {
    tx.weight().to_wu()
}

/// The transactions of a plain `blk` file, without coinbases.
fn read_template(path: &str) -> Result<Vec<Transaction>> {
    let bytes = read(path.as_ref())?;
    let (mut rest, mut shapes) = (&bytes[..], Vec::new());
    while let Some((_frame, body)) = rest.split_first_chunk::<8>() {
        let (block, size) = deserialize_partial::<Block>(body)
            .map_err(|error| format!("{path} is not a plain block file: {error}"))?;
        shapes.extend(block.txdata.into_iter().skip(1).filter(|tx| weight(tx) < MAX_WEIGHT));
        rest = &body[size..];
    }
    if shapes.is_empty() {
        return Err(format!("{path} holds no spends").into());
    }
    Ok(shapes)
}
