//! Builders that write straight into Arrow's buffers, in the types that the tables use.
//!
//! ```
//! use blkdat::{Network, Script};
//! use blkdat_arrow::builders::{Builder, Texts};
//!
//! let mut addresses = Texts::default();
//! addresses.push_address(Script::new(&[0x51, 2, 0x4e, 0x73], Some(Network::Bitcoin)).address());
//! addresses.push_address(Script::new(&[0x6a], Some(Network::Bitcoin)).address());
//! let array = addresses.finish()?;
//! assert_eq!((array.len(), array.null_count()), (2, 1));
//! # Ok::<(), blkdat_arrow::Error>(())
//! ```

mod bytes;
mod lists;
mod numbers;
mod recycled;

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;
pub use bytes::{Binaries, HashValues, Texts};
pub use lists::Lists;
pub(crate) use lists::{ListOffsets, list_element};
pub use numbers::{Booleans, Float64s, Int32s, Int64s, Numbers, Overflow, Sums, Times};
use recycled::Recycled;

use crate::{Dialect, Result};

/// What all builders can do. Each has its own `push`.
pub trait Builder: Send + 'static {
    /// An empty builder of the type that a dialect calls for.
    fn new(dialect: Dialect) -> Self;

    /// The type of the arrays.
    fn data_type(&self) -> DataType;

    /// The number of rows so far.
    fn rows(&self) -> usize;

    /// The bytes that those rows take.
    fn size(&self) -> usize;

    /// Appends a null.
    fn push_null(&mut self);

    /// Takes the rows as an array. It fails past Arrow's limit of 2 GiB for strings and lists.
    fn finish(&mut self) -> Result<ArrayRef>;
}

/// A builder that copies a row faster than it encodes one.
pub trait Repeat: Builder {
    /// Appends more copies of the last row.
    ///
    /// # Panics
    ///
    /// If there is no row.
    fn repeat_last(&mut self, copies: usize);
}

/// The positions of the nulls, so that other values cost nothing.
#[derive(Default)]
struct Nulls(Vec<usize>);

impl Nulls {
    #[inline]
    fn push(&mut self, row: usize) {
        self.0.push(row);
    }

    #[inline]
    fn repeat_last(&mut self, rows: usize, copies: usize) {
        if self.0.last() == Some(&(rows - 1)) {
            self.0.extend(rows..rows + copies);
        }
    }

    fn finish(&mut self, rows: usize) -> Option<NullBuffer> {
        (!self.0.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(rows);
            valid.append_n(rows, true);
            self.0.drain(..).for_each(|row| valid.set_bit(row, false));
            valid.finish().into()
        })
    }
}
