//! The columns of `inputs`.

use blkdat::OutPoint;

use super::{Column, Needs, fill::per_input, rows::InputRow, scripts};
use crate::builders::{Binaries, Builder, HashValues, Int32s, Int64s, Lists, Texts};

pub(super) fn columns() -> Vec<Column> {
    let own = [
        per_input("input_index", "The position in the transaction", |out: &mut Int32s, _, row| {
            out.push(row.index as i32);
        }),
        per_input(
            "spent_txid",
            "The transaction of the spent output; null for a coinbase",
            |out: &mut HashValues, _, row| match spent(row) {
                Some(outpoint) => out.push(outpoint.txid.as_bytes()),
                None => out.push_null(),
            },
        )
        .nullable(),
        per_input(
            "spent_output_index",
            "The spent output's position there; null for a coinbase",
            |out: &mut Int64s, _, row| {
                out.push_option(spent(row).map(|outpoint| outpoint.index.into()));
            },
        )
        .nullable(),
        per_input(
            "script_sig",
            "The unlocking script; in a coinbase, whatever the miner chose",
            |out: &mut Binaries, _, row| out.push(row.input.script_sig()),
        ),
        per_input("sequence", "The sequence number", |out: &mut Int64s, _, row| {
            out.push(row.input.sequence().into());
        }),
        per_input(
            "witness",
            "The witness stack, from the bottom; empty if there is none",
            |out: &mut Lists<Binaries>, _, row| {
                let witness = row.witness.expect("the column needs witnesses");
                out.push_with(|items| witness.items().for_each(|item| items.push(item)));
            },
        )
        .needs(Needs::WITNESSES),
        per_input(
            "spent_height",
            "The height of the spent output; also null where an old undo record lacks it",
            |out: &mut Int32s, _, row| out.push_height(row.coin.and_then(|coin| coin.height())),
        )
        .needs(Needs::SPENDS)
        .nullable(),
        per_input("value", "The spent output's amount", |out: &mut Int64s, _, row| {
            out.push_option(row.coin.map(|coin| coin.value()));
        })
        .needs(Needs::SPENDS)
        .nullable(),
        per_input(
            "script_sig_asm",
            "The unlocking script as Bitcoin Core's text; null for a coinbase",
            |out: &mut Texts, source, row| match spent(row) {
                Some(_) => {
                    out.push_ascii(|asm| {
                        source.script(row.input.script_sig()).write_input_asm(asm)
                    });
                }
                None => out.push_null(),
            },
        )
        .nullable()
        .on_request(),
    ];
    let of_spent_script = |column: Column| column.needs(Needs::SPENT_SCRIPTS).nullable();
    own.into_iter().chain(scripts::columns().map(of_spent_script)).collect()
}

#[inline]
fn spent(row: &InputRow<'_>) -> Option<OutPoint> {
    Some(row.input.outpoint()).filter(|&outpoint| row.tx_index > 0 || outpoint != OutPoint::NULL)
}
