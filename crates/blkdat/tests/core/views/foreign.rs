//! Blocks with merged mining and with Litecoin's extension. They also seed the fuzz targets.

use blkdat_testkit::{
    Chain,
    bitcoin::{self, consensus::serialize},
    output, transaction,
};

/// A block, the parent block that mined it, and the stored form of the two.
pub fn merge_mined() -> (bitcoin::Block, bitcoin::Block, Vec<u8>) {
    let block = Chain::sample(1, 3).next_block().version(0x1_0104).spends(2).mine().block.clone();
    let parent = Chain::sample(2, 3).mine_spends(1).block.clone();
    let stored = serialize(&block);
    let bytes = [
        &stored[..80],
        &serialize(&parent.txdata[0]),
        &[0xee; 32],
        &serialize(&(1u8, parent.txdata[1].compute_txid(), 0u32)),
        &serialize(&(2u8, [7u8; 32], [8u8; 32], 2u32)),
        &serialize(&parent.header),
        &stored[80..],
    ]
    .concat();
    (block, parent, bytes)
}

/// A transaction's bytes with the MWEB flag, and `presence` before the lock time.
pub fn flagged(tx: &bitcoin::Transaction, presence: u8) -> Vec<u8> {
    let bytes = serialize(tx);
    let (flags, body) = if bytes[4] == 0 { (9, &bytes[6..]) } else { (8, &bytes[4..]) };
    let (body, lock_time) = body.split_at(body.len() - 4);
    [&bytes[..4], &[0, flags], body, &[presence], lock_time].concat()
}

/// A block whose last transaction is a HogEx, and its stored form followed by `tail`.
pub fn with_hog_ex(segwit: bool, tail: &[u8]) -> (bitcoin::Block, Vec<u8>) {
    let mut chain = Chain::sample(1, 3);
    let script = [&[0x58, 32][..], &[3; 32]].concat();
    let mut hog_ex = transaction([chain.take_coin().0], [output(0, script)]);
    if segwit {
        hog_ex.input[0].witness.push([1, 2, 3]);
    }
    let block = chain.next_block().spends(1).transaction(hog_ex.clone()).mine().block.clone();
    let stored = serialize(&block);
    let bytes = [&stored[..stored.len() - hog_ex.total_size()], &flagged(&hog_ex, 0), tail];
    (block, bytes.concat())
}

pub fn samples() -> Vec<Vec<u8>> {
    vec![merge_mined().2, with_hog_ex(false, &[0]).1, with_hog_ex(true, &[1, 5, 5]).1]
}
