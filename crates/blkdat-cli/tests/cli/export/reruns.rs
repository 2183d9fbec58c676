//! A directory follows its node.

use blkdat_testkit::output;

use super::*;

#[test]
fn a_rerun_with_nothing_new_touches_nothing() {
    let scene = Scene::new(FileFormat::Parquet);
    let source = scene.source(Chain::sample(1, 50).blocks());
    let [written, ..] = file_counts(&scene.export(source.path(), &SMALL_RANGES));
    let before = scene.snapshot();
    assert_eq!(file_counts(&scene.export(source.path(), &SMALL_RANGES)), [0, 0, written, 0]);
    assert_eq!(scene.snapshot(), before);
}

#[test]
fn frequent_runs_leave_the_files_of_a_single_one() {
    for format in FileFormat::ALL {
        let (scene, once, mut chain) =
            (Scene::new(format), Scene::new(format), Chain::sample(2, 5));
        let mut source = scene.source(chain.blocks());
        for _ in 0..8 {
            source.append(grow(&mut chain, 5));
            scene.export(source.path(), &SMALL_RANGES);
        }
        scene.assert_holds(chain.blocks());
        let single = once.export(source.path(), &SMALL_RANGES);
        assert_eq!(
            scene.files(Table::Inputs).len(),
            single["file_ranges"].as_array().unwrap().len()
        );
        assert_eq!(scene.snapshot().len(), once.snapshot().len());
    }
}

#[test]
fn large_row_groups_are_copied_whole_and_cut_where_a_fork_falls() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(3, 5));
    let (mut rng, mut forks) = (fastrand::Rng::with_seed(3), Vec::new());
    for _ in 0..12 {
        let noise = (0..100).map(|_| output(1, (0..9_000).map(|_| rng.u8(..)).collect::<Vec<_>>()));
        chain.next_block().pay(noise).mine();
        forks.push(chain.clone());
    }
    let (mut source, mut fork) = (scene.source(chain.blocks()), forks.swap_remove(10));
    let flags = ["--tables", "outputs", "--threads", "1"];
    scene.export(source.path(), &flags);
    source.append(grow(&mut fork, 2));
    assert_eq!(scene.export(source.path(), &flags)["blocks_undone"], 1);
    assert!(
        scene.rows(Table::Outputs)
            == scene.expected(source.path(), &Options::new(), Table::Outputs)
    );
}

#[test]
fn a_reorganisation_is_followed_to_a_longer_and_to_a_shorter_chain() {
    let (scene, base) = (Scene::new(FileFormat::Parquet), Chain::sample(4, 30));
    let [mut first, mut longer, mut shorter] = [(); 3].map(|()| base.clone());
    grow(&mut first, 40);
    let mut source = scene.source(first.blocks());
    scene.export(source.path(), &SMALL_RANGES);

    source.append(grow(&mut longer, 45));
    assert_eq!(scene.export(source.path(), &SMALL_RANGES)["blocks_undone"], 40);
    scene.assert_holds(longer.blocks());

    source.append([shorter.next_block().bits(0x2000_ffff).mine()]);
    let summary = scene.export(source.path(), &SMALL_RANGES);
    assert_eq!((&summary["blocks_undone"], &summary["tip_height"]), (&json!(45), &json!(31)));
    scene.assert_holds(shorter.blocks());
}

#[test]
fn a_partly_pruned_file_keeps_its_rows_through_a_reorganisation() {
    for format in FileFormat::ALL {
        let (scene, mut chain) = (Scene::new(format), Chain::sample(5, 80));
        let mut fork = chain.clone();
        grow(&mut chain, 3);
        let layout = Layout { max_file_size: 20_000, shuffle_window: 16, ..Layout::default() };
        let mut source = scene.source_as(layout, chain.blocks());
        scene.export(source.path(), &[]);

        source.append(grow(&mut fork, 5));
        prune_below(&source, fork.block(55));
        let summary = scene.export(source.path(), &[]);
        assert!(summary["ranges"].as_array().unwrap().len() > 1, "the pruned edge has holes");
        assert_eq!(summary["exported"]["ranges"], json!([[0, 85]]));
        // Only the new blocks lack their chainwork, which a whole source then supplies.
        for table in [Table::Transactions, Table::Inputs, Table::Outputs] {
            let whole = scene.source(fork.blocks());
            assert!(scene.rows(table) == scene.expected(whole.path(), &Options::new(), table));
        }
        scene.export(scene.source(fork.blocks()).path(), &[]);
        scene.assert_holds(fork.blocks());
    }
}

#[test]
fn a_stale_block_at_a_pruned_edge_displaces_nothing() {
    let (scene, mut chain) = (Scene::new(FileFormat::Csv), Chain::sample(6, 20));
    let stale = chain.clone().mine_spends(1).clone();
    grow(&mut chain, 20);
    scene.export(scene.source(&chain.blocks()[..30]).path(), &[]);
    let pruned = scene.source([&stale].into_iter().chain(&chain.blocks()[35..]));
    assert_eq!(scene.export(pruned.path(), &[])["exported"]["ranges"], json!([[0, 29], [35, 40]]));
    assert!(scene.rows(Table::Blocks).iter().all(|row| !row.contains(&stale.hash().to_string())));
}

#[test]
fn a_stale_block_from_a_pruned_edge_gives_way_to_a_whole_source() {
    let (scene, mut chain) = (Scene::new(FileFormat::Csv), Chain::sample(6, 20));
    let stale = chain.clone().mine_spends(1).clone();
    grow(&mut chain, 10);
    scene.export(scene.source([&stale].into_iter().chain(&chain.blocks()[23..])).path(), &[]);
    assert_eq!(scene.export(scene.source(chain.blocks()).path(), &[])["blocks_undone"], 1);
    scene.assert_holds(chain.blocks());
}

#[test]
fn a_narrower_or_older_source_destroys_nothing() {
    let (scene, chain) = (Scene::new(FileFormat::Jsonl), Chain::sample(7, 50));
    let source = scene.source(chain.blocks());
    scene.export(source.path(), &SMALL_RANGES);
    let before = scene.snapshot();
    scene.export(source.path(), &["--from-height", "20", "--to-height", "25"]);
    scene.export(scene.source(&chain.blocks()[..10]).path(), &[]);
    scene.export(scene.source(&chain.blocks()[40..]).path(), &[]);
    assert_eq!(scene.snapshot(), before);
}

#[test]
fn a_reorganisation_above_the_selection_is_followed_too() {
    let (scene, mut chain) = (Scene::new(FileFormat::Csv), Chain::sample(8, 20));
    let mut fork = chain.clone();
    grow(&mut chain, 2);
    let mut source = scene.source(chain.blocks());
    scene.export(source.path(), &[]);
    source.append(grow(&mut fork, 4));
    scene.export(source.path(), &["--to-height", "5"]);
    scene.assert_holds(&fork.blocks()[..=22]);
}

#[test]
fn selections_add_up_in_any_order() {
    let (scene, chain) = (Scene::new(FileFormat::Parquet), Chain::sample(9, 60));
    let source = scene.source(chain.blocks());
    for [from, to] in [["30", "35"], ["50", "60"], ["0", "10"], ["5", "55"]] {
        scene.export(
            source.path(),
            &["--from-height", from, "--to-height", to, "--split-size", "4K"],
        );
    }
    scene.assert_holds(chain.blocks());
}

#[test]
fn a_hole_that_a_lenient_run_left_is_filled_later() {
    let (scene, chain) = (Scene::new(FileFormat::Parquet), Chain::sample(10, 40));
    let damaged = scene.source(chain.blocks());
    damaged.record(chain.block(17)).block.overwrite(8, &[0; 80]);
    let summary = scene.export(damaged.path(), &["--lenient"]);
    assert_eq!(summary["exported"]["ranges"], json!([[0, 16], [18, 40]]));
    assert_eq!(scene.export(scene.source(chain.blocks()).path(), &[])["blocks_added"], 1);
    scene.assert_holds(chain.blocks());
}

#[test]
fn unknown_spent_outputs_are_filled_in_when_the_source_can_know_them() {
    let chain = Chain::sample(11, 40);
    let without_undo = Layout { undo_files: false, ..Layout::default() };
    let flags = ["--tables", "inputs", "--from-height", "30"];
    for (layout, first) in [(without_undo, 0), (Layout::default(), 30)] {
        let scene = Scene::new(FileFormat::Csv);
        let partial = scene.source_as(without_undo, &chain.blocks()[30..]);
        let outside = chain.blocks()[30..].iter().flat_map(|block| block.spent.iter().flatten());
        let outside = outside.filter(|coin| coin.height < 30).count();
        assert_eq!(scene.export(partial.path(), &flags)["unknown_spent_outputs"], outside);
        let again = scene.export(partial.path(), &flags);
        assert_eq!(
            (file_counts(&again), &again["unknown_spent_outputs"]),
            ([0, 0, 1, 0], &json!(outside))
        );

        let better = scene.source_as(layout, &chain.blocks()[first..]);
        assert_eq!(scene.export(better.path(), &flags)["unknown_spent_outputs"], 0);
        let expected =
            scene.expected(better.path(), &Options::new().from_height(30), Table::Inputs);
        assert_eq!(scene.rows(Table::Inputs), expected);
    }
}

#[test]
fn blocks_of_unknown_height_move_once_it_is_known() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::new(12));
    for _ in 0..20 {
        chain.next_block().version(1).mine();
    }
    let late = scene.source(&chain.blocks()[10..]);
    assert_eq!(scene.export(late.path(), &[])["exported"]["unknown_height_blocks"], 11);
    assert!(scene.path("out/blocks/unknown-0000000000.parquet").exists());
    scene.assert_holds_source(late.path(), &Options::new());

    scene.export(scene.source(chain.blocks()).path(), &[]);
    scene.export(late.path(), &[]);
    scene.assert_holds(chain.blocks());
}

#[test]
fn all_blocks_follows_the_best_chain_flag_and_keeps_repeats() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(13, 40));
    let (mut fork, flags) = (chain.clone(), ["--all-blocks", "--split-size", "4K"]);
    grow(&mut chain, 3);
    let mut source = scene.source(chain.blocks());
    source.append([chain.block(7)]);
    scene.export(source.path(), &flags);
    for branch in [&mut fork, &mut chain] {
        source.append(grow(branch, 4));
        scene.export(source.path(), &flags);
        scene.assert_holds_source(source.path(), &Options::new().all_blocks(true));
    }
    let before = scene.snapshot();
    prune_below(&source, chain.block(30));
    scene.export(source.path(), &flags);
    assert_eq!(scene.snapshot(), before);
}

#[test]
fn several_magics_have_files_of_their_own() {
    let (scene, mut chain) = (Scene::new(FileFormat::Csv), Chain::sample(14, 10));
    let mut source = scene.source(chain.blocks());
    let other = Layout { magic: [0xfe, 1, 2, 3], first_file: 1, ..Layout::default() };
    other.write(source.path(), &Chain::sample(15, 6).blocks()[1..]);
    let flags = ["--magic", "FABFB5DA,FE010203"];
    scene.export(source.path(), &flags);
    source.append([chain.mine_empty(1)[0].clone()]);
    assert_eq!(file_counts(&scene.export(source.path(), &flags)), [0, 4, 4, 0]);
    assert!(scene.path("out/inputs/FABFB5DA-0000000000-0000000011.csv").exists());
    let mut options = Options::new();
    options.set("magic", flags[1]).unwrap();
    scene.assert_holds_source(source.path(), &options);
}

#[test]
fn deleted_files_are_written_again_and_foreign_ones_stay() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(16, 60));
    let mut source = scene.source(chain.blocks());
    let [files, ..] = file_counts(&scene.export(source.path(), &SMALL_RANGES));
    fs::remove_file(&scene.files(Table::Inputs)[0]).unwrap();
    for table in Export::DEFAULT_TABLES {
        fs::remove_file(scene.files(table).iter().rev().nth(1).unwrap()).unwrap();
    }
    assert_eq!(file_counts(&scene.export(source.path(), &SMALL_RANGES)), [5, 0, files - 5, 0]);
    scene.assert_holds(chain.blocks());

    fs::remove_dir_all(scene.path("out/outputs")).unwrap();
    let foreign = ["out/notes.txt", "out/inputs/mine.parquet", "out/_blkdat/mine.tmp"]
        .map(|name| scene.path(name));
    foreign.iter().for_each(|path| fs::write(path, "mine").unwrap());
    source.append(grow(&mut chain, 1));
    assert_eq!(scene.export(source.path(), &SMALL_RANGES)["foreign_files"], json!([foreign[1]]));
    foreign.iter().for_each(|path| fs::remove_file(path).unwrap());
    scene.assert_holds(chain.blocks());
}

#[test]
fn a_rejected_block_is_removed_once_undo_files_expose_it() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(9, 12));
    let rejected = chain.clone().mine_spends(2).unconnected();
    let mut source = scene.source(chain.blocks());
    source.append([rejected]);
    let (undo, aside) = (source.path().join("rev00000.dat"), source.path().join("aside"));
    fs::rename(&undo, &aside).unwrap();
    assert_eq!(scene.export(source.path(), &[])["tip_height"], 13);
    fs::rename(&aside, &undo).unwrap();
    assert_eq!(scene.export(source.path(), &[])["blocks_undone"], 1);
    scene.assert_holds(chain.blocks());
    source.append(grow(&mut chain, 2));
    scene.export(source.path(), &[]);
    scene.assert_holds(chain.blocks());
}

#[test]
fn a_copy_from_before_the_node_connected_some_blocks_removes_none() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(9, 12));
    let mut copy = scene.source(chain.blocks());
    copy.append([chain.mine_spends(2).unconnected(), chain.next_block().mine().unconnected()]);
    scene.export(scene.source(chain.blocks()).path(), &[]);
    let summary = scene.export(copy.path(), &[]);
    assert_eq!((&summary["tip_height"], &summary["blocks_undone"]), (&json!(12), &json!(0)));
    scene.assert_holds(chain.blocks());
}
