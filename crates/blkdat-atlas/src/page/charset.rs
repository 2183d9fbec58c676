//! From a page's bytes to its text, in the charset that it declares.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use memchr::memmem;

/// How far into a page a declaration is looked for.
const HEAD: usize = 4096;

/// The only charset in use in which ASCII letters are not their ASCII bytes.
pub(crate) fn is_utf16(body: &[u8], content_type: &[u8]) -> bool {
    let encoding = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    let encoding = encoding.or_else(|| named_in(content_type, b"charset"));
    encoding == Some(UTF_16LE) || encoding == Some(UTF_16BE)
}

/// As in a browser, a byte order mark counts first, then the HTTP header, then the page's own word.
pub(crate) fn decode<'a>(body: &'a [u8], content_type: &[u8]) -> Cow<'a, str> {
    let declared = named_in(content_type, b"charset").or_else(|| declared_in(body));
    // A payload may have been cut in the middle of a character.
    let is_utf8 = || Encoding::utf8_valid_up_to(body) + 3 >= body.len();
    declared.unwrap_or_else(|| if is_utf8() { UTF_8 } else { WINDOWS_1252 }).decode(body).0
}

fn declared_in(body: &[u8]) -> Option<&'static Encoding> {
    let head = body[..body.len().min(HEAD)].to_ascii_lowercase();
    let declared = head.split(|&byte| byte == b'<').find_map(|tag| match tag {
        [b'm', b'e', b't', b'a', ..] => named_in(tag, b"charset"),
        [b'?', b'x', b'm', b'l', ..] => named_in(tag, b"encoding"),
        _ => None,
    });
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared.map(Encoding::output_encoding)
}

fn named_in(text: &[u8], key: &[u8]) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = &text[memmem::find(&text, key)? + key.len()..];
    let mut words = value.trim_ascii_start().strip_prefix(b"=")?.split(|b| b"\"' ;,/>".contains(b));
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?)
}
