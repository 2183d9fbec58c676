//! The records of a web crawl.

use std::io::Write;

/// An address that no seed holds.
pub const KNOWN: &str = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa";

/// A well-formed record of any block.
pub fn record(content_type: &str, block: &[u8]) -> Vec<u8> {
    let header = format!(
        "WARC/1.1\r\nWARC-Type: resource\r\nWARC-Target-URI: https://example.de/a\r\n\
         WARC-Date: 2024-01-31T14:00:00Z\r\nContent-Type: {content_type}\r\n\
         Content-Length: {}\r\n\r\n",
        block.len()
    );
    [header.as_bytes(), block, b"\r\n\r\n"].concat()
}

/// A gzip member that stores its bytes as they are, where a fuzzer can reach them.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}
