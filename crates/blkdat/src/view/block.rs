use std::fmt;

use super::{
    AuxPow, Header, ParseError, ParseErrorKind, Transaction,
    aux_pow::header_and_aux_pow,
    transaction::{Layout, transaction},
    wire::{Parsed, array, compact_size, fail, parse_all},
};
use crate::Format;

/// One input, one output and empty scripts.
const SMALLEST_TRANSACTION: usize = 60;

/// A block over any holder of bytes: `&[u8]` to borrow it, [`bytes::Bytes`] to keep it.
///
/// Parsing checks every transaction and notes its position, in one allocation for the block.
///
/// ```
/// use blkdat::{Block, Format, Transaction};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// # let bytes = blkdat::open(data_dir)?.raw_blocks().next().unwrap()?.data();
/// let genesis = Block::parse(&bytes[..], Format::Bitcoin)?;
/// let coinbase = genesis.transaction(0).unwrap();
/// assert_eq!(coinbase.output_value(), 5_000_000_000);
/// assert_eq!(Transaction::parse(coinbase.as_bytes(), Format::Bitcoin)?.txid(), genesis.txids()?[0]);
/// assert!(Block::parse(&bytes[..100], Format::Bitcoin).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Block<B> {
    bytes: B,
    format: Format,
    index: Index,
}

#[derive(Clone)]
struct Index {
    transactions: Vec<(u32, Layout)>,
    input_count: usize,
    output_count: usize,
    transactions_end: usize,
}

impl<B: AsRef<[u8]>> Block<B> {
    /// Checks that `bytes` are exactly one block, without the magic and length of its record.
    pub fn parse(bytes: B, format: Format) -> Result<Self, ParseError> {
        let index = Index::parse(bytes.as_ref(), format)?;
        Ok(Self { bytes, format, index })
    }

    /// The block as stored.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The header.
    #[inline]
    pub fn header(&self) -> Header<'_> {
        Header::new(self.as_bytes().first_chunk().expect("checked when parsed"))
    }

    /// The proof of merged mining, if the block has one.
    pub fn aux_pow(&self) -> Option<AuxPow<'_>> {
        let parsed = header_and_aux_pow(self.as_bytes(), self.format);
        let (_, (_, aux_pow)) = parsed.expect("checked when parsed");
        aux_pow
    }

    /// Litecoin's extension block, undecoded, if the block has one.
    pub fn mweb_extension(&self) -> Option<&[u8]> {
        let extension = self.as_bytes().get(self.index.transactions_end + 1..);
        extension.filter(|bytes| !bytes.is_empty())
    }

    /// The transactions, starting with the coinbase.
    #[inline]
    pub fn transactions(
        &self,
    ) -> impl ExactSizeIterator<Item = Transaction<'_>> + DoubleEndedIterator + Clone {
        self.index.transactions.iter().map(|entry| self.view(entry))
    }

    /// The transaction at a position.
    #[inline]
    pub fn transaction(&self, index: usize) -> Option<Transaction<'_>> {
        self.index.transactions.get(index).map(|entry| self.view(entry))
    }

    /// The first transaction.
    #[inline]
    pub fn coinbase(&self) -> Transaction<'_> {
        self.view(&self.index.transactions[0])
    }

    /// The number of transactions; at least one.
    #[inline]
    pub fn transaction_count(&self) -> usize {
        self.index.transactions.len()
    }

    /// The number of inputs, the coinbase's included.
    #[inline]
    pub fn input_count(&self) -> usize {
        self.index.input_count
    }

    /// The number of outputs.
    #[inline]
    pub fn output_count(&self) -> usize {
        self.index.output_count
    }

    /// The length as stored.
    #[inline]
    pub fn size(&self) -> usize {
        self.as_bytes().len()
    }

    /// The length without witnesses and MWEB data.
    pub fn stripped_size(&self) -> usize {
        self.preamble_size() + self.transactions().map(|tx| tx.stripped_size()).sum::<usize>()
    }

    /// The weight (BIP141). MWEB data weighs nothing.
    pub fn weight(&self) -> usize {
        4 * self.preamble_size() + self.transactions().map(|tx| tx.weight()).sum::<usize>()
    }

    fn preamble_size(&self) -> usize {
        self.index.transactions[0].0 as usize
    }

    #[inline]
    fn view(&self, &(at, layout): &(u32, Layout)) -> Transaction<'_> {
        let bytes = &self.as_bytes()[at as usize..][..layout.size as usize];
        Transaction::from_layout(bytes, layout)
    }
}

impl<B: AsRef<[u8]>> fmt::Debug for Block<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block")
            .field("hash", &self.header().hash())
            .field("transactions", &self.transaction_count())
            .field("size", &self.size())
            .finish()
    }
}

impl Index {
    /// Not generic, so that the hot loop is compiled once, here, with this crate's settings.
    fn parse(bytes: &[u8], format: Format) -> Result<Self, ParseError> {
        parse_all(bytes, |bytes| block(bytes, format))
    }
}

#[inline(always)]
pub(super) fn transaction_count(bytes: &[u8]) -> Parsed<'_, u32> {
    match compact_size(bytes)? {
        (_, 0) => fail(bytes, ParseErrorKind::NoTransactions),
        counted => Ok(counted),
    }
}

/// Each length leads to the next, so a cache miss stalls the whole parse. This asks early for the
/// bytes of the next few transactions.
#[inline(always)]
fn prefetch_ahead(bytes: &[u8]) {
    for line in (1024..1536).step_by(64) {
        crate::prefetch(bytes.as_ptr().wrapping_add(line));
    }
}

fn block(bytes: &[u8], format: Format) -> Parsed<'_, Index> {
    let (rest, _) = header_and_aux_pow(bytes, format)?;
    let (mut rest, count) = transaction_count(rest)?;

    // The count is untrusted; the bytes at hand bound it.
    let mut transactions =
        Vec::with_capacity((count as usize).min(rest.len() / SMALLEST_TRANSACTION));
    let (mut input_count, mut output_count, mut ends_in_hog_ex) = (0, 0, false);
    for _ in 0..count {
        prefetch_ahead(rest);
        let (after, tx) = transaction(rest, format)?;
        transactions.push(((bytes.len() - rest.len()) as u32, tx.layout()));
        input_count += tx.input_count();
        output_count += tx.output_count();
        ends_in_hog_ex = tx.is_hog_ex();
        rest = after;
    }
    let transactions_end = bytes.len() - rest.len();

    if ends_in_hog_ex && count >= 2 {
        // The extension block has no length of its own: it fills the record.
        rest = match array(rest)? {
            (rest, [0]) => rest,
            _ => &[],
        };
    }
    Ok((rest, Index { transactions, input_count, output_count, transactions_end }))
}
