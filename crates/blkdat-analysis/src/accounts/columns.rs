//! The columns of the tables.

use blkdat::{BlockInfo, OutPoint, Script};

use super::{Moment, buckets::Bucket, layout::Column, sums::Sums};
use crate::layout::{Cell, column, nullable};

/// A row of any of the tables. Each sets the fields that its columns read.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub moment: Option<&'a Moment>,
    pub block: Option<&'a BlockInfo>,
    /// `None` for the flow of inputs whose spent outputs are unknown.
    pub script: Option<Script<'a>>,
    pub shows_pubkey_address: bool,
    /// For a single coin, its payment or its spend.
    pub(super) sums: Sums,
    pub outpoint: OutPoint,
    pub is_coinbase: bool,
    /// Bytes that the table gives as they are.
    pub label: &'a [u8],
    pub(super) bucket: Option<&'a Bucket>,
}

impl Row<'_> {
    pub const EMPTY: Self = Self {
        moment: None,
        block: None,
        script: None,
        shows_pubkey_address: false,
        sums: Sums::NONE,
        outpoint: OutPoint::NULL,
        is_coinbase: false,
        label: &[],
        bucket: None,
    };
}

const SCRIPT_PUBKEY: Column =
    column("script_pubkey", "The locking script", Cell::Binary(|row| Some(row.script?.as_bytes())));
const SCRIPT_TYPE: Column = column(
    "script_type",
    "The locking script's type, as Bitcoin Core names it",
    Cell::Text(|row| Some(row.script?.kind().name())),
);
const ADDRESS: Column = nullable(column(
    "address",
    "The locking script's address; null if it has none, as with pubkey and multisig",
    Cell::Address(|row| {
        let script = row.script.as_ref()?;
        script.address().or_else(|| row.shows_pubkey_address.then(|| script.pubkey_address())?)
    }),
));
const RECEIVED: Column =
    column("received", "The satoshis paid to the script", Cell::Sum(|row| Some(row.sums.received)));
const SENT: Column = column(
    "sent",
    "The satoshis spent from the script",
    Cell::Sum(|row| row.script.is_some().then_some(row.sums.sent)),
);
const UTXO_COUNT: Column = column(
    "utxo_count",
    "The outputs paid to the script, less those that were spent",
    Cell::Int64(|row| Some(row.sums.utxo_count)),
);
const FIRST_HEIGHT: Column = column(
    "first_height",
    "The height of the script's first payment or spend",
    Cell::Int32(|row| Some(row.sums.first_height)),
);
const LAST_HEIGHT: Column = column(
    "last_height",
    "The height of the script's last payment or spend",
    Cell::Int32(|row| Some(row.sums.last_height)),
);
const HEIGHT: Column = Column { name: "height", description: "The block's height", ..FIRST_HEIGHT };
const TXID: Column = column("txid", "The transaction's id", Cell::Txid(|row| row.outpoint.txid));
const VALUE: Column = column(
    "value",
    "The output's amount in satoshis",
    Cell::Int64(|row| row.sums.received.try_into().ok()),
);
const OUTPOINT: Column = column(
    "outpoint",
    "Bytes that are equal for an output and the input that spends it",
    Cell::Binary(|row| Some(row.label)),
);

pub(super) const CUTOFF: &[Column] = &[
    column(
        "cutoff_height",
        "The height of the last block that counts for the row",
        Cell::Int32(|row| Some(row.moment?.height)),
    ),
    nullable(column(
        "cutoff_date",
        "The UTC day whose end the row is for, as 2021-12-31; null if a height was asked for",
        Cell::Text(|row| row.moment?.date.as_deref()),
    )),
];

pub(crate) const BALANCES: &[Column] = &[
    SCRIPT_PUBKEY,
    SCRIPT_TYPE,
    ADDRESS,
    RECEIVED,
    SENT,
    column("balance", "received less sent", Cell::Sum(|row| Some(row.sums.balance()))),
    UTXO_COUNT,
    FIRST_HEIGHT,
    LAST_HEIGHT,
];

pub(crate) const UTXOS: &[Column] = &[
    HEIGHT,
    TXID,
    column(
        "output_index",
        "The output's position in its transaction",
        Cell::Int32(|row| Some(row.outpoint.index)),
    ),
    column("is_coinbase", "Whether a coinbase made it", Cell::Boolean(|row| row.is_coinbase)),
    VALUE,
    SCRIPT_PUBKEY,
    SCRIPT_TYPE,
    ADDRESS,
];

pub(crate) const BUCKETS: &[Column] = &[
    nullable(column(
        "width",
        "The width of the buckets of this scale in satoshis; null for the powers of ten",
        Cell::Int64(|row| row.bucket?.width),
    )),
    column("lower", "The least balance in the bucket", Cell::Sum(|row| Some(row.bucket?.lower))),
    column("upper", "The least balance above the bucket", Cell::Sum(|row| Some(row.bucket?.upper))),
    column(
        "script_count",
        "The funded scripts in the bucket",
        Cell::Int64(|row| Some(row.bucket?.counts.scripts)),
    ),
    column(
        "address_count",
        "Those of them that have an address",
        Cell::Int64(|row| Some(row.bucket?.counts.addresses)),
    ),
    column(
        "balance",
        "The sum of their balances",
        Cell::Sum(|row| Some(row.bucket?.counts.balance)),
    ),
];

pub(super) const FLOWS: &[Column] = &[
    nullable(SCRIPT_PUBKEY),
    nullable(SCRIPT_TYPE),
    ADDRESS,
    nullable(Column { cell: Cell::Int32(|row| row.block?.height), ..HEIGHT }),
    column("time", "The time in the block's header", Cell::Time(|row| Some(row.block?.time))),
    TXID,
    RECEIVED,
    nullable(SENT),
];

pub(super) const IN_BEST_CHAIN: Column = column(
    "in_best_chain",
    "False for a stale block, and for each further copy of a block",
    Cell::Boolean(|row| row.block.is_some_and(|block| block.in_best_chain)),
);

pub(super) const NETWORK: Column = column(
    "network",
    "The name of the block's network, or its magic in hex if that is unknown",
    Cell::Text(|row| str::from_utf8(row.label).ok()),
);

pub(super) const PARTIAL_SUMS: &[Column] =
    &[SCRIPT_PUBKEY, SCRIPT_TYPE, ADDRESS, RECEIVED, SENT, UTXO_COUNT, FIRST_HEIGHT, LAST_HEIGHT];

pub(super) const CREDITS: &[Column] =
    &[OUTPOINT, HEIGHT, VALUE, SCRIPT_PUBKEY, SCRIPT_TYPE, ADDRESS];

pub(super) const SPENDS: &[Column] = &[OUTPOINT, HEIGHT];
