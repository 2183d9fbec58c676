//! Containers, HTTP's codings, damage and limits.

use std::io::Read;

use blkdat_atlas::{Error, Method::Text};
use flate2::read::{DeflateEncoder, ZlibEncoder};

use super::kit::*;

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    all(bzip2::read::BzEncoder::new(bytes, Default::default()))
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn members(records: &[Vec<u8>]) -> Vec<Vec<u8>> {
    records.iter().map(gzip).collect()
}

fn chunked(bytes: &[u8]) -> Vec<u8> {
    let chunk =
        |part: &[u8]| [format!("{:X};x=y\r\n", part.len()).as_bytes(), part, b"\r\n"].concat();
    bytes.chunks(11).chain([&[][..]]).flat_map(chunk).collect()
}

#[test]
fn every_container_gives_the_same_pages() {
    let records = numbered_pages(20);
    let (plain, dictionary) = (records.concat(), &records[0]);
    let with_dictionary =
        zstd::bulk::Compressor::with_dictionary(1, dictionary).unwrap().compress(&plain);
    let length = (dictionary.len() as u32).to_le_bytes();
    let files = [
        members(&records).concat(),
        gzip(&plain),
        plain.chunks(97).flat_map(gzip).collect(),
        bzip2(&plain),
        zstd(&plain),
        [b"\x5d\x2a\x4d\x18", &length[..], dictionary, &with_dictionary.unwrap()].concat(),
        plain,
    ];
    for (file, buffer_size) in files.iter().flat_map(|file| [(file, "64"), (file, "1M")]) {
        let (hits, summary) = try_scan(&[("buffer_size", buffer_size)], file).unwrap();
        assert_eq!((numbers(&hits), summary.damaged_records), ((0..20).collect(), 0));
    }
    for parts in [members(&records), records] {
        for (n, hit) in scan(&parts.concat()).0.iter().enumerate() {
            assert_eq!(hit.offset as usize, parts[..n].concat().len());
        }
    }
}

#[test]
fn codings_are_undone_only_where_the_body_has_them() {
    let html = format!("<p>Please give to {P2PKH} today").into_bytes();
    // A brotli stream of one stored block, and an empty last one.
    let brotli =
        [&((html.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes()[..3], &html, &[3]].concat();
    let cases = [
        ("Transfer-Encoding: chunked", chunked(&html)),
        ("Content-Encoding: GZIP\r\nTransfer-Encoding: chunked", chunked(&gzip(&html))),
        ("Content-Encoding: deflate", all(ZlibEncoder::new(&html[..], Default::default()))),
        ("Content-Encoding: deflate", all(DeflateEncoder::new(&html[..], Default::default()))),
        ("Content-Encoding: br", brotli),
        ("Content-Encoding: gzip, zstd", zstd(&gzip(&html))),
        ("X-Crawler-Content-Encoding: gzip\r\nX-Crawler-Transfer-Encoding: chunked", html.clone()),
        ("Content-Encoding: none", html.clone()),
    ];
    for (headers, encoded) in cases {
        for body in [&encoded, &html] {
            let (hits, summary) = scan(&response(URL, headers, body));
            assert_eq!(found(&hits), [(P2PKH, Text)], "{headers}");
            assert_eq!((summary.page_bytes, summary.truncated_payloads), (html.len() as u64, 0));
        }
    }
}

#[test]
fn a_truncated_payload_is_searched_as_far_as_it_goes() {
    let html = format!("{P2PKH} {}", "and so on ".repeat(40)).into_bytes();
    let file = [
        response(URL, "Transfer-Encoding: chunked", &chunked(&html)[..150]),
        response(URL, "Content-Encoding: gzip", &gzip_at(0, &html)[..150]),
        record("resource", URL, "WARC-Truncated: length\r\n", &html),
        response(URL, "Content-Encoding: gzip", b"\x1f\x8b\x08\0\0\0\0\0\0\0\xff\xff\xff"),
    ];
    let (hits, summary) = scan(&file.concat());
    assert_eq!((hits.len(), summary.truncated_payloads, summary.damaged_records), (3, 3, 1));
}

#[test]
fn any_damaged_byte_of_a_member_loses_that_record_alone() {
    let members = members(&numbered_pages(4));
    let (start, length) = (members[0].len(), members[1].len());
    // Nothing checks the flags, time and system in a member's header.
    for at in (0..3).chain(10..length) {
        let mut file = members.concat();
        file[start + at] ^= 0x55;
        let (hits, summary) = scan(&file);
        assert_eq!(numbers(&hits), [0, 2, 3], "byte {at}");
        assert_eq!(
            (summary.damaged_records, summary.skipped_bytes),
            (1, length as u64),
            "byte {at}"
        );
    }
}

#[test]
fn a_damaged_record_is_counted_and_skipped() {
    let records = numbered_pages(4);
    let text = String::from_utf8(records[1].clone()).unwrap();
    let damaged = [
        text.replace("Content-Length: ", "Content-Length: 1"),
        text.replace("Content-Length: ", "Content-Length: 99999999999"),
        text.replace("Content-Length: ", "Content-Length: 9\r\nX: "),
        text.replace("Content-Length", "Content-Lenght"),
        text.replace("WARC/", "WORC/"),
        text.replace("a.com", &"a".repeat(20_000)),
        text[..text.len() - 40].into(),
    ];
    for (case, damaged) in damaged.into_iter().enumerate() {
        let mut records = records.clone();
        records[1] = damaged.into();
        for file in [records.concat(), members(&records).concat(), gzip(records.concat())] {
            let (hits, summary) = scan(&file);
            assert_eq!(
                (numbers(&hits), summary.damaged_records),
                (vec![0, 2, 3], 1),
                "case {case}"
            );
        }
    }
}

#[test]
fn a_truncated_file_is_an_error_wherever_it_is_cut() {
    let records = numbered_pages(2);
    // A plain record is whole without its last line ends.
    for (parts, spare) in [(members(&records), 0), (records.clone(), 4)] {
        let (file, start) = (parts.concat(), parts[0].len());
        for length in start + 1..file.len() - spare {
            let error = try_scan(&[], &file[..length]).unwrap_err();
            assert!(
                matches!(error, Error::Truncated { offset, .. } if offset == start as u64),
                "{length}: {error}"
            );
        }
        let (hits, summary) = try_scan(&[("lenient", "true")], &file[..start + 50]).unwrap();
        assert_eq!(numbers(&hits), [0]);
        assert!(summary.failures[0].starts_with("crawl.warc: the file is truncated"));
    }
    for file in [bzip2(&records.concat()), zstd(&records.concat()), gzip(records.concat())] {
        assert!(
            try_scan(&[], &file[..file.len() - 9])
                .unwrap_err()
                .to_string()
                .starts_with("crawl.warc: ")
        );
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let html = b"<html>Not found</html>".to_vec();
    for file in
        [Vec::new(), gzip(""), gzip(&html), html, vec![0; 5000], b"filedesc://a.arc".to_vec()]
    {
        let error = try_scan(&[], &file).unwrap_err().to_string();
        assert!(error.starts_with("crawl.warc: not a WARC or WET file: "), "{error}");
    }
}

#[test]
fn wet_files_have_text_but_no_links() {
    let fields = "WARC-Identified-Content-Language: zho,eng\r\nContent-Type: text/plain\r\n";
    let file =
        [record("warcinfo", "", "", b""), record("conversion", URL, fields, P2SH.as_bytes())]
            .concat();
    assert_eq!(scan(&file).0[0].language.as_deref(), Some("zh"));
    let error = try_scan(&[("mode", "links")], &file).unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("WET"));
}

#[test]
fn records_and_bodies_above_the_limit_are_counted() {
    let (mut records, large) = (numbered_pages(2), format!("{P2SH}{}", " ".repeat(1 << 20)));
    records.insert(1, page(URL, &large));
    records.insert(1, response(URL, "Content-Encoding: gzip, gzip", gzip(gzip(&large))));
    for file in [records.concat(), members(&records).concat()] {
        let (hits, summary) = try_scan(&[("max_record_size", "100K")], &file).unwrap();
        assert_eq!(
            (numbers(&hits), summary.oversized_records, summary.damaged_records),
            (vec![0, 1], 2, 0)
        );
    }
}

#[test]
fn a_record_that_is_cut_inside_its_header_is_counted() {
    let (cut, next) = (page("http://a.de/", P2PKH), page("http://a.fr/", P2SH));
    let url_at = cut.windows(4).position(|bytes| bytes == b"a.de").unwrap();
    let (hits, summary) = scan(&[&next, &cut[..url_at], &next].concat());
    assert!(hits.iter().all(|hit| hit.url == "http://a.fr/"));
    assert_eq!((summary.records, summary.damaged_records), (2, 1));
}

#[test]
fn a_file_of_nothing_but_damage_is_an_error() {
    let damaged = b"WARC/1.0\r\nWARC-Type: response\r\nContent-Length: x\r\n\r\n";
    for file in [damaged.to_vec(), gzip(damaged)] {
        let error = try_scan(&[], &file).unwrap_err().to_string();
        assert!(error.contains("it has no record"), "{error}");
    }
}
