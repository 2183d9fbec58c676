//! Walks the records of a block file, and finds its way again after damage.

use std::collections::HashSet;

use super::{
    FRAME_SIZE, FileScan, Junk, JunkKind, Record, RecordState, Rules, SMALLEST_RECORD, check_block,
    diagnosis::diagnose, format_of, size_limit_of, window::Window,
};
use crate::{
    Damage, Error, Header, Magic, Network, ParseErrorKind, Progress, Result,
    source::{OpenFile, XorKey},
    view::Opening,
    work::meets_target,
};

/// Enough for a header and a coinbase input; with AuxPoW, the second or third try is.
const OPENING_SIZES: [u64; 3] = [256, 8 << 10, u64::MAX];

/// Unwritten space at the end of a record. A sound block can end in 36 zeros: a coinbase's
/// witness and its lock time.
const SUSPECT_ZEROS: u64 = 40;

/// Bytes that may be spent on false frames for each byte of the file, which keeps a scan linear.
const EFFORT_PER_BYTE: u64 = 16;
const EFFORT_PER_FILE: u64 = 64 << 20;
const EFFORT_PER_HOP: u64 = 16;

/// Each is looked for at every frame, and named in the error about mixed networks.
const MOST_UNKNOWN_MAGICS: usize = 16;

enum Verdict {
    Sound(Record),
    /// A credible frame, which claims the bytes up to `end`.
    Damaged {
        end: u64,
        cause: String,
    },
    NoFrame,
}

pub(super) struct Scanner<'a> {
    file: &'a OpenFile,
    window: Window<'a>,
    rules: &'a Rules,
    magics: Vec<Magic>,
    effort_left: u64,
    scan: FileScan,
}

impl<'a> Scanner<'a> {
    pub fn scan(
        file: &'a OpenFile,
        key: Option<XorKey>,
        rules: &'a Rules,
        progress: &'a Progress,
    ) -> Result<FileScan> {
        let magics = rules.known_magics();
        let window = Window::new(file, key, &magics, progress)?;
        let effort_left = EFFORT_PER_FILE + EFFORT_PER_BYTE * window.size;
        let scan = FileScan { key: window.key, ..FileScan::default() };
        let mut scanner = Self { file, window, rules, magics, effort_left, scan };

        let sound_end = scanner.walk()?;
        // Bytes where a frame should be can mean that an earlier record was wrongly trusted: a torn
        // one can end, by chance, on a magic inside the next.
        let is_astray = |junk: &Junk| {
            junk.kind == JunkKind::Bytes && junk.offset > 0 && junk.size >= FRAME_SIZE
        };
        if !rules.thorough && scanner.scan.junk.iter().any(is_astray) {
            return Scanner::scan(file, key, &Rules { thorough: true, ..rules.clone() }, progress);
        }
        let Self { mut scan, mut window, .. } = scanner;
        scan.junk.iter_mut().for_each(|junk| junk.is_tail = junk.offset >= sound_end);
        scan.first_magic = window.decoded(0, 4)?.try_into().ok().map(Magic);
        if let Some(fault) = &file.fault {
            scan.fault = Some((window.size, fault.clone()));
        } else if sound_end == 0 {
            scan.fault = diagnose(&mut window, key, &rules.known_magics())?.map(|cause| (0, cause));
        }
        Ok(scan)
    }

    /// Returns the end of the last sound record.
    fn walk(&mut self) -> Result<u64> {
        let (mut at, mut sound_end) = (0, 0);
        while at < self.window.data_end {
            self.file.check_record_count(self.scan.records.len().max(self.scan.junk.len()))?;
            let (next, kind) = match self.examine(at, at != sound_end)? {
                Verdict::Sound(record) => {
                    at += FRAME_SIZE + u64::from(record.size);
                    sound_end = at;
                    self.scan.records.push(record);
                    continue;
                }
                Verdict::Damaged { end, cause } => {
                    (self.record_inside(at, end)?.unwrap_or(end), JunkKind::Record(cause))
                }
                Verdict::NoFrame => {
                    let next = self.next_frame(at + 1, self.window.data_end)?;
                    let next = next.unwrap_or(self.window.data_end);
                    let zeros = self.window.is_unwritten(at, next)?;
                    (next, if zeros { JunkKind::Zeros } else { JunkKind::Bytes })
                }
            };
            self.note_junk(at, next.min(self.window.data_end), kind)?;
            at = next;
        }
        if at < self.window.size {
            self.note_junk(at, self.window.size, JunkKind::Zeros)?;
        }
        Ok(sound_end)
    }

    /// Judges the record at an offset. One that is not `suspect` and looks right at both ends is
    /// taken on trust, so that a scan reads a few hundred bytes of each block.
    fn examine(&mut self, at: u64, suspect: bool) -> Result<Verdict> {
        let Some((magic, size)) = self.window.frame(at)? else { return Ok(Verdict::NoFrame) };
        let (body, end) = (at + FRAME_SIZE, at + FRAME_SIZE + u64::from(size));
        if !self.is_credible(at, magic, size) {
            return self.examine_stranger(at, magic, size);
        }
        if end > self.window.size {
            let cause = format!(
                "the file is truncated: the record needs {size} bytes and has {}",
                self.window.size - body
            );
            return Ok(Verdict::Damaged { end, cause });
        }

        let network = self.rules.network_of(magic);
        let checked = match self.read_opening(at, magic, size, network)? {
            Ok((record, true)) if !suspect && !self.rules.thorough && self.ends_well(end)? => {
                Ok(record)
            }
            Ok((record, _)) => self.check(body, size, network)?.map(|()| record),
            Err(damage) => Err(damage),
        };
        Ok(match checked {
            Ok(record) => Verdict::Sound(record),
            Err(_) if u64::from(size) > self.size_limit(network) => Verdict::NoFrame,
            Err(_) if self.window.is_unwritten(end - SUSPECT_ZEROS, end)? => Verdict::Damaged {
                end,
                cause: "the record is damaged: it ends in zeros, as after a crash".into(),
            },
            Err(damage) => {
                Verdict::Damaged { end, cause: format!("the record is damaged: {damage}") }
            }
        })
    }

    /// A magic that no known network has is taken as one if it frames a whole block, and repeats or
    /// opens the file. Otherwise it is more likely a known magic that was damaged.
    fn examine_stranger(&mut self, at: u64, magic: Magic, size: u32) -> Result<Verdict> {
        let end = at + FRAME_SIZE + u64::from(size);
        if self.magics.contains(&magic) || magic.0 == [0; 4] || end > self.window.size {
            return Ok(Verdict::NoFrame);
        }
        let next = self.window.frame(end)?.map(|(next, _)| next);
        let opens_file = at == 0 && !next.is_some_and(|next| self.magics.contains(&next));
        if opens_file || next == Some(magic) {
            self.magics.push(magic);
            if let sound @ Verdict::Sound(_) = self.examine(at, true)? {
                if self.magics.len() > self.rules.known_magics().len() + MOST_UNKNOWN_MAGICS {
                    let cause =
                        format!("it has blocks of over {MOST_UNKNOWN_MAGICS} unknown networks");
                    return Err(Error::BadSource { path: self.file.path.clone(), cause });
                }
                return Ok(sound);
            }
            self.magics.pop();
        }
        Ok(Verdict::NoFrame)
    }

    /// A length above the limit is credible if the file has the bytes: the block may be real.
    fn is_credible(&self, at: u64, magic: Magic, size: u32) -> bool {
        let record_size = FRAME_SIZE + u64::from(size);
        record_size >= SMALLEST_RECORD
            && self.magics.contains(&magic)
            && (at + record_size <= self.window.size
                || u64::from(size) <= self.size_limit(self.rules.network_of(magic)))
    }

    /// A lower `max_block_size` is enforced on the plan, which knows what is selected.
    fn size_limit(&self, network: Option<Network>) -> u64 {
        size_limit_of(network).max(self.rules.max_block_size.unwrap_or(0))
    }

    /// Gives the record, and whether its first transaction is a coinbase.
    fn read_opening(
        &mut self,
        at: u64,
        magic: Magic,
        size: u32,
        network: Option<Network>,
    ) -> Result<Result<(Record, bool), Damage>> {
        let (format, most) = (format_of(network), self.size_limit(network).min(size.into()));
        let mut tries = OPENING_SIZES.into_iter();
        loop {
            let wanted = tries.next().unwrap_or(most).min(most);
            let bytes = self.window.decoded(at + FRAME_SIZE, wanted)?;
            match Opening::parse(bytes, format) {
                Ok(opening) => {
                    let mut record = record(opening.header, at, magic, size);
                    let aux_pow = opening.aux_pow.as_ref();
                    record.state = match meets_target(network, record.hash, record.bits, aux_pow) {
                        Some(false) => RecordState::LacksWork,
                        _ => RecordState::Sound,
                    };
                    record.claimed_height = opening.claimed_height(format).unwrap_or(0);
                    record.transaction_count = opening.transaction_count;
                    return Ok(Ok((record, opening.coinbase_script.is_some())));
                }
                Err(error) if error.kind() == ParseErrorKind::Truncated && wanted < most => {}
                Err(error) => return self.spend(at, wanted).map(|()| Err(error.into())),
            }
        }
    }

    fn ends_well(&mut self, end: u64) -> Result<bool> {
        if self.window.is_unwritten(end - SUSPECT_ZEROS, end)? {
            return Ok(false);
        }
        let next = self.window.frame(end)?;
        Ok(end == self.window.size || next.is_some_and(|(magic, _)| self.magics.contains(&magic)))
    }

    fn check(
        &mut self,
        body: u64,
        size: u32,
        network: Option<Network>,
    ) -> Result<Result<(), Damage>> {
        let limit = self.size_limit(network);
        let wanted = limit.min(size.into());
        let checked = check_block(self.window.decoded(body, wanted)?, format_of(network));
        let runs_on = matches!(checked, Err(Damage::Malformed(error)) if error.kind() == ParseErrorKind::Truncated);
        if u64::from(size) > limit && runs_on {
            // A real block above the limit, which the plan reports as such.
            return Ok(Ok(()));
        }
        if checked.is_err() {
            self.spend(body, wanted)?;
        }
        Ok(checked)
    }

    fn next_frame(&mut self, mut from: u64, to: u64) -> Result<Option<u64>> {
        while let Some(at) = self.window.find_magic(from, to, &self.magics)? {
            if self.window.frame(at)?.is_some_and(|(magic, size)| self.is_credible(at, magic, size))
            {
                return Ok(Some(at));
            }
            from = at + 1;
        }
        Ok(None)
    }

    /// The first record that was written over the damaged one at `start..end`. Transactions can
    /// carry framed blocks as data; those lead nowhere.
    fn record_inside(&mut self, start: u64, end: u64) -> Result<Option<u64>> {
        let (mut from, mut dead_ends) = (start + 1, HashSet::new());
        while let Some(at) = self.next_frame(from, end.min(self.window.data_end))? {
            if self.leads_out(at, end, &mut dead_ends)? && self.is_sound(at)? {
                return Ok(Some(at));
            }
            from = at + 1;
        }
        Ok(None)
    }

    /// Whether the frames from `at` chain on to a sound record that reaches `end`, the zero
    /// tail or the end of the file.
    fn leads_out(&mut self, mut at: u64, end: u64, dead_ends: &mut HashSet<u64>) -> Result<bool> {
        let mut path = Vec::new();
        while !dead_ends.contains(&at) {
            self.spend(at, EFFORT_PER_HOP)?;
            path.push(at);
            let frame = self.window.frame(at)?;
            let Some((_, size)) = frame.filter(|&(magic, size)| self.is_credible(at, magic, size))
            else {
                break;
            };
            let next = at + FRAME_SIZE + u64::from(size);
            if next >= end.min(self.window.data_end) {
                if self.is_sound(at)? {
                    return Ok(true);
                }
                break;
            }
            at = next;
        }
        dead_ends.extend(path);
        Ok(false)
    }

    fn is_sound(&mut self, at: u64) -> Result<bool> {
        Ok(matches!(self.examine(at, true)?, Verdict::Sound(_)))
    }

    fn spend(&mut self, at: u64, effort: u64) -> Result<()> {
        self.effort_left =
            self.effort_left.checked_sub(effort).ok_or_else(|| Error::BadSource {
                path: self.file.path.clone(),
                cause: format!("too many false records around offset {at}; this is not block data"),
            })?;
        Ok(())
    }

    fn note_junk(&mut self, offset: u64, end: u64, kind: JunkKind) -> Result<()> {
        let size = end - offset;
        if kind != JunkKind::Zeros && size >= FRAME_SIZE + Header::SIZE as u64 {
            let frame = self.window.frame(offset)?;
            let header =
                self.window.decoded(offset + FRAME_SIZE, Header::SIZE as u64)?.first_chunk();
            if let (Some((magic, size)), Some(header)) = (frame, header) {
                self.scan.records.push(record(Header::new(header), offset, magic, size));
            }
        }
        self.scan.junk.push(Junk { offset, size, kind, is_tail: false });
        Ok(())
    }
}

/// A record of which only the header is known.
fn record(header: Header<'_>, offset: u64, magic: Magic, size: u32) -> Record {
    Record {
        hash: header.hash(),
        parent: header.previous_block_hash(),
        file: 0,
        offset,
        size,
        magic,
        time: header.time(),
        bits: header.bits(),
        claimed_height: 0,
        transaction_count: 0,
        state: RecordState::Damaged,
    }
}
