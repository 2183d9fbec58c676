//! The tables that a source has.

use std::{fmt, str::FromStr, sync::LazyLock};

use blkdat::nearest_name;
use serde::{Deserialize, Serialize};

use crate::{Column, Error, Result, columns};

/// A table whose rows each come from one block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "`description` explains them")]
pub enum Table {
    Blocks,
    Transactions,
    Inputs,
    Outputs,
    RawBlocks,
}

impl Table {
    /// Every table.
    pub const ALL: [Self; 5] =
        [Self::Blocks, Self::Transactions, Self::Inputs, Self::Outputs, Self::RawBlocks];

    /// The name, in snake case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blocks => "blocks",
            Self::Transactions => "transactions",
            Self::Inputs => "inputs",
            Self::Outputs => "outputs",
            Self::RawBlocks => "raw_blocks",
        }
    }

    /// What a row is.
    pub fn description(self) -> &'static str {
        match self {
            Self::Blocks => "One row for each block",
            Self::Transactions => "One row for each transaction, coinbases included",
            Self::Inputs => "One row for each input, with the output that it spends",
            Self::Outputs => "One row for each output, spent or not",
            Self::RawBlocks => "One row for each block, which is never decoded",
        }
    }

    /// Every column, those on request included.
    pub fn columns(self) -> &'static [Column] {
        static COLUMNS: LazyLock<[Vec<Column>; 5]> = LazyLock::new(|| Table::ALL.map(columns::of));
        &COLUMNS[self as usize]
    }

    /// The column of a name.
    pub fn column(self, name: &str) -> Result<&'static Column> {
        self.columns().iter().find(|column| column.name() == name).ok_or_else(|| {
            let nearest = nearest_name(name, self.columns().iter().map(Column::name));
            Error::UnknownColumn { table: self, name: name.into(), nearest }
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Table {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL.into_iter().find(|table| table.name() == name).ok_or_else(|| {
            let nearest = nearest_name(text, Self::ALL.map(Self::name));
            Error::UnknownTable { name: text.into(), nearest }
        })
    }
}
