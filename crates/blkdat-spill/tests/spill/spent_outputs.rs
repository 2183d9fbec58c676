use std::{collections::HashMap, fs, path::Path};

use blkdat::{Magic, Options};
use blkdat_spill::with_spent_outputs;
use blkdat_testkit::{
    Chain, Layout, MinedBlock, bitcoin::OutPoint, output, shared_data, transaction,
};

use crate::options;

/// Height, whether from a coinbase, value and script.
type Coin = (Option<u32>, bool, i64, Vec<u8>);
type CoinsByBlock = Vec<(String, Vec<Option<Coin>>)>;

const NO_UNDO: fn() -> Layout =
    || Layout { undo_files: false, max_file_size: 20_000, shuffle_window: 8, ..Layout::default() };

fn read(options: &Options, source: &Path) -> CoinsByBlock {
    let chain = with_spent_outputs(&options.open([source]).unwrap()).unwrap();
    let coins_of = |block: blkdat::BlockRecord| {
        let spends = block.spends().unwrap();
        let coins = (1..block.transaction_count()).flat_map(|index| spends.coins(index));
        let owned = |coin: blkdat::Coin<'_>| {
            (coin.height(), coin.is_coinbase(), coin.value(), coin.script_pubkey().to_vec())
        };
        (block.hash().to_string(), coins.map(|coin| coin.map(owned)).collect())
    };
    chain.blocks().map(|block| coins_of(block.unwrap())).collect()
}

/// The true coins, of which those below `first_known` are unknown.
fn truth<'a>(blocks: impl IntoIterator<Item = &'a MinedBlock>, first_known: u32) -> CoinsByBlock {
    let known = |coin: &blkdat_testkit::Coin| {
        let (value, script) = (coin.output.value.to_sat(), coin.output.script_pubkey.to_bytes());
        (coin.height >= first_known).then_some((
            Some(coin.height),
            coin.is_coinbase,
            value as i64,
            script,
        ))
    };
    let coins = |block: &MinedBlock| block.spent.iter().flatten().map(known).collect();
    blocks.into_iter().map(|block| (block.hash().to_string(), coins(block))).collect()
}

fn written(layout: Layout, blocks: &[MinedBlock]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    layout.write(dir.path(), blocks);
    dir
}

#[test]
fn derived_coins_are_the_true_ones_under_any_limit() {
    let mut chain = Chain::sample(1, 120);
    chain.mine_spends(300);
    let dir = written(NO_UNDO(), chain.blocks());
    for limit in [1, 1 << 20, 1 << 30] {
        assert_eq!(read(&options(limit).0, dir.path()), truth(chain.blocks(), 0));
    }
}

#[test]
fn chosen_heights_are_funded_from_outside_them() {
    let chain = Chain::sample(2, 120);
    let (dir, (options, _temp)) = (written(NO_UNDO(), chain.blocks()), options(1 << 20));
    let coins = read(&options.from_height(100).to_height(110), dir.path());
    assert_eq!(coins, truth(&chain.blocks()[100..=110], 0));
}

#[test]
fn an_output_outside_the_source_is_unknown() {
    let chain = Chain::sample(3, 80);
    let dir = written(NO_UNDO(), &chain.blocks()[40..]);
    let expected = truth(&chain.blocks()[40..], 40);
    assert!(expected.iter().any(|(_, coins)| coins.contains(&None)));
    assert_eq!(read(&options(1 << 20).0, dir.path()), expected);
}

#[test]
fn one_absent_undo_file_spills_little() {
    let mut chain = Chain::sample(4, 10);
    (0..40).for_each(|_| _ = chain.mine_spends(60));
    let dir = written(Layout { max_file_size: 1, ..Layout::default() }, chain.blocks());
    fs::remove_file(dir.path().join("rev00045.dat")).unwrap();
    // This limit holds one block's records in memory, and not the chain's.
    let (options, temp) = options(1 << 20);
    assert_eq!(read(&options, dir.path()), truth(chain.blocks(), 0));
    assert!(!temp.path().join("spill").exists());

    assert_eq!(read(&options, written(NO_UNDO(), chain.blocks()).path()).len(), 51);
    assert!(temp.path().join("spill").exists());
}

#[test]
fn a_repeated_coinbase_is_spent_as_its_latest_copy() {
    let mut chain = Chain::sample(5, 5);
    let coinbase = transaction([OutPoint::null()], [output(50, vec![0x51])]);
    let spend = |value| {
        transaction([OutPoint::new(coinbase.compute_txid(), 0)], [output(value, vec![0x52])])
    };
    for spent in [Some(10), None, Some(20)] {
        chain.next_block().coinbase(coinbase.clone()).mine();
        spent.inspect(|&value| _ = chain.next_block().transaction(spend(value)).mine());
    }
    chain.next_block().coinbase(coinbase).mine();
    let dir = written(NO_UNDO(), chain.blocks());
    assert_eq!(read(&options(1 << 20).0, dir.path()), truth(chain.blocks(), 0));
}

#[test]
fn stale_and_repeated_blocks_spend_from_their_own_branch() {
    let mut best = Chain::sample(6, 20);
    let (outpoint, _) = best.take_coin();
    let first = transaction([outpoint], [output(9, vec![0x51])]);
    let second = transaction([OutPoint::new(first.compute_txid(), 0)], [output(8, vec![0x51])]);
    let mut stale = best.clone();
    for (chain, before, between) in [(&mut stale, 0, 3), (&mut best, 2, 4)] {
        chain.mine_empty(before);
        chain.next_block().transaction(first.clone()).mine();
        chain.mine_empty(between);
        chain.next_block().transaction(second.clone()).spends(3).mine();
    }
    let stored = [best.blocks(), &stale.blocks()[21..], &best.blocks()[15..]].concat();
    let dir = written(Layout { shuffle_window: 1, ..NO_UNDO() }, &stored);
    assert_eq!(read(&options(1 << 20).0.all_blocks(true), dir.path()), truth(&stored, 0));
}

#[test]
fn a_network_does_not_spend_the_outputs_of_another() {
    let mut ours = Chain::sample(7, 20);
    let (outpoint, _) = ours.take_coin();
    let mut theirs = ours.clone();
    let payment = transaction([outpoint], [output(9, vec![0x51])]);
    theirs.next_block().transaction(payment).mine();

    let magics = [Layout::default().magic, [1, 2, 3, 4]];
    let dir = written(Layout { xor_key: None, ..NO_UNDO() }, ours.blocks());
    let foreign = blkdat_testkit::frame(magics[1], &theirs.tip().bytes());
    fs::write(dir.path().join("other.blk"), foreign).unwrap();
    let (options, _temp) = options(1 << 20);
    let coins: HashMap<_, _> =
        read(&options.magic(magics.map(Magic).into()), dir.path()).into_iter().collect();
    assert_eq!(coins[&theirs.tip().hash().to_string()], [None]);
    assert!(truth(ours.blocks(), 0).iter().all(|(hash, expected)| coins[hash] == *expected));
}

#[test]
fn blocks_of_unknown_height_fund_each_other() {
    let mut chain = Chain::sample(8, 10);
    // Version 1 blocks do not state their height.
    (0..20).for_each(|_| _ = chain.next_block().version(1).spends(4).mine());
    let mut expected = truth(&chain.blocks()[11..], 11);
    let coins = expected.iter_mut().flat_map(|(_, coins)| coins).flatten();
    assert!(coins.map(|coin| coin.0 = None).count() > 0);
    assert_eq!(
        read(
            &options(1 << 20).0,
            written(Layout { shuffle_window: 1, ..NO_UNDO() }, &chain.blocks()[11..]).path()
        ),
        expected
    );
}

#[test]
fn real_chains_give_what_their_undo_files_hold() {
    for network in ["mainnet", "testnet3"] {
        let Some(blocks) = shared_data(format!("nodes/{network}/blocks")) else { return };
        let copy = tempfile::tempdir().unwrap();
        for name in blocks.read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
            if !name.to_string_lossy().starts_with("rev") {
                fs::copy(blocks.join(&name), copy.path().join(name)).unwrap();
            }
        }
        let (options, _temp) = options(1 << 20);
        assert!(read(&options, copy.path()) == read(&options, &blocks), "{network}");
    }
}
