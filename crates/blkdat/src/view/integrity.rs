//! The hashes that tie a block's transactions to its header.

use super::{Block, Transaction};
use crate::{
    Txid, Wtxid,
    digest::{merkle_root, sha256d_each},
    sha256d,
};

/// `OP_RETURN`, a push of 36 bytes, and the tag of BIP141.
const COMMITMENT_PREFIX: [u8; 6] = [0x6a, 0x24, 0xaa, 0x21, 0xa9, 0xed];

/// A well-formed block whose contents are not those that were mined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IntegrityError {
    /// The txids do not give the header's merkle root.
    #[error("its transactions do not match its merkle root")]
    MerkleRoot,
    /// Transactions are repeated in a way that the merkle root cannot show (CVE-2012-2459).
    #[error("its merkle tree repeats transactions")]
    RepeatedTransactions,
    /// The wtxids do not give the coinbase's commitment.
    #[error("its witnesses do not match their commitment")]
    WitnessCommitment,
}

impl<B: AsRef<[u8]>> Block<B> {
    /// Computes every txid, and checks them against the header's merkle root.
    pub fn txids(&self) -> Result<Vec<Txid>, IntegrityError> {
        let leaves = sha256d_each(self.transactions().map(|tx| tx.txid_parts()));
        let txids = leaves.iter().copied().map(Txid::from_bytes).collect();
        let root = merkle_root(leaves).ok_or(IntegrityError::RepeatedTransactions)?;
        if root != *self.header().merkle_root().as_bytes() {
            return Err(IntegrityError::MerkleRoot);
        }
        Ok(txids)
    }

    /// Computes every wtxid, the coinbase's too.
    pub fn wtxids(&self) -> Vec<Wtxid> {
        let hashes = sha256d_each(self.transactions().map(|tx| tx.wtxid_parts()));
        hashes.into_iter().map(Wtxid::from_bytes).collect()
    }

    /// As [`wtxids`](Self::wtxids), given the block's txids: only transactions with witnesses are
    /// hashed again.
    pub fn wtxids_from(&self, txids: &[Txid]) -> Vec<Wtxid> {
        let witnessed: Vec<_> = self.transactions().filter(Transaction::has_witness).collect();
        let mut hashes = sha256d_each(witnessed.iter().map(Transaction::wtxid_parts)).into_iter();
        let wtxid = |(tx, txid): (Transaction<'_>, &Txid)| {
            let own = tx.has_witness().then(|| hashes.next()).flatten();
            Wtxid::from_bytes(own.unwrap_or(*txid.as_bytes()))
        };
        self.transactions().zip(txids).map(wtxid).collect()
    }

    /// The commitment to the witnesses that the coinbase carries, if any (BIP141).
    pub fn witness_commitment(&self) -> Option<&[u8; 32]> {
        let scripts = self.coinbase().outputs().map(|output| output.script_pubkey());
        scripts.filter_map(|script| script.strip_prefix(&COMMITMENT_PREFIX)?.first_chunk()).last()
    }

    /// Checks the witnesses against the coinbase's commitment.
    ///
    /// A block without witnesses passes: miners wrote commitments before they were binding.
    pub fn check_witnesses(&self) -> Result<(), IntegrityError> {
        if !self.transactions().any(|tx| tx.has_witness()) {
            return Ok(());
        }
        let mut leaves = sha256d_each(self.transactions().map(|tx| tx.wtxid_parts()));
        leaves[0] = [0; 32];
        let computed = merkle_root(leaves).zip(reserved_value(self.coinbase()));
        match (computed, self.witness_commitment()) {
            (Some((root, reserved)), Some(claimed)) if sha256d(&[&root, reserved]) == *claimed => {
                Ok(())
            }
            _ => Err(IntegrityError::WitnessCommitment),
        }
    }
}

/// The single 32-byte item of a coinbase's witness.
fn reserved_value(coinbase: Transaction<'_>) -> Option<&[u8; 32]> {
    let witness = coinbase.witnesses().next().filter(|witness| witness.len() == 1)?;
    witness.items().next()?.try_into().ok()
}
