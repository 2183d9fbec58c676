use std::{collections::BTreeMap, ffi::OsString, fs, path::Path, process::Command};

use blkdat_testkit::testdata;
use serde_json::Value;

use crate::files::stored_blocks;

fn run(dir: &Path, args: &str) -> bool {
    let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat-testkit"));
    command.current_dir(dir).args(args.split(' ')).output().unwrap().status.success()
}

fn files(dir: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(dir).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

fn expected(dir: &Path) -> Value {
    serde_json::from_slice(&fs::read(dir.join("expected.json")).unwrap()).unwrap()
}

#[test]
fn the_committed_testdata_is_what_the_kit_writes() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run(folder.path(), "testdata ."));
    let written = files(&folder.path().join("blocks"));
    assert!(
        written == files(&testdata().join("blocks")),
        "remove testdata/blocks, then `cargo run -p blkdat-testkit -- testdata testdata`"
    );
    assert_eq!(expected(folder.path()), expected(&testdata()));
    for file in ["crawl/sample.warc", "prices/generatedEUR.csv", "prices/generatedUSD.csv"] {
        let read = |dir: &Path| fs::read(dir.join(file)).unwrap();
        assert!(read(folder.path()) == read(&testdata()), "write testdata again, as above");
    }
    assert!(written.values().map(Vec::len).sum::<usize>() < 600_000);
    assert!(!run(folder.path(), "testdata ."), "it never writes over block files");
}

#[test]
fn generated_chains_hold_what_they_claim() {
    let folder = tempfile::tempdir().unwrap();
    for (name, args) in [
        ("tiny", "tiny tiny 50"),
        ("large", "large large 1 1 --shuffle-window 4"),
        ("plain", "plain large plain"),
        ("imitated", "large imitated 1 2 plain/blk00000.dat"),
    ] {
        assert!(run(folder.path(), args), "{args}");
        let dir = folder.path().join(name);
        let (blocks, expected) = (stored_blocks(&dir), expected(&dir));
        let inputs = blocks.iter().flat_map(|block| &block.txdata).flat_map(|tx| &tx.input);
        assert_eq!(expected["blocks"], blocks.len(), "{name}");
        assert_eq!(expected["inputs"], inputs.count(), "{name}");
        assert!(blocks.iter().all(|block| block.weight().to_wu() <= 4_000_000), "{name}");
    }
}
