//! From rows to record batches, with only the columns that were asked for.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use blkdat::{Address, Txid, nearest_name};
use blkdat_arrow::{
    Dialect,
    builders::{Binaries, Booleans, Builder, HashValues, Int32s, Int64s, Sums, Texts, Times},
};

use super::{
    columns::Row,
    reader::{Batch, Subtotals},
};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub name: &'static str,
    pub description: &'static str,
    pub nullable: bool,
    pub cell: Cell,
}

macro_rules! cells {
    ($($kind:ident($builder:ty, $cell:ty),)*) => {
        /// A column's type, and how it gets its value from a row.
        #[derive(Clone, Copy)]
        pub(super) enum Cell {
            $($kind($cell),)*
        }

        enum Filler {
            $($kind($builder, $cell),)*
        }

        impl Cell {
            fn filler(self, dialect: Dialect) -> Filler {
                match self {
                    $(Self::$kind(cell) => Filler::$kind(Builder::new(dialect), cell),)*
                }
            }
        }

        impl Filler {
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

cells! {
    Int32(Int32s, fn(&Row<'_>) -> Option<u32>),
    Int64(Int64s, fn(&Row<'_>) -> Option<i64>),
    Sum(Sums, fn(&Row<'_>) -> Option<i128>),
    Time(Times, fn(&Row<'_>) -> Option<u32>),
    Boolean(Booleans, fn(&Row<'_>) -> bool),
    Txid(HashValues, fn(&Row<'_>) -> Txid),
    Address(Texts, fn(&Row<'_>) -> Option<Address>),
    Text(Texts, for<'a> fn(&Row<'a>) -> Option<&'a str>),
    Binary(Binaries, for<'a> fn(&Row<'a>) -> Option<&'a [u8]>),
}

/// The columns of one reader.
#[derive(Clone)]
pub(super) struct Layout {
    columns: Arc<[Column]>,
    dialect: Dialect,
    schema: SchemaRef,
}

impl Layout {
    /// The named columns in the order given, or else all.
    pub fn new(
        table: &'static str,
        all: &[Column],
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

    pub fn of(columns: Arc<[Column]>, dialect: Dialect, metadata: HashMap<String, String>) -> Self {
        let field = |column: &Column| {
            Field::new(column.name, column.cell.filler(dialect).data_type(), column.nullable)
                .with_metadata([("description", column.description)])
        };
        let fields: Vec<_> = columns.iter().map(field).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
        Self { columns, dialect, schema }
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

    pub fn batch(&self) -> BatchBuilder {
        let fillers = self.columns.iter().map(|column| column.cell.filler(self.dialect)).collect();
        BatchBuilder { schema: self.schema(), fillers, rows: 0, totals: Subtotals::default() }
    }
}

pub(super) struct BatchBuilder {
    schema: SchemaRef,
    fillers: Vec<Filler>,
    rows: usize,
    pub totals: Subtotals,
}

impl BatchBuilder {
    pub fn push(&mut self, row: &Row<'_>) -> Result<()> {
        for (index, filler) in self.fillers.iter_mut().enumerate() {
            match filler {
                Filler::Int32(out, cell) => out.push_height(cell(row)),
                Filler::Int64(out, cell) => out.push_option(cell(row)),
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

    pub fn finish(mut self) -> Result<Batch> {
        let arrays = self.fillers.iter_mut().map(Filler::finish);
        let arrays = arrays.collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        let rows = RecordBatch::try_new_with_options(self.schema, arrays, &options)?;
        Ok(Batch { rows, totals: self.totals })
    }
}
