//! Any bytes as a block of each format, against rust-bitcoin where it knows the format.

#![no_main]

use bitcoin::consensus::{deserialize, serialize};
use blkdat::{Block, Format};
use blkdat_fuzz::oracle::{assert_same_verdict, walk};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    assert_same_verdict(bytes);
    for format in [Format::AuxPow, Format::Mweb] {
        walk(bytes, format);
        let Ok(block) = Block::parse(bytes, format) else { continue };
        // Hashing a block's transactions together gives what hashing each alone does.
        let txids: Vec<_> = block.transactions().map(|tx| tx.txid()).collect();
        let wtxids: Vec<_> = block.transactions().map(|tx| tx.wtxid()).collect();
        assert_eq!([block.wtxids(), block.wtxids_from(&txids)], [&wtxids[..]; 2]);
    }

    // A fuzzer cannot find the hashes that make a changed block whole again.
    if Block::parse(bytes, Format::Bitcoin).is_ok() {
        let mut block: bitcoin::Block = deserialize(bytes).unwrap();
        blkdat_testkit::commit_to_witnesses(&mut block);
        block.header.merkle_root = block.compute_merkle_root().unwrap();
        assert_same_verdict(&serialize(&block));
    }
});
