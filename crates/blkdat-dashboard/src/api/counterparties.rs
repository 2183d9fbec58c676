//! Who paid an address and whom it paid, lately.

use std::{cmp::Reverse, collections::HashMap};

use blkdat::Network;
use serde::Serialize;

use super::{Amount, Answer, Request, addresses::script_of, rows::ScriptColumns};
use crate::store::{Resolved, State};

const MOST_TRANSACTIONS: usize = 50;

/// No further transaction is read once this many inputs and outputs have been.
const MOST_COINS: usize = 2_000;

#[derive(Default)]
struct Share {
    value: i128,
    transactions: usize,
    last: Option<usize>,
}

/// By script; `None` stands for newly mined coins.
#[derive(Default)]
struct Side(HashMap<Option<Vec<u8>>, Share>);

impl Side {
    fn add(&mut self, script: Option<&[u8]>, value: i128, transaction: usize) {
        let share = self.0.entry(script.map(Vec::from)).or_default();
        share.value += value;
        share.transactions += usize::from(share.last.replace(transaction) != Some(transaction));
    }

    fn rows(self, direction: &'static str, limit: usize, network: Option<Network>) -> Vec<Row> {
        let mut shares: Vec<_> = self.0.iter().collect();
        shares.sort_unstable_by_key(|&(script, share)| (Reverse(share.value), script));
        let rows = shares.into_iter().take(limit).map(|(script, share)| {
            let columns = script.as_ref().map(|script| ScriptColumns::of(script, network));
            let ScriptColumns { account, address, script_type, .. } = columns.unwrap_or_default();
            let (value, transaction_count) = (Amount(share.value), share.transactions);
            Row { direction, account, address, script_type, value, transaction_count }
        });
        rows.collect()
    }
}

#[derive(Serialize)]
struct Row {
    direction: &'static str,
    account: Option<String>,
    address: Option<String>,
    script_type: Option<&'static str>,
    value: Amount,
    transaction_count: usize,
}

#[derive(Serialize)]
struct Counterparties {
    transactions_read: usize,
    transaction_count: u64,
    rows: Vec<Row>,
}

/// A transaction with an unknown input adds nothing, since nobody's share of it is known.
fn share_out(resolved: &Resolved<'_>, own: &[u8], number: usize, [from, to]: &mut [Side; 2]) {
    let received = resolved.paid_to(own);
    if resolved.tx.is_coinbase() {
        return from.add(None, received, number);
    }
    let Some(total) = resolved.spent(|_| true).filter(|&total| total > 0) else { return };
    let (part, mut sent) = (|amount: i128, of: i128| amount.saturating_mul(of) / total, 0);
    for coin in resolved.coins().flatten() {
        let (script, value) = (coin.script_pubkey(), i128::from(coin.value()));
        if *script == *own {
            sent += value;
        } else if received > 0 {
            from.add(Some(&script), part(received, value), number);
        }
    }
    for output in resolved.tx.outputs().take_while(|_| sent > 0) {
        let script = output.script_pubkey();
        if script != own && !output.is_unspendable() {
            to.add(Some(script), part(output.value().into(), sent), number);
        }
    }
}

pub fn counterparties(state: &State, id: &str, request: &Request<'_>) -> Answer {
    let (limit, script) = (request.limit()?, script_of(state, id)?);
    let (transaction_count, positions) = state.newest(&script, 0, MOST_TRANSACTIONS)?;
    let (mut sides, mut transactions_read, mut coins) = <([Side; 2], usize, usize)>::default();
    for position in positions {
        let found = state.transaction(position)?;
        let resolved = found.body.parse()?;
        share_out(&resolved, &script, transactions_read, &mut sides);
        transactions_read += 1;
        coins += resolved.tx.input_count() + resolved.tx.output_count();
        if coins >= MOST_COINS {
            break;
        }
    }
    let sides = sides.into_iter().zip(["from", "to"]);
    let rows = sides.flat_map(|(side, name)| side.rows(name, limit, state.about.network)).collect();
    request.list("Counterparty", &Counterparties { transactions_read, transaction_count, rows })
}
