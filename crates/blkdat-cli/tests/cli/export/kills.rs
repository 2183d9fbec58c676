//! The command is killed at random moments while its node grows, reorganises and prunes.

use std::{collections::HashSet, process::Stdio, thread, time::Instant};

use super::*;

/// Without `chainwork`, which a pruned source does not know.
const FLAGS: [&str; 4] = ["--split-size", "1K", "--columns", COLUMNS];
const COLUMNS: &str = "height,block_hash,fees,txid,fee,input_index,output_index,value,address";

#[test]
fn any_series_of_killed_runs_ends_in_the_clean_result() {
    for (seed, format) in (1..).zip(FileFormat::ALL) {
        let (scene, mut rng) = (Scene::new(format), fastrand::Rng::with_seed(seed));
        let mut chain = Chain::sample(seed, 30);
        let mut source = scene.source(chain.blocks());
        let start = Instant::now();
        Scene::new(format).export(source.path(), &FLAGS);
        let (duration, mut killed) = (start.elapsed(), 0);

        for _ in 0..3 {
            let mut fork = chain.clone();
            source.append(grow(&mut chain, rng.usize(1..15)));
            for attempt in 0..8 {
                if attempt == 4 {
                    let length = (chain.height() - fork.height()) as usize + rng.usize(1..5);
                    source.append(grow(&mut fork, length));
                    chain = fork.clone();
                }
                let mut child =
                    scene.command(source.path(), &FLAGS).stdout(Stdio::null()).spawn().unwrap();
                thread::sleep(duration.mul_f64(rng.f64() * 0.6));
                child.kill().unwrap();
                let status = child.wait().unwrap();
                assert!(status.success() || status.code().is_none() || cfg!(windows));
                killed += usize::from(!status.success());
                assert_whole_files_and_no_row_twice(&scene);
            }
            scene.export(source.path(), &FLAGS);
            prune_below(&source, chain.block(chain.height() - 5));

            let clean = Scene::new(format);
            clean.export(clean.source(chain.blocks()).path(), &FLAGS);
            for table in Export::DEFAULT_TABLES {
                assert_eq!(scene.rows(table), clean.rows(table), "seed {seed}");
            }
            assert_eq!(scene.snapshot().len(), clean.snapshot().len(), "no file is left over");
        }
        assert!(killed > 0, "every run ended before it was killed");
    }
}

fn assert_whole_files_and_no_row_twice(scene: &Scene) {
    for table in Export::DEFAULT_TABLES {
        let rows = scene.rows(table);
        assert_eq!(rows.iter().collect::<HashSet<_>>().len(), rows.len());
    }
    let rows = scene.rows(Table::Blocks);
    let heights: HashSet<_> = rows.iter().map(|row| row.split(',').next()).collect();
    assert_eq!(heights.len(), rows.len(), "two blocks at one height");
}

/// Kills fall between two renames only by luck, so this lays out each such state by hand.
#[test]
fn a_commit_that_was_cut_between_its_renames_is_completed() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(4, 8));
    let mut source = scene.source(chain.blocks());
    scene.export(source.path(), &[]);
    let old_blocks = fs::read(&scene.files(Table::Blocks)[0]).unwrap();
    source.append(grow(&mut chain, 1));
    scene.export(source.path(), &[]);

    let (old, new) = ("0000000000-0000000008", "0000000000-0000000009");
    let file = |table: &str, range: &str| scene.path(&format!("out/{table}/{range}.parquet"));
    fs::rename(file("blocks", new), scene.path(&format!("out/_blkdat/blocks-{new}.tmp"))).unwrap();
    fs::write(file("blocks", old), old_blocks).unwrap();
    fs::rename(file("inputs", new), file("inputs", old)).unwrap();
    let path = scene.path("out/_manifest.json");
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let tables = Export::DEFAULT_TABLES.map(Table::name);
    manifest["pending"] = json!({"old": old, "new": new, "tables": tables});
    fs::write(path, manifest.to_string()).unwrap();

    // A source that could not write them again shows that the files themselves were recovered.
    let pruned = scene.source([chain.tip()]);
    for flags in [&["--dry-run"][..], &[]] {
        assert_eq!(file_counts(&scene.export(pruned.path(), flags)), [0, 0, 4, 0]);
    }
    scene.assert_holds(chain.blocks());
}
