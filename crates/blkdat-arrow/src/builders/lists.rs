//! Rows that are runs of other values.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use super::{Builder, Nulls, Recycled};
use crate::{Dialect, Result};

/// Where each row of a string or list column ends, and which rows are null.
pub(crate) struct ListOffsets {
    /// From a leading zero. They wrap past the limit, which `finish` then reports.
    ends: Recycled<i32>,
    nulls: Nulls,
}

impl Default for ListOffsets {
    fn default() -> Self {
        let mut ends = Recycled::default();
        ends.push(0);
        Self { ends, nulls: Nulls::default() }
    }
}

impl ListOffsets {
    #[inline]
    pub fn rows(&self) -> usize {
        self.ends.len() - 1
    }

    pub fn size(&self) -> usize {
        size_of_val(self.ends.as_slice())
    }

    /// `end` must not be below that of the row before.
    #[inline]
    pub fn push(&mut self, end: usize) {
        self.ends.push(end as i32);
    }

    #[inline]
    pub(super) fn push_null(&mut self) {
        self.nulls.push(self.rows());
        let end = self.ends[self.rows()];
        self.ends.push(end);
    }

    /// Appends rows as long as the last, and gives that length.
    #[inline]
    pub(super) fn repeat_last(&mut self, copies: usize) -> usize {
        let rows = self.rows();
        let end = self.ends[rows];
        let len = end.wrapping_sub(self.ends[rows - 1]);
        self.nulls.repeat_last(rows, copies);
        self.ends
            .extend((1..copies + 1).map(|copy| end.wrapping_add(len.wrapping_mul(copy as i32))));
        len as u32 as usize
    }

    /// The offsets into so many values.
    pub(super) fn finish(
        &mut self,
        values: usize,
    ) -> Result<(OffsetBuffer<i32>, Option<NullBuffer>)> {
        let nulls = self.nulls.finish(self.rows());
        let ends = self.ends.take();
        self.ends.push(0);
        i32::try_from(values).map_err(|_| ArrowError::OffsetOverflowError(values))?;
        Ok((OffsetBuffer::new(ends), nulls))
    }

    /// The rows as lists of these elements.
    pub fn finish_list(&mut self, elements: ArrayRef) -> Result<ArrayRef> {
        let (offsets, nulls) = self.finish(elements.len())?;
        let field = list_element(elements.data_type().clone());
        Ok(Arc::new(ListArray::try_new(field, offsets, elements, nulls)?))
    }
}

/// Spark and Parquet both give a list's field this name.
pub(crate) fn list_element(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("element", data_type, true))
}

/// Lists of another builder's values.
pub struct Lists<B> {
    offsets: ListOffsets,
    elements: B,
}

impl<B: Builder> Lists<B> {
    /// Appends a list of the elements that `write` appends.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut B)) {
        write(&mut self.elements);
        self.offsets.push(self.elements.rows());
    }
}

impl<B: Builder> Builder for Lists<B> {
    fn new(dialect: Dialect) -> Self {
        Self { offsets: ListOffsets::default(), elements: B::new(dialect) }
    }

    fn data_type(&self) -> DataType {
        DataType::List(list_element(self.elements.data_type()))
    }

    fn rows(&self) -> usize {
        self.offsets.rows()
    }

    fn size(&self) -> usize {
        self.offsets.size() + self.elements.size()
    }

    fn push_null(&mut self) {
        self.offsets.push_null();
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.offsets.finish_list(self.elements.finish()?)
    }
}
