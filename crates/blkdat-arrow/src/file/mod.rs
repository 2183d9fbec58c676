//! Writes Arrow batches as Parquet, CSV or JSON Lines.
//!
//! | | Parquet | CSV | JSON Lines |
//! |---|---|---|---|
//! | null | null | an empty field; empty text is `""` | `null` |
//! | binary | as it is | hex | hex |
//! | timestamp | as it is | ISO 8601, UTC | ISO 8601, UTC |
//! | decimal | as it is | every digit | a number with every digit |
//! | list, struct | as it is | JSON text | array, object |
//! | schema metadata | kept | | |
//!
//! In CSV, text that a spreadsheet would take for a formula gets a `'` before it. So does text that
//! starts with `'`, so that removing one leading `'` always gives the original.

mod cells;
mod columnar;
pub mod durable;
mod format;
mod place;
mod text;
mod writer;

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
    panic::resume_unwind,
    path::Path,
    thread::{self, ScopedJoinHandle},
};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::Schema;
use blkdat::Options;
pub use cells::csv_text;
pub use format::FileFormat;
pub(crate) use place::Place;
use tempfile::NamedTempFile;
pub(crate) use writer::{Encoded, Encoder, Writer};

use crate::Result;

/// The most Arrow bytes that one thread is given at a time.
const GROUP_BYTES: usize = 8 << 20;

/// Writes all of a reader to a file in the format of its extension, and returns the number of rows.
///
/// The file appears whole or not at all: after an error or a cancellation, what was at the path is
/// as it was. Encoding runs on the threads that the options allow. The path may be a URL of their
/// store.
///
/// ```
/// use blkdat_arrow::{Projection, Table, file::write_file};
///
/// # let data_dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("blocks.csv");
/// let chain = blkdat::open(data_dir)?.heights(..2);
/// let columns = ["height", "transaction_count"].map(String::from);
/// let blocks = Projection::new(Table::Blocks, Some(&columns), &chain)?.read(&chain)?;
/// assert_eq!(write_file(&path, blocks, chain.options())?, 2);
/// assert_eq!(std::fs::read_to_string(path)?, "height,transaction_count\n0,1\n1,1\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_file(
    path: impl AsRef<Path>,
    reader: impl RecordBatchReader,
    options: &Options,
) -> Result<u64> {
    let path = &match Place::of(path.as_ref(), options)? {
        Place::Local(path) => path,
        Place::Remote(url) => return upload(&url, reader, options),
    };
    let (format, name) = (FileFormat::from_path(path)?, path.display().to_string());
    let failed = || blkdat::Error::io(&name);
    if path.is_dir() {
        return Err(failed()(io::ErrorKind::IsADirectory.into()).into());
    }
    let unfinished = unfinished_beside(path).map_err(failed())?;
    let rows = write_stream(unfinished.as_file(), &name, format, reader, options)?;
    unfinished.as_file().sync_all().map_err(failed())?;
    options.progress.check()?;
    unfinished.persist(path).map_err(|refused| failed()(refused.error))?;
    Ok(rows)
}

fn upload(url: &str, reader: impl RecordBatchReader, options: &Options) -> Result<u64> {
    let format = FileFormat::from_path(url)?;
    let mut upload = options.store.create(url).map_err(blkdat::Error::io(url))?;
    let rows = write_stream(&mut upload, url, format, reader, options)?;
    options.progress.check()?;
    upload.finish().map_err(blkdat::Error::io(url))?;
    Ok(rows)
}

/// As [`write_file`], to any sink, which errors call `name`.
pub fn write_stream(
    sink: impl Write + Send,
    name: &str,
    format: FileFormat,
    mut reader: impl RecordBatchReader,
    options: &Options,
) -> Result<u64> {
    let failed = || blkdat::Error::io(name);
    let encoder = &Encoder::new(format, reader.schema()).map_err(failed())?;
    let mut writer = Writer::new(sink, encoder).map_err(failed())?;
    // Groups in flight, with their encodings, take about a quarter of the memory limit at most.
    let affordable =
        options.memory_limit.map_or(u64::MAX, |limit| limit / (8 * GROUP_BYTES as u64));
    let most_running = affordable.clamp(1, options.thread_count() as u64) as usize;

    let encode = |group: Vec<RecordBatch>| {
        let mut part = encoder.part();
        group.into_iter().try_for_each(|batch| part.write(batch))?;
        part.finish()
    };
    let mut append = |job: ScopedJoinHandle<'_, io::Result<Encoded>>| {
        let encoded = job.join().unwrap_or_else(|panic| resume_unwind(panic));
        encoded.and_then(|encoded| writer.append(encoded)).map_err(failed())
    };
    thread::scope(|scope| -> Result<()> {
        let mut running = VecDeque::new();
        while let Some(group) = next_group(&mut reader, options)? {
            if running.len() == most_running {
                running.pop_front().map_or(Ok(()), &mut append)?;
            }
            running.push_back(scope.spawn(move || encode(group)));
        }
        Ok(running.into_iter().try_for_each(append)?)
    })?;
    let rows = writer.rows();
    writer.finish().map_err(failed())?;
    Ok(rows)
}

/// The rows of one batch as JSON Lines, on the calling thread.
pub fn json_lines(batch: &RecordBatch) -> io::Result<Vec<u8>> {
    text::TextEncoder::new(FileFormat::Jsonl, batch.schema())?.lines(batch)
}

fn next_group(
    reader: &mut impl RecordBatchReader,
    options: &Options,
) -> Result<Option<Vec<RecordBatch>>> {
    let (mut group, mut bytes) = (Vec::new(), 0);
    while bytes < GROUP_BYTES {
        options.progress.check()?;
        let Some(batch) = reader.next().transpose()? else { break };
        bytes += writer::size_of_rows(&batch);
        group.push(batch);
    }
    Ok(Some(group).filter(|group| !group.is_empty()))
}

/// A hidden file that is deleted when dropped, with the permissions of any other new file.
fn unfinished_beside(path: &Path) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(path);
    let mut names = tempfile::Builder::new();
    names.prefix(".blkdat-").suffix(".tmp").make_in(directory, |path| File::create_new(path))
}

fn require_schema(batch: &RecordBatch, schema: &Schema) -> io::Result<()> {
    let types = batch.columns().iter().map(|column| column.data_type());
    match types.eq(schema.fields().iter().map(|field| field.data_type())) {
        true => Ok(()),
        false => Err(io::Error::other("a batch does not have the types of its reader's schema")),
    }
}

fn too_few_rows() -> io::Error {
    io::Error::other("the earlier file has fewer rows than were written to it")
}
