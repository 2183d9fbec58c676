use std::fmt;

use super::wire::{List, Parsed, list_iterator, sized_bytes};

/// The witness of one input: a stack of byte strings (BIP141).
#[derive(Clone, Copy)]
pub struct Witness<'a>(List<'a>);

impl<'a> Witness<'a> {
    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len as usize
    }

    /// Whether there are no items, as for every input of a legacy transaction.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The items, from the bottom of the stack.
    #[inline]
    pub fn items(&self) -> WitnessItems<'a> {
        WitnessItems(self.0)
    }
}

impl fmt::Debug for Witness<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.items().map(const_hex::encode)).finish()
    }
}

#[inline(always)]
pub(super) fn witness(bytes: &[u8]) -> Parsed<'_, Witness<'_>> {
    List::parse(bytes, sized_bytes).map(|(rest, items)| (rest, Witness(items)))
}

/// A legacy transaction stores nothing for its empty witnesses.
#[inline(always)]
fn stored_or_empty(bytes: &[u8]) -> Parsed<'_, Witness<'_>> {
    if bytes.is_empty() { Ok((bytes, Witness(List::EMPTY))) } else { witness(bytes) }
}

list_iterator! {
    /// The items of a witness.
    WitnessItems of &'a [u8], sized_bytes
}

list_iterator! {
    /// The witnesses of a transaction, one for each input.
    Witnesses of Witness<'a>, stored_or_empty
}
