//! Cuts a stream into records, and finds the next one after damage.

use std::io;

use memchr::memmem;

use super::{
    Header, MAGIC, Stored,
    fields::{MAX_HEADER, header_length},
    stream::Stream,
};
use crate::{Error, Result, Summary};

/// Enough for most members in one call, and little enough to stay in the processor's cache.
const READ: usize = 256 << 10;
/// `WARC/1.0` and its line end.
const VERSION_LINE: usize = 10;
const LOOK_AHEAD: usize = 32;

pub(crate) struct Record<'a> {
    pub offset: u64,
    pub header: Header<'a>,
    pub block: &'a [u8],
}

/// Where reading begins.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    /// At the start of the file, or at a record.
    At(u64),
    /// At the first thing from here on that looks like a record.
    After(u64),
}

enum Fault {
    /// The bytes at hand are not a record.
    Malformed,
    /// A record's gzip member ended early, and the bytes at hand are the next record.
    Short,
    /// The file ends inside a record.
    Cut,
    /// The store or the decompressor failed.
    Stream(io::Error),
}

enum Found {
    Record { header: usize, block: usize },
    Oversized,
    End,
}

pub(crate) struct Records<'a> {
    stream: Stream<'a>,
    path: &'a str,
    max_record_size: u64,
    until: u64,
    buffer: Vec<u8>,
    /// The unread part of the buffer.
    start: usize,
    end: usize,
    /// Of the record that is being read.
    offset: u64,
    /// How much of it a search for the next record can pass, so that none is quadratic.
    examined: usize,
    is_searching: bool,
    damaged_at: Option<u64>,
    cut_at: Option<u64>,
    is_at_file_start: bool,
    /// Whether all of the file so far, if anything, is damage.
    lacks_records: bool,
    /// The offset of the first record.
    pub began: Option<u64>,
    /// The offset of the record that was left for the next part of the file.
    pub stopped: Option<u64>,
}

impl<'a> Records<'a> {
    /// Reads up to the first record at or past `until` that another reader can begin at.
    pub fn open(
        stored: Stored<'a>,
        start: Start,
        until: u64,
        max_record_size: u64,
    ) -> Result<Self> {
        let (path, Start::At(from) | Start::After(from)) = (stored.path, start);
        let mut stream = Stream::open(stored, from).map_err(|error| unreadable(path, error))?;
        let is_searching = matches!(start, Start::After(_));
        if is_searching && stream.is_gzip() {
            stream.find_member(true, until).map_err(|error| unreadable(path, error))?;
        }
        Ok(Self {
            stream,
            path,
            max_record_size,
            until,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            offset: from,
            examined: 0,
            is_searching,
            damaged_at: None,
            cut_at: None,
            is_at_file_start: from == 0,
            lacks_records: from == 0,
            began: None,
            stopped: None,
        })
    }

    /// The next sound record. What is passed over on the way is counted in the summary.
    pub fn next(&mut self, summary: &mut Summary) -> Result<Option<Record<'_>>> {
        loop {
            let found = self.find(summary);
            self.lacks_records &= !matches!(found, Ok(Found::Record { .. } | Found::Oversized));
            match found {
                Ok(Found::Record { header, block }) => {
                    summary.records += 1;
                    let bytes = &self.buffer[self.start..][..header + block];
                    self.start += bytes.len();
                    let (header, block) = bytes.split_at(header);
                    let header = Header::parse(header);
                    return Ok(Some(Record { offset: self.offset, header, block }));
                }
                Ok(Found::Oversized) => summary.oversized_records += 1,
                Ok(Found::End) => return self.finish(summary).map(|()| None),
                Err(fault) => self.recover(fault, summary)?,
            }
        }
    }

    fn finish(&mut self, summary: &mut Summary) -> Result<()> {
        self.end_damage(self.stream.size, summary);
        if let Some(offset) = self.cut_at {
            return Err(Error::Truncated { file: self.path.into(), offset });
        }
        if self.lacks_records && self.stopped.is_none() {
            let is_empty = summary.damaged_records == 0;
            return Err(self.not_warc(if is_empty { "it is empty" } else { "it has no record" }));
        }
        Ok(())
    }

    fn not_warc(&self, cause: &'static str) -> Error {
        Error::NotWarc { file: self.path.into(), cause }
    }

    fn end_damage(&mut self, offset: u64, summary: &mut Summary) {
        summary.skipped_bytes += self.damaged_at.take().map_or(0, |at| offset.saturating_sub(at));
    }

    fn recover(&mut self, fault: Fault, summary: &mut Summary) -> Result<()> {
        let past_examined = self.end.min(self.start + self.examined.max(1));
        match fault {
            Fault::Malformed if self.is_at_file_start && !self.is_searching => {
                return Err(self.not_warc(match self.unread() {
                    [b'f', b'i', b'l', b'e', b'd', b'e', b's', b'c', ..] => "it is an ARC file",
                    _ => "it does not start with WARC/",
                }));
            }
            Fault::Malformed => self.start = past_examined,
            Fault::Short => {}
            Fault::Cut => {
                self.cut_at = Some(self.offset);
                self.start = past_examined;
            }
            Fault::Stream(error) => {
                let error = match error.downcast::<blkdat::Error>() {
                    Ok(of_the_store) => return Err(of_the_store.into()),
                    Err(error) => error,
                };
                let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                if !is_cut && !self.stream.is_gzip() {
                    return Err(unreadable(self.path, error));
                }
                if self.start == self.end {
                    self.offset = self.stream.offset(0);
                }
                self.cut_at = is_cut.then_some(self.offset);
                self.start = self.end;
                let found = self.stream.find_member(false, u64::MAX);
                found.map_err(|error| unreadable(self.path, error))?;
            }
        }
        if !self.is_searching {
            summary.damaged_records += 1;
            (self.is_searching, self.damaged_at) = (true, Some(self.offset));
        }
        Ok(())
    }

    fn find(&mut self, summary: &mut Summary) -> Result<Found, Fault> {
        self.examined = 0;
        if self.stopped.is_some() || !self.go_to_record()? {
            return Ok(Found::End);
        }
        self.end_damage(self.offset, summary);
        (self.is_searching, self.is_at_file_start, self.cut_at) = (false, false, None);
        self.began.get_or_insert(self.offset);
        if self.offset >= self.until && self.stream.can_begin(self.unread().len()) {
            self.stopped = Some(self.offset);
            return Ok(Found::End);
        }

        let header = loop {
            self.examined = self.unread().len().min(MAX_HEADER);
            match header_length(self.unread()) {
                Some(length) => break length,
                None if self.unread().len() >= MAX_HEADER => return Err(Fault::Malformed),
                None => self.read_more_of_record()?,
            }
        };
        // A record that was cut off inside its header runs into the next one's.
        if memmem::find_iter(&self.unread()[..header], b"\nWARC-Type:").nth(1).is_some() {
            self.examined = 0;
            return Err(Fault::Malformed);
        }
        self.examined = header;
        let block = Header::block_length(&self.unread()[..header]).ok_or(Fault::Malformed)?;
        if block > self.stream.most_bytes().saturating_sub(self.offset) {
            return Err(Fault::Cut);
        }
        if block > self.max_record_size {
            self.examined = 0;
            self.discard(block.saturating_add(header as u64))?;
            return self.check_end(0).map(|()| Found::Oversized);
        }
        let block = block as usize;
        while self.unread().len() < header + block {
            self.read_more_of_record()?;
        }
        self.check_end(header + block).map(|()| Found::Record { header, block })
    }

    /// Passes line ends or, when searching, everything but the first line of a record.
    fn go_to_record(&mut self) -> Result<bool, Fault> {
        loop {
            let unread = self.unread();
            if self.is_searching {
                let is_version =
                    |&at: &usize| matches!(unread[at + 7..], [b'0'..=b'9', b'\r' | b'\n', ..]);
                let found = memmem::find_iter(unread, b"WARC/1.").find(is_version);
                self.start += found.unwrap_or(unread.len().saturating_sub(VERSION_LINE));
                if found.is_some() {
                    self.offset = self.stream.offset(self.unread().len());
                    return Ok(true);
                }
            } else {
                self.start += line_ends(unread);
                if self.start < self.end {
                    self.offset = self.stream.offset(self.unread().len());
                    break;
                }
            }
            while self.read()? == 0 {
                if !self.stream.next_member() {
                    return Ok(false);
                }
            }
        }
        while may_be_record(self.unread()) && self.unread().len() < MAGIC.len() {
            self.read_more_of_record()?;
        }
        if may_be_record(self.unread()) { Ok(true) } else { Err(Fault::Malformed) }
    }

    /// Looks past a record: far enough to have its gzip member's checksum checked, and to see that
    /// its length was right.
    fn check_end(&mut self, length: usize) -> Result<(), Fault> {
        while self.unread().len() < length + LOOK_AHEAD && self.read()? > 0 {}
        let after = &self.unread()[length..self.unread().len().min(length + LOOK_AHEAD)];
        let (ends, next) = after.split_at(line_ends(after));
        // Junk after a proper end is the next record's damage, unless it may be the garbled rest of
        // this record's own member.
        let has_own_member = self.stream.is_gzip() && self.stream.can_begin(self.unread().len());
        let is_trusted = !has_own_member || self.stream.is_between_members;
        let is_closed = is_trusted && ends.starts_with(b"\r\n\r\n");
        if is_closed || may_be_record(next) { Ok(()) } else { Err(Fault::Malformed) }
    }

    fn discard(&mut self, mut count: u64) -> Result<(), Fault> {
        while count > self.unread().len() as u64 {
            count -= self.unread().len() as u64;
            self.start = self.end;
            self.read_more_of_record()?;
        }
        self.start += count as usize;
        Ok(())
    }

    /// A record may go on in the next member, unless that starts a record of its own.
    fn read_more_of_record(&mut self) -> Result<(), Fault> {
        let (had, mut has_crossed) = (self.unread().len(), false);
        while self.read()? == 0 {
            has_crossed = self.stream.next_member();
            if !has_crossed {
                return Err(Fault::Cut);
            }
        }
        if has_crossed && self.unread()[had..].starts_with(b"WARC/1.") {
            self.start += had;
            return Err(Fault::Short);
        }
        Ok(())
    }

    /// Appends bytes of the current member to the unread ones.
    fn read(&mut self) -> Result<usize, Fault> {
        if self.stream.is_between_members {
            return Ok(0);
        }
        if self.start >= self.end - self.start {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.len() < self.end + READ {
            self.buffer.resize(self.end + READ, 0);
        }
        let count = self.stream.read(&mut self.buffer[self.end..][..READ]);
        count.inspect(|count| self.end += count).map_err(Fault::Stream)
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
}

fn may_be_record(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC).all(|(byte, expected)| byte == expected)
}

fn unreadable(path: &str, error: io::Error) -> Error {
    error.downcast::<blkdat::Error>().map_or_else(
        |error| Error::Unreadable { file: path.into(), cause: error.to_string() },
        Error::Source,
    )
}
