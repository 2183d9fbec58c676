//! The rows that several endpoints share. Their columns are those of the tables.

use blkdat::{BlockHash, Network, Script, Txid, Wtxid};
use serde::Serialize;

use super::{Amount, Time, values::hex};
use crate::store::{BlockEntry, Resolved};

/// How a script without an address of its own is named.
pub const SCRIPT_PREFIX: &str = "script:";

#[derive(Serialize)]
pub struct Rows<T> {
    pub rows: Vec<T>,
}

#[derive(Serialize)]
pub struct Page<T> {
    pub total: u64,
    pub offset: usize,
    pub rows: Vec<T>,
}

/// All null for a script that is unknown.
#[derive(Default, Serialize)]
pub struct ScriptColumns {
    pub script_pubkey: Option<String>,
    pub script_type: Option<&'static str>,
    pub address: Option<String>,
    pub account: Option<String>,
}

impl ScriptColumns {
    pub fn of(bytes: &[u8], network: Option<Network>) -> Self {
        let script = Script::new(bytes, network);
        let address = script.address().map(|address| String::from(&*address.to_text()));
        // A name's script shows its owner's address, but is an account of its own.
        let own_address = address.clone().filter(|_| script.name_operation().is_none());
        let account = || own_address.unwrap_or_else(|| format!("{SCRIPT_PREFIX}{}", hex(bytes)));
        Self {
            script_pubkey: Some(hex(bytes)),
            script_type: Some(script.kind().name()),
            account: (!script.is_unspendable()).then(account),
            address,
        }
    }
}

#[derive(Serialize)]
pub struct TransactionRow {
    height: Option<u32>,
    block_hash: Option<BlockHash>,
    time: Option<Time>,
    tx_index: Option<u32>,
    txid: Txid,
    wtxid: Wtxid,
    version: u32,
    lock_time: u32,
    size: usize,
    vsize: usize,
    weight: usize,
    is_coinbase: bool,
    input_count: usize,
    output_count: usize,
    input_value: Option<Amount>,
    output_value: Amount,
    fee: Option<Amount>,
}

impl TransactionRow {
    /// `place` is its block and its index there.
    pub fn new(resolved: &Resolved<'_>, txid: Txid, place: Option<(&BlockEntry, u32)>) -> Self {
        let (tx, (block, tx_index)) = (resolved.tx, place.unzip());
        let (input_value, output_value) = (resolved.spent(|_| true), tx.output_value());
        let fee = input_value.map(|spent| if tx.is_coinbase() { 0 } else { spent - output_value });
        Self {
            height: block.map(|block| block.height),
            block_hash: block.map(|block| block.hash),
            time: block.map(|block| Time::of(block.time)),
            tx_index,
            txid,
            wtxid: resolved.wtxid(txid),
            version: tx.version(),
            lock_time: tx.lock_time(),
            size: tx.size(),
            vsize: tx.vsize(),
            weight: tx.weight(),
            is_coinbase: tx.is_coinbase(),
            input_count: tx.input_count(),
            output_count: tx.output_count(),
            input_value: input_value.map(Amount),
            output_value: Amount(output_value),
            fee: fee.map(Amount),
        }
    }
}
