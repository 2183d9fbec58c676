//! The decompressed bytes of a file, and the gzip members that they come from.

use std::io::{self, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::GzDecoder;

use super::{MAGIC, Stored, stored::Watcher};

const GZIP: &[u8] = b"\x1f\x8b\x08";
/// A `.warc.zst` file may start with a skippable frame that holds its dictionary.
const ZSTD_DICTIONARY: &[u8] = b"\x5d\x2a\x4d\x18";
const MAX_DICTIONARY: u64 = 16 << 20;
/// Deflate cannot do better than 1,032 to 1; bzip2 and zstd are held to that too.
const MAX_RATIO: u64 = 1100;
const ALLOWANCE: u64 = 256 << 20;

enum Decoder<'a> {
    Plain(Stored<'a>),
    Gzip(Box<GzDecoder<Stored<'a>>>),
    /// A format that can only be read from its start, and not past damage.
    Whole(Box<dyn Read + 'a>),
}

pub(super) struct Stream<'a> {
    decoder: Decoder<'a>,
    watcher: Watcher<'a>,
    pub size: u64,
    /// Where the current member starts in the stored file. Other formats are one member.
    member: u64,
    /// What the current member has given.
    given: u64,
    /// Whether the current member has ended, with a right checksum.
    pub is_between_members: bool,
    is_over: bool,
    /// An error that waits until the bytes before it are used.
    held_back: Option<io::Error>,
    /// Stored bytes that were read again in search of members.
    reread: u64,
}

impl<'a> Stream<'a> {
    /// Tells the format by the file's first bytes, and starts at `from` where the format allows.
    pub fn open(mut stored: Stored<'a>, from: u64) -> io::Result<Self> {
        let (size, watcher) = (stored.size(), stored.watcher);
        let mut is_over = from > 0;
        let decoder = match stored.peek(4)? {
            [0x1f, 0x8b, ..] => {
                (stored.position, is_over) = (from, false);
                Decoder::Gzip(Box::new(GzDecoder::new(stored)))
            }
            [b'B', b'Z', b'h', ..] => Decoder::Whole(Box::new(MultiBzDecoder::new(stored))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let dictionary = zstd_dictionary(&mut stored)?;
                Decoder::Whole(Box::new(zstd::Decoder::with_dictionary(stored, &dictionary)?))
            }
            _ => {
                (stored.position, is_over) = (from, false);
                Decoder::Plain(stored)
            }
        };
        let (member, given, held_back, reread) = (from, 0, None, 0);
        let is_between_members = false;
        Ok(Self {
            decoder,
            watcher,
            size,
            member,
            given,
            is_between_members,
            is_over,
            held_back,
            reread,
        })
    }

    pub fn is_gzip(&self) -> bool {
        matches!(self.decoder, Decoder::Gzip(_))
    }

    fn is_plain(&self) -> bool {
        matches!(self.decoder, Decoder::Plain(_))
    }

    /// The most that the file can give.
    pub fn most_bytes(&self) -> u64 {
        if self.is_plain() { self.size } else { ALLOWANCE + MAX_RATIO * self.size }
    }

    /// The offset that locates the byte which was given `back` bytes ago.
    pub fn offset(&self, back: usize) -> u64 {
        match self.decoder {
            Decoder::Gzip(_) => self.member,
            _ => self.member + self.given - back as u64,
        }
    }

    /// Whether reading can begin at that byte, knowing only its offset.
    pub fn can_begin(&self, back: usize) -> bool {
        self.is_plain() || (self.is_gzip() && self.given == back as u64)
    }

    /// Gives bytes of one member: as many as fit, and none only at the member's end. Then
    /// [`next_member`](Self::next_member) goes on.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.watcher)(0).map_err(io::Error::other)?;
        let reader: &mut dyn Read = match &mut self.decoder {
            Decoder::Plain(stored) => stored,
            Decoder::Gzip(member) => member,
            Decoder::Whole(reader) => reader,
        };
        let mut count = 0;
        self.is_between_members |= self.is_over;
        while count < buffer.len() && !self.is_between_members && self.held_back.is_none() {
            match reader.read(&mut buffer[count..]) {
                Ok(0) => self.is_between_members = true,
                Ok(more) => count += more,
                Err(error) => self.held_back = Some(error),
            }
        }
        self.given += count as u64;
        if self.given > self.most_bytes() {
            let message = format!("it decompresses to over {MAX_RATIO} times its size");
            return Err(io::Error::other(message));
        }
        self.held_back.take_if(|_| count == 0).map_or(Ok(count), Err)
    }

    /// Starts the member after one that has ended, if there is any.
    pub fn next_member(&mut self) -> bool {
        let Decoder::Gzip(member) = &self.decoder else { return false };
        let position = member.get_ref().position;
        let has_more = !self.is_over && position < self.size;
        if has_more {
            self.begin_member(position);
        }
        has_more
    }

    fn begin_member(&mut self, position: u64) {
        if let Decoder::Gzip(member) = &mut self.decoder {
            let mut stored = member.get_mut().detach();
            stored.position = position;
            // A few stray bytes at the end of a file must not pass for a member that was cut.
            self.held_back = match stored.peek(1) {
                Ok([0x1f, ..]) => None,
                Ok(_) => Some(io::ErrorKind::InvalidData.into()),
                Err(error) => Some(error),
            };
            member.reset(stored);
        }
        (self.member, self.given, self.is_between_members) = (position, 0, false);
    }

    /// Leaves the current member, unless it starts with a record and `may_stay`, for the next one
    /// before `until` that does. Without one, the stream is over.
    pub fn find_member(&mut self, may_stay: bool, until: u64) -> io::Result<()> {
        let mut from = self.member + u64::from(!may_stay);
        while let Decoder::Gzip(member) = &mut self.decoder {
            // A damaged member may have been read past its end, so the search starts inside it.
            // Members that nest in each other must not make that quadratic.
            let stored = member.get_mut();
            self.reread += stored.position.saturating_sub(from);
            if self.reread <= 8 * self.size + (1 << 20) {
                stored.position = from;
            }
            stored.position = stored.position.max(from);
            if !stored.find(GZIP, until)? {
                break;
            }
            let (position, mut first) = (stored.position, [0; MAGIC.len()]);
            self.begin_member(position);
            match self.read(&mut first) {
                Ok(_) if first == MAGIC => {
                    self.begin_member(position);
                    return Ok(());
                }
                Err(error) if is_of_the_store(&error) => return Err(error),
                _ => from = position + 1,
            }
        }
        (self.is_over, self.held_back) = (true, None);
        Ok(())
    }
}

fn is_of_the_store(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<blkdat::Error>())
}

fn zstd_dictionary(stored: &mut Stored<'_>) -> io::Result<Vec<u8>> {
    let mut dictionary = Vec::new();
    let frame = stored.peek(8)?.strip_prefix(ZSTD_DICTIONARY).and_then(<[u8]>::first_chunk);
    let Some(length) = frame.map(|length| u64::from(u32::from_le_bytes(*length))) else {
        return Ok(dictionary);
    };
    stored.position = 8;
    let is_compressed = stored.peek(4)?.starts_with(b"\x28\xb5\x2f\xfd");
    let frame = stored.by_ref().take(length);
    let reader: Box<dyn Read + '_> = match is_compressed {
        true => Box::new(zstd::Decoder::with_buffer(frame)?),
        false => Box::new(frame),
    };
    if reader.take(MAX_DICTIONARY + 1).read_to_end(&mut dictionary)? as u64 > MAX_DICTIONARY {
        return Err(io::Error::other("its zstd dictionary is larger than 16M"));
    }
    stored.position = 8 + length;
    Ok(dictionary)
}
