//! What a vertex or an edge adds up over transactions.

use blkdat_spill::{Group, put, take};

/// An edge has its value in `sent`. `None` means that one of the terms is unknown.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub transactions: i64,
    pub heights: Option<(u32, u32)>,
    pub sent: i128,
    pub received: i128,
    pub mined: Option<i128>,
    pub fees: Option<i128>,
}

impl Sums {
    /// One transaction's part of an edge.
    pub fn of_edge(height: Option<u32>, value: i128) -> Self {
        let heights = height.map(|height| (height, height));
        Self { transactions: 1, heights, sent: value, ..Self::default() }
    }

    /// Appends one transaction's part of an edge to a spilled value.
    pub fn put_edge(value: &mut Vec<u8>, height: Option<u32>, sent: i128) {
        put(value, &(height, sent));
    }

    /// Makes what [`put_edge`](Self::put_edge) wrote a part of a vertex.
    pub fn put_rest(value: &mut Vec<u8>, received: i128, mined: Option<i128>, fees: Option<i128>) {
        put(value, &(received, mined, fees));
    }

    pub fn of_group(group: &Group<'_>) -> blkdat::Result<Self> {
        let mut all = None::<Self>;
        group.for_each(|mut value| {
            let (height, sent) = take(&mut value);
            let mut part = Self::of_edge(height, sent);
            if !value.is_empty() {
                (part.received, part.mined, part.fees) = take(&mut value);
            }
            all = Some(all.map_or(part, |all| all.plus(part)));
        })?;
        Ok(all.unwrap_or_default())
    }

    fn plus(self, other: Self) -> Self {
        Self {
            transactions: self.transactions + other.transactions,
            heights: self.heights.zip(other.heights).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
            sent: self.sent + other.sent,
            received: self.received + other.received,
            mined: self.mined.zip(other.mined).map(|(a, b)| a + b),
            fees: self.fees.zip(other.fees).map(|(a, b)| a + b),
        }
    }
}
