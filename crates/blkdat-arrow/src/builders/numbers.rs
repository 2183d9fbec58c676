//! Values of a fixed size.

use std::{iter::repeat_n, sync::Arc};

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray,
    types::{Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::BooleanBufferBuilder;
use arrow_schema::{DataType, TimeUnit};

use super::{Builder, Nulls, Recycled, Repeat};
use crate::{Dialect, Result};

/// Heights and positions.
pub type Int32s = Numbers<Int32Type>;
/// Single amounts, sizes, counts and unsigned 32-bit fields.
pub type Int64s = Numbers<Int64Type>;
/// Doubles.
pub type Float64s = Numbers<Float64Type>;
/// Timestamps in microseconds, in UTC.
pub type Times = Numbers<TimestampMicrosecondType>;

/// Numbers of one of Arrow's primitive types.
pub struct Numbers<T: ArrowPrimitiveType> {
    values: Recycled<T::Native>,
    nulls: Nulls,
}

impl<T: ArrowPrimitiveType> Default for Numbers<T> {
    fn default() -> Self {
        Self { values: Recycled::default(), nulls: Nulls::default() }
    }
}

impl<T: ArrowPrimitiveType> Numbers<T> {
    /// Appends a number.
    #[inline]
    pub fn push(&mut self, value: T::Native) {
        self.values.push(value);
    }

    /// Appends a number or a null.
    #[inline]
    pub fn push_option(&mut self, value: Option<T::Native>) {
        match value {
            Some(value) => self.push(value),
            None => self.push_null(),
        }
    }
}

impl Int32s {
    /// Appends a height. No chain reaches 2³¹, so a height that claims to is unknown.
    #[inline]
    pub fn push_height(&mut self, height: Option<u32>) {
        self.push_option(height.and_then(|height| height.try_into().ok()));
    }
}

impl Times {
    /// Appends a time as headers give it, in seconds since 1970.
    #[inline]
    pub fn push_seconds(&mut self, seconds: Option<u32>) {
        self.push_option(seconds.map(|seconds| i64::from(seconds) * 1_000_000));
    }
}

impl<T: ArrowPrimitiveType> Builder for Numbers<T> {
    fn new(_: Dialect) -> Self {
        Self::default()
    }

    fn data_type(&self) -> DataType {
        match T::DATA_TYPE {
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            DataType::Decimal128(precision, _) => DataType::Decimal128(precision, 0),
            plain => plain,
        }
    }

    #[inline]
    fn rows(&self) -> usize {
        self.values.len()
    }

    fn size(&self) -> usize {
        size_of_val(self.values.as_slice())
    }

    #[inline]
    fn push_null(&mut self) {
        self.nulls.push(self.rows());
        self.push(T::Native::default());
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls = self.nulls.finish(self.rows());
        let array = PrimitiveArray::<T>::try_new(self.values.take(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type())))
    }
}

impl<T: ArrowPrimitiveType> Repeat for Numbers<T> {
    #[inline]
    fn repeat_last(&mut self, copies: usize) {
        self.nulls.repeat_last(self.rows(), copies);
        let last = self.values[self.rows() - 1];
        self.values.extend(repeat_n(last, copies));
    }
}

/// A sum did not fit int64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a sum of amounts does not fit 64 bits")]
pub struct Overflow;

/// Sums of amounts: int64, or `decimal(38, 0)` in a dialect with decimal sums.
pub struct Sums(Width);

enum Width {
    Int64(Int64s),
    Decimal(Numbers<Decimal128Type>),
}

macro_rules! either_width {
    ($width:expr, $numbers:ident => $call:expr) => {
        match $width {
            Width::Int64($numbers) => $call,
            Width::Decimal($numbers) => $call,
        }
    };
}

impl Sums {
    /// Appends a sum or a null. A sum is never wrapped.
    #[inline]
    pub fn push(&mut self, sum: Option<i128>) -> Result<(), Overflow> {
        match &mut self.0 {
            Width::Int64(numbers) => {
                numbers.push_option(sum.map(i64::try_from).transpose().map_err(|_| Overflow)?);
            }
            Width::Decimal(numbers) => numbers.push_option(sum),
        }
        Ok(())
    }
}

impl Builder for Sums {
    fn new(dialect: Dialect) -> Self {
        Self(match dialect.decimal_sums {
            true => Width::Decimal(Numbers::default()),
            false => Width::Int64(Numbers::default()),
        })
    }

    fn data_type(&self) -> DataType {
        either_width!(&self.0, numbers => numbers.data_type())
    }

    fn rows(&self) -> usize {
        either_width!(&self.0, numbers => numbers.rows())
    }

    fn size(&self) -> usize {
        either_width!(&self.0, numbers => numbers.size())
    }

    fn push_null(&mut self) {
        either_width!(&mut self.0, numbers => numbers.push_null());
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        either_width!(&mut self.0, numbers => numbers.finish())
    }
}

/// True or false.
pub struct Booleans {
    values: BooleanBufferBuilder,
    nulls: Nulls,
}

impl Default for Booleans {
    fn default() -> Self {
        Self { values: BooleanBufferBuilder::new(0), nulls: Nulls::default() }
    }
}

impl Booleans {
    /// Appends a value.
    #[inline]
    pub fn push(&mut self, value: bool) {
        self.values.append(value);
    }
}

impl Builder for Booleans {
    fn new(_: Dialect) -> Self {
        Self::default()
    }

    fn data_type(&self) -> DataType {
        DataType::Boolean
    }

    fn rows(&self) -> usize {
        self.values.len()
    }

    fn size(&self) -> usize {
        self.rows().div_ceil(8)
    }

    fn push_null(&mut self) {
        self.nulls.push(self.rows());
        self.push(false);
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls = self.nulls.finish(self.rows());
        Ok(Arc::new(BooleanArray::new(self.values.finish(), nulls)))
    }
}

impl Repeat for Booleans {
    fn repeat_last(&mut self, copies: usize) {
        self.nulls.repeat_last(self.rows(), copies);
        self.values.append_n(copies, self.values.get_bit(self.rows() - 1));
    }
}
