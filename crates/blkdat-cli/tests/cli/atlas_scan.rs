use std::{fs, process::Command};

const RECORD: &str = "WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://a.de/\r\n\
    Content-Type: text/plain\r\nContent-Length: 34\r\n\r\n1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa\r\n\r\n";

#[test]
fn the_summary_and_the_exit_code_say_what_happened() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.wet"), format!("{RECORD}junk\r\n{RECORD}")).unwrap();
    fs::write(directory.path().join("cut.wet"), &RECORD[..120]).unwrap();
    let cases = [
        ("a.wet --out h.csv", 0, "hits             2\ndamaged records  1\nskipped bytes    6\n"),
        ("a.wet --out h.jsonl --json", 0, "\"damaged_records\":1,"),
        ("a.wet cut.wet --out h.parquet", 1, "cut.wet: the file is truncated"),
        ("a.wet cut.wet --out h.parquet --lenient", 0, "cut.wet: the file is truncated"),
        ("a.wet --out h.csv --mode links", 2, "a.wet: a WET file has no link targets"),
        ("a.wet --out h.csv --country-sources tld", 2, "the signals are domain"),
        ("a.wet --out h.txt", 2, "must end in .parquet"),
        ("a.wet --out absent/h.csv", 1, "absent"),
    ];
    for (args, code, text) in cases {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
        command.current_dir(&directory).args(["atlas", "scan"]).args(args.split(' '));
        let output = command.output().unwrap();
        let said =
            String::from_utf8(if code == 0 { output.stdout } else { output.stderr }).unwrap();
        assert!(output.status.code() == Some(code) && said.contains(text), "{args}: {said}");
    }
}
