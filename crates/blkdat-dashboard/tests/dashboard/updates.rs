//! A store that is brought up to date equals one that is built afresh.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
};

use blkdat_testkit::{
    Chain, Layout,
    bitcoin::{OutPoint, Script},
    output, transaction,
};

use crate::kit::{Scene, account};

const BUSY: [u8; 1] = [0x51];

/// Mines a block in which one script is paid so many times, and stores it.
fn pay(scene: &mut Scene, chain: &mut Chain, times: usize) {
    let (mut outpoint, coin) = chain.take_coin();
    let (mut left, mut draft) = (coin.output.value.to_sat(), chain.next_block().spends(1));
    for _ in 0..times {
        left -= 1;
        let tx = transaction([outpoint], [output(left, vec![0x52]), output(1, BUSY.to_vec())]);
        outpoint = OutPoint::new(tx.compute_txid(), 0);
        draft = draft.transaction(tx);
    }
    scene.source.append([draft.mine()]);
}

fn grow(scene: &mut Scene, chain: &mut Chain, blocks: usize) {
    (0..blocks).for_each(|_| scene.source.append([chain.mine_spends(2)]));
}

#[test]
fn block_by_block_through_a_reorganisation() {
    let mut chain = Chain::sample(1, 12);
    let mut scene = Scene::new(&chain);
    pay(&mut scene, &mut chain, 250);
    let served = scene.serve();
    let events = served.request("/api/events", &[]).into_body().into_reader();

    // The losing branch fills the history's first chunk, and the winning one fills it otherwise.
    let mut fork = chain.clone();
    for times in [6, 3] {
        pay(&mut scene, &mut chain, times);
        served.reach(&chain);
    }
    pay(&mut scene, &mut fork, 9);
    grow(&mut scene, &mut fork, 2);
    served.reach(&fork);

    let mut lines = BufReader::new(events).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains(&fork.tip().hash().to_string())));
    served.equals_a_fresh_one(&[&chain, &fork]);
    assert_eq!(served.builds(), 1);
    let history = served.rows(&format!("{}/history", account(Script::from_bytes(&BUSY))), 100);
    assert_eq!(history.len(), 259);
    assert!(history.iter().all(|row| row["received"] == 1 && row["sent"] == 0));
    assert!(history.iter().rev().is_sorted_by_key(|row| row["height"].as_u64()));

    drop(served);
    let again = scene.serve();
    assert_eq!(again.builds(), 0);
    again.equals_a_fresh_one(&[&fork]);
}

#[test]
fn a_reorganisation_while_it_is_off_needs_no_stale_file() {
    for undo_files in [true, false] {
        let mut chain = Chain::sample(2, 8);
        let layout = Layout { max_file_size: 1, undo_files, ..Layout::default() };
        let (mut scene, mut fork) = (Scene::laid_out(&chain, layout), chain.clone());
        grow(&mut scene, &mut chain, 3);
        drop(scene.serve());

        fs::remove_dir_all(scene.source.path()).unwrap();
        scene.source = layout.write(scene.source.path(), fork.blocks());
        grow(&mut scene, &mut fork, 2);
        let served = scene.serve();
        assert_eq!(served.builds(), 0);
        served.equals_a_fresh_one(&[&chain, &fork]);
    }
}

#[test]
fn a_reorganisation_of_over_a_hundred_blocks_is_a_new_build_while_serving() {
    let mut chain = Chain::sample(3, 3);
    let (mut scene, mut fork) = (Scene::new(&chain), chain.clone());
    scene.source.append(chain.mine_empty(101));
    let served = scene.serve();
    scene.source.append(fork.mine_empty(102));
    served.reach(&fork);
    assert_eq!(served.builds(), 2);
    served.equals_a_fresh_one(&[&fork]);
}

#[test]
fn a_repeated_coinbase_overwrites_the_first_until_it_is_reorganised_away() {
    let coinbase = transaction([OutPoint::null()], [output(50, BUSY.to_vec())]);
    let mut chain = Chain::sample(4, 3);
    chain.next_block().coinbase(coinbase.clone()).mine();
    let (mut scene, mut fork) = (Scene::new(&chain), chain.clone());
    let served = scene.serve();
    let totals = || {
        let row = served.get(&account(Script::from_bytes(&BUSY)));
        [&row["received"], &row["first_height"]].map(|figure| figure.as_u64().unwrap())
    };
    scene.source.append([chain.next_block().coinbase(coinbase).mine()]);
    served.reach(&chain);
    assert_eq!(totals(), [50, 5]);
    scene.source.append(fork.mine_empty(2));
    served.reach(&fork);
    assert_eq!(totals(), [50, 4]);
}

#[test]
fn a_source_that_loses_a_file_or_is_pruned_says_so() {
    let chain = Chain::sample(5, 12);
    let scene = Scene::laid_out(&chain, Layout { max_file_size: 1, ..Layout::default() });
    let served = scene.serve();
    let remove =
        |height| fs::remove_file(&scene.source.record(chain.block(height)).block.path).unwrap();
    let lacks = |status: &serde_json::Value, what| {
        status["missing"].as_array().unwrap().iter().any(|missing| missing["what"] == what)
    };
    remove(4);
    served.until(|status| lacks(status, "updates"));
    served.refuses("/api/block/4", 404, "is gone");
    (0..4).for_each(remove);
    served.until(|status| status["first_height"] == 5 && !lacks(status, "updates"));
    assert!(lacks(&served.get("/api/status"), "history"));
}

const FILE_FOR_EACH_BLOCK: Layout = Layout { max_file_size: 1, undo_files: true, ..Layout::PLAIN };

/// Takes the files that start so out of a directory, and gives a way to put them back.
fn take_away(directory: &Path, start: &str) -> impl FnOnce() + use<> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let chosen =
        paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start));
    let files: Vec<_> = chosen.map(|path| (fs::read(&path).unwrap(), path)).collect();
    files.iter().for_each(|(_, path)| fs::remove_file(path).unwrap());
    move || files.into_iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap())
}

#[test]
fn blocks_that_the_node_has_stored_but_not_connected_are_waited_for() {
    for is_parent_late in [false, true] {
        let mut chain = Chain::sample(6, 8);
        let (mut scene, stored) =
            (Scene::laid_out(&chain, FILE_FOR_EACH_BLOCK), chain.blocks().len());
        drop(scene.serve());
        let [parent, child] = [(); 2].map(|()| chain.mine_spends(2).clone());
        scene.source.append([if is_parent_late { &child } else { &parent }]);
        let put_back = take_away(scene.source.path(), &format!("rev{stored:05}"));

        let served = scene.serve();
        served.until(|status| status["missing"].to_string().contains("await"));
        assert_eq!(served.get("/api/status")["tip"]["height"], stored - 1);
        scene.source.append([if is_parent_late { &parent } else { &child }]);
        put_back();
        served.reach(&chain);
        assert_eq!(served.builds(), 0);
        assert!(served.rows("/api/blocks", 1000).iter().all(|block| block["fees"].is_number()));
    }
}

#[test]
fn undo_files_that_are_added_later_give_the_fees() {
    let chain = Chain::sample(7, 12);
    let home = tempfile::tempdir().unwrap();
    let layout = Layout { first_file: 5, ..FILE_FOR_EACH_BLOCK };
    let scene =
        Scene { source: layout.write(home.path().join("blocks"), &chain.blocks()[5..]), home };
    let put_back = take_away(scene.source.path(), "rev");
    let has_fees = || scene.serve().rows("/api/blocks", 1000).iter().all(|b| b["fees"].is_number());
    assert!(!has_fees());
    put_back();
    assert!(has_fees());
}

#[test]
fn a_file_that_is_replaced_by_a_longer_one_is_read_anew() {
    let mut chain = Chain::sample(8, 6);
    let scene = Scene::laid_out(&chain, Layout::default());
    let served = scene.serve();
    served.get("/api/block/5");
    chain.mine_spends(2);
    let longer = Scene::laid_out(&chain, Layout::default());
    for name in ["rev00000.dat", "blk00000.dat"] {
        fs::rename(longer.source.path().join(name), scene.source.path().join(name)).unwrap();
    }
    served.reach(&chain);
    served.equals_a_fresh_one(&[&chain]);
}

#[test]
fn blocks_beyond_a_hole_that_the_node_has_yet_to_fill_are_in_no_build() {
    let mut chain = Chain::sample(9, 8);
    let (mut scene, stored) = (Scene::laid_out(&chain, FILE_FOR_EACH_BLOCK), chain.blocks().len());
    let [parent, child] = [(); 2].map(|()| chain.mine_spends(2).clone());
    scene.source.append([&child]);
    let put_back = take_away(scene.source.path(), &format!("rev{stored:05}"));

    let served = scene.serve();
    let status = served.get("/api/status");
    assert!(status["whole_history"] == true && status["tip"]["height"] == stored - 1, "{status}");
    served.until(|status| status["missing"].to_string().contains("await"));
    scene.source.append([&parent]);
    put_back();
    served.reach(&chain);
    assert_eq!(served.builds(), 1);
}

#[test]
fn blocks_too_far_beyond_a_hole_to_be_early_are_served() {
    let mut chain = Chain::sample(9, 8);
    let (mut scene, stored) = (Scene::laid_out(&chain, FILE_FOR_EACH_BLOCK), chain.blocks().len());
    chain.mine_empty(1100);
    scene.source.append([chain.mine_spends(2)]);
    let _put_back = take_away(scene.source.path(), &format!("rev{stored:05}"));
    assert_eq!(scene.serve().get("/api/status")["tip"]["height"], chain.height());
}
