#![cfg(unix)]

use std::process::Command;

/// What bash offers for the last of the words.
fn offered(words: &[&str]) -> String {
    let script = r#"
        eval "$("$0" completions bash)"
        COMP_WORDS=(blkdat "$@") COMP_CWORD=$#
        _blkdat blkdat "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    let output = bash.args(["-c", script, env!("CARGO_BIN_EXE_blkdat")]).args(words).output();
    String::from_utf8(output.unwrap().stdout).unwrap().trim().into()
}

#[test]
fn bash_completes_commands_and_their_options() {
    assert_eq!(offered(&["bal"]), "balances");
    assert_eq!(offered(&["count", "--from"]), "--from-height");
}
