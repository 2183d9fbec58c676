//! Any bytes as a file that lists addresses.

#![no_main]

use std::collections::HashSet;

use blkdat::Network;
use blkdat_analysis::AddressList;
use blkdat_fuzz::with_file;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Ok(list) = with_file(bytes, |path| AddressList::read(path, Network::Bitcoin)) else {
        return;
    };
    assert!(list.iter().len() > 0);
    // Other encodings than UTF-8 announce themselves with bytes that it never has.
    let Ok(text) = str::from_utf8(bytes) else { return };

    // The list is the words that rust-bitcoin takes for addresses, outside comments.
    let lines = text.trim_prefix('\u{feff}').split(['\r', '\n']);
    let lines = lines.filter(|line| !line.trim_start_matches([' ', '\t', '"']).starts_with('#'));
    let expected: HashSet<_> = lines
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric()))
        .filter_map(|word| word.parse::<bitcoin::Address<_>>().ok())
        .filter_map(|address| address.require_network(bitcoin::Network::Bitcoin).ok())
        .map(|address| address.to_string())
        .collect();
    assert_eq!(list.iter().map(ToString::to_string).collect::<HashSet<_>>(), expected);
});
