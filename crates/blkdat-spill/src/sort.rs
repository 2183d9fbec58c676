//! Sorting by rank, quickest where ranks are spread evenly.

/// A record's rank, and its position among the loaded bytes.
pub(crate) type Entry = (u64, usize);

/// The buffers for one sort after another.
#[derive(Default)]
pub(crate) struct Sorter {
    dealt: Vec<Entry>,
    ends: Vec<usize>,
}

impl Sorter {
    /// Deals the entries into about as many ranges of rank, which leaves little to compare.
    pub fn sort(&mut self, entries: &mut Vec<Entry>) {
        let ranks = || entries.iter().map(|&(rank, _)| rank);
        let Some((least, most)) = ranks().min().zip(ranks().max()) else { return };
        let span_bits = (most - least).bit_width();
        let shift = span_bits.saturating_sub(entries.len().ilog2() + 1);
        let range_of = |rank: u64| ((rank - least) >> shift) as usize;

        self.ends.clear();
        self.ends.resize(range_of(most) + 2, 0);
        ranks().for_each(|rank| self.ends[range_of(rank) + 1] += 1);
        let mut total = 0;
        for start in &mut self.ends {
            total += *start;
            *start = total;
        }
        self.dealt.resize(entries.len(), (0, 0));
        for &entry in &*entries {
            let end = &mut self.ends[range_of(entry.0)];
            self.dealt[*end] = entry;
            *end += 1;
        }
        std::mem::swap(entries, &mut self.dealt);

        // Only a range with a descent in it needs sorting.
        let mut at = 1;
        while at < entries.len() {
            if entries[at - 1].0 > entries[at].0 {
                let range = range_of(entries[at].0);
                let start = range.checked_sub(1).map_or(0, |before| self.ends[before]);
                at = self.ends[range];
                entries[start..at].sort_unstable_by_key(|&(rank, _)| rank);
            }
            at += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_of_any_spread_come_out_in_order() {
        let (mut rng, mut sorter) = (fastrand::Rng::with_seed(1), Sorter::default());
        for _ in 0..2_000 {
            let (base, shifts) = (rng.u64(..), [rng.u32(..64), rng.u32(..64)]);
            let len = rng.usize(..100);
            let entry = |at| (base ^ rng.u64(..) >> shifts[rng.usize(..2)], at);
            let mut entries: Vec<_> = (0..len).map(entry).collect();
            let mut expected = entries.clone();
            expected.sort_unstable();

            sorter.sort(&mut entries);
            assert!(entries.is_sorted_by_key(|&(rank, _)| rank));
            entries.sort_unstable();
            assert_eq!(entries, expected);
        }
    }
}
