//! A growing regtest chain.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
};

use bitcoin::{Network, OutPoint, ScriptBuf, block::Header, constants::genesis_block};

use crate::{Balance, Coin, Draft, MinedBlock, Mix, Totals, ledger::Ledger, wallet::Wallet};

/// A regtest chain, from genesis. Clone it to fork: each clone goes on to mine different blocks.
#[derive(Clone)]
pub struct Chain {
    pub(crate) blocks: Vec<MinedBlock>,
    pub(crate) header: Header,
    pub(crate) height: u32,
    pub(crate) maturity: u32,
    pub(crate) ledger: Ledger,
    pub(crate) wallet: Wallet,
}

impl Chain {
    /// The genesis block alone.
    pub fn new(seed: u64) -> Self {
        let block = genesis_block(Network::Regtest);
        let mut ledger = Ledger::default();
        ledger.apply(&block.txdata[0], 0);
        Self {
            header: block.header,
            blocks: vec![MinedBlock { height: 0, block, spent: Vec::new(), connected: false }],
            height: 0,
            maturity: 1,
            ledger,
            wallet: Wallet::new(seed),
        }
    }

    /// A chain up to `tip_height`, with up to four random spends in each block from height 2.
    pub fn sample(seed: u64, tip_height: u32) -> Self {
        let mut chain = Self::new(seed);
        for height in 1..=tip_height {
            let spends = if height == 1 { 0 } else { chain.wallet.dice.rng.usize(..=4) };
            chain.mine_spends(spends);
        }
        chain
    }

    /// Sets how many blocks a coinbase waits to be spent. The default is 1; consensus asks 100.
    pub fn with_maturity(self, maturity: u32) -> Self {
        Self { maturity, ..self }
    }

    /// Sets what random spends look like.
    pub fn with_mix(mut self, mix: Mix) -> Self {
        self.wallet.mix = mix;
        self
    }

    /// Starts a block whose contents the caller chooses.
    pub fn next_block(&mut self) -> Draft<'_> {
        Draft::new(self)
    }

    /// Mines blocks that hold only a coinbase, and gives them.
    pub fn mine_empty(&mut self, blocks: usize) -> &[MinedBlock] {
        for _ in 0..blocks {
            self.next_block().mine();
        }
        &self.blocks[self.blocks.len() - blocks..]
    }

    /// Mines one block with so many random spends. The first coin comes from block 1.
    pub fn mine_spends(&mut self, spends: usize) -> &MinedBlock {
        self.next_block().spends(spends).mine()
    }

    /// Sets a coin aside for a transaction of the caller's.
    pub fn take_coin(&mut self) -> (OutPoint, Coin) {
        self.wallet.mature(self.height + 1);
        let outpoint = self.wallet.take_coins(1, &self.ledger)[0];
        (outpoint, self.ledger.unspent[&outpoint].clone())
    }

    /// Hands over the blocks and forgets them, so that a chain can outgrow memory.
    pub fn take_blocks(&mut self) -> Vec<MinedBlock> {
        mem::take(&mut self.blocks)
    }

    /// Every block, indexed by height. Panics after [`take_blocks`](Self::take_blocks).
    pub fn blocks(&self) -> &[MinedBlock] {
        assert_eq!(self.blocks.len(), self.height as usize + 1, "some blocks were taken");
        &self.blocks
    }

    /// The block at a height.
    pub fn block(&self, height: u32) -> &MinedBlock {
        &self.blocks()[height as usize]
    }

    /// The last block.
    pub fn tip(&self) -> &MinedBlock {
        self.block(self.height)
    }

    /// The height of the last block.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The true totals.
    pub fn totals(&self) -> Totals {
        self.ledger.totals(self.height, self.header.block_hash())
    }

    /// The unspent set.
    pub fn utxos(&self) -> &HashMap<OutPoint, Coin> {
        &self.ledger.unspent
    }

    /// The history of every spendable script ever paid.
    pub fn balances(&self) -> BTreeMap<ScriptBuf, Balance> {
        self.ledger.balances(self.blocks())
    }
}
