//! A block in the making.

use bitcoin::{
    Block, CompactTarget, OutPoint, Transaction, TxOut,
    block::{Header, Version},
    script::Builder,
};

use crate::{
    Chain, Coin, MinedBlock, commit_to_witnesses, output, scripts::is_unspendable, seal,
    transaction,
};

const FIRST_TIME: u32 = 1_600_000_000;
const REGTEST_BITS: u32 = 0x207f_ffff;
const HALVING_INTERVAL: u32 = 150;

/// The next block of a [`Chain`]. Transactions go in the order of the calls.
///
/// Random spends leave alone the outputs that the caller gave, so their balances stay known.
#[must_use = "the chain is inconsistent until the block is mined"]
pub struct Draft<'a> {
    chain: &'a mut Chain,
    height: u32,
    header: Header,
    coinbase: Option<Transaction>,
    transactions: Vec<Transaction>,
    spent: Vec<Vec<Coin>>,
    fees: u128,
    weight: u64,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(chain: &'a mut Chain) -> Self {
        let height = chain.height + 1;
        chain.wallet.mature(height);
        let previous_time = if height == 1 { FIRST_TIME } else { chain.header.time };
        let header = Header {
            version: Version::NO_SOFT_FORK_SIGNALLING,
            prev_blockhash: chain.header.block_hash(),
            time: previous_time.saturating_add(chain.wallet.dice.rng.u32(1..1200)),
            bits: CompactTarget::from_consensus(REGTEST_BITS),
            nonce: 0,
            ..chain.header
        };
        let (transactions, spent) = (Vec::new(), Vec::new());
        Self { chain, height, header, coinbase: None, transactions, spent, fees: 0, weight: 0 }
    }

    /// Sets the time. The default is some ten minutes after the parent's.
    pub fn time(mut self, time: u32) -> Self {
        self.header.time = time;
        self
    }

    /// Sets the version.
    pub fn version(mut self, version: i32) -> Self {
        self.header.version = Version::from_consensus(version);
        self
    }

    /// Sets the target, which is then really met: `0x2000_ffff` is 128 times the default work.
    pub fn bits(mut self, bits: u32) -> Self {
        self.header.bits = CompactTarget::from_consensus(bits);
        self
    }

    /// Sets the coinbase. It is changed only to commit to witnesses, if the block has any.
    pub fn coinbase(mut self, coinbase: Transaction) -> Self {
        assert!(coinbase.is_coinbase(), "a coinbase has the one input `OutPoint::null()`");
        self.coinbase = Some(coinbase);
        self
    }

    /// Adds random spends.
    pub fn spends(mut self, count: usize) -> Self {
        for _ in 0..count {
            let tx = self.chain.wallet.random_spend(&self.chain.ledger);
            self.add(tx, 0);
        }
        self
    }

    /// Adds a spend shaped like `shape`, with other coins, keys, signatures and amounts.
    pub fn imitation(mut self, shape: &Transaction) -> Self {
        let tx = self.chain.wallet.imitate(shape, &self.chain.ledger);
        self.add(tx, 0);
        self
    }

    /// Adds a transaction with these outputs, followed by its change.
    pub fn pay(mut self, outputs: impl IntoIterator<Item = TxOut>) -> Self {
        let tx = self.chain.wallet.pay(outputs.into_iter().collect(), &self.chain.ledger);
        let change = tx.output.len() - 1;
        self.add(tx, change);
        self
    }

    /// Adds a transaction as it is. It must spend unspent coins: see [`Chain::take_coin`].
    pub fn transaction(mut self, tx: Transaction) -> Self {
        self.add(tx, usize::MAX);
        self
    }

    /// The weight of the transactions so far. No limit is enforced.
    pub fn weight(&self) -> u64 {
        self.weight
    }

    /// Mines the block, which becomes the tip.
    pub fn mine(mut self) -> &'a MinedBlock {
        let own_coinbase = self.coinbase.is_none();
        let coinbase = self.coinbase.take().unwrap_or_else(|| self.default_coinbase());
        let Self { chain, height, header, transactions: mut txdata, spent, .. } = self;
        txdata.insert(0, coinbase);
        let mut block = Block { header, txdata };
        let mut inputs = block.txdata.iter().flat_map(|tx| &tx.input);
        if own_coinbase || inputs.any(|input| !input.witness.is_empty()) {
            commit_to_witnesses(&mut block);
        }
        seal(&mut block);

        let (txid, ..) = chain.ledger.apply(&block.txdata[0], height);
        if own_coinbase {
            chain.wallet.immature.push_back((height + chain.maturity, OutPoint { txid, vout: 0 }));
        }
        (chain.height, chain.header) = (height, block.header);
        chain.blocks.push_mut(MinedBlock { height, block, spent, connected: true })
    }

    /// Random spends may use the outputs from `first_own_output` on.
    fn add(&mut self, tx: Transaction, first_own_output: usize) {
        let (txid, coins, fee) = self.chain.ledger.apply(&tx, self.height);
        for (vout, output) in (0..).zip(&tx.output).skip(first_own_output) {
            if !is_unspendable(&output.script_pubkey) {
                self.chain.wallet.spendable.push(OutPoint { txid, vout });
            }
        }
        self.fees += fee;
        self.weight += tx.weight().to_wu();
        self.spent.push(coins);
        self.transactions.push(tx);
    }

    fn default_coinbase(&mut self) -> Transaction {
        let subsidy = 5_000_000_000u64.checked_shr(self.height / HALVING_INTERVAL).unwrap_or(0);
        let reward =
            u64::try_from(u128::from(subsidy) + self.fees).expect("the fees fit an output");
        let wallet = &mut self.chain.wallet;
        let mut tx = transaction([OutPoint::null()], [output(reward, wallet.spendable_script())]);
        let extra_nonce = wallet.dice.rng.u64(..).to_le_bytes();
        let script = Builder::new().push_int(self.height.into()).push_slice(extra_nonce);
        tx.input[0].script_sig = script.into_script();
        tx
    }
}
