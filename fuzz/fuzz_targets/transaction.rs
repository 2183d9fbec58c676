//! Any bytes as a transaction, against rust-bitcoin.

#![no_main]

use bitcoin::consensus::deserialize;
use blkdat::{Format, ParseErrorKind, Transaction};
use blkdat_fuzz::oracle::{assert_same_contents, assert_same_transaction};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let ours = Transaction::parse(bytes, Format::Bitcoin);
    match (ours, deserialize::<bitcoin::Transaction>(bytes)) {
        (Ok(view), theirs) => assert_same_transaction(view, &theirs.unwrap()),
        (Err(_), Ok(tx)) => assert!(tx.input.is_empty()),
        (Err(error), Err(_)) => assert!(error.offset() <= bytes.len()),
    }
    if ours.is_ok() {
        let cut = Transaction::parse(&bytes[..bytes.len() / 2], Format::Bitcoin);
        assert_eq!(cut.unwrap_err().kind(), ParseErrorKind::Truncated);
    }

    // Litecoin's format adds a flag and a byte, and changes nothing else.
    match Transaction::parse(bytes, Format::Mweb) {
        Ok(view) if view.is_hog_ex() && view.input_count() > 0 => {
            let marker: &[u8] = if view.has_witness() { &[0, 1] } else { &[] };
            let end = bytes.len() - 4;
            let plain = [&bytes[..4], marker, &bytes[6..end - 1], &bytes[end..]].concat();
            assert_same_contents(view, &deserialize(&plain).unwrap());
        }
        Ok(view) => assert_eq!(ours.is_ok(), !view.is_hog_ex()),
        Err(_) => assert!(ours.is_err()),
    }
});
