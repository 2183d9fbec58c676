use std::{fs, path::Path, process::Command};

use blkdat_testkit::{Chain, Layout, testdata};
use serde_json::{Value, json};

/// Runs `blkdat count` with its own home directory, and gives the exit code and both outputs.
fn count(home: &Path, args: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
    command.env("HOME", home).env_remove("XDG_CACHE_HOME").current_dir(testdata());
    let output = command.arg("count").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn json_has_the_true_totals() {
    let home = tempfile::tempdir().unwrap();
    let (code, out, notes) =
        count(home.path(), &[".", "--json", "--split-size", "64K", "--direct-buffer"]);
    assert_eq!((code, notes.as_str()), (0, ""));
    let counted: Value = serde_json::from_str(&out).unwrap();
    let truth: Value =
        serde_json::from_slice(&fs::read(testdata().join("expected.json")).unwrap()).unwrap();
    for field in ["blocks", "transactions", "inputs", "outputs", "tip_height", "tip"] {
        assert_eq!(counted[field], truth[field], "{field}");
    }
    let others = json!({
        "network": "regtest", "first_height": 0, "ranges": [[0, 400]], "splits": 5,
        "stale_blocks": 1, "duplicate_blocks": 0, "skipped_bytes": 0,
    });
    for (field, value) in others.as_object().unwrap() {
        assert_eq!(&counted[field], value, "{field}");
    }
}

#[test]
fn the_report_says_what_was_covered_and_left_out() {
    let home = tempfile::tempdir().unwrap();
    let (_, out, _) = count(home.path(), &["blocks", "--from-height", "10", "--to-height", "19"]);
    for line in ["blocks        10", "covered       heights 10-19", "left out      1 stale block"] {
        assert!(out.lines().any(|printed| printed == line), "{line:?} is not in {out}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_source_the_default_data_directory_is_read() {
    let home = tempfile::tempdir().unwrap();
    let (code, _, notes) = count(home.path(), &[]);
    assert!(code == 1 && notes.contains(".bitcoin does not exist"), "{notes}");

    Layout::default()
        .write(home.path().join(".bitcoin/regtest/blocks"), Chain::sample(1, 6).blocks());
    for args in [&[][..], &["--network", "regtest"], &["~/.bitcoin"]] {
        assert!(count(home.path(), args).1.contains("heights 0-6"), "{args:?}");
    }
}

#[test]
fn bad_data_exits_with_1_and_wrong_usage_with_2() {
    let home = tempfile::tempdir().unwrap();
    let cases: [(&[&str], i32, &str); 6] = [
        (&["nothing"], 1, "no such file"),
        (&[".", "--to-height", "401"], 1, "height 401"),
        (&[".", "--max-block-size", "1K"], 1, "--max-block-size"),
        (&[".", "--spilt-size", "1M"], 2, "--split-size"),
        (&[".", "--split-size", "big"], 2, "64K"),
        (&[".", "--from-height", "5", "--to-height", "4"], 2, "from_height"),
    ];
    for (args, expected, cause) in cases {
        let (code, out, notes) = count(home.path(), args);
        assert_eq!((code, out.as_str()), (expected, ""), "{args:?}");
        assert!(notes.contains(cause), "{cause:?} is not in {notes}");
    }
}
