//! The columns of `transactions`.

use blkdat::Transaction;

use super::{
    Column, Needs,
    fill::{Shared, per_transaction, same_in_transaction, transaction_sum},
    inputs,
    nested::rows_of,
    outputs, place,
};
use crate::{
    Table,
    builders::{Binaries, Booleans, HashValues, Int64s},
};

pub(super) fn columns() -> Vec<Column> {
    vec![
        place::tx_index(),
        place::txid(),
        same_in_transaction(
            "wtxid",
            "The id that covers the witnesses; the txid where there are none",
            |out: &mut HashValues, source, index| out.push(source.wtxids[index].as_bytes()),
        )
        .needs(Needs::WTXIDS),
        number("version", "The version, unsigned", |tx| tx.version().into()),
        number("lock_time", "The height or time before which it could not be mined", |tx| {
            tx.lock_time().into()
        }),
        number("size", "Bytes as stored", |tx| tx.size() as i64),
        number("vsize", "Virtual bytes: a quarter of the weight, rounded up", |tx| {
            tx.vsize() as i64
        }),
        number("weight", "Weight units (BIP141)", |tx| tx.weight() as i64),
        per_transaction("is_coinbase", "Whether it mints coins", |out: &mut Booleans, tx| {
            out.push(tx.is_coinbase());
        }),
        number("input_count", "Inputs; 1 for a coinbase", |tx| tx.input_count() as i64),
        number("output_count", "Outputs", |tx| tx.output_count() as i64),
        transaction_sum(
            "input_value",
            "The sum of the spent outputs; 0 for a coinbase, null if one is unknown",
            |source, index| source.spends().input_value(index).map(i128::from),
        )
        .needs(Needs::SPENDS)
        .nullable(),
        transaction_sum("output_value", "The sum of the outputs", |source, index| {
            Some(source.transaction(index).output_value())
        }),
        transaction_sum(
            "fee",
            "Input value minus output value; 0 for a coinbase, null if a spent output is unknown",
            |source, index| source.spends().fee(index),
        )
        .needs(Needs::SPENDS)
        .nullable(),
        same_in_transaction(
            "key",
            "hadoopcryptoledger's key: the txid in stored order",
            |out: &mut Binaries, source, index| out.push(source.txids[index].as_bytes()),
        )
        .needs(Needs::TXIDS)
        .on_request(),
        rows_of(
            Table::Inputs,
            "The inputs, with that table's columns input_index to address",
            inputs::columns(),
        ),
        rows_of(
            Table::Outputs,
            "The outputs, with that table's columns output_index to address",
            outputs::columns(),
        ),
    ]
}

fn number(
    name: &'static str,
    description: &'static str,
    number: impl Fn(Transaction<'_>) -> i64 + Shared,
) -> Column {
    per_transaction(name, description, move |out: &mut Int64s, tx| out.push(number(tx)))
}
