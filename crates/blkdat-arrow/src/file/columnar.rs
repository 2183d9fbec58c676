//! Parquet: how each column is encoded, and row groups that are made apart from their file.

use std::{
    fs::File,
    io::{self, Write},
    ops::Range,
};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use parquet::{
    arrow::{
        ArrowSchemaConverter, ArrowWriter,
        arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder},
        arrow_writer::{
            ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
        },
    },
    basic::{Compression, Encoding, Type, ZstdLevel},
    column::writer::ColumnCloseResult,
    errors::ParquetError,
    file::{
        metadata::KeyValue,
        properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder},
        writer::SerializedFileWriter,
    },
};

const MOST_GROUP_ROWS: usize = 256 << 10;
const MOST_GROUP_BYTES: usize = 32 << 20;

/// A page and zstd's tables stay in the processor's cache.
const PAGE_BYTES: usize = 128 << 10;

/// Text with few distinct values. Any other is taken for a hash, a script or an address, on which
/// a dictionary and statistics cost much time and gain nothing.
const CATEGORIES: [&str; 10] = [
    "country",
    "country_source",
    "file",
    "kind",
    "language",
    "magic",
    "method",
    "name_operation",
    "network",
    "script_type",
];

/// Hashes and addresses that repeat from one row to the next.
const RUNS: [&str; 3] = ["block_hash", "src", "txid"];

/// Mostly keys, hashes and signatures. Below level 1 zstd does not try to code such bytes shorter,
/// which saves a tenth of the time of `inputs` and costs 0.2% in size.
const RANDOM_BYTES: [&str; 3] = ["script_pubkey", "script_sig", "witness"];

/// Numbers that rise in small steps.
const COUNTERS: [&str; 5] = ["height", "input_index", "output_index", "time", "tx_index"];

/// Numbers in no order that never take many bits. Packing them is quicker than compressing them.
const NARROW: [&str; 2] = ["first_height", "last_height"];

fn properties(schema: &Schema) -> Result<WriterProperties, ParquetError> {
    // Engines other than Arrow's find the metadata only under its own keys.
    let mut metadata: Vec<_> = (schema.metadata().iter())
        .map(|(key, value)| KeyValue::new(key.clone(), value.clone()))
        .collect();
    metadata.sort_by(|a, b| a.key.cmp(&b.key));
    let mut properties = WriterProperties::builder()
        .set_key_value_metadata(Some(metadata))
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
        .set_data_page_size_limit(PAGE_BYTES)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for column in ArrowSchemaConverter::new().convert(schema)?.columns() {
        let path = || column.path().clone();
        if column.path().parts().iter().any(|part| RANDOM_BYTES.contains(&part.as_str())) {
            let fastest = Compression::ZSTD(ZstdLevel::try_new(-1)?);
            properties = properties.set_column_compression(path(), fastest);
        }
        properties = match (column.physical_type(), column.name()) {
            (Type::BYTE_ARRAY, name) if CATEGORIES.contains(&name) => properties,
            (Type::BYTE_ARRAY, name) => {
                let is_run = RUNS.contains(&name);
                let encoding = if is_run { Encoding::DELTA_BYTE_ARRAY } else { Encoding::PLAIN };
                properties
                    .set_column_dictionary_enabled(path(), false)
                    .set_column_encoding(path(), encoding)
                    .set_column_statistics_enabled(path(), EnabledStatistics::None)
            }
            (Type::INT32 | Type::INT64, name)
                if COUNTERS.contains(&name) || NARROW.contains(&name) =>
            {
                properties
                    .set_column_dictionary_enabled(path(), false)
                    .set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED)
            }
            _ => properties.set_column_dictionary_enabled(path(), false),
        };
    }
    if schema.metadata().get("sorted_by").is_some_and(|column| column == "script_pubkey") {
        properties = for_sorted_scripts(properties);
    }
    Ok(properties.build())
}

/// Neighbours share their first bytes, which zstd is slow to find out. And with statistics, a
/// search for one script reads one row group.
fn for_sorted_scripts(properties: WriterPropertiesBuilder) -> WriterPropertiesBuilder {
    properties
        .set_column_encoding("script_pubkey".into(), Encoding::DELTA_BYTE_ARRAY)
        .set_column_statistics_enabled("script_pubkey".into(), EnabledStatistics::Chunk)
        .set_column_encoding("address".into(), Encoding::DELTA_BYTE_ARRAY)
}

/// Keeps a failure of the sink, such as a full disk, as the operating system reported it.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

pub(crate) struct ParquetEncoder {
    schema: SchemaRef,
    columns: ArrowRowGroupWriterFactory,
}

impl ParquetEncoder {
    pub fn new(schema: SchemaRef) -> io::Result<Self> {
        let (_, columns) = start(io::sink(), &schema).map_err(io_error)?;
        Ok(Self { schema, columns })
    }

    pub fn start_file<W: Write + Send>(&self, sink: W) -> io::Result<SerializedFileWriter<W>> {
        Ok(start(sink, &self.schema).map_err(io_error)?.0)
    }

    pub fn open_group(&self) -> io::Result<OpenGroup> {
        // The row group's index matters only to encryption.
        let columns = self.columns.create_column_writers(0).map_err(io_error)?;
        Ok(OpenGroup { schema: self.schema.clone(), columns, rows: 0 })
    }
}

fn start<W: Write + Send>(
    sink: W,
    schema: &SchemaRef,
) -> Result<(SerializedFileWriter<W>, ArrowRowGroupWriterFactory), ParquetError> {
    ArrowWriter::try_new(sink, schema.clone(), Some(properties(schema)?))?.into_serialized_writer()
}

pub(super) fn end_file<W: Write + Send>(file: SerializedFileWriter<W>) -> io::Result<()> {
    file.close().map(drop).map_err(io_error)
}

pub(crate) struct OpenGroup {
    schema: SchemaRef,
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl OpenGroup {
    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        super::require_schema(batch, &self.schema)?;
        self.rows += batch.num_rows();
        let mut columns = self.columns.iter_mut();
        for (field, array) in self.schema.fields().iter().zip(batch.columns()) {
            for (leaf, column) in
                compute_leaves(field, array).map_err(io_error)?.iter().zip(&mut columns)
            {
                column.write(leaf).map_err(io_error)?;
            }
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        let sizes = self.columns.iter().map(ArrowColumnWriter::get_estimated_total_bytes);
        self.rows >= MOST_GROUP_ROWS || sizes.sum::<usize>() >= MOST_GROUP_BYTES
    }

    pub fn close(self) -> io::Result<RowGroup> {
        let chunks: Result<_, _> = self.columns.into_iter().map(ArrowColumnWriter::close).collect();
        chunks.map(RowGroup).map_err(io_error)
    }
}

pub(crate) struct RowGroup(Vec<ArrowColumnChunk>);

impl RowGroup {
    pub fn append_to<W: Write + Send>(self, file: &mut SerializedFileWriter<W>) -> io::Result<()> {
        let mut group = file.next_row_group().map_err(io_error)?;
        for chunk in self.0 {
            chunk.append_to_row_group(&mut group).map_err(io_error)?;
        }
        group.close().map(drop).map_err(io_error)
    }
}

/// A finished file that rows are copied from.
pub(super) struct StoredFile {
    file: File,
    footer: ArrowReaderMetadata,
}

impl StoredFile {
    pub fn open(file: File) -> io::Result<Self> {
        let footer = ArrowReaderMetadata::load(&file, Default::default()).map_err(io_error)?;
        Ok(Self { file, footer })
    }

    /// The row groups that hold some rows of the file, each with its own numbers for them.
    pub fn groups_of(&self, rows: Range<u64>) -> io::Result<Vec<(usize, Range<usize>)>> {
        let (mut groups, mut start) = (Vec::new(), 0);
        for (index, group) in self.footer.metadata().row_groups().iter().enumerate() {
            let end = start + group.num_rows() as u64;
            let within = |row: u64| (row.clamp(start, end) - start) as usize;
            groups.push((index, within(rows.start)..within(rows.end)));
            start = end;
        }
        groups.retain(|(_, wanted)| !wanted.is_empty());
        if start < rows.end { Err(super::too_few_rows()) } else { Ok(groups) }
    }

    /// Small groups are decoded and joined, so that frequent appends do not leave thousands.
    pub fn is_worth_splicing(&self, group: usize, wanted: &Range<usize>) -> bool {
        let group = self.footer.metadata().row_group(group);
        wanted.len() as i64 == group.num_rows() && group.compressed_size() >= 2 << 20
    }

    /// Copies a row group without decoding it.
    pub fn splice<W: Write + Send>(
        &self,
        group: usize,
        file: &mut SerializedFileWriter<W>,
    ) -> io::Result<()> {
        let stored = self.footer.metadata().row_group(group);
        let mut group = file.next_row_group().map_err(io_error)?;
        for column in stored.columns() {
            let chunk = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: stored.num_rows() as u64,
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(&self.file, chunk).map_err(io_error)?;
        }
        group.close().map(drop).map_err(io_error)
    }

    pub fn read(
        &self,
        group: usize,
        rows: Range<usize>,
        mut sink: impl FnMut(RecordBatch) -> io::Result<()>,
    ) -> io::Result<()> {
        let (file, footer) = (self.file.try_clone()?, self.footer.clone());
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer)
            .with_row_groups(vec![group])
            .with_offset(rows.start)
            .with_limit(rows.len());
        batches
            .build()
            .map_err(io_error)?
            .try_for_each(|batch| sink(batch.map_err(io::Error::other)?))
    }
}
