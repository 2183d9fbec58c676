//! The views against rust-bitcoin, and against bytes that no node would write.

mod allocations;
mod foreign;
mod generate;
mod oracle;
mod other_chains;

use std::fs;

use blkdat::{Block, Format, IntegrityError, ParseErrorKind, Transaction};
use blkdat_testkit::{
    Chain,
    bitcoin::{
        self, OutPoint, Witness,
        consensus::{deserialize, serialize},
    },
    commit_to_witnesses, output, seal, shared_data, transaction,
};
use oracle::{assert_same_block, assert_same_transaction, assert_same_verdict, walk};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

fn view_of(block: &bitcoin::Block) -> Block<Vec<u8>> {
    Block::parse(serialize(block), Format::Bitcoin).unwrap()
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn transactions_equal_rust_bitcoins(tx in generate::transaction()) {
        let bytes = serialize(&tx);
        for format in [Format::Bitcoin, Format::AuxPow, Format::Mweb] {
            assert_same_transaction(Transaction::parse(&bytes, format).unwrap(), &tx);
        }
    }

    #[test]
    fn a_cut_transaction_is_truncated(tx in generate::transaction(), cut: Index) {
        let bytes = serialize(&tx);
        let length = cut.index(bytes.len());
        let error = Transaction::parse(&bytes[..length], Format::Bitcoin).unwrap_err();
        assert_eq!(error.kind(), ParseErrorKind::Truncated);
        assert!(error.offset() <= length);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn blocks_equal_rust_bitcoins(block in generate::block()) {
        let bytes = serialize(&block);
        let view = Block::parse(&bytes[..], Format::Bitcoin).unwrap();
        assert_same_block(&view, &block);
        assert!(view.txids().is_ok() && view.check_witnesses().is_ok());
        let script = block.txdata[0].output.last().unwrap().script_pubkey.as_bytes();
        assert_eq!(view.witness_commitment().unwrap(), &script[6..]);
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_mutated_block_parses_only_as_rust_bitcoin_parses_it(
        bytes in generate::mutated(generate::mined_blocks())
    ) {
        assert_same_verdict(&bytes);
    }

    #[test]
    fn a_mutated_block_of_another_chain_never_panics(
        bytes in generate::mutated(foreign::samples())
    ) {
        walk(&bytes, Format::AuxPow);
        walk(&bytes, Format::Mweb);
    }
}

#[test]
fn merkle_trees_of_every_small_width_check() {
    let mut chain = Chain::sample(1, 3);
    for spends in (0..=34).chain([251, 252]) {
        let mined = chain.mine_spends(spends);
        assert_same_block(
            &Block::parse(&mined.bytes()[..], Format::Bitcoin).unwrap(),
            &mined.block,
        );
    }
}

#[test]
fn a_block_cut_anywhere_is_truncated() {
    let bytes = Chain::sample(1, 5).mine_spends(6).bytes();
    for length in 0..bytes.len() {
        let error = Block::parse(&bytes[..length], Format::Bitcoin).unwrap_err();
        assert_eq!(error.kind(), ParseErrorKind::Truncated, "cut at {length}");
        // The offset is the start of the field that was cut.
        assert!(error.offset() <= length);
        let at_field = Block::parse(&bytes[..error.offset()], Format::Bitcoin).unwrap_err();
        assert_eq!(at_field, error);
    }
}

#[test]
fn errors_name_the_fault_and_its_offset() {
    use ParseErrorKind::*;
    // Version 0..4, input count 4, input 5..46, output count 46, output 47..57, lock time 57..61.
    let tx = serialize(&transaction([OutPoint::null()], [output(1, vec![0x51])]));
    let with = |at: usize, replaced: usize, bytes: &[u8]| {
        [&tx[..at], bytes, &tx[at + replaced..]].concat()
    };
    for (bytes, kind, offset) in [
        (tx[..3].to_vec(), Truncated, 0),
        (tx[..30].to_vec(), Truncated, 5),
        (tx[..60].to_vec(), Truncated, 57),
        (with(55, 1, &[200]), Truncated, 56),
        (with(61, 0, &[0]), TrailingBytes, 61),
        (with(4, 1, &[0, 0]), NoInputs, 4),
        (with(4, 0, &[0, 2]), UnknownFlags, 4),
        (with(4, 0, &[0, 8]), UnknownFlags, 4),
        ([&tx[..4], &[0, 1], &tx[4..57], &[0], &tx[57..]].concat(), EmptyWitnesses, 59),
        (with(46, 1, &[253, 252, 0]), NonMinimalSize, 46),
        (with(41, 1, &[254, 255, 255, 0, 0]), NonMinimalSize, 41),
        (with(4, 1, &[255, 255, 255, 255, 255, 0, 0, 0, 0]), NonMinimalSize, 4),
        (with(55, 1, &[254, 0, 0, 0, 2]), Truncated, 60),
        (with(55, 1, &[254, 1, 0, 0, 2]), TooLarge, 55),
        (with(46, 1, &[255; 9]), TooLarge, 46),
    ] {
        let error = Transaction::parse(&bytes, Format::Bitcoin).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, offset));
        let block = [&[0; 80][..], &[2], &tx, &bytes].concat();
        let error = Block::parse(block, Format::Bitcoin).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, 81 + tx.len() + offset));
    }
    let error = Block::parse([0; 81], Format::Bitcoin).unwrap_err();
    assert_eq!(error.to_string(), "a transaction count of zero at byte 80");
}

/// CVE-2012-2459.
#[test]
fn repeated_transactions_that_keep_the_merkle_root_are_caught() {
    for (count, repeated) in [(3, 1), (5, 1), (6, 2), (12, 4)] {
        let mut block = Chain::sample(1, 5).mine_spends(count - 1).block.clone();
        block.txdata.extend_from_within(count - repeated..);
        assert!(block.check_merkle_root());
        assert_eq!(view_of(&block).txids(), Err(IntegrityError::RepeatedTransactions));
    }
}

#[test]
fn changed_contents_fail_the_check_that_covers_them() {
    let mined = Chain::sample(1, 5).mine_spends(4).block.clone();
    let checks = |change: fn(&mut bitcoin::Block)| {
        let mut block = mined.clone();
        change(&mut block);
        let view = view_of(&block);
        (view.txids().err(), view.check_witnesses().err())
    };
    let (root, witnesses) =
        (Some(IntegrityError::MerkleRoot), Some(IntegrityError::WitnessCommitment));
    assert_eq!(checks(|block| block.txdata.swap(1, 2)), (root, witnesses));
    assert_eq!(checks(|block| block.txdata[0].version.0 += 1), (root, None));
    assert_eq!(checks(|block| block.txdata[3].input[0].witness.push([1])), (None, witnesses));
    assert_eq!(checks(|block| block.txdata[0].input[0].witness.push([1])), (None, witnesses));
    let other_reserved_value = |block: &mut bitcoin::Block| {
        block.txdata[0].input[0].witness = Witness::from_slice(&[[1; 32]]);
    };
    assert_eq!(checks(other_reserved_value), (None, witnesses));

    let outdated_commitment_first = |block: &mut bitcoin::Block| {
        block.txdata[3].input[0].witness.push([1]);
        commit_to_witnesses(block);
        seal(block);
    };
    assert_eq!(checks(outdated_commitment_first), (None, None));
}

#[test]
fn a_witness_of_half_a_million_items_parses() {
    let Some(path) = shared_data("vectors/huge_witness.raw") else { return };
    let bytes = fs::read(path).unwrap();
    let view = Transaction::parse(&bytes, Format::Bitcoin).unwrap();
    assert!(view.witnesses().any(|witness| witness.len() > 500_000));
    assert_same_transaction(view, &deserialize(&bytes).unwrap());
}
