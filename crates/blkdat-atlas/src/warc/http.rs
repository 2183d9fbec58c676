//! An HTTP response as a crawler stored it.
//!
//! Crawlers that decode a body may rename the headers that described it, as Common Crawl does, or
//! leave them in place. So a coding is undone only if the body really has it.

use std::{borrow::Cow, io::Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use memchr::memchr;

use super::fields::{header_length, values};

/// More content codings than this are of use only to a bomb.
const MAX_CODINGS: usize = 3;

#[derive(Default)]
pub(crate) struct Response<'a> {
    pub content_type: &'a [u8],
    pub language: &'a [u8],
    transfer_coding: &'a [u8],
    content_coding: &'a [u8],
    body: &'a [u8],
}

pub(crate) enum Body<'a> {
    Whole(Cow<'a, [u8]>),
    /// What could be decoded of a body that breaks off.
    Partial(Cow<'a, [u8]>),
    Oversized,
    Undecodable,
}

impl<'a> Response<'a> {
    /// A payload that was stored without HTTP headers.
    pub fn bare(content_type: &'a [u8], language: &'a [u8], body: &'a [u8]) -> Self {
        Self { content_type, language, body, ..Self::default() }
    }

    /// A block without a status line is all body, as in HTTP/0.9.
    pub fn parse(mut block: &'a [u8]) -> Self {
        let mut header = &block[..0];
        // Interim responses, such as 100 Continue, come before the real one.
        while block.starts_with(b"HTTP/") && matches!(status_class(header), None | Some(b'1')) {
            let Some(length) = header_length(block) else { break };
            (header, block) = block.split_at(length);
        }
        let names = ["content-type", "content-language", "transfer-encoding", "content-encoding"];
        let [content_type, language, transfer_coding, content_coding] = values(header, names);
        Self { content_type, language, transfer_coding, content_coding, body: block }
    }

    /// The body with its codings undone, if it is no larger than `limit`.
    pub fn body(&self, limit: u64) -> Body<'a> {
        let codings = [self.content_coding, self.transfer_coding].into_iter();
        let codings = codings.flat_map(|list| list.split(|&byte| byte == b','));
        let codings = codings.map(<[u8]>::trim_ascii).filter(|coding| !coding.is_empty());
        let (mut body, mut is_whole) = (Cow::Borrowed(self.body), true);
        for coding in codings.rev().take(MAX_CODINGS + 1) {
            let mut decoded = Vec::new();
            let is_complete = if coding.eq_ignore_ascii_case(b"chunked") {
                dechunk(&body, &mut decoded)
            } else {
                let Some(decoder) = decoder(coding, &body) else { continue };
                decoder.take(limit.saturating_add(1)).read_to_end(&mut decoded).is_ok()
            };
            if decoded.len() as u64 > limit {
                return Body::Oversized;
            }
            if is_complete || !decoded.is_empty() {
                is_whole &= is_complete;
                body = Cow::Owned(decoded);
            } else if !coding.eq_ignore_ascii_case(b"chunked") {
                return Body::Undecodable;
            }
        }
        match body.len() as u64 > limit {
            true => Body::Oversized,
            false if is_whole => Body::Whole(body),
            false => Body::Partial(body),
        }
    }
}

fn status_class(header: &[u8]) -> Option<u8> {
    header.get(memchr(b' ', header)? + 1).copied()
}

fn decoder<'a>(coding: &[u8], body: &'a [u8]) -> Option<Box<dyn Read + 'a>> {
    let is = |name: &str| coding.eq_ignore_ascii_case(name.as_bytes());
    Some(match body {
        [] => return None,
        [0x1f, 0x8b, ..] if is("gzip") || is("x-gzip") || is("deflate") => {
            Box::new(MultiGzDecoder::new(body))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] if is("zstd") => {
            Box::new(zstd::Decoder::with_buffer(body).ok()?)
        }
        // Servers send "deflate" with and without its zlib header.
        &[a, b, ..] if is("deflate") && a & 0x8f == 8 && u16::from_be_bytes([a, b]) % 31 == 0 => {
            Box::new(ZlibDecoder::new(body))
        }
        _ if is("deflate") && !is_decoded(body) => Box::new(DeflateDecoder::new(body)),
        // 0x11 asks for a window of up to 1 GB, which HTTP's brotli does not have.
        [first, ..] if is("br") && first & 0x7f != 0x11 && !is_decoded(body) => {
            Box::new(brotli_decompressor::Decompressor::new(body, 32 << 10))
        }
        _ => return None,
    })
}

/// Whether a body is an image, or lacks the control characters that compressed data is full of.
fn is_decoded(body: &[u8]) -> bool {
    let is_control = |byte: &u8| *byte < b' ' && !byte.is_ascii_whitespace() && *byte != 0x1b;
    !body.iter().take(1024).any(is_control) || crate::qr::is_image(body)
}

/// Appends the chunks, and says whether the last one was reached.
fn dechunk(mut rest: &[u8], out: &mut Vec<u8>) -> bool {
    while let Some(line) = memchr(b'\n', rest) {
        let digits = rest[..line].split(|&byte| byte == b';').next().unwrap_or_default();
        let digits = str::from_utf8(digits.trim_ascii()).unwrap_or_default();
        let Ok(size) = usize::from_str_radix(digits, 16) else { break };
        rest = &rest[line + 1..];
        if size == 0 {
            return !out.is_empty() || rest.trim_ascii().is_empty();
        }
        let (chunk, after) = rest.split_at(size.min(rest.len()));
        out.extend_from_slice(chunk);
        rest = after.trim_prefix(b"\r").trim_prefix(b"\n");
    }
    // Past a break in the framing, the rest may still be text.
    if !out.is_empty() {
        out.extend_from_slice(rest);
    }
    false
}
