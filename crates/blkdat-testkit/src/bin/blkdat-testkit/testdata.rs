//! The small chain that the repository carries, a crawl that mentions it, and prices for its time.

use std::{fs, path::Path};

use blkdat_testkit::{Chain, Layout};
use fastrand::Rng;

use crate::{Result, crawl, create_empty, trades, write_expected};

const TIP_HEIGHT: u32 = 400;
const STALE_HEIGHT: u32 = 250;
const MATURITY: u32 = 100;
/// 2024-01-01, midnight UTC.
const START: u32 = 1_704_067_200;
const HOUR: u32 = 3600;

pub fn write(out: &Path) -> Result {
    let dir = out.join("blocks");
    create_empty(&dir)?;
    let mut rng = Rng::with_seed(1);
    let mut chain = Chain::new(2).with_maturity(MATURITY);
    let mut blocks = chain.blocks().to_vec();
    for height in 1..=TIP_HEIGHT {
        // The jitter exceeds the interval, so some times run backwards.
        let time = START + (height - 1) * 10 * HOUR + rng.u32(..14 * HOUR);
        if height == STALE_HEIGHT {
            // Connected first, and then outgrown: it keeps its undo record.
            blocks.push(chain.clone().next_block().time(time - 5).spends(3).mine().clone());
        }
        let spends = if height > MATURITY { rng.usize(..=3) } else { 0 };
        blocks.push(chain.next_block().time(time).spends(spends).mine().clone());
    }
    let layout =
        Layout { max_file_size: 100_000, shuffle_window: 16, zero_tail: 4096, ..Layout::default() };
    layout.write(dir, blocks);
    fs::create_dir_all(out.join("crawl"))?;
    fs::write(out.join("crawl/sample.warc"), crawl::warc(&chain))?;
    fs::create_dir_all(out.join("prices"))?;
    for (currency, cents) in [("USD", 4_200_000), ("EUR", 3_800_000)] {
        let trades = trades::random_walk(&mut rng, START..START + TIP_HEIGHT * 10 * HOUR, cents);
        fs::write(out.join(format!("prices/generated{currency}.csv")), trades)?;
    }
    write_expected(out, &chain)
}
