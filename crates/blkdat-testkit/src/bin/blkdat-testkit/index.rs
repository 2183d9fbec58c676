//! The node's LevelDB block index, which blkdat never reads but some other parsers do.

use std::path::Path;

use bitcoin::{consensus::serialize, hashes::Hash};
use blkdat_testkit::{Layout, MinedBlock, put_varint};

use crate::Result;

const CLIENT_VERSION: u64 = 259_900;
const SCRIPTS_VALID: u64 = 5;
const HAS_DATA: u64 = 8;
const HAS_UNDO: u64 = 16;

/// Writes one chain's blocks, given from genesis in order, and `index` beside them.
pub fn write_with_index(
    layout: Layout,
    out: &Path,
    blocks: impl Iterator<Item = MinedBlock>,
) -> Result {
    let mut by_height = Vec::new();
    let note = |mined: &MinedBlock| by_height.push((mined.block.header, mined.block.txdata.len()));
    let dir = layout.write(out, blocks.inspect(note));

    let mut index = rusty_leveldb::DB::open(out.join("index"), Default::default())?;
    for record in dir.records() {
        let (header, transactions) = by_height[record.height as usize];
        let status = SCRIPTS_VALID | HAS_DATA | record.undo.as_ref().map_or(0, |_| HAS_UNDO);
        let file = record.block.file.into();
        let fields = [CLIENT_VERSION, record.height.into(), status, transactions as u64, file];
        let bodies = [&record.block].into_iter().chain(&record.undo).map(|at| at.offset + 8);
        let mut value = Vec::new();
        fields.into_iter().chain(bodies).for_each(|field| put_varint(&mut value, field));
        value.extend(serialize(&header));
        index.put(&[b"b", &record.hash.as_byte_array()[..]].concat(), &value)?;
    }
    Ok(index.flush()?)
}
