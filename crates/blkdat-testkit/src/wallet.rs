//! Makes up transactions.

use std::{
    collections::{HashMap, VecDeque},
    ops::RangeInclusive,
    sync::atomic::{AtomicU64, Ordering},
};

use bitcoin::{
    Amount, OutPoint, Script, ScriptBuf, Sequence, Transaction, TxOut, absolute::LockTime,
};
use fastrand::Rng;

use crate::{
    ScriptKind,
    ledger::Ledger,
    output,
    scripts::{is_unspendable, scramble, scramble_pushes, unlock},
    transaction,
};

/// The percentage of outputs that pay a script already paid, roughly as on mainnet.
const REUSE: u8 = 45;
/// With fewer coins than this, imitations gain outputs, so that they do not use the coins up.
const AMPLE_COINS: usize = 50_000;

/// What random spends look like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mix {
    /// Small transactions that pay every [`ScriptKind`] equally often.
    #[default]
    Varied,
    /// Sizes and script types in roughly the proportions of recent mainnet blocks.
    Realistic,
}

impl Mix {
    fn count(self, rng: &mut Rng, percentages: [(u8, RangeInclusive<u32>); 4]) -> u32 {
        let range = if self == Self::Varied { 1..=3 } else { weighted(rng, percentages) };
        rng.u32(range)
    }

    fn script_kind(self, rng: &mut Rng) -> ScriptKind {
        use ScriptKind::*;
        match self {
            Self::Varied => ScriptKind::ALL[rng.usize(..ScriptKind::ALL.len())],
            Self::Realistic => weighted(
                rng,
                [
                    (42, WitnessKeyHash),
                    (20, Taproot),
                    (14, PubkeyHash),
                    (14, ScriptHash),
                    (5, WitnessScriptHash),
                    (5, NullData),
                ],
            ),
        }
    }
}

fn weighted<T, const N: usize>(rng: &mut Rng, percentages: [(u8, T); N]) -> T {
    let (roll, mut sum) = (rng.u8(..100), 0);
    let chosen = percentages.into_iter().find(|(share, _)| {
        sum += share;
        roll < sum
    });
    chosen.expect("the shares add up to 100").1
}

/// A generator whose clones each go their own way, so that forks mine different blocks.
pub(crate) struct Dice {
    pub rng: Rng,
    clones: AtomicU64,
}

impl Dice {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), clones: AtomicU64::new(0) }
    }
}

impl Clone for Dice {
    fn clone(&self) -> Self {
        Self::new(self.rng.clone().u64(..) ^ self.clones.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone)]
pub(crate) struct Wallet {
    pub dice: Dice,
    pub mix: Mix,
    /// Oldest first, roughly. Some may have been spent by the caller's own transactions.
    pub spendable: Vec<OutPoint>,
    /// Coinbase outputs, with the height from which they may be spent.
    pub immature: VecDeque<(u32, OutPoint)>,
    paid_by_kind: HashMap<ScriptKind, Vec<ScriptBuf>>,
    paid_by_length: HashMap<usize, Vec<ScriptBuf>>,
}

impl Wallet {
    pub fn new(seed: u64) -> Self {
        Self {
            dice: Dice::new(seed),
            mix: Mix::default(),
            spendable: Vec::new(),
            immature: VecDeque::new(),
            paid_by_kind: HashMap::new(),
            paid_by_length: HashMap::new(),
        }
    }

    pub fn mature(&mut self, height: u32) {
        while let Some((_, outpoint)) = self.immature.pop_front_if(|(from, _)| *from <= height) {
            self.spendable.push(outpoint);
        }
    }

    pub fn spendable_script(&mut self) -> ScriptBuf {
        loop {
            let script = self.script();
            if !is_unspendable(&script) {
                return script;
            }
        }
    }

    pub fn random_spend(&mut self, ledger: &Ledger) -> Transaction {
        let rng = &mut self.dice.rng;
        let inputs = self.mix.count(rng, [(75, 1..=1), (15, 2..=2), (8, 3..=8), (2, 10..=80)]);
        let outputs = self.mix.count(rng, [(10, 1..=1), (72, 2..=2), (16, 3..=8), (2, 10..=60)]);
        let outpoints = self.take_coins(inputs as usize, ledger);
        let outputs = (0..outputs).map(|_| output(u64::MAX, self.script()));
        let mut tx = transaction(outpoints, outputs);
        self.sign(&mut tx, ledger);
        self.share_out(&mut tx, ledger);
        tx
    }

    /// A transaction shaped like `shape`, with other coins, keys, signatures and amounts.
    pub fn imitate(&mut self, shape: &Transaction, ledger: &Ledger) -> Transaction {
        let mut tx = Transaction { lock_time: LockTime::ZERO, ..shape.clone() };
        let outpoints = self.take_coins(tx.input.len(), ledger);
        tx.input.truncate(outpoints.len());
        let rng = &mut self.dice.rng;
        for (input, outpoint) in tx.input.iter_mut().zip(outpoints) {
            input.previous_output = outpoint;
            if input.sequence.is_relative_lock_time() {
                input.sequence = Sequence::ENABLE_RBF_NO_LOCKTIME;
            }
            input.script_sig = scramble_pushes(&input.script_sig, rng);
            let mut items = input.witness.to_vec();
            items.iter_mut().for_each(|item| scramble(item, rng));
            input.witness = items.into();
        }
        let extra = if self.spendable.len() < AMPLE_COINS && rng.u8(..10) == 0 { 4 } else { 0 };
        for output in &mut tx.output {
            output.script_pubkey = self.script_like(&output.script_pubkey);
        }
        tx.output.extend((0..extra).map(|_| output(u64::MAX, self.spendable_script())));
        self.share_out(&mut tx, ledger);
        tx
    }

    /// A transaction that pays `outputs` from the largest coins, and then its change.
    pub fn pay(&mut self, outputs: Vec<TxOut>, ledger: &Ledger) -> Transaction {
        const FEE: u64 = 1_000;
        let needed = FEE + outputs.iter().map(|output| output.value.to_sat()).sum::<u64>();
        let value = |outpoint: &OutPoint| ledger.unspent[outpoint].output.value.to_sat();
        self.spendable.retain(|outpoint| ledger.unspent.contains_key(outpoint));
        self.spendable.sort_by_key(value);
        let (mut outpoints, mut funds) = (Vec::new(), 0);
        while funds < needed {
            let outpoint = self.spendable.pop().expect("enough coins to pay; mine more first");
            funds += value(&outpoint);
            outpoints.push(outpoint);
        }
        let mut tx = transaction(outpoints, outputs);
        tx.output.push(output(funds - needed, self.spendable_script()));
        self.sign(&mut tx, ledger);
        tx
    }

    /// At least one coin and at most half of all. Most are young, and some from this very block.
    pub fn take_coins(&mut self, wanted: usize, ledger: &Ledger) -> Vec<OutPoint> {
        let mut taken = Vec::new();
        while taken.is_empty() || taken.len() < wanted.min(self.spendable.len()) {
            let count = self.spendable.len();
            assert!(count > 0, "there is no coin to spend; mine a block first");
            let youngest = weighted(&mut self.dice.rng, [(10, 4), (50, 20_000), (40, count)]);
            let index = self.dice.rng.usize(count.saturating_sub(youngest)..count);
            let outpoint = self.spendable.swap_remove(index);
            if ledger.unspent.contains_key(&outpoint) {
                taken.push(outpoint);
            }
        }
        taken
    }

    fn sign(&mut self, tx: &mut Transaction, ledger: &Ledger) {
        for input in &mut tx.input {
            let script = &ledger.unspent[&input.previous_output].output.script_pubkey;
            unlock(input, script, &mut self.dice.rng);
        }
    }

    /// Divides the inputs' value among a fee and the outputs, whose own values are upper bounds.
    fn share_out(&mut self, tx: &mut Transaction, ledger: &Ledger) {
        let spendable = |output: &TxOut| !is_unspendable(&output.script_pubkey);
        let change = tx.output.iter().rposition(spendable).unwrap_or_else(|| {
            tx.output.push(output(0, self.spendable_script()));
            tx.output.len() - 1
        });
        let rng = &mut self.dice.rng;
        let coins = tx.input.iter().map(|input| &ledger.unspent[&input.previous_output]);
        let funds: u64 = coins.map(|coin| coin.output.value.to_sat()).sum();
        let mut left = funds - (tx.vsize() as u64 * rng.u64(1..40)).min(funds / 50);
        let share = left / tx.output.len() as u64;
        for output in &mut tx.output {
            let most = if spendable(output) { output.value.to_sat().min(share) } else { 0 };
            let value = rng.u64(most / 2..=most);
            // People pay round amounts, which undo records store differently.
            let unit = 10u64.pow(rng.u32(..=value.max(1).ilog10()) * u32::from(rng.bool()));
            output.value = Amount::from_sat(value / unit * unit);
            left -= output.value.to_sat();
        }
        tx.output[change].value += Amount::from_sat(left);
    }

    fn script(&mut self) -> ScriptBuf {
        let kind = self.mix.script_kind(&mut self.dice.rng);
        let paid = self.paid_by_kind.entry(kind).or_default();
        reuse_or(paid, &mut self.dice.rng, |rng| kind.random(rng))
    }

    fn script_like(&mut self, shape: &Script) -> ScriptBuf {
        if !(shape.is_p2pkh() || shape.is_p2sh() || shape.is_witness_program()) {
            return shape.into();
        }
        let paid = self.paid_by_length.entry(shape.len()).or_default();
        reuse_or(paid, &mut self.dice.rng, |rng| scramble_pushes(shape, rng))
    }
}

/// A few early scripts get most of the reuse, as exchanges do.
fn reuse_or(
    paid: &mut Vec<ScriptBuf>,
    rng: &mut Rng,
    fresh: impl FnOnce(&mut Rng) -> ScriptBuf,
) -> ScriptBuf {
    if !paid.is_empty() && rng.u8(..100) < REUSE {
        return paid[(0..4).fold(paid.len() - 1, |most, _| rng.usize(..=most))].clone();
    }
    let script = fresh(rng);
    paid.push(script.clone());
    script
}
