//! Which blocks are read.

use std::fs;

use blkdat::{Error, Options};
use blkdat_testkit::{Chain, Layout, MinedBlock};

use crate::common::{PLAIN, Scratch, assert_mentions, expected, framed, listed};

const NODE: Layout = Layout { undo_files: true, xor_key: Some(*b"obscured"), ..PLAIN };

#[track_caller]
fn assert_best<'a>(
    layout: Layout,
    stored: &[&[MinedBlock]],
    best: impl IntoIterator<Item = &'a MinedBlock>,
) -> blkdat::Coverage {
    let scratch = Scratch::new();
    scratch.write(layout, stored.iter().copied().flatten());
    let chain = scratch.open().unwrap();
    assert_eq!(listed(chain.blocks()), expected(best));
    chain.coverage()
}

#[test]
fn blocks_come_in_order_of_height_however_they_are_stored() {
    let chain = Chain::sample(1, 150);
    let layout = Layout { shuffle_window: 64, max_file_size: 10_000, zero_tail: 3000, ..NODE };
    let coverage = assert_best(layout, &[chain.blocks()], chain.blocks());
    assert!(coverage.notes().is_empty());
    assert_eq!(coverage.tip.unwrap().to_string(), chain.totals().tip);
}

#[test]
fn the_most_work_wins_not_the_most_blocks() {
    let mut long = Chain::sample(1, 5);
    let mut heavy = long.clone();
    long.mine_empty(10);
    heavy.next_block().bits(0x2000_ffff).mine();
    let coverage = assert_best(PLAIN, &[long.blocks(), &heavy.blocks()[6..]], heavy.blocks());
    assert_eq!(coverage.left_out.stale_blocks, 10);
}

#[test]
fn between_equals_the_first_stored_wins() {
    let (mut a, mut b) = (Chain::sample(1, 5), Chain::sample(1, 5).clone());
    a.mine_spends(1);
    b.mine_spends(2);
    assert_best(NODE, &[a.blocks(), &b.blocks()[6..]], a.blocks());
    assert_best(NODE, &[b.blocks(), &a.blocks()[6..]], b.blocks());
}

#[test]
fn blocks_past_the_last_connected_one_are_left_out() {
    let mut chain = Chain::sample(1, 20);
    chain.mine_empty(5);
    let ahead: Vec<_> = chain.blocks()[18..].iter().map(MinedBlock::unconnected).collect();
    // Height 21 has not arrived yet.
    let stored = [&chain.blocks()[..18], &ahead[..3], &ahead[4..]];
    let coverage = assert_best(NODE, &stored, &chain.blocks()[..18]);
    assert_eq!((coverage.left_out.stale_blocks, coverage.left_out.unconnected_blocks), (7, 7));

    // Without undo files nothing shows that.
    assert_best(PLAIN, &stored, chain.blocks().iter().filter(|block| block.height != 21));
}

#[test]
fn a_rejected_branch_loses_although_it_is_heavier_and_stored_first() {
    let mut valid = Chain::sample(1, 10);
    let mut invalid = valid.clone();
    invalid.mine_spends(3);
    invalid.mine_empty(2);
    valid.mine_spends(2);
    let rejected: Vec<_> = invalid.blocks()[11..].iter().map(MinedBlock::unconnected).collect();
    assert_best(NODE, &[&valid.blocks()[..11], &rejected, &valid.blocks()[11..]], valid.blocks());
}

#[test]
fn blocks_that_share_an_absent_parent_compete() {
    let mut main = Chain::sample(1, 10);
    let mut fork = main.clone();
    fork.mine_empty(2);
    main.mine_empty(3);
    assert_best(PLAIN, &[&fork.blocks()[11..], &main.blocks()[11..]], &main.blocks()[11..]);
}

#[test]
fn an_island_loses_to_a_longer_one_over_the_same_heights() {
    let mut main = Chain::sample(1, 10);
    let mut fork = main.clone();
    fork.mine_empty(4);
    main.mine_empty(9);
    let coverage =
        assert_best(PLAIN, &[&fork.blocks()[12..], &main.blocks()[13..]], &main.blocks()[13..]);
    assert_eq!(coverage.left_out.stale_blocks, 3);
}

#[test]
fn a_stale_fork_at_a_hole_is_cut_off_and_costs_no_other_block() {
    let mut main = Chain::sample(1, 19);
    let mut fork = main.clone();
    fork.mine_empty(3);
    main.mine_empty(11);
    let blocks = main.blocks();
    for (first, fork_length) in [(0, 1), (0, 2), (0, 3), (5, 1), (5, 3), (20, 1)] {
        let stored = [&blocks[first..20], &fork.blocks()[20..][..fork_length], &blocks[21..]];
        let coverage = assert_best(NODE, &stored, blocks[first..20].iter().chain(&blocks[21..]));
        assert_eq!(coverage.left_out.stale_blocks, fork_length as u64);
    }
}

#[test]
fn a_node_that_syncs_from_a_snapshot_has_two_open_files_and_a_hole() {
    let (chain, scratch) = (Chain::sample(1, 60), Scratch::new());
    scratch.write(Layout { zero_tail: 50_000, ..NODE }, &chain.blocks()[..10]);
    scratch.write(Layout { zero_tail: 50_000, first_file: 1, ..NODE }, &chain.blocks()[40..]);
    assert_eq!(scratch.open().unwrap().coverage().ranges.to_string(), "heights 0-9, 40-60");
}

#[test]
fn the_tip_is_found_below_many_unconnected_blocks() {
    let mut chain = Chain::sample(1, 1);
    (0..200).for_each(|_| _ = chain.mine_spends(1));
    let ahead: Vec<_> = chain.blocks()[100..].iter().map(MinedBlock::unconnected).collect();
    assert_best(NODE, &[&chain.blocks()[..100], &ahead], &chain.blocks()[..100]);
}

#[test]
fn links_give_heights_to_blocks_that_claim_none() {
    let mut chain = Chain::sample(1, 5);
    for _ in 0..4 {
        chain.next_block().version(1).mine();
    }
    chain.mine_empty(1);
    assert_best(PLAIN, &[&chain.blocks()[7..]], &chain.blocks()[7..]);

    // With no claim to start from, they follow the others in stored order.
    let scratch = Scratch::new();
    scratch.file("a.blk", framed([8, 7, 3, 2].map(|height| chain.block(height))));
    let read = scratch.open().unwrap();
    let mut truth = expected([2, 3, 8, 7].map(|height| chain.block(height)));
    (truth[2].0, truth[3].0) = (None, None);
    assert_eq!(listed(read.blocks()), truth);
    assert_eq!(read.coverage().unknown_height_blocks, 2);
}

#[test]
fn a_pruned_node_has_holes_and_lacks_what_needs_ancestors() {
    let chain = Chain::sample(1, 120);
    let scratch = Scratch::new();
    let dir =
        scratch.write(Layout { shuffle_window: 25, max_file_size: 14_000, ..NODE }, chain.blocks());
    let whole: Vec<_> = scratch.open().unwrap().infos().collect();
    assert_eq!(whole[120].chainwork, Some(242));
    let mut times: Vec<_> =
        chain.blocks()[110..].iter().map(|block| block.block.header.time).collect();
    times.sort_unstable();
    assert_eq!(whole[120].median_time, Some(times[5]));
    scratch.open().unwrap().require_whole_history().unwrap();

    for name in ["blk00000.dat", "rev00000.dat", "blk00001.dat", "rev00001.dat"] {
        fs::remove_file(scratch.source().join(name)).unwrap();
    }
    let pruned = scratch.open().unwrap();
    let kept = chain.blocks().iter().filter(|block| dir.record(block).block.file > 1);
    assert_eq!(listed(pruned.blocks()), expected(kept));
    assert!(pruned.coverage().ranges.iter().len() > 1);
    assert!(pruned.infos().all(|info| info.chainwork.is_none()));
    assert_eq!(pruned.infos().next().unwrap().median_time, None);
    assert_eq!(pruned.infos().last().unwrap().median_time, whole[120].median_time);
    assert_mentions(
        &pruned.require_whole_history().unwrap_err().to_string(),
        &["does not have heights 0, 2-6,", "whole history"],
    );
}

#[test]
fn heights_are_inclusive_and_must_be_there() {
    let (chain, scratch) = (Chain::sample(1, 30), Scratch::new());
    scratch.write(PLAIN, chain.blocks()[5..].iter().filter(|block| block.height != 20));
    let open = |options: Options| options.open([scratch.source()]);
    let between = |from, to| scratch.options().from_height(from).to_height(to);

    assert_eq!(listed(open(between(7, 9)).unwrap().blocks()), expected(&chain.blocks()[7..=9]));
    assert_eq!(open(scratch.options().to_height(6)).unwrap().len(), 2);
    assert_mentions(
        &open(between(15, 25)).unwrap_err().to_string(),
        &["height 20;", "5-19, 21-30"],
    );
    assert_mentions(&open(between(25, 33)).unwrap_err().to_string(), &["heights 31-33;"]);
    assert_mentions(
        &open(scratch.options().from_height(0)).unwrap_err().to_string(),
        &["height 0;"],
    );
    assert_eq!(open(between(15, 25).lenient(true)).unwrap().len(), 10);
    assert!(matches!(open(between(40, 50).lenient(true)), Err(Error::MissingHeights { .. })));
    assert!(open(between(9, 7)).unwrap_err().is_usage());
}

#[test]
fn all_blocks_is_stored_order_with_each_best_block_marked_once() {
    let mut chain = Chain::sample(1, 3);
    let stale = chain.clone().mine_spends(1).clone();
    chain.mine_empty(2);
    let block = |height| chain.block(height);
    let stored = [block(0), block(2), block(1), block(3), &stale, block(2), block(5), block(4)];
    let scratch = Scratch::new();
    scratch.write(PLAIN, stored);
    let read = scratch.options().all_blocks(true).open([scratch.source()]).unwrap();
    assert_eq!(listed(read.blocks()), expected(stored));
    let marks: Vec<_> = read.infos().map(|info| info.in_best_chain).collect();
    assert_eq!(marks, [true, true, true, true, false, false, true, true]);
}

#[test]
fn a_block_above_the_limit_is_an_error_that_names_the_option() {
    let mut chain = Chain::sample(1, 3);
    chain.next_block().pay([blkdat_testkit::output(1, vec![0x51; 4_100_000])]).mine();
    let scratch = Scratch::new();
    scratch.write(Layout { zero_tail: 100, ..PLAIN }, chain.blocks());
    let limited = |limit| scratch.options().max_block_size(limit).open([scratch.source()]);
    assert_mentions(&scratch.error(), &["height 4", "max_block_size", "4000000"]);
    assert_mentions(&limited(200).unwrap_err().to_string(), &["height 0", "max_block_size"]);
    assert_eq!(limited(5 << 20).unwrap().count().unwrap().blocks, 5);
    let lenient = scratch.options().lenient(true).open([scratch.source()]);
    assert!(matches!(lenient, Err(Error::TooLarge { .. })));
}
