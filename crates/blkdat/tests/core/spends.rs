//! Pairing blocks with their undo records.

use std::fs;

use blkdat::{BlockRecord, Error};
use blkdat_testkit::{Chain, Layout, MinedBlock, REGTEST_MAGIC, output, transaction, undo_record};

use crate::common::{PLAIN, Scratch, framed};

const NODE: Layout = Layout { undo_files: true, ..PLAIN };

type Coins = Vec<Option<(Option<u32>, i64, Vec<u8>)>>;

fn coins(block: &BlockRecord) -> Coins {
    let spends = block.spends().unwrap();
    let coins = (1..block.transaction_count()).flat_map(|index| spends.coins(index));
    coins
        .map(|coin| coin.map(|coin| (coin.height(), coin.value(), coin.script_pubkey().to_vec())))
        .collect()
}

fn true_coins(block: &MinedBlock) -> Coins {
    let coins = block.spent.iter().flatten();
    coins
        .map(|coin| {
            Some((
                Some(coin.height),
                coin.output.value.to_sat() as i64,
                coin.output.script_pubkey.to_bytes(),
            ))
        })
        .collect()
}

fn read_coins(chain: blkdat::Chain) -> Vec<Coins> {
    let splits = chain.with_undo().unwrap().splits().map(|split| split.to_bytes());
    let blocks = splits.flat_map(|split| blkdat::Split::from_bytes(&split).unwrap().blocks());
    blocks.map(|block| coins(&block.unwrap())).collect()
}

/// Two children of the tip, each with one transaction of one input, that spend different coins.
fn with_twins(chain: &mut Chain) -> MinedBlock {
    let spend = |(outpoint, _)| transaction([outpoint], [output(1, vec![0x51])]);
    let (first, second) = (chain.take_coin(), chain.take_coin());
    let stale = chain.clone().next_block().transaction(spend(first)).mine().clone();
    chain.next_block().transaction(spend(second)).mine();
    chain.mine_empty(1);
    stale
}

#[test]
fn every_input_gets_its_spent_output() {
    let (chain, scratch) = (Chain::sample(5, 120), Scratch::new());
    scratch.write(
        Layout { shuffle_window: 32, max_file_size: 30_000, xor_key: Some(*b"obscured"), ..NODE },
        chain.blocks(),
    );
    let truth: Vec<_> = chain.blocks().iter().map(true_coins).collect();
    assert_eq!(read_coins(scratch.open().unwrap()), truth);
    assert_eq!(read_coins(scratch.open().unwrap().heights(50..=60)), truth[50..=60]);
}

#[test]
fn records_in_another_order_are_found_by_their_checksums() {
    let (chain, scratch) = (Chain::sample(5, 30), Scratch::new());
    scratch.write(NODE, chain.blocks());
    let reversed =
        chain.blocks()[1..].iter().rev().flat_map(|block| undo_record(REGTEST_MAGIC, block));
    scratch.file("rev00000.dat", reversed.collect::<Vec<_>>());
    assert_eq!(
        read_coins(scratch.open().unwrap()),
        chain.blocks().iter().map(true_coins).collect::<Vec<_>>()
    );
}

#[test]
fn a_block_that_is_stored_twice_finds_its_record_beside_either_copy() {
    let (mut chain, scratch) = (Chain::sample(5, 30), Scratch::new());
    // So many that trying every block against every record would be refused.
    for _ in 0..14_000 {
        chain.mine_spends(1);
    }
    let (blocks, truth) = (chain.blocks(), chain.blocks().iter().map(true_coins));
    for number in 0..2 {
        scratch.file(&format!("blk0000{number}.dat"), framed(blocks));
        let own = blocks[1..].iter().skip(number).step_by(2);
        let records: Vec<_> = own.flat_map(|block| undo_record(REGTEST_MAGIC, block)).collect();
        scratch.file(&format!("rev0000{number}.dat"), records);
    }
    assert_eq!(read_coins(scratch.open().unwrap()), truth.collect::<Vec<_>>());
}

#[test]
fn siblings_of_one_shape_get_their_own_records() {
    let mut chain = Chain::sample(5, 12);
    let stale = with_twins(&mut chain);
    for (position, stale) in [(13, stale.clone()), (14, stale.clone()), (13, stale.unconnected())] {
        let mut stored: Vec<_> = chain.blocks().iter().collect();
        stored.insert(position, &stale);
        let scratch = Scratch::new();
        scratch.write(NODE, stored.iter().copied());
        let mut truth: Vec<_> = stored.into_iter().map(true_coins).collect();
        if !stale.connected {
            truth[position] = vec![None];
        }
        assert_eq!(
            read_coins(scratch.options().all_blocks(true).open([scratch.source()]).unwrap()),
            truth
        );
    }
}

#[test]
fn siblings_that_nothing_tells_apart_have_unknown_coins() {
    let mut chain = Chain::sample(5, 12);
    let stale = with_twins(&mut chain);
    let scratch = Scratch::new();
    scratch.write(NODE, [&stale].into_iter().chain(&chain.blocks()[13..]));
    assert_eq!(read_coins(scratch.open().unwrap()), [vec![None], vec![]]);
}

#[test]
fn without_undo_records_fees_are_unknown_not_zero() {
    let (mut chain, scratch) = (Chain::sample(5, 5), Scratch::new());
    chain.mine_spends(2);
    scratch.write(NODE, chain.blocks());
    fs::remove_file(scratch.source().join("rev00000.dat")).unwrap();
    let read = scratch.open().unwrap().with_undo().unwrap();
    assert!(!read.has_undo_files() && !read.lacking_undo().is_empty());
    let tip = read.blocks().last().unwrap().unwrap();
    let spends = tip.spends().unwrap();
    assert_eq!((spends.fees(), spends.fee(0), spends.fee(1)), (None, Some(0), None));
    assert_eq!(spends.unknown_count(), tip.input_count() - 1);
}

#[test]
fn a_damaged_undo_record_is_an_error_unless_lenient() {
    let (mut chain, scratch) = (Chain::sample(5, 5), Scratch::new());
    chain.mine_spends(6);
    chain.mine_empty(1);
    let undo = scratch.write(NODE, chain.blocks()).record(chain.block(6)).undo.clone().unwrap();
    undo.overwrite(20, b"flip");
    let block = scratch.open().unwrap().with_undo().unwrap().blocks().nth(6).unwrap().unwrap();
    assert!(
        matches!(block.spends(), Err(Error::DamagedUndo { location, .. }) if location.offset == undo.offset)
    );
    let lenient = scratch.options().lenient(true).open([scratch.source()]).unwrap();
    assert_eq!(lenient.with_undo().unwrap().lacking_undo().len(), 1);
}

#[test]
fn a_damaged_undo_record_keeps_the_tip_and_a_half_written_one_does_not() {
    for spends in [0, 3] {
        let (mut chain, scratch) = (Chain::sample(5, 5), Scratch::new());
        chain.mine_spends(spends);
        let undo = scratch.write(NODE, chain.blocks()).record(chain.tip()).undo.clone().unwrap();
        undo.overwrite(undo.length - 20, b"flip");
        assert_eq!(scratch.open().unwrap().len(), 7);
        undo.overwrite_raw(undo.length - 20, &[0; 20]);
        assert_eq!(scratch.open().unwrap().len(), 6);
    }
}
