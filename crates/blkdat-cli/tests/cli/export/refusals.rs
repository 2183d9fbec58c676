//! What is refused says why, and changes nothing.

use super::*;

impl Scene {
    #[track_caller]
    fn assert_refuses(&self, mut command: Command, code: i32, message: &str) {
        let (before, output) = (self.snapshot(), command.output().unwrap());
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(printed.contains(message), "{printed:?} lacks {message:?}");
        assert_eq!(output.status.code(), Some(code), "{printed}");
        assert!(self.snapshot() == before, "the directory was changed");
    }
}

fn exported() -> (Scene, Chain, BlocksDir) {
    let (scene, chain) = (Scene::new(FileFormat::Parquet), Chain::sample(1, 50));
    let source = scene.source(chain.blocks());
    scene.export(source.path(), &SMALL_RANGES);
    (scene, chain, source)
}

#[test]
fn wrong_usage() {
    let scene = Scene::new(FileFormat::Parquet);
    for (flags, message) in [
        (&["--columns", "height,adress"][..], "the nearest is address"),
        (&["--tables", "blocks", "--columns", "height,txid"], "no chosen table has it"),
        (&["--tables", "output"], "outputs"),
        (&["--format", "xlsx"], "parquet, csv and jsonl"),
    ] {
        scene.assert_refuses(scene.command(&testdata(), flags), 2, message);
    }
}

#[test]
fn different_options() {
    let (scene, _, source) = exported();
    for (flags, message) in [
        (&["--format", "csv"][..], "format was parquet and is now csv"),
        (&["--hashes", "binary"], "hashes was hex and is now binary"),
        (&["--all-blocks"], "all_blocks was false"),
        (
            &["--tables", "blocks"],
            "tables was blocks,inputs,outputs,transactions and is now blocks",
        ),
        (&["--columns", "height"], "columns of blocks was height,block_hash"),
    ] {
        scene.assert_refuses(scene.command(source.path(), flags), 1, message);
    }
}

#[test]
fn another_network_or_chain() {
    let (scene, chain, _) = exported();
    let magic = Layout { magic: [0x0b, 0x11, 0x09, 0x07], ..Layout::default() };
    let testnet = scene.source_as(magic, &chain.blocks()[1..]);
    scene.assert_refuses(scene.command(testnet.path(), &[]), 1, "the source is testnet3");

    let other = Chain::sample(2, 60);
    for first in [0, 20, 51] {
        let source = scene.source(&other.blocks()[first..]);
        scene.assert_refuses(scene.command(source.path(), &[]), 1, "another chain");
    }
}

#[test]
fn an_old_copy_that_ended_on_a_stale_block() {
    let (scene, mut chain) = (Scene::new(FileFormat::Csv), Chain::sample(3, 5));
    let mut old = chain.clone();
    old.mine_empty(1);
    chain.mine_empty(120);
    scene.export(scene.source(chain.blocks()).path(), &[]);
    let source = scene.source(old.blocks());
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "far below the exported 125");
}

#[test]
fn a_directory_inside_the_source() {
    let scene = Scene::new(FileFormat::Parquet);
    let node = scene.path("node");
    Layout::default().write(node.join("blocks"), Chain::sample(1, 3).blocks());
    for (source, out) in
        [("", "export"), ("blocks", "absent/../blocks/a/b"), ("blocks", ""), ("blocks/*.dat", "")]
    {
        let command =
            scene.command(&node.join(source), &["--out", node.join(out).to_str().unwrap()]);
        scene.assert_refuses(command, 2, "inside the source");
    }
    assert_eq!(fs::read_dir(&node).unwrap().count(), 1);
    assert_eq!(fs::read_dir(node.join("blocks")).unwrap().count(), 3);
}

#[test]
fn a_second_export() {
    let (scene, _, source) = exported();
    let lock = File::open(scene.path("out/_blkdat/lock")).unwrap();
    lock.lock().unwrap();
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "another export is running");
}

#[test]
fn a_manifest_that_is_newer_damaged_or_gone() {
    let (scene, _, source) = exported();
    let path = scene.path("out/_manifest.json");
    let manifest = fs::read_to_string(&path).unwrap();
    for (text, message) in [
        (r#"{"format_version": 2}"#, "format version 2"),
        (&manifest[..100], "is damaged"),
        (&manifest.replace("0000000000-", "../"), "not a name that an export gives"),
        (&manifest.replace("\"hash\": \"", "\"hash\": \"0"), "it is gone"),
    ] {
        fs::write(&path, text).unwrap();
        scene.assert_refuses(scene.command(source.path(), &[]), 1, message);
    }
    fs::remove_file(path).unwrap();
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "the manifest does not list it");
}

#[test]
fn a_file_that_someone_else_wrote() {
    let (scene, mut chain, mut source) = exported();
    source.append(grow(&mut chain, 1));
    let last = scene.files(Table::Blocks).pop().unwrap();
    let next = PathBuf::from(last.to_str().unwrap().replace("50.parquet", "51.parquet"));
    fs::write(&next, "mine").unwrap();
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "the manifest does not list it");
    fs::rename(next, last).unwrap();
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "was changed after it was exported");
}

#[test]
fn a_deleted_file_whose_blocks_are_pruned() {
    let (scene, chain, source) = exported();
    prune_below(&source, chain.tip());
    fs::remove_file(&scene.files(Table::Blocks)[0]).unwrap();
    scene.assert_refuses(scene.command(source.path(), &[]), 1, "no longer has heights 0-");
    for table in &Export::DEFAULT_TABLES[1..] {
        fs::remove_file(&scene.files(*table)[0]).unwrap();
    }
    assert_eq!(scene.export(source.path(), &[])["given_up"][0][0], 0);
}

/// A limit on the size of files fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk() {
    for format in FileFormat::ALL {
        let (scene, mut chain) = (Scene::new(format), Chain::sample(4, 20));
        let mut source = scene.source(chain.blocks());
        scene.export(source.path(), &[]);
        source.append(grow(&mut chain, 60));

        let (export, mut limited) = (scene.command(source.path(), &[]), Command::new("sh"));
        limited.args(["-c", r#"trap "" XFSZ; ulimit -f 32; exec "$@""#, "sh"]);
        limited.arg(export.get_program()).args(export.get_args());
        scene.assert_refuses(limited, 1, &format!("0000000080.{format}: File too large"));
        scene.export(source.path(), &[]);
        scene.assert_holds(chain.blocks());
    }
}
