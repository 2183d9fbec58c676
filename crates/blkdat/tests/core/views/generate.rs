//! Strategies for well-formed structures with arbitrary contents, and for damage to them.

use blkdat_testkit::{
    Chain,
    bitcoin::{
        Block, OutPoint, Sequence, Transaction, TxIn, Txid, absolute::LockTime,
        consensus::deserialize, hashes::Hash, transaction::Version,
    },
    commit_to_witnesses, output,
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};

/// Mostly short; otherwise where a compact size changes form, or 16 signed bits overflow.
fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let length = prop_oneof![
        40 => 0..80usize,
        6 => 251..=256usize,
        1 => 32_767..=32_768usize,
        1 => 32_769..65_535usize,
        1 => 65_535..=65_536usize,
    ];
    (length, vec(any::<u8>(), 1..8)).prop_map(|(length, pattern)| {
        let mut bytes = pattern.repeat(length.div_ceil(pattern.len()));
        bytes.truncate(length);
        bytes
    })
}

/// A few items, sometimes padded to around the largest one-byte count.
fn list<T: Clone + std::fmt::Debug>(
    item: impl Strategy<Value = T>,
    fewest: usize,
    padding: T,
) -> impl Strategy<Value = Vec<T>> {
    let padded_length = prop::option::weighted(0.08, 252..=254usize);
    (vec(item, fewest..4), padded_length).prop_map(move |(mut items, length)| {
        items.resize(length.unwrap_or(items.len()), padding.clone());
        items
    })
}

fn input() -> impl Strategy<Value = TxIn> {
    let outpoint = any::<([u8; 32], u32)>()
        .prop_map(|(txid, vout)| OutPoint { txid: Txid::from_byte_array(txid), vout });
    let outpoint = prop_oneof![5 => outpoint, 1 => Just(OutPoint::null())];
    let witness = prop_oneof![Just(Vec::new()), list(bytes(), 0, Vec::new())];
    (outpoint, bytes(), any::<u32>(), witness).prop_map(|(outpoint, script, sequence, witness)| {
        TxIn {
            previous_output: outpoint,
            script_sig: script.into(),
            sequence: Sequence(sequence),
            witness: witness.into(),
        }
    })
}

pub fn transaction() -> impl Strategy<Value = Transaction> {
    let any_output = (any::<u64>(), bytes()).prop_map(|(value, script)| output(value, script));
    let lists = (list(input(), 1, TxIn::default()), list(any_output, 0, output(0, vec![])));
    (any::<(i32, u32)>(), lists).prop_map(|((version, lock_time), (input, output))| Transaction {
        version: Version(version),
        lock_time: LockTime::from_consensus(lock_time),
        input,
        output,
    })
}

/// Any header, with a true merkle root and witness commitment.
pub fn block() -> impl Strategy<Value = Block> {
    (any::<[u8; 80]>(), vec(transaction(), 0..9)).prop_map(|(header, mut txdata)| {
        txdata.insert(0, blkdat_testkit::transaction([OutPoint::null()], []));
        let mut block = Block { header: deserialize(&header).unwrap(), txdata };
        commit_to_witnesses(&mut block);
        block.header.merkle_root = block.compute_merkle_root().unwrap();
        block
    })
}

/// Small blocks, so that damage often hits a count or a length.
pub fn mined_blocks() -> Vec<Vec<u8>> {
    Chain::sample(1, 20).blocks().iter().map(|block| block.bytes()).collect()
}

/// One of the samples, with up to three short runs of bytes replaced, removed or inserted.
pub fn mutated(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = || prop_oneof![any::<u8>(), select(&[0, 1, 2, 8, 9, 252, 253, 254, 255][..])];
    let edit = prop_oneof![3 => (Just(1), vec(byte(), 1)), 1 => (0..5usize, vec(byte(), 0..5))];
    (select(samples), vec((any::<Index>(), edit), 1..4)).prop_map(|(mut bytes, edits)| {
        for (at, (removed, inserted)) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), inserted);
        }
        bytes
    })
}
