//! The primitives that every structure is made of.
//!
//! Everything is inlined and loops are plain `for` loops: nom's repeating combinators cost a third
//! of the speed.

use nom::{IResult, Input, error::ErrorKind};

use super::{ParseError, ParseErrorKind};

/// Bitcoin Core's `MAX_SIZE`.
const MAX_COMPACT_SIZE: u64 = 1 << 25;

pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, Fault>;

/// A [`ParseError`] that knows only how far it is from the end of the input.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fault {
    kind: ParseErrorKind,
    remaining: usize,
}

impl nom::error::ParseError<&[u8]> for Fault {
    #[inline(always)]
    fn from_error_kind(input: &[u8], _: ErrorKind) -> Self {
        // The nom parsers in use fail only for lack of bytes.
        Self { kind: ParseErrorKind::Truncated, remaining: input.len() }
    }

    fn append(_: &[u8], _: ErrorKind, other: Self) -> Self {
        other
    }
}

#[inline(always)]
pub(crate) fn fail<'a, T>(at: &[u8], kind: ParseErrorKind) -> Parsed<'a, T> {
    std::hint::cold_path();
    Err(nom::Err::Error(Fault { kind, remaining: at.len() }))
}

/// Runs a parser on the start of `bytes`.
#[inline(always)]
pub(crate) fn parse_prefix<'a, T>(
    bytes: &'a [u8],
    parser: impl FnOnce(&'a [u8]) -> Parsed<'a, T>,
) -> Result<(&'a [u8], T), ParseError> {
    // Positions are kept in 32 bits.
    if u32::try_from(bytes.len()).is_err() {
        return Err(ParseError::new(ParseErrorKind::TooLarge, 0));
    }
    parser(bytes).map_err(|error| match error {
        nom::Err::Error(fault) | nom::Err::Failure(fault) => {
            ParseError::new(fault.kind, bytes.len() - fault.remaining)
        }
        nom::Err::Incomplete(_) => ParseError::new(ParseErrorKind::Truncated, bytes.len()),
    })
}

/// Runs a parser that must use up `bytes`.
#[inline(always)]
pub(crate) fn parse_all<'a, T>(
    bytes: &'a [u8],
    parser: impl FnOnce(&'a [u8]) -> Parsed<'a, T>,
) -> Result<T, ParseError> {
    match parse_prefix(bytes, parser)? {
        ([], value) => Ok(value),
        (rest, _) => Err(ParseError::new(ParseErrorKind::TrailingBytes, bytes.len() - rest.len())),
    }
}

/// The part of `start` that was consumed to leave `rest`.
#[inline(always)]
pub(crate) fn consumed<'a>(start: &'a [u8], rest: &[u8]) -> &'a [u8] {
    &start[..start.len() - rest.len()]
}

#[inline(always)]
pub(crate) fn array<const N: usize>(input: &[u8]) -> Parsed<'_, &[u8; N]> {
    match input.split_first_chunk() {
        Some((bytes, rest)) => Ok((rest, bytes)),
        None => fail(input, ParseErrorKind::Truncated),
    }
}

#[inline(always)]
pub(crate) fn le_u32(input: &[u8]) -> Parsed<'_, u32> {
    array(input).map(|(rest, bytes)| (rest, u32::from_le_bytes(*bytes)))
}

/// The array at a position that parsing has shown to be in range.
#[inline(always)]
pub(crate) fn array_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("checked when parsed")
}

#[inline(always)]
pub(crate) fn compact_size(input: &[u8]) -> Parsed<'_, u32> {
    match input {
        [size @ ..=252, rest @ ..] => Ok((rest, u32::from(*size))),
        _ => {
            std::hint::cold_path();
            let (rest, size, smallest) = match *input {
                [253, a, b, ref rest @ ..] => (rest, u16::from_le_bytes([a, b]).into(), 253),
                [254, a, b, c, d, ref rest @ ..] => {
                    (rest, u32::from_le_bytes([a, b, c, d]).into(), 1 << 16)
                }
                [255, ref rest @ ..] => {
                    let (rest, bytes) = array(rest)?;
                    (rest, u64::from_le_bytes(*bytes), 1 << 32)
                }
                _ => return fail(input, ParseErrorKind::Truncated),
            };
            if size < smallest {
                fail(input, ParseErrorKind::NonMinimalSize)
            } else if size > MAX_COMPACT_SIZE {
                fail(input, ParseErrorKind::TooLarge)
            } else {
                Ok((rest, size as u32))
            }
        }
    }
}

/// Bytes preceded by their length.
#[inline(always)]
pub(crate) fn sized_bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (rest, size) = compact_size(input)?;
    // nom's `take` does the same through a call that is not inlined, which costs a fifth more.
    if size as usize > rest.len() {
        return fail(rest, ParseErrorKind::Truncated);
    }
    Ok(rest.take_split(size as usize))
}

/// A counted list whose items have been checked and can be parsed again.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub bytes: &'a [u8],
    pub len: u32,
}

impl<'a> List<'a> {
    pub const EMPTY: Self = Self { bytes: &[], len: 0 };

    /// Checks a count and that many items.
    #[inline(always)]
    pub fn parse<T>(input: &'a [u8], item: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> Parsed<'a, Self> {
        let (start, len) = compact_size(input)?;
        let mut rest = start;
        for _ in 0..len {
            rest = item(rest)?.0;
        }
        Ok((rest, Self { bytes: consumed(start, rest), len }))
    }

    #[inline(always)]
    pub fn pop_front<T>(&mut self, item: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        let (rest, value) = item(self.bytes).expect("checked when parsed");
        self.bytes = rest;
        Some(value)
    }
}

/// Defines a public iterator over a [`List`].
macro_rules! list_iterator {
    ($(#[$doc:meta])* $name:ident of $item:ty, $parser:expr) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<'a>(pub(super) $crate::view::wire::List<'a>);

        impl<'a> Iterator for $name<'a> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                self.0.pop_front($parser)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.len as usize, Some(self.0.len as usize))
            }
        }

        impl ExactSizeIterator for $name<'_> {}

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_list().entries(self.clone()).finish()
            }
        }
    };
}
pub(crate) use list_iterator;
