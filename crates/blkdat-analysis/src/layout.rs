//! From rows to record batches, with only the columns that were asked for.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use blkdat::{Address, Txid, nearest_name};
use blkdat_arrow::{
    Dialect,
    builders::{
        Binaries, Booleans, Builder, Float64s, HashValues, Int32s, Int64s, Sums, Texts, Times,
    },
};

use crate::{
    Error, Result,
    reader::{Batch, Subtotals},
};

/// Names the type of a table's rows, which may borrow.
pub(crate) trait Rows: Copy + 'static {
    type Row<'a>: 'a;
}

#[derive(Clone, Copy)]
pub(crate) struct Column<R: Rows> {
    pub name: &'static str,
    pub description: &'static str,
    pub nullable: bool,
    pub cell: Cell<R>,
}

pub(crate) const fn column<R: Rows>(
    name: &'static str,
    description: &'static str,
    cell: Cell<R>,
) -> Column<R> {
    Column { name, description, nullable: false, cell }
}

pub(crate) const fn nullable<R: Rows>(column: Column<R>) -> Column<R> {
    Column { nullable: true, ..column }
}

macro_rules! cells {
    ($($kind:ident($builder:ty, $cell:ty),)*) => {
        /// A column's type, and how it gets its value from a row.
        pub(crate) enum Cell<R: Rows> {
            $($kind($cell),)*
        }

        enum Filler<R: Rows> {
            $($kind($builder, $cell),)*
        }

        impl<R: Rows> Cell<R> {
            fn filler(self, dialect: Dialect) -> Filler<R> {
                match self {
                    $(Self::$kind(cell) => Filler::$kind(Builder::new(dialect), cell),)*
                }
            }
        }

        impl<R: Rows> Filler<R> {
            fn data_type(&self) -> DataType {
                match self {
                    $(Self::$kind(out, _) => out.data_type(),)*
                }
            }

            fn size(&self) -> usize {
                match self {
                    $(Self::$kind(out, _) => out.size(),)*
                }
            }

            fn finish(&mut self) -> blkdat_arrow::Result<ArrayRef> {
                match self {
                    $(Self::$kind(out, _) => out.finish(),)*
                }
            }
        }
    };
}

// Deriving these would ask the same of the rows.
impl<R: Rows> Copy for Cell<R> {}

impl<R: Rows> Clone for Cell<R> {
    fn clone(&self) -> Self {
        *self
    }
}

cells! {
    Int32(Int32s, for<'a> fn(&'a R::Row<'a>) -> Option<u32>),
    Int64(Int64s, for<'a> fn(&'a R::Row<'a>) -> Option<i64>),
    Float64(Float64s, for<'a> fn(&'a R::Row<'a>) -> Option<f64>),
    Sum(Sums, for<'a> fn(&'a R::Row<'a>) -> Option<i128>),
    Time(Times, for<'a> fn(&'a R::Row<'a>) -> Option<u32>),
    Boolean(Booleans, for<'a> fn(&'a R::Row<'a>) -> bool),
    Txid(HashValues, for<'a> fn(&'a R::Row<'a>) -> Txid),
    Address(Texts, for<'a> fn(&'a R::Row<'a>) -> Option<Address>),
    Text(Texts, for<'a> fn(&'a R::Row<'a>) -> Option<&'a str>),
    Binary(Binaries, for<'a> fn(&'a R::Row<'a>) -> Option<&'a [u8]>),
}

pub(crate) fn schema_of<R: Rows>(columns: &[Column<R>], dialect: Dialect) -> SchemaRef {
    Layout::of(columns.into(), dialect, HashMap::new()).schema()
}

/// The columns of one reader.
#[derive(Clone)]
pub(crate) struct Layout<R: Rows> {
    columns: Arc<[Column<R>]>,
    dialect: Dialect,
    schema: SchemaRef,
    idle: Idle<R>,
}

/// The fillers of finished batches, which have room for as many rows again.
type Idle<R> = Arc<Mutex<Vec<Vec<Filler<R>>>>>;

impl<R: Rows> Layout<R> {
    /// The named columns in the order given, or else all.
    pub fn new(
        table: &'static str,
        all: &[Column<R>],
        names: Option<&[String]>,
        dialect: Dialect,
        metadata: HashMap<String, String>,
    ) -> Result<Self> {
        let mut columns = if names.is_none() { all.to_vec() } else { Vec::new() };
        for name in names.unwrap_or_default() {
            let Some(&column) = all.iter().find(|column| column.name == name) else {
                let nearest = nearest_name(name, all.iter().map(|column| column.name));
                return Err(Error::UnknownColumn { table, name: name.clone(), nearest });
            };
            if columns.iter().any(|earlier| earlier.name == name) {
                return Err(blkdat_arrow::Error::RepeatedColumn { name: column.name }.into());
            }
            columns.push(column);
        }
        Ok(Self::of(columns.into(), dialect, metadata))
    }

    pub fn of(
        columns: Arc<[Column<R>]>,
        dialect: Dialect,
        metadata: HashMap<String, String>,
    ) -> Self {
        let field = |column: &Column<R>| {
            Field::new(column.name, column.cell.filler(dialect).data_type(), column.nullable)
                .with_metadata([("description", column.description)])
        };
        let fields: Vec<_> = columns.iter().map(field).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
        Self { columns, dialect, schema, idle: Idle::default() }
    }

    pub fn with_metadata(&self, metadata: HashMap<String, String>) -> Self {
        Self::of(self.columns.clone(), self.dialect, metadata)
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }

    pub fn batch(&self) -> BatchBuilder<R> {
        let used = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let new = || self.columns.iter().map(|column| column.cell.filler(self.dialect)).collect();
        let (fillers, idle) = (used.unwrap_or_else(new), self.idle.clone());
        BatchBuilder { schema: self.schema(), fillers, idle, rows: 0, totals: Subtotals::default() }
    }
}

pub(crate) struct BatchBuilder<R: Rows> {
    schema: SchemaRef,
    fillers: Vec<Filler<R>>,
    idle: Idle<R>,
    rows: usize,
    pub totals: Subtotals,
}

impl<R: Rows> BatchBuilder<R> {
    pub fn push<'a>(&mut self, row: &'a R::Row<'a>) -> Result<()> {
        for (index, filler) in self.fillers.iter_mut().enumerate() {
            match filler {
                Filler::Int32(out, cell) => out.push_height(cell(row)),
                Filler::Int64(out, cell) => out.push_option(cell(row)),
                Filler::Float64(out, cell) => out.push_option(cell(row)),
                Filler::Time(out, cell) => out.push_seconds(cell(row)),
                Filler::Boolean(out, cell) => out.push(cell(row)),
                Filler::Txid(out, cell) => out.push(cell(row).as_bytes()),
                Filler::Address(out, cell) => out.push_address(cell(row)),
                Filler::Text(out, cell) => out.push_option(cell(row)),
                Filler::Binary(out, cell) => out.push_option(cell(row)),
                Filler::Sum(out, cell) => out.push(cell(row)).map_err(|_| Error::SumTooLarge {
                    column: self.schema.field(index).name().clone(),
                    sum: cell(row).unwrap_or_default(),
                })?,
            }
        }
        self.rows += 1;
        Ok(())
    }

    /// The bytes of the rows so far.
    pub fn size(&self) -> usize {
        self.fillers.iter().map(Filler::size).sum()
    }

    /// Gives the rows so far, and goes on without them.
    pub fn take(&mut self) -> Result<Batch> {
        let arrays = self.fillers.iter_mut().map(Filler::finish);
        let arrays = arrays.collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(mem::take(&mut self.rows)));
        let rows = RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?;
        Ok(Batch { rows, totals: mem::take(&mut self.totals) })
    }

    pub fn finish(mut self) -> Result<Batch> {
        let batch = self.take()?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(self.fillers);
        Ok(batch)
    }
}
