//! Turns the function that gives one cell into a column. Each column's loop is compiled with its
//! function inlined, so there is one dynamic call for each chunk of rows.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use blkdat::Transaction;

use super::{
    Column, Contents, Needs, Source,
    rows::{InputRow, OutputRow, Rows},
};
use crate::{
    Error, Result,
    builders::{Builder, Overflow, Repeat, Sums},
};

/// A column that is being built.
pub(crate) trait Filler: Send {
    fn data_type(&self) -> DataType;
    fn fill(&mut self, source: &Source<'_>, rows: &Rows<'_>) -> Result<()>;
    fn size(&self) -> usize;
    fn finish(&mut self) -> Result<ArrayRef>;
}

/// What all of a column's functions are.
pub(super) trait Shared: Copy + Send + Sync + 'static {}
impl<F: Copy + Send + Sync + 'static> Shared for F {}

type Text = &'static str;

const OWN_TABLE: &str = "a column is only in tables whose rows it can fill";

struct Cells<B, F> {
    name: Text,
    builder: B,
    fill: F,
}

impl<B: Builder, F> Filler for Cells<B, F>
where
    F: Fn(&mut B, &Source<'_>, &Rows<'_>) -> Result<(), Overflow> + Send,
{
    fn data_type(&self) -> DataType {
        self.builder.data_type()
    }

    fn fill(&mut self, source: &Source<'_>, rows: &Rows<'_>) -> Result<()> {
        (self.fill)(&mut self.builder, source, rows)
            .map_err(|Overflow| Error::Overflow { column: self.name, block: source.info.hash })
    }

    fn size(&self) -> usize {
        self.builder.size()
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.builder.finish()
    }
}

fn column<B: Builder>(
    name: Text,
    description: Text,
    needs: Needs,
    fill: impl Fn(&mut B, &Source<'_>, &Rows<'_>) -> Result<(), Overflow> + Shared,
) -> Column {
    let make = move |dialect| Box::new(Cells { name, builder: B::new(dialect), fill }) as _;
    Column::new(name, description, needs, Contents::Values(Arc::new(make)))
}

/// A column of a table with one row for each block.
pub(super) fn per_block<B: Builder>(
    name: Text,
    description: Text,
    needs: Needs,
    cell: impl Fn(&mut B, &Source<'_>) + Shared,
) -> Column {
    column(name, description, needs, move |out, source, _| {
        cell(out, source);
        Ok(())
    })
}

/// A column of any table, which the plan knows and which is the same in all rows of a block.
pub(super) fn same_in_block<B: Repeat>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, &Source<'_>) + Shared,
) -> Column {
    column(name, description, Needs::PLAN, move |out, source, rows| {
        cell(out, source);
        if rows.len() > 1 {
            out.repeat_last(rows.len() - 1);
        }
        Ok(())
    })
}

/// A sum of amounts for each block.
pub(super) fn block_sum(
    name: Text,
    description: Text,
    sum: impl Fn(&Source<'_>) -> Option<i128> + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out: &mut Sums, source, _| {
        out.push(sum(source))
    })
}

/// A column of the transactions table.
pub(super) fn per_transaction<B: Builder>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, Transaction<'_>) + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out, source, rows| {
        let Rows::Transactions(positions) = rows else { unreachable!("{OWN_TABLE}") };
        positions.clone().for_each(|index| cell(out, source.transaction(index)));
        Ok(())
    })
}

/// A sum of amounts for each transaction, which is named by its position.
pub(super) fn transaction_sum(
    name: Text,
    description: Text,
    sum: impl Fn(&Source<'_>, usize) -> Option<i128> + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out: &mut Sums, source, rows| {
        let Rows::Transactions(positions) = rows else { unreachable!("{OWN_TABLE}") };
        positions.clone().try_for_each(|index| out.push(sum(source, index)))
    })
}

/// A column that is the same in all rows of a transaction, which is named by its position.
pub(super) fn same_in_transaction<B: Repeat>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, &Source<'_>, usize) + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out, source, rows| {
        let mut run = |tx_index: u32, len: usize| {
            cell(out, source, tx_index as usize);
            out.repeat_last(len - 1);
        };
        match rows {
            Rows::Inputs(rows) => rows
                .chunk_by(|a, b| a.tx_index == b.tx_index)
                .for_each(|rows| run(rows[0].tx_index, rows.len())),
            Rows::Outputs(rows) => rows
                .chunk_by(|a, b| a.tx_index == b.tx_index)
                .for_each(|rows| run(rows[0].tx_index, rows.len())),
            Rows::Transactions(positions) => {
                positions.clone().for_each(|index| cell(out, source, index));
            }
            Rows::Block => unreachable!("{OWN_TABLE}"),
        }
        Ok(())
    })
}

/// A column of the inputs table.
pub(super) fn per_input<B: Builder>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, &Source<'_>, &InputRow<'_>) + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out, source, rows| {
        let Rows::Inputs(rows) = rows else { unreachable!("{OWN_TABLE}") };
        rows.iter().for_each(|row| cell(out, source, row));
        Ok(())
    })
}

/// A column of the outputs table.
pub(super) fn per_output<B: Builder>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, &Source<'_>, &OutputRow<'_>) + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out, source, rows| {
        let Rows::Outputs(rows) = rows else { unreachable!("{OWN_TABLE}") };
        rows.iter().for_each(|row| cell(out, source, row));
        Ok(())
    })
}

/// A column of an output's script, or of the script that an input spends.
pub(super) fn per_script<B: Builder>(
    name: Text,
    description: Text,
    cell: impl Fn(&mut B, &Source<'_>, &[u8]) + Shared,
) -> Column {
    column(name, description, Needs::DECODING, move |out: &mut B, source, rows| {
        match rows {
            Rows::Outputs(rows) => {
                rows.iter().for_each(|row| cell(out, source, row.output.script_pubkey()));
            }
            Rows::Inputs(rows) => rows.iter().for_each(|row| match &row.spent_script {
                Some(script) => cell(out, source, script),
                None => out.push_null(),
            }),
            Rows::Block | Rows::Transactions(_) => unreachable!("{OWN_TABLE}"),
        }
        Ok(())
    })
}
