//! Reads a Bitcoin node's `blk*.dat` files.

mod digest;
mod hash;
mod network;
mod view;

pub use digest::sha256d;
pub use hash::{BlockHash, MerkleRoot, ParseHashError, Txid, Wtxid};
pub use network::{Format, Magic, Network};
pub use view::{
    AuxPow, Block, Header, Input, Inputs, IntegrityError, MerkleBranch, OutPoint, Output, Outputs,
    ParseError, ParseErrorKind, Transaction, Witness, WitnessItems, Witnesses,
};
