//! Made-up exchange trades.

use std::ops::Range;

use fastrand::Rng;

/// Lines of `timestamp,price,volume` on a random walk, in bursts that share a minute or an hour.
pub fn random_walk(rng: &mut Rng, times: Range<u32>, mut cents: i64) -> String {
    let (mut lines, mut time) = (String::new(), times.start);
    while times.contains(&time) {
        let satoshis = rng.u32(1..100_000_000);
        lines += &format!("{time},{}.{:02},0.{satoshis:08}\n", cents / 100, cents % 100);
        cents += cents * rng.i64(-150..=160) / 10_000;
        let longest_pause = [40, 1_800, 12 * 3_600][rng.usize(..3)];
        time += rng.u32(1..longest_pause);
    }
    lines
}
