//! Scripts that are rebuilt from a hash or a key.

use std::{fmt, ops::Deref};

use super::instruction::OP_1;

/// Pay-to-pubkey with an uncompressed key is the longest script that is ever rebuilt.
const CAPACITY: usize = 67;

/// The bytes of a script, borrowed or held in place. It never allocates, and derefs to `[u8]`.
#[derive(Clone, Copy)]
pub struct ScriptBytes<'a>(Holder<'a>);

#[derive(Clone, Copy)]
enum Holder<'a> {
    Borrowed(&'a [u8]),
    InPlace { len: u8, bytes: [u8; CAPACITY] },
}

impl<'a> ScriptBytes<'a> {
    #[inline]
    pub(crate) fn borrowed(bytes: &'a [u8]) -> Self {
        Self(Holder::Borrowed(bytes))
    }

    #[inline]
    pub(crate) fn pubkey_hash(hash: &[u8]) -> Self {
        Self::around_push(&[0x76, 0xa9], hash, &[0x88, 0xac])
    }

    #[inline]
    pub(crate) fn script_hash(hash: &[u8]) -> Self {
        Self::around_push(&[0xa9], hash, &[0x87])
    }

    #[inline]
    pub(crate) fn pubkey(key: &[u8]) -> Self {
        Self::around_push(&[], key, &[0xac])
    }

    #[inline]
    pub(crate) fn witness(version: u8, program: &[u8]) -> Self {
        Self::around_push(&[if version == 0 { 0 } else { OP_1 - 1 + version }], program, &[])
    }

    #[inline(always)]
    fn around_push(before: &[u8], data: &[u8], after: &[u8]) -> Self {
        let (mut bytes, mut len) = ([0; CAPACITY], 0);
        for part in [before, &[data.len() as u8], data, after] {
            bytes[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        }
        Self(Holder::InPlace { len: len as u8, bytes })
    }
}

impl Deref for ScriptBytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Holder::Borrowed(bytes) => bytes,
            Holder::InPlace { len, bytes } => &bytes[..usize::from(*len)],
        }
    }
}

impl AsRef<[u8]> for ScriptBytes<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for ScriptBytes<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for ScriptBytes<'_> {}

impl fmt::Debug for ScriptBytes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode(self))
    }
}
