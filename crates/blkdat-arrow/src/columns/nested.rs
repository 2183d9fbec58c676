//! Columns whose fields are columns.

use std::sync::Arc;

use arrow_array::{ArrayRef, StructArray};
use arrow_schema::{DataType, Fields};

use super::{Column, Contents, Filler, Needs, Presence, Source, for_each_chunk, rows::Rows};
use crate::{
    Dialect, Result, Table,
    builders::{ListOffsets, list_element},
};

/// A column that lists a table's rows, with the default columns of `own` and its lists.
pub(super) fn rows_of(table: Table, description: &'static str, mut own: Vec<Column>) -> Column {
    own.retain(|column| {
        column.presence == Presence::Default || matches!(column.contents, Contents::Rows(..))
    });
    Column::new(table.name(), description, Needs::DECODING, Contents::Rows(table, own)).on_request()
}

pub(super) struct Structs {
    fields: Fields,
    fillers: Vec<Box<dyn Filler>>,
}

impl Structs {
    pub fn new(columns: &[Column], dialect: Dialect) -> Self {
        Self {
            fields: columns.iter().map(|column| column.field(dialect)).collect(),
            fillers: columns.iter().map(|column| column.filler(dialect)).collect(),
        }
    }
}

impl Filler for Structs {
    fn data_type(&self) -> DataType {
        DataType::Struct(self.fields.clone())
    }

    fn fill(&mut self, source: &Source<'_>, rows: &Rows<'_>) -> Result<()> {
        self.fillers.iter_mut().try_for_each(|filler| filler.fill(source, rows))
    }

    fn size(&self) -> usize {
        self.fillers.iter().map(|filler| filler.size()).sum()
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let arrays = self.fillers.iter_mut().map(|filler| filler.finish());
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        let nulls = arrays[0].nulls().cloned();
        Ok(Arc::new(StructArray::try_new(self.fields.clone(), arrays, nulls)?))
    }
}

pub(super) struct RowLists {
    table: Table,
    needs: Needs,
    offsets: ListOffsets,
    elements: Structs,
    element_count: usize,
}

impl RowLists {
    pub fn new(table: Table, columns: &[Column], dialect: Dialect) -> Self {
        let (needs, elements) = (Needs::of(columns), Structs::new(columns, dialect));
        Self { table, needs, offsets: ListOffsets::default(), elements, element_count: 0 }
    }

    fn push_list(&mut self, len: usize) {
        self.element_count += len;
        self.offsets.push(self.element_count);
    }
}

impl Filler for RowLists {
    fn data_type(&self) -> DataType {
        DataType::List(list_element(self.elements.data_type()))
    }

    fn fill(&mut self, source: &Source<'_>, rows: &Rows<'_>) -> Result<()> {
        let transactions = if let Rows::Transactions(positions) = rows {
            for tx in positions.clone().map(|index| source.transaction(index)) {
                let is_inputs = self.table == Table::Inputs;
                self.push_list(if is_inputs { tx.input_count() } else { tx.output_count() });
            }
            positions.clone()
        } else {
            self.push_list(source.block().transaction_count());
            0..source.block().transaction_count()
        };
        let mut fill = |rows: &Rows<'_>| self.elements.fill(source, rows).map(|()| true);
        for_each_chunk(self.table, source, transactions, 0, self.needs, &mut fill).map(drop)
    }

    fn size(&self) -> usize {
        self.offsets.size() + self.elements.size()
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.element_count = 0;
        self.offsets.finish_list(self.elements.finish()?)
    }
}
