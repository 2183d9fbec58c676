//! What a chain holds, and what was left out of it.

use std::{fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::{BlockHash, Loss};

/// A set of heights as ascending, inclusive ranges. It serialises as `[[first, last], ...]`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeightRanges(Vec<(u32, u32)>);

impl HeightRanges {
    /// The ranges, in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = RangeInclusive<u32>> + '_ {
        self.0.iter().map(|&(first, last)| first..=last)
    }

    /// The lowest height.
    pub fn first(&self) -> Option<u32> {
        Some(self.0.first()?.0)
    }

    /// The highest height.
    pub fn last(&self) -> Option<u32> {
        Some(self.0.last()?.1)
    }

    /// Whether there is no height.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those of the wanted heights that are not in the set.
    pub fn missing(&self, wanted: RangeInclusive<u32>) -> Self {
        let (mut missing, mut next) = (Vec::new(), Some(*wanted.start()));
        for &(first, last) in self.0.iter().take_while(|(first, _)| first <= wanted.end()) {
            let Some(from) = next.filter(|&from| from <= last) else { continue };
            missing.extend((from < first).then(|| (from, first - 1)));
            next = last.checked_add(1);
        }
        missing.extend(next.filter(|from| from <= wanted.end()).map(|from| (from, *wanted.end())));
        Self(missing)
    }
}

impl FromIterator<RangeInclusive<u32>> for HeightRanges {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u32>>>(ranges: I) -> Self {
        fn merge(ranges: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
            let mut merged: Vec<(u32, u32)> = Vec::new();
            for (first, last) in ranges {
                match merged.last_mut() {
                    Some(open) if (open.0..=open.1.saturating_add(1)).contains(&first) => {
                        open.1 = open.1.max(last)
                    }
                    _ => merged.push((first, last)),
                }
            }
            merged
        }
        // Merging first leaves little to sort when the ranges come in order.
        let mut runs = merge(ranges.into_iter().map(RangeInclusive::into_inner));
        runs.sort_unstable();
        Self(merge(runs.into_iter()))
    }
}

impl FromIterator<u32> for HeightRanges {
    fn from_iter<I: IntoIterator<Item = u32>>(heights: I) -> Self {
        heights.into_iter().map(|height| height..=height).collect()
    }
}

/// Prints such as `heights 0-107, 109, 111-299`; of many ranges, only the first and last few.
impl fmt::Display for HeightRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_AT_EACH_END: usize = 12;
        let print = |&(first, last): &(u32, u32)| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let mut parts: Vec<_> = self.0.iter().map(print).collect();
        if parts.len() > 2 * SHOWN_AT_EACH_END + 1 {
            let hidden = SHOWN_AT_EACH_END..parts.len() - SHOWN_AT_EACH_END;
            parts.splice(hidden.clone(), [format!("({} more ranges)", hidden.len())]);
        }
        match self.0[..] {
            [] => f.write_str("no block of known height"),
            [(first, last)] if first == last => write!(f, "height {first}"),
            _ => write!(f, "heights {}", parts.join(", ")),
        }
    }
}

/// The blocks that a chain gives, and those of its source that it does not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The network's name, or its magic if it is unknown; several are separated by commas.
    pub network: String,
    /// The lowest known height.
    pub first_height: Option<u32>,
    /// The highest known height.
    pub tip_height: Option<u32>,
    /// The block at that height; if no height is known, the last block.
    pub tip: Option<BlockHash>,
    /// The heights of the best chain that are given.
    pub ranges: HeightRanges,
    /// Blocks that are given although neither links nor BIP34 tell their height.
    pub unknown_height_blocks: u64,
    /// What the source holds besides its best chain.
    #[serde(flatten)]
    pub left_out: LeftOut,
}

/// What a source holds besides its best chain. With `all_blocks`, the stale and duplicate blocks
/// are read all the same.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Blocks that are stored but not in the best chain.
    pub stale_blocks: u64,
    /// Those of the stale blocks that lie past the last block that the node connected.
    pub unconnected_blocks: u64,
    /// Later copies of a block.
    pub duplicate_blocks: u64,
    /// Blocks with a magic that was not chosen.
    pub other_network_blocks: u64,
    /// Junk between and after records, without a file's preallocated zeros.
    pub skipped_bytes: u64,
    /// Places in the best chain where a block's parent is absent, besides its start.
    pub breaks: u64,
    /// Where blocks are lost. Empty unless `lenient` is set or they lie outside the chosen heights.
    pub lost: Vec<Loss>,
}

impl Coverage {
    /// A phrase for each kind of thing that was left out, for people to read.
    pub fn notes(&self) -> Vec<String> {
        let LeftOut { stale_blocks, unconnected_blocks, .. } = self.left_out;
        let plural = |count| if count == 1 { "" } else { "s" };
        let counted = [
            (stale_blocks - unconnected_blocks, "stale block", ""),
            (unconnected_blocks, "block", " past the last one that the node connected"),
            (self.left_out.duplicate_blocks, "duplicate block", ""),
            (self.left_out.other_network_blocks, "block", " of other networks"),
            (self.left_out.skipped_bytes, "byte", " of junk or of damaged or unfinished records"),
        ];
        let counted = counted.into_iter().filter(|&(count, ..)| count > 0);
        let mut notes: Vec<_> = counted
            .map(|(count, noun, rest)| format!("{count} {noun}{}{rest}", plural(count)))
            .collect();
        if let Some((first, last)) = self.first_height.zip(self.tip_height) {
            let holes = self.ranges.missing(first..=last);
            notes.extend((!holes.is_empty()).then(|| format!("{holes}, not in the source")));
        }
        if self.unknown_height_blocks > 0 && self.left_out.breaks > 0 {
            let breaks = self.left_out.breaks;
            notes.push(format!(
                "the blocks at {breaks} break{} in the chain, not in the source",
                plural(breaks)
            ));
        }
        notes.extend(self.left_out.lost.iter().map(|loss| format!("lost: {loss}")));
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heights_in_any_order_become_ranges() {
        let ranges: HeightRanges = [7, 8, 1, 2, 3, 2, 5, 6, 10].into_iter().collect();
        assert_eq!(ranges.to_string(), "heights 1-3, 5-8, 10");
        assert_eq!(ranges.missing(0..=12).to_string(), "heights 0, 4, 9, 11-12");
        assert_eq!(ranges.missing(2..=4).to_string(), "height 4");
        assert!(ranges.missing(5..=7).is_empty());
        assert_eq!(ranges.missing(10..=u32::MAX).first(), Some(11));
    }
}
