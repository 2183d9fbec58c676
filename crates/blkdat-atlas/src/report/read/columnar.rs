//! Hits as Parquet, and as the batches of a scan.

use std::io::{BufReader, Read};

use arrow_array::{
    Array, RecordBatch, StringArray,
    cast::AsArray,
    types::{Int32Type, Int64Type},
};
use arrow_schema::{DataType, Schema};
use bytes::Bytes;
use parquet::{
    arrow::{
        ProjectionMask,
        arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder},
    },
    errors::ParquetError,
    file::reader::{ChunkReader, Length},
};

use super::{
    Cursor, bad,
    row::{COLUMNS, Rows},
};
use crate::{Result, hits};

pub(super) fn read_parquet(file: Cursor, rows: &mut Rows<'_>) -> Result<()> {
    let name = rows.file;
    let unreadable = |cause: String| bad(name, format!("it cannot be read as Parquet: {cause}"));
    // Without the writer's Arrow types, every kind of text column reads as the same one.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)
        .map_err(|error| unreadable(error.to_string()))?;

    let mut metadata =
        builder.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    let version = metadata.find(|entry| entry.key == hits::VERSION_KEY);
    if version.is_some_and(|entry| entry.value.as_deref() != Some(hits::VERSION)) {
        return Err(bad(name, "its format is of another version of blkdat"));
    }
    let places = rows.locate(&names(builder.schema()))?.into_iter().flatten();
    let wanted = ProjectionMask::roots(builder.parquet_schema(), places);
    let batches = builder.with_projection(wanted).build();
    let batches = batches.map_err(|error| unreadable(error.to_string()))?;
    read_batches(batches.map(|batch| batch.map_err(|error| unreadable(error.to_string()))), rows)
}

pub(super) fn read_batches(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    rows: &mut Rows<'_>,
) -> Result<()> {
    let mut number = 0;
    for batch in batches {
        let batch = batch?;
        let mut columns = [const { None }; COLUMNS.len()];
        for (at, place) in rows.locate(&names(batch.schema_ref()))?.into_iter().enumerate() {
            let Some(column) = place.map(|place| batch.column(place)) else { continue };
            let wrong = || format!("the column {} is {}", COLUMNS[at], column.data_type());
            columns[at] = Some(as_text(column).ok_or_else(|| bad(rows.file, wrong()))?);
        }
        for row in 0..batch.num_rows() {
            number += 1;
            let cells = columns.each_ref().map(|column| {
                column
                    .as_ref()
                    .filter(|texts| texts.is_valid(row))
                    .map_or("", |texts| texts.value(row))
            });
            rows.push("row", number, cells)?;
        }
    }
    Ok(())
}

fn names(schema: &Schema) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name().as_str()).collect()
}

fn as_text(column: &dyn Array) -> Option<StringArray> {
    fn digits(numbers: impl IntoIterator<Item = Option<impl ToString>>) -> Option<StringArray> {
        Some(numbers.into_iter().map(|number| Some(number?.to_string())).collect())
    }
    match column.data_type() {
        DataType::Utf8 => Some(column.as_string().clone()),
        DataType::Int32 => digits(column.as_primitive::<Int32Type>()),
        DataType::Int64 => digits(column.as_primitive::<Int64Type>()),
        // Data frames give a column without values any type.
        _ => (column.logical_null_count() == column.len())
            .then(|| StringArray::new_null(column.len())),
    }
}

impl Length for Cursor {
    fn len(&self) -> u64 {
        self.file.size()
    }
}

impl ChunkReader for Cursor {
    type T = BufReader<Self>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Self { offset, ..self.clone() }))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.len().saturating_sub(offset) {
            return Err(ParquetError::EOF("a part lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        Self { offset, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
