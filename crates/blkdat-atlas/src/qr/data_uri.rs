//! The images that a page holds as base64, in attributes, styles and scripts alike.

use std::sync::LazyLock;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use memchr::memmem::Finder;

use crate::find::{escaped_at, is_alphanumeric};

static MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(";base64,"));
/// The first bytes of PNG, JPEG, GIF and WebP, in base64. JSON may escape the slash.
const STARTS: [&[u8]; 6] = [b"iVBOR", b"/9j", b"\\/9j", b"\\u002F9j", b"R0lGOD", b"UklGR"];
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(crate) fn embedded_images(page: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    MARK.find_iter(page).filter_map(|at| {
        let rest = page[at + MARK.needle().len()..].trim_ascii_start();
        STARTS.iter().any(|start| rest.starts_with(start)).then(|| decode(rest))?
    })
}

fn decode(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut digits = Vec::new();
    loop {
        let (plain, after) = rest.split_at(digits_length(rest));
        digits.extend_from_slice(plain);
        let length = match (after, escaped_at(after)) {
            ([b'\\', b'n' | b'r', ..], _) => 2,
            ([b'\\', b'u', b'0', b'0', b'2', last @ (b'B' | b'b' | b'F' | b'f'), ..], _) => {
                digits.push(if last.eq_ignore_ascii_case(&b'b') { b'+' } else { b'/' });
                6
            }
            ([b'\\', ..], _) => 1,
            ([b'\r' | b'\n' | b'\t', ..], _) => after.len() - after.trim_ascii_start().len(),
            (_, Some(('\r' | '\n', length))) => length,
            (_, Some((digit @ ('+' | '/'), length))) => {
                digits.push(digit as u8);
                length
            }
            _ => break,
        };
        rest = &after[length..];
    }
    // One digit alone is no byte.
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LENIENT.decode(digits).ok()
}

fn digits_length(bytes: &[u8]) -> usize {
    let is_digit = |&byte: &u8| is_alphanumeric(byte) | (byte == b'+') | (byte == b'/');
    // Whole chunks are tested without a branch, so that the test is vectorised.
    let is_all_digits = |chunk: &&[u8; 32]| chunk.iter().fold(true, |all, b| all & is_digit(b));
    let whole = 32 * bytes.as_chunks().0.iter().take_while(is_all_digits).count();
    whole + bytes[whole..].iter().take_while(|byte| is_digit(byte)).count()
}
