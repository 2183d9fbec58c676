//! The start of a block: all that planning needs of it.

use super::{
    AuxPow, Header, OutPoint, ParseError,
    aux_pow::header_and_aux_pow,
    block::transaction_count,
    input::input,
    transaction::preamble,
    wire::{Parsed, compact_size, parse_prefix},
};
use crate::Format;

/// A block up to the end of its first input.
pub(crate) struct Opening<'a> {
    pub header: Header<'a>,
    pub aux_pow: Option<AuxPow<'a>>,
    pub transaction_count: u32,
    /// `None` if the first transaction is no coinbase.
    pub coinbase_script: Option<&'a [u8]>,
}

impl<'a> Opening<'a> {
    pub fn parse(bytes: &'a [u8], format: Format) -> Result<Self, ParseError> {
        parse_prefix(bytes, |bytes| opening(bytes, format)).map(|(_, opening)| opening)
    }

    /// The number that starts the coinbase script of a block of version 2 or more (BIP34).
    pub fn claimed_height(&self, format: Format) -> Option<u32> {
        let version = self.header.version();
        // Merge-mined chains keep flags and a chain id above the lowest byte.
        if (if format == Format::AuxPow { version & 0xff } else { version }) < 2 {
            return None;
        }
        match self.coinbase_script? {
            [opcode @ 0x51..=0x60, ..] => Some(u32::from(opcode - 0x50)),
            [size @ 1..=4, rest @ ..] => match rest.get(..usize::from(*size))? {
                [.., 0x80..=0xff] => None,
                digits => Some(digits.iter().rfold(0, |n, &digit| n << 8 | u32::from(digit))),
            },
            _ => None,
        }
    }
}

fn opening(bytes: &[u8], format: Format) -> Parsed<'_, Opening<'_>> {
    let (rest, (header, aux_pow)) = header_and_aux_pow(bytes, format)?;
    let (rest, transaction_count) = transaction_count(rest)?;
    let (rest, _flags) = preamble(rest, format)?;
    let (rest, input_count) = compact_size(rest)?;
    let (rest, first) = input(rest)?;
    let is_coinbase = input_count == 1 && first.outpoint() == OutPoint::NULL;
    let coinbase_script = is_coinbase.then_some(first.script_sig());
    Ok((rest, Opening { header, aux_pow, transaction_count, coinbase_script }))
}
