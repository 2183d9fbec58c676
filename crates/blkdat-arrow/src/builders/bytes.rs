//! Values of any length: bytes, text and hashes.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, StringArray};
use arrow_schema::DataType;
use blkdat::{Address, Hashes};

use super::{Builder, ListOffsets, Recycled, Repeat};
use crate::{Dialect, Result};

/// Arbitrary bytes, such as scripts.
#[derive(Default)]
pub struct Binaries {
    values: Recycled<u8>,
    offsets: ListOffsets,
}

impl Binaries {
    /// Appends a value.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.values.extend_from_slice(bytes);
        self.offsets.push(self.values.len());
    }

    /// Appends a value or a null.
    #[inline]
    pub fn push_option(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.push(bytes),
            None => self.push_null(),
        }
    }

    /// Copies of a known size need no call.
    #[inline(always)]
    fn repeat_fixed<const N: usize>(&mut self, copies: usize) {
        let last: [u8; N] = *self.values.last_chunk().expect("the last row has this length");
        self.values.reserve(N * copies);
        (0..copies).for_each(|_| self.values.extend_from_slice(&last));
    }

    fn finish_binary(&mut self) -> Result<BinaryArray> {
        let values = self.values.take();
        let (offsets, nulls) = self.offsets.finish(values.len())?;
        Ok(BinaryArray::try_new(offsets, values.into_inner(), nulls)?)
    }

    /// # Safety
    ///
    /// Each row must be UTF-8.
    unsafe fn finish_text(&mut self) -> Result<ArrayRef> {
        let (offsets, values, nulls) = self.finish_binary()?.into_parts();
        // SAFETY: the parts made a valid binary array, and the caller vouches for each row.
        Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, values, nulls) }))
    }
}

impl Builder for Binaries {
    fn new(_: Dialect) -> Self {
        Self::default()
    }

    fn data_type(&self) -> DataType {
        DataType::Binary
    }

    #[inline]
    fn rows(&self) -> usize {
        self.offsets.rows()
    }

    fn size(&self) -> usize {
        self.values.len() + self.offsets.size()
    }

    #[inline]
    fn push_null(&mut self) {
        self.offsets.push_null();
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(Arc::new(self.finish_binary()?))
    }
}

impl Repeat for Binaries {
    #[inline]
    fn repeat_last(&mut self, copies: usize) {
        match self.offsets.repeat_last(copies) {
            32 => self.repeat_fixed::<32>(copies),
            64 => self.repeat_fixed::<64>(copies),
            len => {
                let last = self.values.len() - len..self.values.len();
                (0..copies).for_each(|_| self.values.extend_from_within(last.clone()));
            }
        }
    }
}

/// What builders on top of [`Binaries`] leave to it.
macro_rules! like_binaries {
    () => {
        #[inline]
        fn rows(&self) -> usize {
            self.bytes.rows()
        }

        fn size(&self) -> usize {
            self.bytes.size()
        }

        #[inline]
        fn push_null(&mut self) {
            self.bytes.push_null();
        }
    };
}

/// Strings, such as script types and addresses.
#[derive(Default)]
pub struct Texts {
    bytes: Binaries,
}

impl Texts {
    /// Appends a string.
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.bytes.push(text.as_bytes());
    }

    /// Appends a string or a null.
    #[inline]
    pub fn push_option(&mut self, text: Option<&str>) {
        self.bytes.push_option(text.map(str::as_bytes));
    }

    /// Appends an address or a null.
    #[inline]
    pub fn push_address(&mut self, address: Option<Address>) {
        let Some(address) = &address else { return self.push_null() };
        let Binaries { values, offsets } = &mut self.bytes;
        address.write_to(values);
        offsets.push(values.len());
    }

    /// Appends what `write` appends to the buffer, which must be ASCII.
    pub(crate) fn push_ascii(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let Binaries { values, offsets } = &mut self.bytes;
        let start = values.len();
        write(values);
        assert!(values[start..].is_ascii());
        offsets.push(values.len());
    }
}

impl Builder for Texts {
    fn new(_: Dialect) -> Self {
        Self::default()
    }

    fn data_type(&self) -> DataType {
        DataType::Utf8
    }

    like_binaries!();

    fn finish(&mut self) -> Result<ArrayRef> {
        // SAFETY: each row was a `str` or an address, or was checked to be ASCII.
        unsafe { self.bytes.finish_text() }
    }
}

impl Repeat for Texts {
    fn repeat_last(&mut self, copies: usize) {
        self.bytes.repeat_last(copies);
    }
}

/// Hashes in the order that explorers display, in the form that the `hashes` option names.
pub struct HashValues {
    bytes: Binaries,
    form: Hashes,
}

impl HashValues {
    /// Appends a hash given in stored order, as `as_bytes` gives it.
    #[inline]
    pub fn push(&mut self, stored: &[u8; 32]) {
        let mut displayed = *stored;
        displayed.reverse();
        match self.form {
            Hashes::Binary => self.bytes.push(&displayed),
            Hashes::Hex => {
                self.bytes.push(const_hex::Buffer::<32>::new().format(&displayed).as_bytes());
            }
        }
    }
}

impl Builder for HashValues {
    fn new(dialect: Dialect) -> Self {
        Self { bytes: Binaries::default(), form: dialect.hashes }
    }

    fn data_type(&self) -> DataType {
        if self.form == Hashes::Hex { DataType::Utf8 } else { DataType::Binary }
    }

    like_binaries!();

    fn finish(&mut self) -> Result<ArrayRef> {
        match self.form {
            // SAFETY: in this form each row is hexadecimal digits.
            Hashes::Hex => unsafe { self.bytes.finish_text() },
            Hashes::Binary => self.bytes.finish(),
        }
    }
}

impl Repeat for HashValues {
    #[inline]
    fn repeat_last(&mut self, copies: usize) {
        self.bytes.repeat_last(copies);
    }
}
