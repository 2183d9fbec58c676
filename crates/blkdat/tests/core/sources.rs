//! What can be named as a source.

use std::{fs, io::Write, path::Path};

use blkdat::{Error, Network};
use blkdat_testkit::{Chain, Layout};

use crate::common::{PLAIN, Scratch, assert_mentions, expected, framed, listed, through_splits};

const NODE: Layout = Layout {
    undo_files: true,
    xor_key: Some(*b"obscured"),
    max_file_size: 9000,
    shuffle_window: 8,
    ..PLAIN
};

fn compress(path: &Path, extension: &str) {
    let (bytes, mut packed) = (fs::read(path).unwrap(), Vec::new());
    // Two members, as parallel compressors write them.
    for half in bytes.chunks(bytes.len().div_ceil(2)) {
        match extension {
            "gz" => flate2::write::GzEncoder::new(&mut packed, flate2::Compression::fast())
                .write_all(half),
            "bz2" => bzip2::write::BzEncoder::new(&mut packed, bzip2::Compression::fast())
                .write_all(half),
            _ => zstd::stream::copy_encode(half, &mut packed, 1),
        }
        .unwrap();
    }
    fs::write(path.with_added_extension(extension), packed).unwrap();
    fs::remove_file(path).unwrap();
}

#[test]
fn a_source_is_a_data_directory_a_folder_a_glob_or_files() {
    let (chain, scratch) = (Chain::sample(1, 40), Scratch::new());
    scratch.write(NODE, chain.blocks());
    let blocks = scratch.source();
    let mut every_file: Vec<_> =
        fs::read_dir(&blocks).unwrap().map(|file| file.unwrap().path()).collect();
    every_file.sort();
    for sources in [
        vec![scratch.path().into()],
        vec![blocks.clone()],
        vec![blocks.join("")],
        vec![blocks.join("blk*.dat")],
        vec![blocks.join("*")],
        vec![scratch.path().join("**/blk0000[0-9].dat")],
        vec![format!("file://{}", blocks.display()).into()],
        vec![blocks.clone(), blocks.join("../blocks/blk00001.dat")],
        every_file,
    ] {
        let read = scratch.options().open(&sources).unwrap();
        assert_eq!(listed(read.blocks()), expected(chain.blocks()), "{sources:?}");
        assert!(read.coverage().notes().is_empty() && read.has_undo_files());
    }
    for absent in ["nothing", "blocks/*.blk"] {
        let error = scratch.options().open([scratch.path().join(absent)]).unwrap_err();
        assert_mentions(&error.to_string(), &[absent, "no such file"]);
    }
}

#[test]
fn a_test_network_is_found_in_its_subfolder() {
    let (chain, scratch) = (Chain::sample(1, 5), Scratch::new());
    NODE.write(scratch.path().join("regtest/blocks"), chain.blocks());
    assert_eq!(scratch.options().open([scratch.path()]).unwrap().len(), 6);

    let signet = Layout { magic: Network::Signet.magic().0, ..NODE };
    signet.write(scratch.path().join("signet/blocks"), &chain.blocks()[..3]);
    let error = scratch.options().open([scratch.path()]).unwrap_err().to_string();
    assert_mentions(&error, &["regtest/blocks", "signet/blocks"]);
    assert_eq!(scratch.options().network(Network::Signet).open([scratch.path()]).unwrap().len(), 3);
}

#[test]
fn a_plain_bootstrap_file_is_read_beside_obfuscated_ones() {
    let (chain, scratch) = (Chain::sample(1, 20), Scratch::new());
    scratch.write(Layout { undo_files: false, ..NODE }, &chain.blocks()[10..]);
    scratch.file("Bootstrap.dat", framed(&chain.blocks()[..10]));
    scratch.file("blkindex.dat", "the database of a node before 0.8");
    assert_eq!(listed(scratch.open().unwrap().blocks()), expected(chain.blocks()));
}

#[test]
fn one_unreadable_file_among_good_ones_is_an_error() {
    let scratch = Scratch::new();
    scratch.write(PLAIN, Chain::sample(1, 5).blocks());
    scratch.file("blk00001.dat", "<html>503</html>");
    assert_mentions(&scratch.error(), &["blk00001.dat", "not block data"]);
    scratch.file("blk00001.dat", [0x1f, 0x8b, 8, 0, 0]);
    assert_mentions(&scratch.error(), &["blk00001.dat", "add .gz"]);

    // A node's file may be waiting for the rest of its first record; another is truncated.
    let half = &framed([Chain::sample(1, 6).tip()])[..150];
    scratch.file("blk00001.dat", half);
    assert_eq!(scratch.count().unwrap().blocks, 6);
    scratch.file("sample.blk", half);
    assert_mentions(&scratch.error(), &["sample.blk", "truncated"]);
}

#[test]
fn compressed_files_are_read_in_order_and_never_split() {
    let (chain, scratch) = (Chain::sample(1, 60), Scratch::new());
    let files = scratch.write(NODE, chain.blocks()).records().last().unwrap().block.file + 1;
    for (number, extension) in (0..files).zip(["gz", "bz2", "zst"].iter().cycle()) {
        compress(&scratch.source().join(format!("blk{number:05}.dat")), extension);
        compress(&scratch.source().join(format!("rev{number:05}.dat")), extension);
    }
    let read =
        scratch.options().split_size(1).open([scratch.source()]).unwrap().with_undo().unwrap();
    assert_eq!(listed(read.blocks()), expected(chain.blocks()));
    assert_eq!(read.splits().len(), files as usize);
    assert!(read.splits().all(|split| split.infos().is_sorted_by_key(|info| info.height)));
    let mut from_splits = through_splits(&read);
    from_splits.sort();
    assert_eq!(from_splits, expected(chain.blocks()));
    let fees = read.fold_blocks(
        || 0,
        |sum, block| sum + block.spends().unwrap().fees().unwrap(),
        |a, b| a + b,
    );
    assert_eq!(fees.unwrap() as u128, chain.totals().fees);
}

#[test]
fn a_large_compressed_file_goes_through_the_temporary_directory() {
    let (chain, scratch) = (Chain::sample(1, 5), Scratch::new());
    let bytes =
        [framed(&chain.blocks()[..3]), vec![0; 3 << 20], framed(&chain.blocks()[3..])].concat();
    compress(&scratch.file("a.blk", bytes), "zst");
    let temp = scratch.path().join("temp");
    let read = scratch.options().temp_dir(temp.clone()).open([scratch.source()]).unwrap();
    assert_eq!(listed(read.blocks()), expected(chain.blocks()));
    assert_eq!(fs::read_dir(temp).unwrap().count(), 0);
}

#[test]
fn a_truncated_compressed_file_is_an_error() {
    for extension in ["gz", "bz2", "zst"] {
        let scratch = Scratch::new();
        let path = scratch.file("a.blk", framed(Chain::sample(1, 30).blocks()));
        compress(&path, extension);
        let packed = fs::read(path.with_added_extension(extension)).unwrap();
        fs::write(path.with_added_extension(extension), &packed[..packed.len() - 9]).unwrap();
        assert_mentions(&scratch.error(), &["a.blk", "truncated"]);
    }
}

#[test]
fn a_decompression_bomb_is_refused() {
    let (scratch, megabyte) = (Scratch::new(), zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap());
    scratch.file("a.blk.zst", megabyte.repeat(10_000));
    assert!(
        matches!(scratch.open(), Err(Error::BadSource { cause, .. }) if cause.contains("decompresses"))
    );
}

#[test]
fn reading_leaves_the_source_as_it_was() {
    let scratch = Scratch::new();
    scratch.write(NODE, Chain::sample(1, 30).blocks());
    let state = || {
        let paths = fs::read_dir(scratch.source()).unwrap().map(|file| file.unwrap().path());
        let paths = paths.chain([scratch.source()]);
        paths.map(|path| (path.metadata().unwrap().modified().unwrap(), path)).collect::<Vec<_>>()
    };
    let before = state();
    scratch.open().unwrap().with_undo().unwrap().count().unwrap();
    assert_eq!(state(), before);
}
