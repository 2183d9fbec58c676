//! Buffers that come back to their builder when their array is dropped.
//!
//! Allocators return blocks of this size to the kernel, and faulting them in again would take a
//! third of the time of a wide table.

use std::{
    mem,
    ops::{Deref, DerefMut},
    sync::mpsc::{Receiver, SyncSender, sync_channel},
};

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer, ToByteSlice};
use bytes::Bytes;

/// As many as one thread has on their way to the consumer.
const MOST_SPARES: usize = 3;

/// Fewer bytes are copied out.
const WORTH_LENDING: usize = 16 << 10;

/// A vector whose contents can be taken as an Arrow buffer, again and again.
pub(super) struct Recycled<T> {
    values: Vec<T>,
    returns: SyncSender<Vec<T>>,
    spares: Receiver<Vec<T>>,
}

impl<T> Default for Recycled<T> {
    fn default() -> Self {
        let (returns, spares) = sync_channel(MOST_SPARES);
        Self { values: Vec::new(), returns, spares }
    }
}

impl<T: ArrowNativeType> Recycled<T> {
    /// Takes the values, and leaves room for about as many.
    pub fn take(&mut self) -> ScalarBuffer<T> {
        let len = self.values.len();
        // An array that is kept must not hold on to much more than its values.
        if len * size_of::<T>() < WORTH_LENDING || len < self.values.capacity() / 3 {
            return self.values.drain(..).as_slice().to_vec().into();
        }
        let spare = self.spares.try_recv().unwrap_or_else(|_| Vec::with_capacity(len + len / 4));
        let loan = Loan { values: mem::replace(&mut self.values, spare), to: self.returns.clone() };
        Buffer::from(Bytes::from_owner(loan)).into()
    }
}

impl<T> Deref for Recycled<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.values
    }
}

impl<T> DerefMut for Recycled<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.values
    }
}

struct Loan<T> {
    values: Vec<T>,
    to: SyncSender<Vec<T>>,
}

impl<T: ArrowNativeType> AsRef<[u8]> for Loan<T> {
    fn as_ref(&self) -> &[u8] {
        self.values.to_byte_slice()
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        self.values.clear();
        // If the builder has gone or has enough, the vector is freed.
        self.to.try_send(mem::take(&mut self.values)).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_reused_only_after_its_buffer_is_dropped() {
        let mut recycled = Recycled::default();
        let mut batch_of = |value: i64| {
            recycled.extend([value; 5_000]);
            recycled.take()
        };
        let (first, second) = (batch_of(1), batch_of(2));
        let (kept, address) = (second.slice(10, 20), first.as_ptr());
        drop((first, second));
        let later = [3, 4, 5].map(&mut batch_of);
        assert_eq!(later[1].as_ptr(), address);
        assert_eq!((&*kept, &*later[1]), (&[2; 20][..], &[4; 5_000][..]));
    }
}
