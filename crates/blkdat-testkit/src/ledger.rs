//! The unspent set, and the figures that a reader of the chain must arrive at.

use std::collections::{BTreeMap, HashMap};

use bitcoin::{BlockHash, OutPoint, Script, ScriptBuf, Transaction, Txid};
use serde::Serialize;

use crate::{Coin, MinedBlock, scripts::is_unspendable};

/// The true totals of a chain, genesis included. Amounts are satoshis.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// The number of blocks.
    pub blocks: u64,
    /// The number of transactions.
    pub transactions: u64,
    /// The number of inputs, those of coinbases too.
    pub inputs: u64,
    /// The number of outputs.
    pub outputs: u64,
    /// The value of all outputs.
    pub output_value: u128,
    /// All fees.
    pub fees: u128,
    /// The size of the unspent set.
    pub utxos: u64,
    /// The value of the unspent set.
    pub utxo_value: u128,
    /// The number of scripts with a balance above zero.
    pub funded_scripts: u64,
    /// The largest balance of one script.
    pub largest_balance: u128,
    /// The height of the last block.
    pub tip_height: u32,
    /// The hash of the last block, as explorers display it.
    pub tip: String,
}

impl Totals {
    /// The text of an `expected.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("numbers and a string") + "\n"
    }
}

/// The history of one script. Genesis and overwritten coinbases (BIP30) were never received.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Balance {
    /// The satoshis paid to it.
    pub received: u128,
    /// The satoshis spent from it.
    pub sent: u128,
    /// The satoshis left.
    pub balance: u128,
    /// The number of its unspent outputs.
    pub utxo_count: u64,
    /// The height of the first payment.
    pub first_height: u32,
    /// The height of the last payment or spend.
    pub last_height: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    pub unspent: HashMap<OutPoint, Coin>,
    running: Totals,
}

impl Ledger {
    /// Spends a transaction's inputs and adds its outputs. Gives its txid, coins and fee.
    pub fn apply(&mut self, tx: &Transaction, height: u32) -> (Txid, Vec<Coin>, u128) {
        let is_coinbase = tx.is_coinbase();
        let paid: u128 = tx.output.iter().map(|output| u128::from(output.value.to_sat())).sum();
        let (mut coins, mut fee) = (Vec::new(), 0);
        if !is_coinbase {
            coins.extend(tx.input.iter().map(|input| {
                let coin = self.unspent.remove(&input.previous_output);
                coin.unwrap_or_else(|| panic!("{} is not unspent", input.previous_output))
            }));
            let funds: u128 = coins.iter().map(value).sum();
            fee = funds.checked_sub(paid).expect("a transaction pays no more than it spends");
        }
        self.running.transactions += 1;
        self.running.inputs += tx.input.len() as u64;
        self.running.outputs += tx.output.len() as u64;
        self.running.output_value += paid;
        self.running.fees += fee;

        let txid = tx.compute_txid();
        for (vout, output) in (0..).zip(&tx.output) {
            if height > 0 && !is_unspendable(&output.script_pubkey) {
                let coin = Coin { output: output.clone(), height, is_coinbase };
                self.unspent.insert(OutPoint { txid, vout }, coin);
            }
        }
        (txid, coins, fee)
    }

    pub fn totals(&self, tip_height: u32, tip: BlockHash) -> Totals {
        let mut balances = HashMap::<&Script, u128>::new();
        for coin in self.unspent.values().filter(|coin| value(coin) > 0) {
            *balances.entry(&coin.output.script_pubkey).or_default() += value(coin);
        }
        Totals {
            blocks: u64::from(tip_height) + 1,
            utxos: self.unspent.len() as u64,
            utxo_value: balances.values().sum(),
            funded_scripts: balances.len() as u64,
            largest_balance: balances.values().copied().max().unwrap_or(0),
            tip_height,
            tip: tip.to_string(),
            ..self.running
        }
    }

    /// Every coin that was ever received is either spent in `blocks` or still unspent.
    pub fn balances(&self, blocks: &[MinedBlock]) -> BTreeMap<ScriptBuf, Balance> {
        let spent = blocks
            .iter()
            .flat_map(|block| block.spent.iter().flatten().map(|coin| (coin, Some(block.height))));
        let mut balances = BTreeMap::new();
        for (coin, spent_at) in spent.chain(self.unspent.values().map(|coin| (coin, None))) {
            let entry = balances
                .entry(coin.output.script_pubkey.clone())
                .or_insert(Balance { first_height: coin.height, ..Balance::default() });
            entry.received += value(coin);
            entry.first_height = entry.first_height.min(coin.height);
            entry.last_height = entry.last_height.max(spent_at.unwrap_or(coin.height));
            if spent_at.is_some() {
                entry.sent += value(coin);
            } else {
                entry.balance += value(coin);
                entry.utxo_count += 1;
            }
        }
        balances
    }
}

fn value(coin: &Coin) -> u128 {
    coin.output.value.to_sat().into()
}
