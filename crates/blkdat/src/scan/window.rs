//! Buffered reading for a scan, which hops over large records and runs through small ones.

use super::FRAME_SIZE;
use crate::{
    Magic, Progress, ReadSizes, Result,
    source::{OpenFile, XorKey},
};

const FIRST_READ: u64 = 1 << 10;
const SEARCH_STEP: u64 = 512;

pub(super) struct Window<'a> {
    file: &'a OpenFile,
    progress: &'a Progress,
    sizes: ReadSizes,
    pub key: XorKey,
    /// The length of the file.
    pub size: u64,
    /// Where the preallocated zeros start. A node writes in order, so the bytes before this point
    /// stay as they are, even while it runs.
    pub data_end: u64,
    start: u64,
    stored: Vec<u8>,
    decoded: Vec<u8>,
    next_read: u64,
}

impl<'a> Window<'a> {
    /// `key` is dropped if the file starts with one of `magics` only without it, as a
    /// `bootstrap.dat` beside an `xor.dat` does.
    pub fn new(
        file: &'a OpenFile,
        key: Option<XorKey>,
        magics: &[Magic],
        progress: &'a Progress,
    ) -> Result<Self> {
        let mut window = Self {
            file,
            progress,
            sizes: file.file.read_sizes(),
            key: key.unwrap_or_default(),
            size: file.size(),
            data_end: file.size(),
            start: 0,
            stored: Vec::new(),
            decoded: Vec::new(),
            next_read: FIRST_READ,
        };
        window.find_data_end()?;
        let is_magic = |bytes: &[u8]| magics.iter().any(|magic| bytes == magic.0);
        if !is_magic(window.decoded(0, 4)?) && is_magic(window.stored(0, 4)?) {
            window.key = XorKey::default();
        }
        Ok(window)
    }

    fn find_data_end(&mut self) -> Result<()> {
        let mut step = FIRST_READ;
        while self.data_end > 0 {
            let start = self.data_end.saturating_sub(step);
            self.fill(start, self.data_end - start)?;
            if !is_zero(&self.stored) {
                let zeros = self.stored.iter().rev().take_while(|&&byte| byte == 0).count();
                self.data_end -= zeros as u64;
                break;
            }
            self.data_end = start;
            step = (step * 8).min(self.sizes.buffer);
        }
        Ok(())
    }

    /// Bytes as they are on disk; fewer at the end of the file.
    pub fn stored(&mut self, at: u64, size: u64) -> Result<&[u8]> {
        let size = size.min(self.size.saturating_sub(at));
        if size == 0 {
            return Ok(&[]);
        }
        let end = self.start + self.stored.len() as u64;
        if at < self.start || at + size > end {
            let runs_on = (self.start..=end + self.sizes.gap).contains(&at);
            self.next_read =
                if runs_on { (self.next_read * 4).min(self.sizes.buffer) } else { FIRST_READ };
            self.fill(at, size.max(self.next_read).min(self.size - at))?;
        }
        Ok(&self.stored[(at - self.start) as usize..][..size as usize])
    }

    /// Bytes without their obfuscation; fewer at the end of the file.
    pub fn decoded(&mut self, at: u64, size: u64) -> Result<&[u8]> {
        if self.key.is_zero() {
            return self.stored(at, size);
        }
        let mut decoded = std::mem::take(&mut self.decoded);
        decoded.clear();
        decoded.extend_from_slice(self.stored(at, size)?);
        self.key.apply(at, &mut decoded);
        self.decoded = decoded;
        Ok(&self.decoded)
    }

    /// The magic and length at an offset, if the file has eight bytes there.
    pub fn frame(&mut self, at: u64) -> Result<Option<(Magic, u32)>> {
        Ok(match *self.decoded(at, FRAME_SIZE)? {
            [a, b, c, d, e, f, g, h] => {
                Some((Magic([a, b, c, d]), u32::from_le_bytes([e, f, g, h])))
            }
            _ => None,
        })
    }

    /// The first offset in `from..to` that holds one of the magics.
    pub fn find_magic(&mut self, from: u64, to: u64, magics: &[Magic]) -> Result<Option<u64>> {
        let mut starts_magic = [false; 256];
        magics.iter().for_each(|magic| starts_magic[usize::from(magic.0[0])] = true);
        let is_magic = |bytes: &[u8]| {
            starts_magic[usize::from(bytes[0])] && magics.iter().any(|magic| bytes == magic.0)
        };
        for at in (from..to).step_by(SEARCH_STEP as usize) {
            let bytes = self.decoded(at, SEARCH_STEP.min(to - at) + 3)?;
            if let Some(found) = bytes.windows(4).position(is_magic) {
                return Ok(Some(at + found as u64));
            }
        }
        Ok(None)
    }

    /// Whether `from..to` is zeros on disk, as unwritten space is.
    pub fn is_unwritten(&mut self, from: u64, to: u64) -> Result<bool> {
        for at in (from..to).step_by(SEARCH_STEP as usize) {
            if !is_zero(self.stored(at, SEARCH_STEP.min(to - at))?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fill(&mut self, at: u64, size: u64) -> Result<()> {
        self.progress.check()?;
        self.start = at;
        self.stored.resize(size as usize, 0);
        let filled = self.file.read_at(at, &mut self.stored)?;
        // A node that finishes a file cuts off its zeros, perhaps just now.
        self.stored[filled..].fill(0);
        Ok(())
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    // Without an early exit, this is vectorised.
    bytes.iter().fold(0, |any, byte| any | byte) == 0
}
