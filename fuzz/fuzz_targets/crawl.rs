//! Any bytes as a WARC file, as the HTTP response in one, or as a page. The first byte says which.

#![no_main]

use std::collections::BTreeSet;

use bitcoin::{Address, Network};
use blkdat_atlas::{Hit, Mode, Scan, Summary};
use blkdat_fuzz::warc::{KNOWN, gzip, record};
use bytes::Bytes;
use libfuzzer_sys::fuzz_target;

// The scanner survives a panic of an image decoder, on which libFuzzer's hook would abort.
fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    match input.split_first().map(|(kind, bytes)| (kind % 4, bytes)) {
        Some((0, file)) => check_file(file),
        Some((1, response)) => check_response(response),
        Some((2, page)) => check_page(page),
        Some((_, text)) => check_text(&String::from_utf8_lossy(text)),
        None => {}
    }
});

/// The size of reads changes nothing.
fn check_file(file: &[u8]) {
    let mut small_reads = settings();
    small_reads.options.buffer_size = Some(16);
    let hits = |settings| scan(&settings, file).map(|(hits, _)| hits);
    assert_eq!(hits(small_reads), hits(settings()));
}

/// No response hides the record after it, and compression changes nothing.
fn check_response(response: &[u8]) {
    let records = [record("application/http", response), record("text/plain", KNOWN.as_bytes())];
    let (hits, summary) = scan(&settings(), &records.concat()).unwrap();
    assert_eq!(summary.records, 2);
    assert!(hits.iter().any(|hit| hit.address == KNOWN && hit.offset == records[0].len() as i64));

    assert_eq!(scan(&settings(), &records.map(|it| gzip(&it)).concat()).unwrap().1, summary);
}

/// The filter that spares most pages a parse loses nothing, and a link is found in both modes.
fn check_page(page: &[u8]) {
    let after = |word: &str, mode| {
        let mut found = addresses(mode, "text/html", &[word.as_bytes(), b" . ", page].concat());
        found.remove(KNOWN);
        found
    };
    let parsed = after(KNOWN, Mode::Text);
    assert_eq!(after(&".".repeat(KNOWN.len()), Mode::Text), parsed);
    assert!(after(KNOWN, Mode::Links).is_subset(&parsed));
}

/// Each word that rust-bitcoin takes for an address is found.
fn check_text(text: &str) {
    let found = addresses(Mode::Text, "text/plain; charset=utf-8", format!(" {text}").as_bytes());
    for address in text.split(' ').filter_map(mainnet) {
        assert!(found.contains(&address), "{address}");
    }
}

fn settings() -> Scan {
    Scan { max_record_size: 1 << 20, max_image_pixels: 1 << 16, ..Scan::default() }
}

fn addresses(mode: Mode, content_type: &str, payload: &[u8]) -> BTreeSet<String> {
    let (hits, _) = scan(&Scan { mode, ..settings() }, &record(content_type, payload)).unwrap();
    hits.into_iter().map(|hit| hit.address).collect()
}

/// Whatever is found is an address, as a node writes it, with one line of context.
fn scan(settings: &Scan, file: &[u8]) -> Option<(Vec<Hit>, Summary)> {
    let (hits, summary) = settings.file("input.warc", &Bytes::copy_from_slice(file)).ok()?;
    assert_eq!(summary.hits, hits.len() as u64);
    assert!(summary.skipped_bytes <= file.len() as u64);
    for hit in &hits {
        assert_eq!(mainnet(&hit.address).as_ref(), Some(&hit.address));
        assert!((0..file.len() as i64).contains(&hit.offset));
        assert!(!hit.context.contains(char::is_control));
    }
    Some((hits, summary))
}

fn mainnet(word: &str) -> Option<String> {
    let address = word.parse::<Address<_>>().ok()?.require_network(Network::Bitcoin).ok()?;
    Some(address.to_string())
}
