//! A transaction of the chain or the mempool, with its inputs and outputs.

use std::sync::Arc;

use blkdat::{OutPoint, Script, Transaction, Txid};
use serde::Serialize;

use super::{
    Amount, Answer, Failure, Request, Time,
    rows::{Page, ScriptColumns, TransactionRow},
    values::{Hex, text},
};
use crate::{
    Error,
    app::App,
    live::Pending,
    store::{BlockEntry, Body, Confirmed, Resolved},
};

pub enum Found {
    InBlock { found: Confirmed, block: Box<BlockEntry>, confirmations: u32 },
    InMempool(Arc<Pending>),
}

impl Found {
    fn body(&self) -> &Body {
        match self {
            Self::InBlock { found, .. } => &found.body,
            Self::InMempool(pending) => &pending.body,
        }
    }
}

pub fn find(app: &App, id: &str) -> Answer<(Txid, Found)> {
    let txid = id.parse().map_err(|_| Failure::bad("a txid is 64 hex digits"))?;
    let state = app.store.read();
    if let Some(found) = state.find_transaction(txid)? {
        let block = Box::new(state.block(found.position.height)?.ok_or(Error::Damaged)?);
        let confirmations = state.confirmations(block.height);
        return Ok((txid, Found::InBlock { found, block, confirmations }));
    }
    let pending = app.live.as_ref().and_then(|live| live.pending(txid)).ok_or_else(|| {
        let (heights, mempool) =
            (state.heights(), app.live.as_ref().map_or("", |_| " or the mempool"));
        Failure::absent(format_args!("transaction {txid} is not in {heights}{mempool}"))
    })?;
    Ok((txid, Found::InMempool(pending)))
}

pub fn coinbase_text(tx: Transaction<'_>) -> Option<String> {
    tx.inputs().next().filter(|_| tx.is_coinbase()).map(|input| text(input.script_sig()))
}

#[derive(Serialize)]
struct Input<'a> {
    input_index: usize,
    spent_txid: Option<Txid>,
    spent_output_index: Option<u32>,
    script_sig: Hex<'a>,
    sequence: u32,
    witness: Vec<Hex<'a>>,
    spent_height: Option<u32>,
    value: Option<Amount>,
    #[serde(flatten)]
    script: ScriptColumns,
}

#[derive(Serialize)]
struct Output {
    output_index: usize,
    value: Amount,
    #[serde(flatten)]
    script: ScriptColumns,
    text: Option<String>,
    name_operation: Option<&'static str>,
    name: Option<String>,
    name_value: Option<String>,
}

fn input_rows<'a>(resolved: &Resolved<'a>, offset: usize, limit: usize) -> Vec<Input<'a>> {
    let tx = resolved.tx;
    let all = tx.inputs().zip(tx.witnesses()).zip(resolved.coins()).enumerate();
    let rows = all.skip(offset).take(limit).map(|(input_index, ((input, witness), coin))| {
        let spent: Option<OutPoint> = (!tx.is_coinbase()).then(|| input.outpoint());
        let script = coin.map(|coin| ScriptColumns::of(&coin.script_pubkey(), resolved.network));
        Input {
            input_index,
            spent_txid: spent.map(|spent| spent.txid),
            spent_output_index: spent.map(|spent| spent.index),
            script_sig: Hex(input.script_sig()),
            sequence: input.sequence(),
            witness: witness.items().map(Hex).collect(),
            spent_height: coin.and_then(|coin| coin.height()),
            value: coin.map(|coin| coin.value().into()),
            script: script.unwrap_or_default(),
        }
    });
    rows.collect()
}

fn output_rows(resolved: &Resolved<'_>, offset: usize, limit: usize) -> Vec<Output> {
    let wanted = resolved.tx.outputs().enumerate().skip(offset).take(limit);
    let rows = wanted.map(|(output_index, output)| {
        let script = Script::new(output.script_pubkey(), resolved.network);
        let name = script.name_operation();
        Output {
            output_index,
            value: output.value().into(),
            script: ScriptColumns::of(output.script_pubkey(), resolved.network),
            text: script.null_data().as_deref().map(text),
            name_operation: name.as_ref().map(|operation| operation.operation()),
            name: name.as_ref().and_then(|operation| operation.name()).map(text),
            name_value: name.as_ref().and_then(|operation| operation.value()).map(text),
        }
    });
    rows.collect()
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(flatten)]
    row: TransactionRow,
    confirmations: u32,
    first_seen: Option<Time>,
    coinbase_text: Option<String>,
    inputs: Vec<Input<'a>>,
    outputs: Vec<Output>,
}

pub fn transaction(app: &App, id: &str, request: &Request<'_>) -> Answer {
    let (limit, (txid, found)) = (request.limit()?, find(app, id)?);
    let (place, confirmations, first_seen) = match &found {
        Found::InBlock { found, block, confirmations } => {
            (Some((&**block, found.position.index)), *confirmations, None)
        }
        Found::InMempool(pending) => (None, 0, Some(Time::of_micros(pending.first_seen))),
    };
    let resolved = found.body().parse()?;
    request.json(&Details {
        row: TransactionRow::new(&resolved, txid, place),
        confirmations,
        first_seen,
        coinbase_text: coinbase_text(resolved.tx),
        inputs: input_rows(&resolved, 0, limit),
        outputs: output_rows(&resolved, 0, limit),
    })
}

pub fn inputs(app: &App, id: &str, request: &Request<'_>) -> Answer {
    let (offset, limit, (_, found)) = (request.offset()?, request.limit()?, find(app, id)?);
    let resolved = found.body().parse()?;
    let (total, rows) = (resolved.tx.input_count() as u64, input_rows(&resolved, offset, limit));
    request.list("Input", &Page { total, offset, rows })
}

pub fn outputs(app: &App, id: &str, request: &Request<'_>) -> Answer {
    let (offset, limit, (_, found)) = (request.offset()?, request.limit()?, find(app, id)?);
    let resolved = found.body().parse()?;
    let (total, rows) = (resolved.tx.output_count() as u64, output_rows(&resolved, offset, limit));
    request.list("Output", &Page { total, offset, rows })
}
