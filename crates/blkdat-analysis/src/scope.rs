//! The blocks that a job covers.

use std::collections::HashMap;

use blkdat::{Chain, Error};

/// For a job that adds blocks up, where a stale one or another network's would spoil the sums.
pub fn require_one_best_chain(chain: &Chain, job: &str) -> blkdat::Result<()> {
    if chain.options().all_blocks {
        let reason = format!("{job} is made of the best chain alone");
        return Err(Error::invalid("all_blocks", true, reason));
    }
    if chain.networks().len() > 1 {
        let magics: Vec<_> = chain.networks().iter().map(|(magic, _)| magic.to_string()).collect();
        let reason = format!("{job} is made of one network alone");
        return Err(Error::invalid("magic", magics.join(","), reason));
    }
    Ok(())
}

/// The `network`, and the `ranges` of heights as JSON, for a schema.
pub(crate) fn coverage_metadata(chain: &Chain) -> HashMap<String, String> {
    let coverage = chain.coverage();
    let ranges = serde_json::to_string(&coverage.ranges).expect("numbers always serialise");
    [("network".into(), coverage.network), ("ranges".into(), ranges)].into()
}
