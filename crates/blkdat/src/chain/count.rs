//! The totals of a chain.

use serde::Serialize;

use super::Chain;
use crate::{BlockRecord, Coverage, Result};

/// The totals of a chain. It serialises as the one flat object of `blkdat count --json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The number of blocks.
    pub blocks: u64,
    /// The number of transactions.
    pub transactions: u64,
    /// The number of inputs, those of coinbases included.
    pub inputs: u64,
    /// The number of outputs.
    pub outputs: u64,
    /// The bytes of the blocks.
    pub bytes: u64,
    /// The number of [`Chain::splits`].
    pub splits: u64,
    /// What was counted, and what was left out.
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Chain {
    /// Parses every block, on all threads, and counts what it holds.
    pub fn count(&self) -> Result<Count> {
        let add = |a: [u64; 4], b: [u64; 4]| std::array::from_fn(|index| a[index] + b[index]);
        let of = |block: BlockRecord| {
            [1, block.transaction_count(), block.input_count(), block.output_count()]
                .map(|n| n as u64)
        };
        let [blocks, transactions, inputs, outputs] =
            self.fold_blocks(|| [0; 4], |sums, block| add(sums, of(block)), add)?;
        let splits = self.splits().len() as u64;
        Ok(Count {
            blocks,
            transactions,
            inputs,
            outputs,
            bytes: self.size(),
            splits,
            coverage: self.coverage(),
        })
    }
}
