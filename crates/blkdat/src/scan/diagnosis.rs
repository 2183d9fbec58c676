//! Says why a file holds no record.

use super::{FRAME_SIZE, window::Window};
use crate::{Magic, Result, source::XorKey};

/// Covers the 32 zeros of the first coinbase's outpoint.
const SAMPLE: u64 = 160;

/// A file with more bytes than this has had time for a whole record.
const UNFINISHED: u64 = 4 << 20;

const SIGNATURES: [(&[u8], &str); 3] =
    [(&[0x1f, 0x8b, 8], ".gz"), (b"BZh", ".bz2"), (&[0x28, 0xb5, 0x2f, 0xfd], ".zst")];

/// `None` if the file could be a node's that has no whole record yet.
pub(super) fn diagnose(
    window: &mut Window<'_>,
    key: Option<XorKey>,
    magics: &[Magic],
) -> Result<Option<String>> {
    let written = window.data_end.min(4);
    let is_unwritten = window.is_unwritten(0, FRAME_SIZE)? && window.data_end <= UNFINISHED;
    let start = window.decoded(0, written)?;
    if is_unwritten || magics.iter().any(|magic| magic.0.starts_with(start)) {
        return Ok(None);
    }

    // Obfuscated zeros spell out the key.
    let sample = window.decoded(0, SAMPLE)?;
    let shows_key = sample.windows(32).any(|run| run[..24] == run[8..] && run[..7] != run[1..8]);
    let stored = window.stored(0, 4)?;
    let compressed = SIGNATURES.iter().find(|(signature, _)| stored.starts_with(signature));
    Ok(Some(match (compressed, shows_key, key) {
        (Some((_, extension)), ..) => {
            format!("the file is compressed; add {extension} to its name")
        }
        (_, true, None) => {
            "the file is obfuscated and its key is missing; copy the node's xor.dat beside it"
                .into()
        }
        (_, true, Some(_)) => "the file is obfuscated with another key than that in xor.dat".into(),
        _ => format!(
            "the file starts with {}, which is no known magic; it is not block data, or it needs \
             the magic option (--magic) or the node's xor.dat",
            const_hex::encode_upper(stored)
        ),
    }))
}
