//! Lines of `Name: value`, as WARC and HTTP both have them.

use memchr::{memchr, memchr_iter};

/// The most bytes that the header of a record or of an HTTP response may have.
pub(super) const MAX_HEADER: usize = 256 << 10;
/// A URL is repeated in every row of its page, so a longer one makes its record a damaged one.
const MAX_VALUE: usize = 16 << 10;

/// The length of a header, with the empty line that ends it.
pub(super) fn header_length(bytes: &[u8]) -> Option<usize> {
    let bytes = &bytes[..bytes.len().min(MAX_HEADER)];
    memchr_iter(b'\n', bytes).find_map(|at| match bytes[at + 1..] {
        [b'\n', ..] => Some(at + 2),
        [b'\r', b'\n', ..] => Some(at + 3),
        _ => None,
    })
}

/// The value of the last field of each name; empty where there is none.
pub(super) fn values<'a, const N: usize>(header: &'a [u8], names: [&str; N]) -> [&'a [u8]; N] {
    let (mut values, mut start) = ([&header[..0]; N], 0);
    for end in memchr_iter(b'\n', header) {
        let line = &header[start..end];
        start = end + 1;
        let Some(colon) = memchr(b':', line) else { continue };
        let is_named = |name: &&str| name.as_bytes().eq_ignore_ascii_case(&line[..colon]);
        if let Some(index) = names.iter().position(is_named) {
            values[index] = line[colon + 1..].trim_ascii();
        }
    }
    values
}

/// The fields of a record that a scan uses; empty where the record has none.
pub(crate) struct Header<'a> {
    kind: &'a [u8],
    pub url: &'a [u8],
    pub date: &'a [u8],
    pub id: &'a [u8],
    pub ip: &'a [u8],
    pub content_type: &'a [u8],
    /// Common Crawl's guess, in WET files.
    pub language: &'a [u8],
    /// Why the crawler kept only a part.
    pub truncated: &'a [u8],
}

impl<'a> Header<'a> {
    pub(super) fn parse(header: &'a [u8]) -> Self {
        let names = [
            "warc-type",
            "warc-target-uri",
            "warc-date",
            "warc-record-id",
            "warc-ip-address",
            "content-type",
            "warc-identified-content-language",
            "warc-truncated",
        ];
        let [kind, url, date, id, ip, content_type, language, truncated] = values(header, names);
        // WARC 1.0's grammar has these brackets by mistake, and wget writes them.
        let url = url.strip_circumfix(b"<", b">").unwrap_or(url);
        Self { kind, url, date, id, ip, content_type, language, truncated }
    }

    /// Whether the record is of a type.
    pub fn is(&self, kind: &str) -> bool {
        self.kind.eq_ignore_ascii_case(kind.as_bytes())
    }

    /// The length of the block that follows, if the header is a sound one.
    pub(super) fn block_length(header: &[u8]) -> Option<u64> {
        if header.len() > MAX_VALUE && header.split(|&b| b == b'\n').any(|l| l.len() > MAX_VALUE) {
            return None;
        }
        let [length] = values(header, ["content-length"]);
        str::from_utf8(length).ok()?.parse().ok()
    }
}
