//! The two kinds of table whose rows each come from one block, behind one set of methods.

use arrow_schema::SchemaRef;
use blkdat::{Chain, Split, nearest_name};
use blkdat_analysis::Flows;
use blkdat_arrow::{Dialect, Projection, Table};

use crate::{
    failure::{Failure, Result},
    table::{Notes, Reader},
};

const FLOWS: &str = "flows";

#[derive(Clone)]
pub enum Rows {
    Table(Projection),
    Flows(Flows),
}

impl Rows {
    pub fn new(name: &str, columns: Option<&[String]>, source: impl Into<Dialect>) -> Result<Self> {
        if name.trim().eq_ignore_ascii_case(FLOWS) {
            return Ok(Self::Flows(Flows::new(columns, source)?));
        }
        let table = name.parse().map_err(|_| {
            let nearest =
                nearest_name(name, Table::ALL.map(Table::name).into_iter().chain([FLOWS]));
            Failure::from(blkdat_arrow::Error::UnknownTable { name: name.into(), nearest })
        })?;
        Ok(Self::Table(Projection::new(table, columns, source)?))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Table(projection) => projection.table().name(),
            Self::Flows(_) => FLOWS,
        }
    }

    pub fn schema(&self) -> SchemaRef {
        match self {
            Self::Table(projection) => projection.schema(),
            Self::Flows(flows) => flows.schema(),
        }
    }

    pub fn needs_spent_outputs(&self) -> bool {
        !matches!(self, Self::Table(projection) if !projection.needs_spent_outputs())
    }

    /// The rows of flows depend on spent outputs, whatever the columns, so flows stay as they are.
    pub fn without_spent_outputs(&self) -> Self {
        match self {
            Self::Table(projection) => Self::Table(projection.without_spent_outputs()),
            Self::Flows(_) => self.clone(),
        }
    }

    /// Fails if a split lacks the undo records that the rows need.
    pub fn check(&self, split: &Split) -> Result<()> {
        match self {
            Self::Table(projection) => Ok(projection.check(split)?),
            Self::Flows(_) => Ok(Flows::check(split)?),
        }
    }

    pub fn read(&self, chain: &Chain, notes: Notes) -> Result<Reader> {
        Ok(match self {
            Self::Table(projection) => {
                notes.after(projection.read(chain)?, |reader| reader.stats().unknown_spent_outputs)
            }
            Self::Flows(flows) => notes.after_analysis(flows.read(chain)),
        })
    }

    pub fn read_split(&self, split: &Split) -> Reader {
        match self {
            Self::Table(projection) => Box::new(projection.read_split(split)),
            Self::Flows(flows) => Box::new(flows.read_split(split)),
        }
    }
}
