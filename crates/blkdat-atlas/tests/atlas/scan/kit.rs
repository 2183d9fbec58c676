//! Builds records, files, images and databases.

use std::io::{Cursor, Write};

use base64::Engine;
use blkdat_atlas::{Hit, Method, Result, Scan, Summary};
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use image::{DynamicImage, GrayImage, ImageFormat, Luma};

pub const P2PKH: &str = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa";
pub const P2SH: &str = "3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy";
pub const P2WPKH: &str = "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4";
pub const P2TR: &str = "bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0";
pub const URL: &str = "https://example.com/a/page.html";

pub fn record(kind: &str, url: &str, fields: &str, block: &[u8]) -> Vec<u8> {
    let header = format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n\
         WARC-Date: 2024-05-18T01:58:10Z\r\n{fields}Content-Length: {}\r\n\r\n",
        block.len()
    );
    [header.as_bytes(), block, b"\r\n\r\n"].concat()
}

/// `headers` are lines without their last line end.
pub fn response(url: &str, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let block =
        [format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n").as_bytes(), body.as_ref()].concat();
    let fields = "WARC-IP-Address: 192.0.2.1\r\nContent-Type: application/http\r\n";
    record("response", url, fields, &block)
}

pub fn page(url: &str, html: impl AsRef<[u8]>) -> Vec<u8> {
    response(url, "Content-Type: text/html", html)
}

/// Pages that each have one address, and a URL that ends in their number.
pub fn numbered_pages(count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut filler =
        || -> String { (0..random.usize(50..600)).map(|_| random.lowercase()).collect() };
    let html = |filler| format!("<!-- {filler} -->{P2PKH}");
    (0..count).map(|n| page(&format!("http://a.com/{n}"), html(filler()))).collect()
}

pub fn numbers(hits: &[Hit]) -> Vec<usize> {
    hits.iter().map(|hit| hit.url.rsplit('/').next().unwrap().parse().unwrap()).collect()
}

pub fn gzip_at(level: u32, bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    gzip_at(6, bytes.as_ref())
}

pub fn scan_with(options: &[(&str, &str)]) -> Scan {
    let mut scan = Scan::default();
    options.iter().for_each(|(name, value)| scan.set(name, value).unwrap());
    scan
}

pub fn try_scan(options: &[(&str, &str)], file: &[u8]) -> Result<(Vec<Hit>, Summary)> {
    scan_with(options).file("crawl.warc", &Bytes::copy_from_slice(file))
}

pub fn scan(file: &[u8]) -> (Vec<Hit>, Summary) {
    try_scan(&[], file).unwrap()
}

pub fn found(hits: &[Hit]) -> Vec<(&str, Method)> {
    hits.iter().map(|hit| (&hit.address[..], hit.method)).collect()
}

/// A black code on white, `side` pixels wide with its margin of `margin` modules.
pub fn code(text: &str, side: impl Fn(u32) -> u32, margin: u32) -> GrayImage {
    let code = qrcode::QrCode::new(text).unwrap();
    let (width, modules) = (code.width() as u32, code.width() as u32 + 2 * margin);
    let side = side(modules);
    GrayImage::from_fn(side, side, |x, y| {
        let [x, y] = [x, y].map(|at| ((2 * at + 1) * modules / (2 * side)).wrapping_sub(margin));
        let is_dark =
            x < width && y < width && code[(x as usize, y as usize)] == qrcode::Color::Dark;
        Luma([if is_dark { 0 } else { 255 }])
    })
}

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn code_png(text: &str) -> Vec<u8> {
    encode(code(text, |modules| 3 * modules, 4), ImageFormat::Png)
}

pub fn data_uri(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(png))
}

/// A MaxMind database that has one country for 128.0.0.0/1, and nothing else.
pub fn ip_database(country: &str) -> Vec<u8> {
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |pairs: &[(&str, Vec<u8>)]| -> Vec<u8> {
        let entries = pairs.iter().flat_map(|(key, value)| [text(key), value.clone()].concat());
        [0xe0 | pairs.len() as u8].into_iter().chain(entries).collect()
    };
    let short = |number: u8| vec![0xa1, number];
    let metadata = map(&[
        ("binary_format_major_version", short(2)),
        ("binary_format_minor_version", short(0)),
        ("build_epoch", vec![0x01, 0x02, 1]),
        ("database_type", text("Test-Country")),
        ("description", map(&[("en", text("test"))])),
        ("ip_version", short(4)),
        ("languages", vec![0x00, 0x04]),
        ("node_count", vec![0xc1, 1]),
        ("record_size", short(24)),
    ]);
    // One node: its left record says "nothing", and its right one points at the first data.
    let tree = [0, 0, 1, 0, 0, 17];
    let data = map(&[("country", map(&[("iso_code", text(country))]))]);
    [&tree[..], &[0; 16], &data, b"\xab\xcd\xefMaxMind.com", &metadata].concat()
}
