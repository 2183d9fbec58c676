use super::wire::{Parsed, array, list_iterator, sized_bytes};

/// A transaction output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Output<'a> {
    value: i64,
    script_pubkey: &'a [u8],
}

impl<'a> Output<'a> {
    /// The amount in satoshis.
    #[inline]
    pub fn value(&self) -> i64 {
        self.value
    }

    /// The locking script.
    #[inline]
    pub fn script_pubkey(&self) -> &'a [u8] {
        self.script_pubkey
    }

    /// As [`Script::is_unspendable`](crate::Script::is_unspendable), without finding out the type.
    #[inline]
    pub fn is_unspendable(&self) -> bool {
        crate::script::is_unspendable(self.script_pubkey)
    }
}

#[inline(always)]
pub(super) fn output(bytes: &[u8]) -> Parsed<'_, Output<'_>> {
    let (rest, value) = array(bytes)?;
    let (rest, script_pubkey) = sized_bytes(rest)?;
    Ok((rest, Output { value: i64::from_le_bytes(*value), script_pubkey }))
}

list_iterator! {
    /// The outputs of a transaction.
    Outputs of Output<'a>, output
}
