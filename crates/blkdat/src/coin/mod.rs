//! The payloads of undo records: the outputs that a block spends. Nothing here does I/O.

mod number;
mod record;
#[cfg(test)]
mod tests;

use std::{fmt, ops::Range};

pub use record::{Coin, write_coin, write_count, write_unknown_coin};
use record::{Writer, coin};

use crate::{
    Block, Network, ParseError, ParseErrorKind,
    network::Family,
    view::wire::{List, Parsed, array, compact_size, fail, parse_all},
};

/// A count, and one coin with an empty script.
const SMALLEST_TRANSACTION: usize = 4;

/// The outputs that a block spends, over any holder of bytes.
///
/// Parsing checks every coin and sums each transaction's values, in one allocation for the block.
/// The coinbase spends nothing and has no entry: index 0 is the block's second transaction.
#[derive(Clone)]
pub struct BlockUndo<B> {
    bytes: B,
    writer: Writer,
    transactions: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    coins_at: u32,
    coin_count: u32,
    /// Negative if a coin is unknown.
    value: i64,
}

impl Entry {
    #[inline]
    fn value(&self) -> Option<i64> {
        Some(self.value).filter(|&value| value >= 0)
    }
}

impl<B: AsRef<[u8]>> BlockUndo<B> {
    /// Checks that `payload` is exactly one record's, without its magic, length and checksum.
    ///
    /// What Litecoin and Namecoin append after the coins is accepted undecoded.
    pub fn parse(payload: B, network: Option<Network>) -> Result<Self, ParseError> {
        Self::parse_from(payload, Writer::Node(Family::of(network)))
    }

    /// Checks a payload that was derived from blocks, in which coins may be unknown.
    ///
    /// It holds the number of transactions after the coinbase, and for each its number of inputs
    /// and a coin for each input.
    ///
    /// ```
    /// let mut payload = Vec::new();
    /// blkdat::write_count(&mut payload, 1);
    /// blkdat::write_count(&mut payload, 2);
    /// blkdat::write_coin(&mut payload, Some(9), true, 5_000, &[0x51]);
    /// blkdat::write_unknown_coin(&mut payload);
    ///
    /// let undo = blkdat::BlockUndo::parse_derived(payload)?;
    /// let values: Vec<_> = undo.coins(0).map(|coin| Some(coin?.value())).collect();
    /// assert_eq!(values, [Some(5_000), None]);
    /// assert_eq!(undo.spent_value(0), None);
    /// # Ok::<(), blkdat::ParseError>(())
    /// ```
    pub fn parse_derived(payload: B) -> Result<Self, ParseError> {
        Self::parse_from(payload, Writer::Derived)
    }

    fn parse_from(bytes: B, writer: Writer) -> Result<Self, ParseError> {
        let transactions = index(bytes.as_ref(), writer)?;
        Ok(Self { bytes, writer, transactions })
    }

    /// The payload as stored.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The number of transactions, without the coinbase.
    #[inline]
    pub fn transaction_count(&self) -> usize {
        self.transactions.len()
    }

    /// The number of coins of each transaction.
    #[inline]
    pub fn coin_counts(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.transactions.iter().map(|entry| entry.coin_count as usize)
    }

    /// Whether there is one coin for each input of the block. Other blocks may fit as well.
    pub fn fits(&self, block: &Block<impl AsRef<[u8]>>) -> bool {
        self.transaction_count() + 1 == block.transaction_count()
            && self.coin_counts().eq(block.transactions().skip(1).map(|tx| tx.input_count()))
    }

    /// The coins that a transaction spends, in the order of its inputs.
    ///
    /// # Panics
    ///
    /// If `index` is not below [`transaction_count`](Self::transaction_count).
    #[inline]
    pub fn coins(&self, index: usize) -> Coins<'_> {
        let entry = self.transactions[index];
        let bytes = &self.as_bytes()[entry.coins_at as usize..];
        Coins { list: List { bytes, len: entry.coin_count }, writer: self.writer }
    }

    /// The part of the payload that starts with a transaction's coins, for [`Coins::parse`].
    ///
    /// # Panics
    ///
    /// If `index` is not below [`transaction_count`](Self::transaction_count).
    pub fn span(&self, index: usize) -> Range<usize> {
        let next = self.transactions.get(index + 1).map(|next| next.coins_at as usize);
        self.transactions[index].coins_at as usize..next.unwrap_or(self.as_bytes().len())
    }

    /// The sum of a transaction's coins, or `None` if one is unknown. It decodes nothing.
    ///
    /// # Panics
    ///
    /// If `index` is not below [`transaction_count`](Self::transaction_count).
    #[inline]
    pub fn spent_value(&self, index: usize) -> Option<i64> {
        self.transactions[index].value()
    }

    /// The sum of all coins, or `None` if one is unknown. On Dogecoin it can exceed 64 bits.
    pub fn total_spent_value(&self) -> Option<i128> {
        self.transactions.iter().map(|entry| entry.value().map(i128::from)).sum()
    }
}

impl<B: AsRef<[u8]>> fmt::Debug for BlockUndo<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockUndo")
            .field("transactions", &self.transaction_count())
            .field("size", &self.as_bytes().len())
            .finish()
    }
}

/// The coins that one transaction spends. Only derived records have unknown ones, which are `None`.
#[derive(Clone)]
pub struct Coins<'a> {
    list: List<'a>,
    writer: Writer,
}

impl<'a> Coins<'a> {
    /// Checks the first `count` coins in a [`span`](BlockUndo::span) of a node's record.
    pub fn parse(span: &'a [u8], count: u32, network: Option<Network>) -> Result<Self, ParseError> {
        Self::parse_from(span, count, Writer::Node(Family::of(network)))
    }

    /// The same, for a derived record.
    pub fn parse_derived(span: &'a [u8], count: u32) -> Result<Self, ParseError> {
        Self::parse_from(span, count, Writer::Derived)
    }

    fn parse_from(bytes: &'a [u8], len: u32, writer: Writer) -> Result<Self, ParseError> {
        parse_all(bytes, |bytes| Ok((&[][..], sum_coins(bytes, len, writer)?.1)))?;
        Ok(Self { list: List { bytes, len }, writer })
    }
}

impl<'a> Iterator for Coins<'a> {
    type Item = Option<Coin<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.list.pop_front(
            #[inline(always)]
            |bytes| coin(bytes, self.writer),
        )
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.list.len as usize, Some(self.list.len as usize))
    }
}

impl ExactSizeIterator for Coins<'_> {}

impl fmt::Debug for Coins<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// Not generic, so that the hot loop is compiled once, here, with this crate's settings.
fn index(bytes: &[u8], writer: Writer) -> Result<Vec<Entry>, ParseError> {
    parse_all(bytes, |bytes| payload(bytes, writer))
}

fn payload(bytes: &[u8], writer: Writer) -> Parsed<'_, Vec<Entry>> {
    let (mut rest, count) = compact_size(bytes)?;
    // The count is untrusted; the bytes at hand bound it.
    let mut entries = Vec::with_capacity((count as usize).min(rest.len() / SMALLEST_TRANSACTION));
    for _ in 0..count {
        let (coins, coin_count) = compact_size(rest)?;
        let (after, value) = sum_coins(coins, coin_count, writer)?;
        entries.push(Entry { coins_at: (bytes.len() - coins.len()) as u32, coin_count, value });
        rest = after;
    }
    match writer {
        Writer::Node(Family::Litecoin) => rest = &[],
        // Two lists always follow, so at least their counts.
        Writer::Node(Family::Namecoin) => rest = array::<2>(rest).map(|_| &[])?,
        _ => {}
    }
    Ok((rest, entries))
}

/// Checks a transaction's coins, and gives their [`Entry::value`].
#[inline(always)]
fn sum_coins(bytes: &[u8], count: u32, writer: Writer) -> Parsed<'_, i64> {
    let (mut rest, mut sum, mut all_known) = (bytes, 0i64, true);
    for _ in 0..count {
        let (after, coin) = coin(rest, writer)?;
        match coin.map(|coin| sum.checked_add(coin.value())) {
            Some(Some(larger)) => sum = larger,
            Some(None) => return fail(rest, ParseErrorKind::OutOfRange),
            None => all_known = false,
        }
        rest = after;
    }
    Ok((rest, if all_known { sum } else { -1 }))
}
