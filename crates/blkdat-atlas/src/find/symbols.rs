//! What a reader sees at a position of a page's source.

use memchr::memmem;

const MAX_TAG: usize = 1024;
const MAX_COMMENT: usize = 64;
const MAX_DIGITS: usize = 10;
const INVISIBLE_REFERENCES: [&[u8]; 7] =
    [b"&shy;", b"&zwnj;", b"&zwj;", b"&lrm;", b"&rlm;", b"&ZeroWidthSpace;", b"&NoBreak;"];

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    /// An ASCII letter or digit.
    Character(u8),
    /// Something that takes no room.
    Gap,
}

/// The symbol at a position and the position after it, or `None` for anything that ends a word.
#[inline]
pub(super) fn symbol_at(bytes: &[u8], at: usize) -> Option<(Symbol, usize)> {
    let rest = bytes.get(at..)?;
    let (symbol, length) = match *rest {
        [byte, ..] if byte.is_ascii_alphanumeric() => (Symbol::Character(byte), 1),
        [b'<', ..] => (Symbol::Gap, inline_markup_length(rest)?),
        [b'%', ..] | [b'&', b'#', ..] => match escaped_at(rest)? {
            (c, length) if c.is_ascii_alphanumeric() => (Symbol::Character(c as u8), length),
            (c, length) => (is_invisible(c).then_some(Symbol::Gap)?, length),
        },
        [b'&', ..] => {
            (Symbol::Gap, INVISIBLE_REFERENCES.iter().find(|r| rest.starts_with(r))?.len())
        }
        // The soft hyphen of the one-byte charsets.
        [0xad, ..] => (Symbol::Gap, 1),
        [0xc2, 0xad, ..] => (Symbol::Gap, 2),
        [0xe2 | 0xef, _, _, ..] => {
            let character = str::from_utf8(&rest[..3]).ok()?.chars().next()?;
            (is_invisible(character).then_some(Symbol::Gap)?, 3)
        }
        _ => return None,
    };
    Some((symbol, at + length))
}

/// The character of a percent escape or a numeric character reference, and the escape's length.
pub(crate) fn escaped_at(bytes: &[u8]) -> Option<(char, usize)> {
    let (start, radix, most) = match bytes {
        [b'%', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => (1, 16, 2),
        [b'&', b'#', b'x' | b'X', ..] => (3, 16, MAX_DIGITS),
        [b'&', b'#', ..] => (2, 10, MAX_DIGITS),
        _ => return None,
    };
    let digits = bytes[start..].iter().take(most).map_while(|&b| char::from(b).to_digit(radix));
    let (code, end) = digits.fold((0u32, start), |(code, end), digit| {
        (code.saturating_mul(radix).saturating_add(digit), end + 1)
    });
    let has_semicolon = bytes[0] == b'&' && bytes.get(end) == Some(&b';');
    Some((char::from_u32(code)?, end + usize::from(has_semicolon)))
}

/// Soft hyphens, zero-width spaces and joiners, and marks of direction.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// Whether text runs on through the tags of an element, whose name is in lower case.
#[rustfmt::skip]
pub(crate) fn is_inline(name: &[u8]) -> bool {
    matches!(
        name,
        b"a" | b"abbr" | b"b" | b"bdi" | b"bdo" | b"big" | b"code" | b"em" | b"font" | b"i"
            | b"ins" | b"kbd" | b"mark" | b"nobr" | b"s" | b"samp" | b"small" | b"span"
            | b"strong" | b"sub" | b"sup" | b"tt" | b"u" | b"var" | b"wbr"
    )
}

/// The length of an inline element's tag, or of a short comment.
fn inline_markup_length(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(b"<!--") {
        return Some(memmem::find(&bytes[..bytes.len().min(MAX_COMMENT)], b"-->")? + 3);
    }
    let start = 1 + usize::from(bytes.get(1) == Some(&b'/'));
    let (mut name, mut length) = ([0; 7], 0);
    for byte in bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).take(7) {
        name[length] = byte.to_ascii_lowercase();
        length += 1;
    }
    if !is_inline(&name[..length]) {
        return None;
    }
    let (mut quote, mut previous) = (None, 0);
    for (at, &byte) in bytes.iter().enumerate().take(MAX_TAG).skip(start + length) {
        match (quote, byte) {
            (None, b'>') => return Some(at + 1),
            (None, b'<') => return None,
            (None, b'"' | b'\'') if previous == b'=' => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        previous = byte;
    }
    None
}
