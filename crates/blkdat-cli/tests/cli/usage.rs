//! What all commands do alike with their arguments.

use std::fs;

use blkdat_testkit::testdata;

use crate::balances::{Desk, outcome};

#[test]
fn a_wrong_option_shows_the_usage_of_its_command() {
    for (line, usage) in [
        ("count --threads x", "Usage: blkdat count "),
        ("balances --out a.csv --store-option x", "Usage: blkdat balances "),
        ("atlas report --out a --threads x", "Usage: blkdat atlas report "),
    ] {
        let (code, text) = Desk::new().run(line);
        assert!(code == 2 && text.contains(usage) && !text.contains("unexpected"), "{text}");
    }
}

#[test]
fn a_wrong_value_is_named_once_with_what_is_right() {
    for (line, words) in [
        ("series --out a.csv --by week", ">': the periods are"),
        ("export --out a --format xml", ">': the formats are"),
        ("utxos --out a.csv --at-date 31.12.2021", ">': a date is written"),
        ("export --out a --tables blocks,balances", "`blkdat balances` writes it"),
        ("export --out a --columns height,", "a name is missing"),
        ("flows --out a.csv --columns=", "a name is missing"),
        ("count --to-height -1", "invalid to_height \"-1\""),
        ("balances --out a.csv --at-height -1", "invalid value '-1' for '--at-height"),
    ] {
        let (code, text) = Desk::new().run(line);
        assert!(code == 2 && text.contains(words), "{line}: {text}");
    }
}

#[test]
fn lenient_takes_a_value_for_prices_as_for_blocks() {
    let mut desk = Desk::new();
    desk.source = desk.dir.path().join("someUSD.csv");
    fs::write(&desk.source, "2024-01-31,5\nTotal,5\n").unwrap();
    for (flag, code) in [("--lenient", 0), ("--lenient=true", 0), ("--lenient=false", 1)] {
        assert_eq!(desk.run(&format!("prices --out a.csv {flag}")).0, code, "{flag}");
    }
}

#[cfg(unix)]
#[test]
fn a_tilde_that_the_shell_left_is_the_home_directory() {
    let (mut desk, home) = (Desk::new(), tempfile::tempdir().unwrap());
    fs::write(home.path().join("list"), "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080").unwrap();
    fs::copy(testdata().join("prices/generatedUSD.csv"), home.path().join("aUSD.csv")).unwrap();
    for (line, out) in [
        ("export --tables blocks", "tables"),
        ("graph --addresses=~/list", "graph"),
        ("utxos --addresses=~/list", "utxos.csv"),
        ("prices", "prices.csv"),
    ] {
        desk.source = if line == "prices" { "~/aUSD.csv".into() } else { testdata() };
        let mut command = desk.command(&format!("{line} --out=~/{out}"));
        let (code, text) = outcome(command.env("HOME", home.path()).output().unwrap());
        assert!(code == 0 && home.path().join(out).exists(), "{line}: {text}");
    }
    assert!(!desk.dir.path().join("~").exists());
}
