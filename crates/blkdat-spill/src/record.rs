//! How records, and the fields of their values, are laid out. No other process reads them.

use serde::{Deserialize, Serialize};

/// Stands for a length that follows in four bytes.
const LONG: u8 = u8::MAX;

/// Appends a field to a value. Integers take as few bytes as they need.
#[inline]
pub fn put(value: &mut Vec<u8>, field: &impl Serialize) {
    // A vector would be grown byte by byte.
    let start = value.len();
    value.extend_from_slice(&[0; 32]);
    let len = postcard::to_slice(field, &mut value[start..]).map(|bytes| bytes.len());
    value.truncate(start + len.as_ref().unwrap_or(&0));
    if len.is_err() {
        postcard::to_io(field, value).expect("a field of known length serialises");
    }
}

/// Takes the field that [`put`] wrote from the front of a value.
///
/// # Panics
///
/// If the value does not start with a field of this type.
#[inline]
pub fn take<'a, T: Deserialize<'a>>(value: &mut &'a [u8]) -> T {
    let (field, rest) = postcard::take_from_bytes(value).expect("the field that was put");
    *value = rest;
    field
}

#[inline(always)]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(len) if len < LONG => out.push(len),
        _ => {
            out.push(LONG);
            out.extend(u32::try_from(bytes.len()).expect("a record is under 4 GiB").to_le_bytes());
        }
    }
    out.extend_from_slice(bytes);
}

#[inline(always)]
pub(crate) fn take_bytes<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    let (len, rest) = match **input {
        [LONG, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        [len, ref rest @ ..] => (usize::from(len), rest),
        [] => unreachable!("a length precedes all bytes"),
    };
    let (bytes, rest) = rest.split_at(len);
    *input = rest;
    bytes
}

/// A key and a value, each after its length.
pub(crate) struct Record<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub whole: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record that `bytes` start with.
    #[inline(always)]
    pub fn first(bytes: &'a [u8]) -> Self {
        let mut rest = bytes;
        let (key, value) = (take_bytes(&mut rest), take_bytes(&mut rest));
        Self { key, value, whole: &bytes[..bytes.len() - rest.len()] }
    }

    #[inline]
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let record = (!bytes.is_empty()).then(|| Self::first(bytes))?;
            bytes = &bytes[record.whole.len()..];
            Some(record)
        })
    }
}
