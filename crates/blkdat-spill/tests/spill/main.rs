//! The spill against a map in memory, and derived spent outputs against true ones.

mod grouping;
mod spent_outputs;

use blkdat::Options;
use tempfile::TempDir;

/// Options that write nowhere but in the directory.
fn options(memory_limit: u64) -> (Options, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let options = Options::new().cache_dir(dir.path().join("cache")).threads(3);
    (options.temp_dir(dir.path().join("spill")).memory_limit(memory_limit), dir)
}
