//! The sums of each minute, hour and day that has a block.

use blkdat_analysis::Period;

use super::block::BlockEntry;

#[derive(Clone, Copy, Default)]
pub struct Sums {
    /// In seconds since 1970.
    pub start: u32,
    pub blocks: i32,
    pub transactions: i64,
    pub volume: i128,
    rewards: i128,
    known_fees: i128,
    blocks_without_fees: i32,
}

impl Sums {
    pub fn fees(&self) -> Option<i128> {
        (self.blocks_without_fees == 0).then_some(self.known_fees)
    }

    pub fn new_coins(&self) -> Option<i128> {
        Some(self.rewards - self.fees()?)
    }
}

/// Ascending lists. Times run back only a little, so an insertion moves little.
#[derive(Default)]
pub struct Timeline([Vec<Sums>; 3]);

impl Timeline {
    /// Adds a block, or with a negative sign takes it out.
    pub fn add(&mut self, block: &BlockEntry, sign: i8) {
        for (periods, by) in self.0.iter_mut().zip(Period::ALL) {
            let start = block.time - block.time % by.seconds();
            let at = periods.binary_search_by_key(&start, |sums| sums.start).unwrap_or_else(|at| {
                periods.insert(at, Sums { start, ..Sums::default() });
                at
            });
            let (sums, wide) = (&mut periods[at], i128::from(sign));
            sums.blocks += i32::from(sign);
            sums.transactions += i64::from(sign) * i64::from(block.transaction_count);
            sums.volume += wide * (block.output_value - block.reward);
            sums.rewards += wide * block.reward;
            sums.known_fees += wide * block.fees.unwrap_or(0);
            sums.blocks_without_fees += i32::from(sign) * i32::from(block.fees.is_none());
            if sums.blocks == 0 {
                periods.remove(at);
            }
        }
    }

    /// The start of the first minute with a block, and of the last.
    pub fn extent(&self) -> (u32, u32) {
        let minutes = self.by(Period::Minute);
        minutes
            .first()
            .zip(minutes.last())
            .map_or((0, 0), |(first, last)| (first.start, last.start))
    }

    pub fn by(&self, period: Period) -> &[Sums] {
        &self.0[period as usize]
    }
}
