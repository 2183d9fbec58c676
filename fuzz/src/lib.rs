//! What the fuzz targets, and the program that writes their seeds, have in common.

pub mod memory;
#[path = "../../crates/blkdat/tests/core/views/oracle.rs"]
pub mod oracle;
pub mod story;
pub mod warc;

use blkdat::Network;

/// The networks that rust-bitcoin knows, with its name for each.
pub const SHARED_NETWORKS: [(Network, bitcoin::Network); 3] = [
    (Network::Bitcoin, bitcoin::Network::Bitcoin),
    (Network::Testnet3, bitcoin::Network::Testnet),
    (Network::Regtest, bitcoin::Network::Regtest),
];

/// Runs a check on a file that holds `bytes`, for readers that take only paths.
#[cfg(feature = "arrow")]
pub fn with_file<T>(bytes: &[u8], check: impl FnOnce(&std::path::Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.csv");
    std::fs::write(&path, bytes).unwrap();
    check(&path)
}
