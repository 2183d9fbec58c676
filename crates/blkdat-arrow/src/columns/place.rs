//! The columns that say where a row is from, which the tables share.

use super::{
    Column, Needs, Presence,
    fill::{same_in_block, same_in_transaction},
};
use crate::{
    Table,
    builders::{Booleans, HashValues, Int32s, Texts, Times},
};

/// Those that lead a table.
pub(super) fn before(table: Table) -> Vec<Column> {
    let mut columns = vec![
        same_in_block(
            "height",
            "The block's height; null if neither its ancestors nor BIP34 give it",
            |out: &mut Int32s, source| out.push_height(source.info.height),
        )
        .nullable(),
        same_in_block("block_hash", "The block's hash", |out: &mut HashValues, source| {
            out.push(source.info.hash.as_bytes());
        }),
    ];
    match table {
        Table::Blocks | Table::RawBlocks => {}
        Table::Transactions => columns.push(time()),
        Table::Inputs | Table::Outputs => columns.extend([time(), tx_index(), txid()]),
    }
    columns
}

/// Those that options add.
pub(super) fn after() -> Vec<Column> {
    vec![
        same_in_block(
            "in_best_chain",
            "False for a stale block, and for each further copy of a block",
            |out: &mut Booleans, source| out.push(source.info.in_best_chain),
        )
        .present(Presence::WithAllBlocks),
        same_in_block(
            "network",
            "The name of the block's network, or its magic in hex if that is unknown",
            |out: &mut Texts, source| match source.info.network {
                Some(network) => out.push(network.name()),
                None => out.push(&source.info.magic.to_string()),
            },
        )
        .present(Presence::WithSeveralNetworks),
    ]
}

pub(super) fn time() -> Column {
    same_in_block(
        "time",
        "The time in the block's header, which can be earlier than its parent's",
        |out: &mut Times, source| out.push_seconds(Some(source.info.time)),
    )
}

pub(super) fn tx_index() -> Column {
    same_in_transaction(
        "tx_index",
        "The transaction's position in its block; 0 is the coinbase",
        |out: &mut Int32s, _, index| out.push(index as i32),
    )
}

pub(super) fn txid() -> Column {
    same_in_transaction(
        "txid",
        "The transaction's id, checked against the block's merkle root",
        |out: &mut HashValues, source, index| out.push(source.txids[index].as_bytes()),
    )
    .needs(Needs::TXIDS)
}
