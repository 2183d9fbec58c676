//! An address's totals and history.

use blkdat::{Address, Script, Txid};
use serde::Serialize;

use super::{
    Amount, Answer, Failure, Request, Time,
    rows::{Page, SCRIPT_PREFIX, ScriptColumns},
    status::no_totals,
};
use crate::{
    Result,
    store::{Account, State, keys},
};

/// The script that an address, or `script:` and hex, stands for.
pub fn script_of(state: &State, id: &str) -> Answer<Vec<u8>> {
    let script = match (id.strip_prefix(SCRIPT_PREFIX), state.about.network) {
        (Some(digits), _) => const_hex::decode(digits)
            .map_err(|error| Failure::bad(format_args!("the script is not hex: {error}")))?,
        (None, Some(network)) => Address::parse(id, network)
            .map_err(|error| Failure::bad(format_args!("not an address of {network}: {error}")))?
            .script_pubkey()
            .to_vec(),
        (None, None) => {
            return Err(Failure::bad(
                "the network is unknown, and so are its addresses; name it with --network",
            ));
        }
    };
    match Script::new(&script, None).is_unspendable() {
        true => Err(Failure::bad("the script cannot be spent, so it has no account")),
        false => Ok(script),
    }
}

#[derive(Serialize)]
pub struct Balance {
    #[serde(flatten)]
    script: ScriptColumns,
    received: Option<Amount>,
    sent: Option<Amount>,
    balance: Option<Amount>,
    utxo_count: Option<i64>,
    first_height: Option<u32>,
    last_height: Option<u32>,
}

impl Balance {
    pub fn new(state: &State, script: &[u8], account: &Account) -> Result<Self> {
        let totals = state.has_totals().then_some(account.totals);
        let first = state.history(&keys::account(script), account, 0..1)?.pop();
        Ok(Self {
            script: ScriptColumns::of(script, state.about.network),
            received: totals.map(|totals| Amount(totals.received)),
            sent: totals.map(|totals| Amount(totals.received - totals.balance)),
            balance: totals.map(|totals| Amount(totals.balance)),
            utxo_count: totals.map(|totals| totals.utxo_count),
            first_height: totals.and(first).map(|first| first.height),
            last_height: totals.and(account.tail.last()).map(|last| last.height),
        })
    }
}

#[derive(Serialize)]
struct Details {
    #[serde(flatten)]
    row: Balance,
    transaction_count: u64,
    note: Option<String>,
}

pub fn address(state: &State, id: &str, request: &Request<'_>) -> Answer {
    let script = script_of(state, id)?;
    let account = state.account(&keys::account(&script))?;
    let row = Balance::new(state, &script, &account)?;
    request.json(&Details { row, transaction_count: account.count, note: no_totals(state) })
}

#[derive(Serialize)]
struct HistoryRow {
    height: u32,
    time: Time,
    txid: Txid,
    received: Amount,
    sent: Option<Amount>,
}

pub fn history(state: &State, id: &str, request: &Request<'_>) -> Answer {
    let (offset, limit, script) = (request.offset()?, request.limit()?, script_of(state, id)?);
    let (total, positions) = state.newest(&script, offset, limit)?;
    let row = |position| {
        let found = state.transaction(position)?;
        let resolved = found.body.parse()?;
        Ok(HistoryRow {
            height: found.position.height,
            time: Time::of(found.time),
            txid: found.txid()?,
            received: Amount(resolved.paid_to(&script)),
            sent: resolved.spent(|coin| *coin.script_pubkey() == *script).map(Amount),
        })
    };
    let rows = positions.into_iter().map(row).collect::<Result<_>>()?;
    request.list("HistoryRow", &Page { total, offset, rows })
}
