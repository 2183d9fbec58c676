//! The one definition of each column: its name, type and description, and how it is computed.

mod aux_pow;
mod blocks;
mod fill;
mod inputs;
mod nested;
mod outputs;
mod place;
mod rows;
mod scripts;
mod source;
mod transactions;

use std::{fmt, sync::Arc};

use arrow_schema::{DataType, Field};
pub(crate) use fill::Filler;
pub(crate) use rows::for_each_chunk;
pub(crate) use source::{Loaded, Needs, Source};

use crate::{Dialect, Table};

/// When a table has a column without being asked for it. Any column can be asked for by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// Always.
    Default,
    /// With the `all_blocks` option.
    WithAllBlocks,
    /// When several magics are read.
    WithSeveralNetworks,
    /// Never.
    OnRequest,
}

/// The definition of a column.
#[derive(Clone)]
pub struct Column {
    name: &'static str,
    description: &'static str,
    presence: Presence,
    is_nullable: bool,
    needs: Needs,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Values(Arc<dyn Fn(Dialect) -> Box<dyn Filler> + Send + Sync>),
    /// A struct, which is null where its first field is.
    Struct(Vec<Column>),
    /// A list of the rows of another table.
    Rows(Table, Vec<Column>),
}

/// The columns of a table, in order.
pub(crate) fn of(table: Table) -> Vec<Column> {
    let own = match table {
        Table::Blocks => blocks::columns(),
        Table::Transactions => transactions::columns(),
        Table::Inputs => inputs::columns(),
        Table::Outputs => outputs::columns(),
        Table::RawBlocks => blocks::raw_columns(),
    };
    let mut columns = [place::before(table), own, place::after()].concat();
    columns.sort_by_key(|column| column.presence as u8);
    columns
}

impl Column {
    /// The name, in snake case.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the column holds, and when it is null.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// When a table has the column without being asked for it.
    pub fn presence(&self) -> Presence {
        self.presence
    }

    /// Whether a table has the column without being asked for it.
    pub fn is_default(&self, dialect: Dialect) -> bool {
        match self.presence {
            Presence::Default => true,
            Presence::WithAllBlocks => dialect.all_blocks,
            Presence::WithSeveralNetworks => dialect.several_networks,
            Presence::OnRequest => false,
        }
    }

    /// Whether any row can be null.
    pub fn is_nullable(&self) -> bool {
        self.is_nullable
    }

    /// Whether the column, or a field of it, comes from the outputs that inputs spend.
    pub fn needs_spent_outputs(&self) -> bool {
        self.all_needs().has(Needs::SPENDS)
    }

    /// The fields of a struct, or of the structs in a list; none for other columns.
    pub fn fields(&self) -> &[Self] {
        match &self.contents {
            Contents::Values(_) => &[],
            Contents::Struct(fields) | Contents::Rows(_, fields) => fields,
        }
    }

    /// The Arrow type.
    pub fn data_type(&self, dialect: Dialect) -> DataType {
        self.filler(dialect).data_type()
    }

    /// The type in short, such as `int64`, `list<binary>` or `struct`.
    pub fn type_name(&self, dialect: Dialect) -> String {
        type_name(&self.data_type(dialect))
    }

    /// The Arrow field.
    pub fn field(&self, dialect: Dialect) -> Field {
        Field::new(self.name, self.data_type(dialect), self.is_nullable)
    }

    pub(crate) fn all_needs(&self) -> Needs {
        self.needs.and(Needs::of(self.fields()))
    }

    pub(crate) fn filler(&self, dialect: Dialect) -> Box<dyn Filler> {
        match &self.contents {
            Contents::Values(make) => make(dialect),
            Contents::Struct(fields) => Box::new(nested::Structs::new(fields, dialect)),
            Contents::Rows(table, fields) => {
                Box::new(nested::RowLists::new(*table, fields, dialect))
            }
        }
    }

    /// What is left of the column when spent outputs are not known.
    pub(crate) fn without_spent_outputs(&self) -> Option<Self> {
        let mut column = self.clone();
        if let Contents::Rows(_, fields) = &mut column.contents {
            *fields = fields.iter().filter_map(Self::without_spent_outputs).collect();
        }
        (!column.needs_spent_outputs()).then_some(column)
    }

    fn new(
        name: &'static str,
        description: &'static str,
        needs: Needs,
        contents: Contents,
    ) -> Self {
        Self { name, description, presence: Presence::Default, is_nullable: false, needs, contents }
    }

    fn nullable(self) -> Self {
        Self { is_nullable: true, ..self }
    }

    fn needs(self, needs: Needs) -> Self {
        Self { needs: self.needs.and(needs), ..self }
    }

    fn present(self, presence: Presence) -> Self {
        Self { presence, ..self }
    }

    fn on_request(self) -> Self {
        self.present(Presence::OnRequest)
    }
}

/// An Arrow type in short, as the docs and `blkdat schema` give it.
pub fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Utf8 => "string".into(),
        DataType::Float64 => "double".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Struct(_) => "struct".into(),
        DataType::Decimal128(precision, scale) => format!("decimal({precision},{scale})"),
        DataType::List(element) => format!("list<{}>", type_name(element.data_type())),
        plain => plain.to_string().to_lowercase(),
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
