//! Mined blocks, and the steps that make a hand-built one valid.

use bitcoin::{
    Amount, Block, BlockHash, OutPoint, ScriptBuf, Transaction, TxIn, TxOut, Witness,
    absolute::LockTime, consensus::serialize, hashes::Hash, transaction::Version,
};

/// An output, with what an undo record says about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Coin {
    /// The value and script.
    pub output: TxOut,
    /// The height of the block that made it.
    pub height: u32,
    /// Whether a coinbase made it.
    pub is_coinbase: bool,
}

/// A block, and what a node knows about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MinedBlock {
    /// The height.
    pub height: u32,
    /// The block.
    pub block: Block,
    /// For each transaction after the coinbase, the coin of each input.
    pub spent: Vec<Vec<Coin>>,
    /// Whether a node that stores it also writes its undo record. False for genesis.
    pub connected: bool,
}

impl MinedBlock {
    /// The block's hash.
    pub fn hash(&self) -> BlockHash {
        self.block.block_hash()
    }

    /// The serialised block, without a frame.
    pub fn bytes(&self) -> Vec<u8> {
        serialize(&self.block)
    }

    /// A copy that gets no undo record.
    pub fn unconnected(&self) -> Self {
        Self { connected: false, ..self.clone() }
    }
}

/// An output of so many satoshis.
pub fn output(satoshis: u64, script: impl Into<ScriptBuf>) -> TxOut {
    TxOut { value: Amount::from_sat(satoshis), script_pubkey: script.into() }
}

/// A version 2 transaction with empty unlocking scripts.
pub fn transaction(
    inputs: impl IntoIterator<Item = OutPoint>,
    outputs: impl IntoIterator<Item = TxOut>,
) -> Transaction {
    let input = |previous_output| TxIn { previous_output, ..TxIn::default() };
    Transaction {
        version: Version::TWO,
        lock_time: LockTime::ZERO,
        input: inputs.into_iter().map(input).collect(),
        output: outputs.into_iter().collect(),
    }
}

/// Gives the coinbase its witness and a last output that commits to all witnesses (BIP141).
pub fn commit_to_witnesses(block: &mut Block) {
    const RESERVED: [u8; 32] = [0; 32];
    let root = block.witness_root().expect("a block has a coinbase");
    let commitment = Block::compute_witness_commitment(&root, &RESERVED);
    let script = [&[0x6a, 0x24, 0xaa, 0x21, 0xa9, 0xed], &commitment.as_byte_array()[..]].concat();
    block.txdata[0].input[0].witness = Witness::from_slice(&[RESERVED]);
    block.txdata[0].output.push(output(0, script));
}

/// Sets the merkle root, and finds a nonce that meets the header's own target.
pub fn seal(block: &mut Block) {
    block.header.merkle_root = block.compute_merkle_root().expect("a block has a coinbase");
    let target = block.header.target();
    while !target.is_met_by(block.block_hash()) {
        block.header.nonce = block.header.nonce.wrapping_add(1);
    }
}
