//! The periods in which blocks that are not read can lie.

use std::ops::RangeInclusive;

use blkdat::{BlockInfo, Chain};

use crate::Period;

/// How far a header's time may be ahead of the clock, in seconds.
const MOST_AHEAD: u32 = 2 * 60 * 60;

/// The blocks over which a median time is taken.
const MEDIAN_SPAN: usize = 11;

/// Ascending, disjoint ranges of period numbers.
pub(super) struct Gaps(Vec<(u32, u32)>);

/// Blocks of consecutive heights.
struct Run {
    first_height: u32,
    last: BlockInfo,
    first_times: Vec<u32>,
}

impl Gaps {
    pub fn of(chain: &Chain, period: Period) -> Self {
        let (mut gaps, whole) = (Vec::<(u32, u32)>::new(), chain.unselected());
        let mut add = |times: RangeInclusive<u32>| {
            let (first, last) = (times.start() / period.seconds(), times.end() / period.seconds());
            if !times.is_empty() {
                gaps.push((first, last));
            }
        };

        // The selection keeps the source's order, and the times of what it leaves out are known.
        let mut selected = chain.infos().peekable();
        let mut runs = Vec::<Run>::new();
        for info in whole.infos().filter(|info| info.in_best_chain) {
            if selected.next_if(|next| next.hash == info.hash).is_none() {
                add(info.time..=info.time);
            }
            let Some(height) = info.height else { continue };
            match runs.last_mut().filter(|run| run.last.height == height.checked_sub(1)) {
                Some(run) => run.extend(info),
                None => runs.push(Run {
                    first_height: height,
                    last: info,
                    first_times: vec![info.time],
                }),
            }
        }

        let mut earliest = 0;
        for run in &runs {
            if run.first_height > 0 {
                add(earliest..=run.latest_time_before());
            }
            earliest = run.earliest_time_after();
        }
        add(earliest..=u32::MAX);

        gaps.sort_unstable();
        gaps.dedup_by(|next, open| {
            let overlaps = next.0 <= open.1;
            open.1 = if overlaps { open.1.max(next.1) } else { open.1 };
            overlaps
        });
        Self(gaps)
    }

    pub fn touch(&self, period: u32) -> bool {
        let after = self.0.partition_point(|&(first, _)| first <= period);
        self.0[..after].last().is_some_and(|&(_, last)| period <= last)
    }
}

impl Run {
    fn extend(&mut self, info: BlockInfo) {
        self.last = info;
        if self.first_times.len() < MEDIAN_SPAN {
            self.first_times.push(info.time);
        }
    }

    /// No earlier block is more than two hours ahead of the clock at which these were mined.
    fn latest_time_before(&self) -> u32 {
        let mut times = self.first_times.clone();
        times.sort_unstable();
        times[times.len() / 2].saturating_add(MOST_AHEAD)
    }

    /// A block's time must be above its parent's median time, and that never falls. A run without
    /// a median is so short that all its periods are in doubt.
    fn earliest_time_after(&self) -> u32 {
        let earliest =
            || self.first_times.iter().min().map_or(0, |time| time.saturating_sub(MOST_AHEAD));
        self.last.median_time.map_or_else(earliest, |median| median.saturating_add(1))
    }
}
