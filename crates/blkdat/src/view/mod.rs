//! Zero-copy views of the wire structures. Nothing here does I/O.
//!
//! A block or transaction is checked once, when it is parsed, and keeps the positions of its
//! parts; its accessors cannot fail.

mod aux_pow;
mod block;
mod error;
mod header;
mod input;
mod integrity;
mod opening;
mod output;
mod transaction;
pub(crate) mod wire;
mod witness;

pub use aux_pow::{AuxPow, MerkleBranch};
pub use block::Block;
pub use error::{ParseError, ParseErrorKind};
pub use header::Header;
pub use input::{Input, Inputs, OutPoint};
pub use integrity::IntegrityError;
pub(crate) use opening::Opening;
pub use output::{Output, Outputs};
pub(crate) use transaction::Layout;
pub use transaction::Transaction;
pub use witness::{Witness, WitnessItems, Witnesses};
