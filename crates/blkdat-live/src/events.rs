//! The kinds of event, and their columns.

use std::{
    fmt, iter,
    sync::{Arc, LazyLock},
    time::{SystemTime, UNIX_EPOCH},
};

use arrow_array::{
    ArrayRef, RecordBatch, StringArray, TimestampMicrosecondArray, cast::AsArray, new_null_array,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use blkdat_arrow::{Dialect, Projection, Table};

use crate::{Result, amount::PLACES};

/// What happened.
///
/// ```
/// use blkdat_live::EventKind;
///
/// let schema = EventKind::MempoolRemoved.schema();
/// assert!(["txid", "fee", "reason"].iter().all(|name| schema.index_of(name).is_ok()));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A block joined the best chain.
    Block,
    /// A block left it, and its transactions with it.
    BlockDisconnected,
    /// A transaction of the block that last joined.
    Transaction,
    /// A transaction entered the mempool.
    MempoolAdded,
    /// A transaction left it: `mined`, `replaced` or `dropped`.
    MempoolRemoved,
    /// Mempool events may be missing.
    Gap,
    /// A trade at an exchange.
    Trade,
}

/// Events of one kind, in order.
#[derive(Debug, Clone)]
pub struct Events {
    kind: EventKind,
    rows: RecordBatch,
}

/// The time in microseconds since 1970, as events have it.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as i64)
}

pub(crate) const DECIMAL: DataType = DataType::Decimal128(19, PLACES as i8);

/// The columns that only a block gives to a transaction.
const OF_THE_BLOCK: [&str; 4] = ["height", "block_hash", "time", "tx_index"];

pub(crate) static BLOCKS: LazyLock<Projection> = LazyLock::new(|| project(Table::Blocks, &[], &[]));
pub(crate) static CONFIRMED: LazyLock<Projection> =
    LazyLock::new(|| project(Table::Transactions, &["inputs", "outputs"], &[]));
pub(crate) static UNCONFIRMED: LazyLock<Projection> =
    LazyLock::new(|| project(Table::Transactions, &["inputs", "outputs"], &OF_THE_BLOCK));

fn project(table: Table, with: &[&'static str], without: &[&str]) -> Projection {
    let dialect = Dialect::default();
    let defaults = table.columns().iter().filter(|column| column.is_default(dialect));
    let names = defaults.map(|column| column.name()).chain(with.iter().copied());
    let names: Vec<_> = names.filter(|name| !without.contains(name)).map(String::from).collect();
    Projection::new(table, Some(&names), dialect).expect("the table has these columns")
}

fn schema(table: Option<&Projection>, own: &[(&str, DataType)]) -> SchemaRef {
    let first =
        [Field::new("event", DataType::Utf8, false), Field::new("event_time", time(), false)];
    let table = table.map(|table| table.schema().fields().to_vec()).unwrap_or_default();
    let table = table.into_iter().map(|field| Field::clone(&field).with_nullable(true));
    let own = own.iter().map(|(name, kind)| Field::new(*name, kind.clone(), true));
    let fields: Vec<_> = first.into_iter().chain(table).chain(own).collect();
    Arc::new(Schema::new(fields).with_metadata([("blkdat.events.version", "1")]))
}

fn time() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
}

impl EventKind {
    /// Every kind.
    pub const ALL: [Self; 7] = [
        Self::Block,
        Self::BlockDisconnected,
        Self::Transaction,
        Self::MempoolAdded,
        Self::MempoolRemoved,
        Self::Gap,
        Self::Trade,
    ];

    /// What the `event` column says.
    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::BlockDisconnected => "block_disconnected",
            Self::Transaction => "transaction",
            Self::MempoolAdded => "mempool_added",
            Self::MempoolRemoved => "mempool_removed",
            Self::Gap => "gap",
            Self::Trade => "trade",
        }
    }

    /// The columns: `event`, `event_time`, those of the matching table, and the kind's own.
    pub fn schema(self) -> SchemaRef {
        use DataType::{Int64, Utf8};
        static SCHEMAS: LazyLock<[SchemaRef; 4]> = LazyLock::new(|| {
            let of_mempool = [("first_seen", time()), ("reason", Utf8), ("replaced_by", Utf8)];
            let of_trade = [
                ("exchange", Utf8),
                ("pair", Utf8),
                ("trade_id", Int64),
                ("time", time()),
                ("price", DECIMAL),
                ("volume", DECIMAL),
                ("currency", Utf8),
                ("side", Utf8),
            ];
            [
                schema(Some(&BLOCKS), &[]),
                schema(Some(&CONFIRMED), &of_mempool),
                schema(None, &[("since", time()), ("reason", Utf8)]),
                schema(None, &of_trade),
            ]
        });
        let [block, transaction, gap, trade] = &*SCHEMAS;
        Arc::clone(match self {
            Self::Block | Self::BlockDisconnected => block,
            Self::Transaction | Self::MempoolAdded | Self::MempoolRemoved => transaction,
            Self::Gap => gap,
            Self::Trade => trade,
        })
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Events {
    /// Takes each column from `own`, or else from `table`. The rest are null.
    pub(crate) fn new(
        kind: EventKind,
        table: Option<&RecordBatch>,
        own: &[(&str, ArrayRef)],
    ) -> Result<Self> {
        let count = table.map_or_else(|| own[0].1.len(), RecordBatch::num_rows);
        let stamps = [
            ("event", texts(iter::repeat_n(Some(kind.name()), count))),
            ("event_time", times(iter::repeat_n(Some(now()), count))),
        ];
        let schema = kind.schema();
        let columns = schema.fields().iter().map(|field| {
            let given = stamps.iter().chain(own).find(|(name, _)| name == field.name());
            let given =
                given.map(|(_, array)| array).or_else(|| table?.column_by_name(field.name()));
            given.cloned().unwrap_or_else(|| new_null_array(field.data_type(), count))
        });
        Ok(Self { kind, rows: RecordBatch::try_new(schema.clone(), columns.collect())? })
    }

    /// What happened.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// One row for each event, with the [schema](EventKind::schema) of the kind.
    pub fn rows(&self) -> &RecordBatch {
        &self.rows
    }

    /// One JSON object on a line for each event, as `blkdat export` writes rows.
    pub fn json_lines(&self) -> Vec<u8> {
        blkdat_arrow::file::json_lines(&self.rows).expect("every column has a form as text")
    }

    /// The cell of a text column that is never null in this kind.
    pub(crate) fn text(&self, column: &str, row: usize) -> &str {
        self.rows[column].as_string::<i32>().value(row)
    }
}

pub(crate) fn texts(values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> ArrayRef {
    Arc::new(StringArray::from_iter(values))
}

pub(crate) fn times(values: impl IntoIterator<Item = Option<i64>>) -> ArrayRef {
    Arc::new(TimestampMicrosecondArray::from_iter(values).with_data_type(time()))
}
