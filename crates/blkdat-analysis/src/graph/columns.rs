//! The columns of the vertices and the edges, and what each tool calls them.

use std::{fmt, str::FromStr};

use arrow_schema::{DataType, Field, Schema};
use blkdat::{ScriptType, Txid};
use blkdat_arrow::file::FileFormat;

use super::sums::Sums;
use crate::layout::{self, Cell, Rows, column, nullable};

/// A vertex, which has no `target`, or an edge.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub id: &'a str,
    pub target: &'a str,
    pub kind: &'static str,
    pub script_type: Option<ScriptType>,
    pub(super) sums: Sums,
    /// For the edge of one transaction, with its block's time.
    pub transaction: Option<(Txid, u32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct GraphRows;

impl Rows for GraphRows {
    type Row<'a> = Row<'a>;
}

type Column = layout::Column<GraphRows>;

const TRANSACTION_COUNT: Column = column(
    "transaction_count",
    "The transactions that it is part of",
    Cell::Int64(|row| Some(row.sums.transactions)),
);
const FIRST_HEIGHT: Column = nullable(column(
    "first_height",
    "The height of the first of them",
    Cell::Int32(|row| Some(row.sums.heights?.0)),
));
const LAST_HEIGHT: Column = nullable(column(
    "last_height",
    "The height of the last of them",
    Cell::Int32(|row| Some(row.sums.heights?.1)),
));
const SRC: Column = column("src", "The id of the vertex that pays", Cell::Text(|row| Some(row.id)));
const DST: Column =
    column("dst", "The id of the vertex that is paid", Cell::Text(|row| Some(row.target)));
const VALUE: Column = column("value", "The satoshis paid", Cell::Sum(|row| Some(row.sums.sent)));

pub(crate) const VERTICES: &[Column] = &[
    column(
        "id",
        "An address, or script: and a script in hex, or tx: and a txid",
        Cell::Text(|row| Some(row.id)),
    ),
    column("kind", "address, script or transaction", Cell::Text(|row| Some(row.kind))),
    nullable(column(
        "script_type",
        "The script's type, as Bitcoin Core names it",
        Cell::Text(|row| Some(row.script_type?.name())),
    )),
    nullable(column("mined", "The satoshis from coinbases", Cell::Sum(|row| row.sums.mined))),
    column("received", "The value of the edges to it", Cell::Sum(|row| Some(row.sums.received))),
    column("sent", "The value of the edges from it", Cell::Sum(|row| Some(row.sums.sent))),
    nullable(column("fees", "Its share of fees", Cell::Sum(|row| row.sums.fees))),
    TRANSACTION_COUNT,
    FIRST_HEIGHT,
    LAST_HEIGHT,
];

pub(crate) const EDGES: &[Column] =
    &[SRC, DST, VALUE, TRANSACTION_COUNT, FIRST_HEIGHT, LAST_HEIGHT];

pub(super) const TRANSACTION_EDGES: &[Column] = &[
    SRC,
    DST,
    VALUE,
    Column { name: "height", description: "The block's height", ..FIRST_HEIGHT },
    column("time", "The time in the block's header", Cell::Time(|row| Some(row.transaction?.1))),
    column(
        "txid",
        "The transaction's id",
        Cell::Txid(|row| row.transaction.map_or(Txid::ZERO, |(txid, _)| txid)),
    ),
];

/// The program that the files of a graph are for, which decides the names of their columns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphTool {
    /// `id`, `src` and `dst`, which suit SQL and data frames too.
    #[default]
    GraphFrames,
    /// `id:ID`, `:START_ID`, `:END_ID` and typed properties, for `neo4j-admin database import`.
    Neo4j,
    /// `Id`, `Source` and `Target`, for Gephi's spreadsheet import.
    Gephi,
}

impl GraphTool {
    const ALL: [Self; 3] = [Self::GraphFrames, Self::Neo4j, Self::Gephi];

    /// `graphframes`, `neo4j` or `gephi`.
    pub fn name(self) -> &'static str {
        ["graphframes", "neo4j", "gephi"][self as usize]
    }

    pub(super) fn usual_format(self) -> FileFormat {
        if self == Self::GraphFrames { FileFormat::Parquet } else { FileFormat::Csv }
    }

    pub(super) fn rename(self, schema: &Schema) -> Schema {
        let renamed = |field: &Field| field.clone().with_name(self.header(field));
        let fields: Vec<_> = schema.fields().iter().map(|field| renamed(field)).collect();
        Schema::new_with_metadata(fields, schema.metadata().clone())
    }

    fn header(self, field: &Field) -> String {
        match (self, field.name().as_str(), field.data_type()) {
            (Self::Gephi, "id", _) => "Id".into(),
            (Self::Gephi, "src", _) => "Source".into(),
            (Self::Gephi, "dst", _) => "Target".into(),
            (Self::Neo4j, "id", _) => "id:ID".into(),
            (Self::Neo4j, "src", _) => ":START_ID".into(),
            (Self::Neo4j, "dst", _) => ":END_ID".into(),
            (Self::Neo4j, name, DataType::Int32 | DataType::Int64) => format!("{name}:long"),
            (Self::Neo4j, name, DataType::Timestamp(..)) => format!("{name}:datetime"),
            (_, name, _) => name.into(),
        }
    }
}

impl fmt::Display for GraphTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for GraphTool {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(text));
        known.ok_or("the tools are graphframes, neo4j and gephi")
    }
}
