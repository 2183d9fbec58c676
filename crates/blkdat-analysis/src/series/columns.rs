//! The columns of a time series.

use blkdat::{Network, ScriptType};

use super::sums::{FeeRates, PeriodSums};
use crate::layout::{self, Cell, Rows, column, nullable};

/// A period whose blocks have all been read.
pub(super) struct Row {
    pub start: u32,
    pub is_partial: bool,
    pub sums: PeriodSums,
    pub fee_rates: Option<FeeRates>,
}

#[derive(Clone, Copy)]
pub(super) struct SeriesRows;

impl Rows for SeriesRows {
    type Row<'a> = Row;
}

type Column = layout::Column<SeriesRows>;

const GENERAL: &[Column] = &[
    column("time", "The start of the period", Cell::Time(|row| Some(row.start))),
    column(
        "partial",
        "Whether blocks that were not read can belong to the period",
        Cell::Boolean(|row| row.is_partial),
    ),
    nullable(column(
        "first_height",
        "The lowest height",
        Cell::Int32(|row| Some(row.sums.heights?.0)),
    )),
    nullable(column(
        "last_height",
        "The highest height",
        Cell::Int32(|row| Some(row.sums.heights?.1)),
    )),
    column("block_count", "The blocks", Cell::Int64(|row| Some(row.sums.blocks))),
    column(
        "transaction_count",
        "The transactions, with the coinbases",
        Cell::Int64(|row| Some(row.sums.transactions)),
    ),
    column(
        "input_count",
        "The inputs, with the coinbases'",
        Cell::Int64(|row| Some(row.sums.inputs)),
    ),
    column(
        "output_count",
        "The outputs",
        Cell::Int64(|row| Some(row.sums.outputs_by_type.iter().sum())),
    ),
    column("size", "The bytes of the blocks", Cell::Int64(|row| Some(row.sums.size))),
    column("weight", "The weight of the blocks", Cell::Int64(|row| Some(row.sums.weight))),
    nullable(column(
        "subsidy",
        "The satoshis that could be minted",
        Cell::Sum(|row| row.sums.subsidy),
    )),
    nullable(column(
        "new_coins",
        "What the coinbases pay, less the fees",
        Cell::Sum(|row| Some(row.sums.rewards - row.sums.fees?)),
    )),
    column(
        "volume",
        "What all transactions but the coinbases pay, change included",
        Cell::Sum(|row| Some(row.sums.volume)),
    ),
    nullable(column("fees", "The sum of the fees", Cell::Sum(|row| row.sums.fees))),
    nullable(column(
        "mean_fee_rate",
        "The fees over the virtual size of the transactions, without the coinbases",
        Cell::Float64(|row| Some(row.fee_rates?.mean)),
    )),
    nullable(column(
        "min_fee_rate",
        "The lowest fee rate of a transaction, in satoshis per virtual byte",
        Cell::Float64(|row| Some(row.fee_rates?.min)),
    )),
    nullable(column(
        "median_fee_rate",
        "The median of the transactions' fee rates",
        Cell::Float64(|row| Some(row.fee_rates?.median)),
    )),
    nullable(column(
        "max_fee_rate",
        "The highest fee rate of a transaction",
        Cell::Float64(|row| Some(row.fee_rates?.max)),
    )),
];

macro_rules! outputs_of {
    ($($kind:ident $name:literal),* $(,)?) => {
        &[$(column(
            concat!("outputs_", $name),
            concat!("The outputs of type ", $name),
            Cell::Int64(|row| Some(row.sums.outputs_by_type[ScriptType::$kind as usize])),
        )),*]
    };
}

const BY_TYPE: &[Column] = outputs_of![
    Pubkey "pubkey",
    PubkeyHash "pubkeyhash",
    ScriptHash "scripthash",
    Multisig "multisig",
    NullData "nulldata",
    WitnessV0KeyHash "witness_v0_keyhash",
    WitnessV0ScriptHash "witness_v0_scripthash",
    WitnessV1Taproot "witness_v1_taproot",
    Anchor "anchor",
    WitnessUnknown "witness_unknown",
    Nonstandard "nonstandard",
];

const BY_MWEB_TYPE: &[Column] =
    outputs_of![WitnessMwebPegin "witness_mweb_pegin", WitnessMwebHogAddr "witness_mweb_hogaddr"];

const _: () = assert!(BY_TYPE.len() + BY_MWEB_TYPE.len() == ScriptType::ALL.len());

pub(super) fn of(network: Option<Network>) -> Vec<Column> {
    let has_mweb = network.is_some_and(|network| network.format() == blkdat::Format::Mweb);
    [GENERAL, BY_TYPE, if has_mweb { BY_MWEB_TYPE } else { &[] }].concat()
}
