use std::path::Path;

use blkdat::Network;
use blkdat_analysis::{Check, Verification, verify};
use blkdat_testkit::{
    BlocksDir, Chain, Layout, MinedBlock,
    bitcoin::{Amount, CompactTarget, OutPoint, Witness},
    frame, output, seal, shared_data, transaction,
};
use tempfile::tempdir;

fn verified_with(source: &Path, options: blkdat::Options) -> Verification {
    let scratch = tempdir().unwrap();
    verify(&options.cache_dir(scratch.path().into()).survey([source]).unwrap()).unwrap()
}

fn verified(source: &Path) -> Verification {
    verified_with(source, blkdat::Options::new())
}

/// Writes the blocks, lets `damage` change the files, and verifies them.
fn stored(layout: Layout, blocks: &[MinedBlock], damage: impl FnOnce(&BlocksDir)) -> Verification {
    let folder = tempdir().unwrap();
    damage(&layout.write(folder.path(), blocks));
    verified(folder.path())
}

fn without_undo() -> Layout {
    Layout { undo_files: false, ..Layout::default() }
}

fn faults(verification: &Verification) -> Vec<(Check, u32)> {
    assert_eq!(verification.ok, verification.faults.is_empty());
    verification.faults.iter().map(|fault| (fault.check, fault.location.height.unwrap())).collect()
}

fn unchecked(verification: &Verification, check: Check) -> u64 {
    verification.checks[&check].unchecked.values().sum()
}

/// Every block from height 2 has spends.
fn busy_chain(tip_height: u32) -> Chain {
    let mut chain = Chain::sample(7, 1);
    for _ in 2..=tip_height {
        chain.mine_spends(3);
    }
    chain
}

/// Changes the lock time of the block's last transaction.
fn alter(dir: &BlocksDir, block: &MinedBlock) {
    let record = &dir.record(block).block;
    record.overwrite(record.length - 4, b"ruin");
}

#[test]
fn a_sound_chain_passes_every_check() {
    let layout = Layout { max_file_size: 9_000, shuffle_window: 8, ..Layout::default() };
    let verification = stored(layout, Chain::sample(1, 60).blocks(), |_| {});
    assert_eq!(faults(&verification), []);
    assert_eq!(verification.coverage.ranges.to_string(), "heights 0-60");
    assert!(Check::ALL.iter().all(|check| verification.checks[check].passed == 61));
}

#[test]
fn every_fault_is_listed_with_its_place() {
    let chain = busy_chain(30);
    let mut offset = 0;
    let verification = stored(Layout::default(), chain.blocks(), |dir| {
        offset = dir.record(chain.block(5)).block.offset;
        alter(dir, chain.block(5));
        dir.record(chain.block(9)).block.overwrite(88, &[2]);
        dir.record(chain.block(12)).undo.as_ref().unwrap().overwrite(12, b"ruin");
        alter(dir, chain.block(20));
    });
    let expected = [
        (Check::MerkleRoot, 5),
        (Check::Structure, 9),
        (Check::UndoRecord, 12),
        (Check::MerkleRoot, 20),
    ];
    assert_eq!(faults(&verification), expected);
    assert_eq!(verification.faults[0].location.offset, offset);
    assert!(verification.faults[0].location.file.ends_with("blk00000.dat"));
    assert!(verification.faults[2].to_string().contains("rev00000.dat"));
}

#[test]
fn a_lost_block_is_a_fault_and_the_rest_is_still_checked() {
    let chain = busy_chain(30);
    let verification = stored(Layout::default(), chain.blocks(), |dir| {
        let record = &dir.record(chain.block(10)).block;
        record.overwrite(0, &vec![0x55; record.length as usize]);
        alter(dir, chain.block(20));
    });
    // In a file with junk, opening checks every block, so the altered one is lost too.
    assert_eq!(faults(&verification), [(Check::Structure, 10), (Check::Structure, 20)]);
    assert!(verification.faults[1].cause.contains("merkle root"));
    assert_eq!(unchecked(&verification, Check::Link), 2);
}

#[test]
fn only_the_selected_blocks_are_judged() {
    let (chain, folder) = (busy_chain(20), tempdir().unwrap());
    alter(&Layout::default().write(folder.path(), chain.blocks()), chain.block(5));
    let verification = verified_with(folder.path(), blkdat::Options::new().from_height(6));
    assert_eq!((verification.ok, verification.blocks), (true, 15));
    assert_eq!(verification.checks[&Check::Link].passed, 15);
}

#[test]
fn a_block_that_builds_on_another_history_breaks_the_link() {
    let (ours, theirs) = (Chain::sample(1, 5), Chain::sample(2, 9));
    let blocks = [ours.blocks(), &theirs.blocks()[6..]].concat();
    assert_eq!(faults(&stored(Layout::default(), &blocks[..7], |_| {})), [(Check::Link, 6)]);

    // A longer branch shows that the block below it is stale, which leaves a hole.
    let verification = stored(Layout::default(), &blocks, |_| {});
    assert_eq!(verification.coverage.ranges.to_string(), "heights 0-4, 6-9");
    assert_eq!(unchecked(&verification, Check::Link), 1);
}

#[test]
fn a_hash_above_its_target_lacks_work() {
    let mut blocks = Chain::sample(1, 5).blocks().to_vec();
    blocks[5].block.header.bits = CompactTarget::from_consensus(0x1d00_ffff);
    assert_eq!(faults(&stored(Layout::default(), &blocks, |_| {})), [(Check::ProofOfWork, 5)]);
}

#[test]
fn regtest_blocks_do_not_pass_for_bitcoins() {
    let folder = tempdir().unwrap();
    let layout = Layout { magic: Network::Bitcoin.magic().0, ..Layout::default() };
    layout.write(folder.path(), Chain::sample(1, 1).blocks());
    let verification =
        verified_with(folder.path(), blkdat::Options::new().network(Network::Bitcoin));
    let expected = [(Check::Link, 0), (Check::ProofOfWork, 0), (Check::ProofOfWork, 1)];
    assert_eq!(faults(&verification), expected);
    assert!(verification.faults[2].cause.contains("easier than bitcoin allows"));
}

#[test]
fn a_changed_witness_breaks_the_commitment_and_a_stripped_one_is_unchecked() {
    let mut blocks = busy_chain(6).blocks().to_vec();
    blocks[3].block.txdata[1].input[0].witness.push([1]);
    let inputs = blocks[4].block.txdata.iter_mut().flat_map(|tx| &mut tx.input);
    inputs.for_each(|input| input.witness = Witness::new());
    let verification = stored(Layout::default(), &blocks, |_| {});
    assert_eq!(faults(&verification), [(Check::WitnessCommitment, 3)]);
    assert_eq!(unchecked(&verification, Check::WitnessCommitment), 1);
}

#[test]
fn a_second_coinbase_is_a_fault() {
    let mut blocks = Chain::sample(1, 1).blocks().to_vec();
    blocks[1].block.txdata[0].input[0].witness.clear();
    blocks[1].block.txdata.push(transaction([OutPoint::null()], [output(0, vec![0x51])]));
    seal(&mut blocks[1].block);
    assert_eq!(faults(&stored(without_undo(), &blocks, |_| {})), [(Check::Structure, 1)]);
}

#[test]
fn a_block_without_a_record_in_its_undo_file_is_a_fault() {
    let mut chain = busy_chain(6);
    chain.mine_empty(3);
    let mut blocks = chain.blocks().to_vec();
    (blocks[4].connected, blocks[7].connected) = (false, false);
    let verification = stored(Layout::default(), &blocks, |_| {});
    assert_eq!(faults(&verification), [(Check::UndoRecord, 4), (Check::UndoRecord, 7)]);
    assert_eq!(verification.checks[&Check::Reward].passed, 10);
}

#[test]
fn a_record_that_siblings_make_ambiguous_is_no_fault() {
    let mut chain = busy_chain(8);
    let coins = [chain.take_coin().0, chain.take_coin().0];
    let spend = |coin| transaction([coin], [output(0, vec![0x51])]);
    chain.mine_empty(1);
    let stale = chain.clone().next_block().transaction(spend(coins[0])).mine().clone();
    chain.next_block().transaction(spend(coins[1])).mine();
    chain.mine_empty(2);

    let blocks = [&chain.blocks()[9..10], &[stale], &chain.blocks()[10..]].concat();
    let verification = stored(Layout { first_file: 3, ..Layout::default() }, &blocks, |_| {});
    assert_eq!(faults(&verification), []);
    assert_eq!(unchecked(&verification, Check::UndoRecord), 1);
}

#[test]
fn one_satoshi_too_many_is_found_with_and_without_undo_files() {
    let mut blocks = busy_chain(8).blocks().to_vec();
    blocks[8].block.txdata[0].output[0].value += Amount::ONE_SAT;
    seal(&mut blocks[8].block);
    for layout in [Layout::default(), without_undo()] {
        let verification = stored(layout, &blocks, |_| {});
        assert_eq!(faults(&verification), [(Check::Reward, 8)]);
        assert_eq!(verification.checks[&Check::Reward].passed, 8);
    }
    let alone = stored(Layout { first_file: 3, ..without_undo() }, &blocks[8..], |_| {});
    assert_eq!((alone.ok, unchecked(&alone, Check::Reward)), (true, 1));
}

#[test]
fn damage_does_not_stop_a_source_without_undo_files() {
    let chain = busy_chain(8);
    let verification = stored(without_undo(), chain.blocks(), |dir| alter(dir, chain.block(3)));
    assert_eq!(faults(&verification), [(Check::MerkleRoot, 3)]);
    assert!(unchecked(&verification, Check::Reward) > 1);
}

#[test]
fn real_blocks_pass() {
    let nodes = ["mainnet", "testnet3", "regtest-edge", "regtest-pruned"];
    let others = [
        "mainnet-blocks",
        "other-chains/dogecoin",
        "other-chains/litecoin",
        "hadoopcryptoledger/namecoin20192blks.blk",
    ];
    for source in
        nodes.map(|node| format!("nodes/{node}")).into_iter().chain(others.map(String::from))
    {
        let Some(path) = shared_data(&source) else { return };
        let verification = verified(&path);
        assert_eq!(verification.faults, [], "{source}");
        assert_eq!(verification.checks[&Check::MerkleRoot].passed, verification.blocks);
    }
}

#[test]
fn a_flipped_bit_in_a_real_block_is_found() {
    let Some(path) = shared_data("damaged/verify/flipped-bit-in-amount") else { return };
    let verification = verified(&path);
    assert_eq!(faults(&verification), [(Check::MerkleRoot, 108)]);
    assert_eq!(verification.faults[0].location.offset, 24_169);
}

#[test]
fn a_merged_mining_proof_serves_only_its_own_block() {
    let Some(path) = shared_data("hadoopcryptoledger/namecoinblock.blk") else { return };
    assert_eq!(verified(&path).checks[&Check::ProofOfWork].passed, 1);
    let folder = tempdir().unwrap();
    // The header's nonce, and the version of the other chain's coinbase.
    for (offset, cause) in [(76, "does not commit to this block"), (80, "not its parent block's")] {
        let mut block = std::fs::read(&path).unwrap().split_off(8);
        block[offset] ^= 2;
        std::fs::write(
            folder.path().join("changed.blk"),
            frame(Network::Namecoin.magic().0, &block),
        )
        .unwrap();
        let verification = verified(folder.path());
        assert!(verification.faults[0].cause.contains(cause), "{:?}", verification.faults);
    }
}
