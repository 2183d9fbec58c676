//! The bytes of frames, and the notifications in them.

use std::io::{self, Read};

use blkdat::Txid;

pub(super) const TOPIC: &[u8] = b"sequence";
const LONGEST_FRAME: u64 = 4096;

/// The flags of a frame.
pub(super) const MORE: u8 = 1;
const LONG: u8 = 2;
pub(super) const COMMAND: u8 = 4;

pub(super) struct Notification {
    pub counter: u32,
    /// `None` for a block.
    pub change: Option<Change>,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub txid: Txid,
    pub is_added: bool,
    pub sequence: u64,
}

pub(super) fn frame(stream: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let (mut flags, mut size) = ([0], [0; 8]);
    stream.read_exact(&mut flags)?;
    stream.read_exact(&mut size[if flags[0] & LONG == 0 { 7 } else { 0 }..])?;
    let size = u64::from_be_bytes(size);
    if size > LONGEST_FRAME {
        return Err(io::Error::other(format!("a frame of {size} bytes is too long")));
    }
    let mut body = vec![0; size as usize];
    stream.read_exact(&mut body).map(|()| (flags[0], body))
}

pub(super) fn notification(parts: &[Vec<u8>]) -> Option<Notification> {
    let [topic, body, counter] = parts else { return None };
    let (displayed, rest) = body.split_first_chunk().filter(|_| topic == TOPIC)?;
    let change = match rest {
        [b'C' | b'D'] => None,
        [label @ (b'A' | b'R'), sequence @ ..] => Some(Change {
            txid: Txid::from_display_bytes(*displayed),
            is_added: *label == b'A',
            sequence: u64::from_le_bytes(sequence.try_into().ok()?),
        }),
        _ => return None,
    };
    Some(Notification { counter: u32::from_le_bytes(counter[..].try_into().ok()?), change })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_frame_is_refused_unread() {
        let error = frame(&mut &[LONG, 0xff, 0, 0, 0, 0, 0, 0, 0][..]).unwrap_err();
        assert!(error.to_string().contains("too long"));
    }
}
