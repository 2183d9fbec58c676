//! Input past each limit of `docs/limits.md` is refused, under a cap on memory and processor time.

use std::{fs, io::Write};

use blkdat_testkit::{Chain, REGTEST_MAGIC, frame};

use crate::balances::Desk;

/// 192 MiB, which is less than any of these inputs asks for, and a minute.
const CAPS: [&str; 2] = ["-d 196608", "-t 60"];

const MEBIBYTE: usize = 1 << 20;

/// Runs a command on a directory of files, or for `prices` on its first file.
#[track_caller]
fn assert_refused(line: &str, files: &[(&str, Vec<u8>)], cause: &str) {
    let mut desk = Desk::new();
    desk.source = desk.dir.path().join("source");
    fs::create_dir(&desk.source).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(desk.source.join(name), bytes).unwrap());
    desk.source.extend(line.starts_with("prices").then_some(files[0].0));

    let (code, text) = desk.run_limited(&CAPS, &format!("{line} --threads 2"));
    assert_eq!(code, 1, "{text}");
    assert!(text.contains(cause) && text.contains(files[0].0), "{text}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn records(chain: &Chain) -> Vec<u8> {
    chain.blocks().iter().flat_map(|block| frame(REGTEST_MAGIC, &block.bytes())).collect()
}

#[test]
fn a_gzip_bomb() {
    let bomb = gzip(&vec![0; MEBIBYTE]).repeat(1000);
    assert_refused("count", &[("blk00000.dat.gz", bomb)], "decompresses to over");
}

#[test]
fn a_bzip2_bomb() {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    let member = encoder.write_all(&vec![0; MEBIBYTE]).and_then(|()| encoder.finish()).unwrap();
    assert_refused("count", &[("blk00000.dat.bz2", member.repeat(10_000))], "decompresses to over");
}

#[test]
fn a_zstd_bomb_in_place_of_any_file() {
    let (bomb, blocks) = (zstd(&vec![0; MEBIBYTE]).repeat(10_000), records(&Chain::sample(1, 3)));
    for name in ["blk00001.dat.zst", "rev00000.dat.zst", "xor.dat.zst"] {
        let files = [(name, bomb.clone()), ("blk00000.dat", blocks.clone())];
        assert_refused("count", &files, "decompresses to over");
    }
}

#[test]
fn a_huge_zstd_window() {
    // RFC 8878: the magic, no flags, a window of 2 GiB, and a last block of one stored byte.
    let file = vec![0x28, 0xb5, 0x2f, 0xfd, 0, (31 - 10) << 3, 1 << 3 | 1, 0, 0, 0];
    assert_refused("count", &[("blk00000.dat.zst", file)], "window is above 128 MiB");
}

#[test]
fn millions_of_records_in_a_small_file() {
    let many = |record: &[u8]| zstd(&record.repeat(MEBIBYTE / record.len())).repeat(200);
    for record in [records(&Chain::new(1)), frame(REGTEST_MAGIC, &[7; 81])] {
        assert_refused("count", &[("blk00000.dat.zst", many(&record))], "more than a node's can");
    }
    let files = [
        ("rev00000.dat.zst", many(&frame(REGTEST_MAGIC, &[0]))),
        ("blk00000.dat", records(&Chain::sample(1, 3))),
    ];
    assert_refused("count", &files, "more than a node's can");
}

#[test]
fn a_new_magic_for_every_other_block() {
    let block = Chain::new(1).tip().bytes();
    let file = (1..10_000u32).flat_map(|magic| frame(magic.to_be_bytes(), &block).repeat(2));
    assert_refused("count", &[("blk00000.dat", file.collect())], "over 16 unknown networks");
}

#[test]
fn counts_and_lengths_that_the_bytes_cannot_back() {
    let genesis = Chain::new(1).tip().bytes();
    let with_count = |count: &[u8]| [&genesis[..80], count, &genesis[81..]].concat();
    for (record, cause) in [
        (frame(REGTEST_MAGIC, &with_count(&[254, 0, 0, 0, 2])), "runs past the end"),
        (frame(REGTEST_MAGIC, &with_count(&[255; 9])), "absurdly large"),
        ([&REGTEST_MAGIC[..], &[255; 4], &genesis].concat(), "no blocks found"),
    ] {
        assert_refused("count", &[("blk00000.dat", record)], cause);
    }
}

#[test]
fn bombs_of_prices() {
    let start = gzip(b"date,price,note\n2024-01-31,1.234,\n");
    let row = |price, note| format!("2024-01-31,{price},{}\n", "x".repeat(note));
    for (rest, cause) in [
        (vec![0; MEBIBYTE], "the row is over 1 MiB"),
        (vec![b'\n'; MEBIBYTE], "the row is over 1 MiB"),
        (row("0.5", 10_000).repeat(100).into(), "over 100 times its size"),
        ([row("1.234", 900_000), row("1.234", 0).repeat(200_000)].concat().into(), "--decimal"),
        (format!("2024-01-31,1.234{}\n", ",".repeat(900_000)).into(), "--decimal"),
    ] {
        let bomb = [start.clone(), gzip(&rest).repeat(1000)].concat();
        assert_refused("prices --out out.csv", &[("someUSD.csv.gz", bomb)], cause);
    }
}

#[test]
fn prices_whose_sums_would_overflow() {
    let file = ("someUSD.csv", "1706788800,1e200,1e308\n".repeat(2).into());
    assert_refused("prices --out out.csv", &[file], "from 0 to 1e30");
}

#[test]
fn lists_of_addresses_that_are_not_text() {
    let desk = Desk::new();
    fs::write(desk.dir.path().join("list.gz"), gzip(&vec![0; MEBIBYTE]).repeat(1000)).unwrap();
    for (list, cause) in [("/dev/zero", "line 1 is over 8 MiB"), ("list.gz", "must be text")] {
        let line = format!("balances --out out.csv --threads 2 --addresses {list}");
        let (code, text) = desk.run_limited(&CAPS, &line);
        assert!(code == 1 && text.contains(cause) && text.contains(list), "{text}");
    }
}
