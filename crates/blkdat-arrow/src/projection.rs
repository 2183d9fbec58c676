//! A table with a choice of its columns.

use std::sync::Arc;

use arrow_schema::{Field, Schema, SchemaRef};
use blkdat::{Chain, Split};

use crate::{Column, Dialect, Error, Result, Table, TableReader, columns::Needs};

/// A table with a choice of its columns, which are the only ones computed. It is cheap to clone.
///
/// ```
/// use arrow_array::{cast::AsArray, types::Int64Type};
/// use blkdat_arrow::{Projection, Table};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::open(data_dir)?.with_undo()?;
/// let fees = Projection::new(Table::Transactions, Some(&["fee".into()]), &chain)?;
/// let mut total = 0;
/// for split in chain.splits() {
///     for batch in fees.read_split(&split) {
///         total += batch?["fee"].as_primitive::<Int64Type>().iter().flatten().sum::<i64>();
///     }
/// }
/// assert_eq!(total, 2_622_846);
/// # Ok::<(), blkdat_arrow::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Projection {
    table: Table,
    columns: Arc<[Column]>,
    dialect: Dialect,
    schema: SchemaRef,
}

impl Projection {
    /// The named columns in the order given, or the default ones. With no names at all, batches
    /// only count their rows.
    ///
    /// `source` is the `&Chain` or `&Split` to be read, or its [`Dialect`]. A chain and its splits
    /// give the same projection.
    pub fn new(
        table: Table,
        columns: Option<&[String]>,
        source: impl Into<Dialect>,
    ) -> Result<Self> {
        let dialect = source.into();
        let Some(names) = columns else {
            let defaults = table.columns().iter().filter(|column| column.is_default(dialect));
            return Ok(Self::of(table, defaults.cloned().collect(), dialect));
        };
        let mut columns = Vec::<Column>::new();
        for name in names {
            let column = table.column(name)?;
            if columns.iter().any(|earlier| earlier.name() == name) {
                return Err(Error::RepeatedColumn { name: column.name() });
            }
            columns.push(column.clone());
        }
        Ok(Self::of(table, columns.into(), dialect))
    }

    fn of(table: Table, columns: Arc<[Column]>, dialect: Dialect) -> Self {
        let described = |column: &Column| {
            column.field(dialect).with_metadata([("description", column.description())])
        };
        let schema = Schema::new(columns.iter().map(described).collect::<Vec<Field>>());
        Self { table, columns, dialect, schema: Arc::new(schema) }
    }

    /// The table.
    pub fn table(&self) -> Table {
        self.table
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// What the types depend on.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The schema of every batch. Each field has its `description` as metadata.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Whether a column comes from the outputs that inputs spend.
    pub fn needs_spent_outputs(&self) -> bool {
        self.needs().has(Needs::SPENDS)
    }

    /// The same without the columns, and the fields of nested ones, that need spent outputs.
    #[must_use]
    pub fn without_spent_outputs(&self) -> Self {
        let columns = self.columns.iter().filter_map(Column::without_spent_outputs);
        Self::of(self.table, columns.collect(), self.dialect)
    }

    /// Fails with [`Error::NoSpentOutputs`] if the columns need spent outputs, and a block of the
    /// best chain has no undo record in the split. This reads nothing.
    pub fn check(&self, split: &Split) -> Result<()> {
        // A block that was never connected has no record, even where the node's files are whole.
        let lacking = || split.lacking_undo().find(|info| info.in_best_chain);
        let Some(info) = self.needs_spent_outputs().then(lacking).flatten() else { return Ok(()) };
        let needy = self.columns.iter().filter(|column| column.needs_spent_outputs());
        let columns = needy.map(Column::name).collect::<Vec<_>>().join(", ");
        Err(Error::NoSpentOutputs { columns, block: info.hash })
    }

    /// Reads a chain in order, on all threads. Spent outputs are prepared first if a column needs
    /// them, which takes a pass over the chain where undo files are absent.
    pub fn read(&self, chain: &Chain) -> Result<TableReader> {
        match self.needs_spent_outputs() {
            true => TableReader::of_chain(self, &blkdat_spill::with_spent_outputs(chain)?),
            false => TableReader::of_chain(self, chain),
        }
    }

    /// Reads a split on the calling thread.
    ///
    /// For spent outputs the split must be from a chain [`with_undo`](Chain::with_undo): the
    /// reader starts with a [`check`](Self::check).
    pub fn read_split(&self, split: &Split) -> TableReader {
        TableReader::of_split(self, split)
    }

    pub(crate) fn needs(&self) -> Needs {
        let of_rows = match self.table {
            Table::Blocks | Table::RawBlocks => Needs::PLAN,
            Table::Transactions | Table::Inputs | Table::Outputs => Needs::DECODING,
        };
        of_rows.and(Needs::of(&self.columns))
    }
}
