//! A local file that rows can be appended to durably, which a Parquet file cannot be.
//!
//! It is a run of frames: a length of 8 bytes, then an Arrow IPC stream. A frame that is cut short
//! was never flushed, so the position has not passed its rows.

use std::{
    fs::File,
    io::{self, Read, Write},
    iter,
    path::Path,
};

use arrow_array::RecordBatch;
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::ArrowError;
use arrow_select::concat::concat_batches;
use blkdat_arrow::file::durable::sync_name;

/// Part of the file's name.
pub(super) const EXTENSION: &str = "spool1";

/// Rows wait in memory until a flush, or until they take this much.
const FRAME_BYTES: usize = 8 << 20;

pub(super) struct Spool {
    file: File,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    is_synced: bool,
    pub size: u64,
}

impl Spool {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create_new(path)?;
        sync_name(path)?;
        Ok(Self { file, waiting: Vec::new(), waiting_bytes: 0, is_synced: true, size: 0 })
    }

    pub fn push(&mut self, rows: &RecordBatch) -> io::Result<()> {
        self.waiting_bytes += rows.get_array_memory_size();
        self.waiting.push(rows.clone());
        if self.waiting_bytes >= FRAME_BYTES { self.write_frame() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.write_frame()?;
        if !self.is_synced {
            self.file.sync_data()?;
            self.is_synced = true;
        }
        Ok(())
    }

    fn write_frame(&mut self) -> io::Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        let Some(schema) = waiting.first().map(RecordBatch::schema) else { return Ok(()) };
        let encode = || {
            let mut writer = StreamWriter::try_new(vec![0; 8], &schema)?;
            writer.write(&concat_batches(&schema, &waiting)?)?;
            writer.into_inner()
        };
        let mut frame = encode().map_err(io::Error::other)?;
        let length = frame.len() as u64 - 8;
        frame[..8].copy_from_slice(&length.to_le_bytes());
        (self.waiting_bytes, self.is_synced) = (0, false);
        self.size += length;
        self.file.write_all(&frame)
    }
}

/// The rows of the whole frames.
pub(super) fn read(mut file: File) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
    let mut next = move || {
        let mut take = |length: u64| {
            let mut bytes = Vec::new();
            (&mut file).take(length).read_to_end(&mut bytes)?;
            io::Result::Ok(Some(bytes).filter(|bytes| length > 0 && bytes.len() as u64 == length))
        };
        let Some(length) = take(8)?.and_then(|bytes| bytes.try_into().ok()) else {
            return Ok(None);
        };
        let Some(frame) = take(u64::from_le_bytes(length))? else { return Ok(None) };
        StreamReader::try_new(&frame[..], None)?.next().transpose()
    };
    iter::from_fn(move || next().transpose())
}
