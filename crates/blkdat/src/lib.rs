//! Reads a Bitcoin node's `blk*.dat` files.

mod address;
mod coin;
mod digest;
mod hash;
mod network;
mod script;
mod subsidy;
mod view;

pub use address::{Address, AddressText, ParseAddressError};
pub use coin::{BlockUndo, Coin, Coins, write_coin, write_count, write_unknown_coin};
pub use digest::sha256d;
pub use hash::{BlockHash, MerkleRoot, ParseHashError, Txid, Wtxid};
pub use network::{Format, Magic, Network};
pub use script::{NameOperation, Script, ScriptBytes, ScriptType};
pub use view::{
    AuxPow, Block, Header, Input, Inputs, IntegrityError, MerkleBranch, OutPoint, Output, Outputs,
    ParseError, ParseErrorKind, Transaction, Witness, WitnessItems, Witnesses,
};
