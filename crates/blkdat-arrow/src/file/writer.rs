//! The two halves of writing a file: parts are encoded on any thread, then appended in order.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    mem,
    ops::Range,
    sync::Arc,
};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::file::writer::SerializedFileWriter;

use super::{
    FileFormat,
    columnar::{self, OpenGroup, ParquetEncoder, RowGroup, StoredFile},
    text::{self, TextEncoder},
};

/// Rows with fewer Arrow bytes than this make no row group of their own if others follow.
const LEAST_GROUP_BYTES: usize = 512 << 10;

/// Encodes batches of one schema in one format.
#[derive(Clone)]
pub(crate) enum Encoder {
    Parquet(Arc<ParquetEncoder>),
    Text(Arc<TextEncoder>),
}

impl Encoder {
    /// Fails if the format cannot hold one of the types.
    pub fn new(format: FileFormat, schema: SchemaRef) -> io::Result<Self> {
        Ok(match format {
            FileFormat::Parquet => Self::Parquet(Arc::new(ParquetEncoder::new(schema)?)),
            text => Self::Text(Arc::new(TextEncoder::new(text, schema)?)),
        })
    }

    pub fn part(&self) -> Part {
        Part { encoder: self.clone(), done: Encoded::default(), open: None, loose_bytes: 0 }
    }
}

/// Consecutive rows that are being encoded.
pub(crate) struct Part {
    encoder: Encoder,
    done: Encoded,
    open: Option<OpenGroup>,
    loose_bytes: usize,
}

/// Consecutive rows that are ready to be appended to a file.
#[derive(Default)]
pub(crate) struct Encoded {
    rows: u64,
    lines: Vec<Vec<u8>>,
    groups: Vec<RowGroup>,
    /// The last rows, too few for a row group. The writer joins them with those that follow.
    loose: Vec<RecordBatch>,
}

impl Part {
    pub fn write(&mut self, batch: RecordBatch) -> io::Result<()> {
        self.done.rows += batch.num_rows() as u64;
        if let Encoder::Text(encoder) = &self.encoder {
            self.done.lines.push(encoder.lines(&batch)?);
            return Ok(());
        }
        self.loose_bytes += size_of_rows(&batch);
        self.done.loose.extend(Some(batch).filter(|batch| batch.num_rows() > 0));
        if self.open.is_some() || self.loose_bytes >= LEAST_GROUP_BYTES {
            self.encode_loose()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Encoded> {
        self.close_group()?;
        Ok(self.done)
    }

    fn encode_loose(&mut self) -> io::Result<()> {
        let Encoder::Parquet(encoder) = self.encoder.clone() else { return Ok(()) };
        self.loose_bytes = 0;
        for batch in mem::take(&mut self.done.loose) {
            let open = self.open.take().map_or_else(|| encoder.open_group(), Ok)?;
            let open = self.open.insert(open);
            open.write(&batch)?;
            if open.is_full() {
                self.close_group()?;
            }
        }
        Ok(())
    }

    fn close_group(&mut self) -> io::Result<()> {
        self.done.groups.extend(self.open.take().map(OpenGroup::close).transpose()?);
        Ok(())
    }
}

/// The bytes of a batch's own rows, which for a slice are fewer than those of its buffers.
pub(super) fn size_of_rows(batch: &RecordBatch) -> usize {
    let sizes = batch.columns().iter().map(|column| {
        column.to_data().get_slice_memory_size().unwrap_or_else(|_| column.get_array_memory_size())
    });
    sizes.sum()
}

/// One file.
pub(crate) struct Writer<W: Write + Send> {
    sink: Sink<W>,
    /// Gathers loose rows.
    gathered: Part,
    rows: u64,
}

enum Sink<W: Write + Send> {
    Parquet(Box<SerializedFileWriter<W>>),
    Text(BufWriter<W>, FileFormat),
}

impl<W: Write + Send> Writer<W> {
    pub fn new(sink: W, encoder: &Encoder) -> io::Result<Self> {
        let sink = match encoder {
            Encoder::Parquet(encoder) => Sink::Parquet(Box::new(encoder.start_file(sink)?)),
            Encoder::Text(encoder) => {
                let mut sink = BufWriter::with_capacity(64 << 10, sink);
                sink.write_all(&encoder.header())?;
                Sink::Text(sink, encoder.format())
            }
        };
        Ok(Self { sink, gathered: encoder.part(), rows: 0 })
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn append(&mut self, encoded: Encoded) -> io::Result<()> {
        self.rows += encoded.rows;
        if let Sink::Text(sink, _) = &mut self.sink {
            return encoded.lines.iter().try_for_each(|lines| sink.write_all(lines));
        }
        if !encoded.groups.is_empty() {
            self.end_gathering()?;
            self.write_groups(encoded.groups)?;
        }
        encoded.loose.into_iter().try_for_each(|batch| self.gather(batch))
    }

    /// Appends some rows of a file of the same format and schema.
    pub fn copy(&mut self, file: File, rows: Range<u64>) -> io::Result<()> {
        self.rows += rows.end - rows.start;
        if let Sink::Text(sink, format) = &mut self.sink {
            return text::copy_rows(file, *format, rows, sink);
        }
        let stored = StoredFile::open(file)?;
        for (group, wanted) in stored.groups_of(rows)? {
            if !stored.is_worth_splicing(group, &wanted) {
                stored.read(group, wanted, |batch| self.gather(batch))?;
                continue;
            }
            self.end_gathering()?;
            if let Sink::Parquet(file) = &mut self.sink {
                stored.splice(group, file)?;
            }
        }
        Ok(())
    }

    /// Ends the file and flushes the sink.
    pub fn finish(mut self) -> io::Result<()> {
        self.end_gathering()?;
        match self.sink {
            Sink::Parquet(file) => columnar::end_file(*file),
            Sink::Text(mut sink, _) => sink.flush(),
        }
    }

    fn gather(&mut self, batch: RecordBatch) -> io::Result<()> {
        self.gathered.write(batch)?;
        self.write_gathered_groups()
    }

    fn end_gathering(&mut self) -> io::Result<()> {
        self.gathered.encode_loose()?;
        self.gathered.close_group()?;
        self.write_gathered_groups()
    }

    fn write_gathered_groups(&mut self) -> io::Result<()> {
        let groups = mem::take(&mut self.gathered.done.groups);
        self.write_groups(groups)
    }

    fn write_groups(&mut self, groups: Vec<RowGroup>) -> io::Result<()> {
        let Sink::Parquet(file) = &mut self.sink else { return Ok(()) };
        groups.into_iter().try_for_each(|group| group.append_to(file))
    }
}
