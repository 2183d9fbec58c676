//! Finds the records of an undo file. Their checksums confirm them later, so a doubtful frame
//! is simply listed.

use serde::{Deserialize, Serialize};

use super::{FRAME_SIZE, window::Window};
use crate::{
    Error, Magic, Progress, Result,
    source::{OpenFile, XorKey},
    view::wire::compact_size,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct UndoScan {
    pub key: XorKey,
    pub records: Vec<UndoRecord>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct UndoRecord {
    pub offset: u64,
    /// Of the payload, without the frame and the checksum.
    pub size: u32,
    /// The transactions of its block, the coinbase included.
    pub transaction_count: u32,
    /// The start of the checksum.
    pub checksum: [u8; 8],
}

impl UndoRecord {
    pub const CHECKSUM_SIZE: u64 = 32;

    pub fn stored_size(&self) -> u64 {
        FRAME_SIZE + u64::from(self.size) + Self::CHECKSUM_SIZE
    }
}

pub(super) fn scan(
    file: &OpenFile,
    key: Option<XorKey>,
    magics: &[Magic],
    progress: &Progress,
) -> Result<UndoScan> {
    let bad = |cause: &str| Error::BadSource { path: file.path.clone(), cause: cause.into() };
    if let Some(fault) = &file.fault {
        return Err(bad(fault));
    }
    let mut window = Window::new(file, key, magics, progress)?;
    let (mut records, mut at, mut claimed, mut has_frames) = (Vec::new(), 0, 0, false);
    while at < window.data_end {
        let Some((_, size)) = window.frame(at)?.filter(|(magic, _)| magics.contains(magic)) else {
            at = window.find_magic(at + 1, window.data_end, magics)?.unwrap_or(window.data_end);
            continue;
        };
        has_frames = true;
        let checksum_at = at + FRAME_SIZE + u64::from(size);
        let end = checksum_at + UndoRecord::CHECKSUM_SIZE;
        let counted = compact_size(window.decoded(at + FRAME_SIZE, 9)?).map(|(_, count)| count);
        let (Ok(spending), true) = (counted, size > 0 && end <= window.size) else {
            at += 1;
            continue;
        };
        let checksum = window.decoded(checksum_at, 8)?.try_into().unwrap_or_default();
        records.push(UndoRecord { offset: at, size, transaction_count: spending + 1, checksum });
        file.check_record_count(records.len())?;

        claimed += end - at;
        if claimed > 64 * window.size {
            return Err(bad("too many false records; this is not undo data"));
        }
        let next = window.frame(end)?;
        let leads_on = next.is_some_and(|(magic, _)| magics.contains(&magic)) || end == window.size;
        at = if leads_on { end } else { at + 1 };
    }
    if !has_frames && window.data_end >= FRAME_SIZE && !window.is_unwritten(0, FRAME_SIZE)? {
        return Err(bad(
            "it holds no undo record: it is damaged, or has another key than its block file",
        ));
    }
    Ok(UndoScan { key: window.key, records })
}
