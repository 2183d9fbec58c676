//! CSV and JSON Lines, row by row.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    ops::Range,
};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::{
    FileFormat,
    cells::{Syntax, cell, csv_text, json_object},
    writer::size_of_rows,
};

pub(crate) struct TextEncoder {
    format: FileFormat,
    schema: SchemaRef,
}

impl TextEncoder {
    pub fn new(format: FileFormat, schema: SchemaRef) -> io::Result<Self> {
        let encoder = Self { format, schema: schema.clone() };
        encoder.lines(&RecordBatch::new_empty(schema)).map(|_| encoder)
    }

    pub fn format(&self) -> FileFormat {
        self.format
    }

    pub fn header(&self) -> Vec<u8> {
        let mut line = Vec::new();
        if self.format == FileFormat::Csv {
            for field in self.schema.fields() {
                csv_text(field.name(), &mut line);
                line.push(b',');
            }
            end_csv_line(&mut line);
        }
        line
    }

    pub fn lines(&self, batch: &RecordBatch) -> io::Result<Vec<u8>> {
        super::require_schema(batch, &self.schema)?;
        let mut out = Vec::with_capacity(2 * size_of_rows(batch));
        if self.format == FileFormat::Csv {
            let cells = batch.columns().iter().map(|column| cell(column, Syntax::Csv));
            let cells = cells.collect::<io::Result<Vec<_>>>()?;
            for row in 0..batch.num_rows() {
                for cell in &cells {
                    cell(row, &mut out);
                    out.push(b',');
                }
                end_csv_line(&mut out);
            }
        } else {
            let object = json_object(self.schema.fields(), batch.columns())?;
            for row in 0..batch.num_rows() {
                object(row, &mut out);
                out.push(b'\n');
            }
        }
        Ok(out)
    }
}

fn end_csv_line(out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(b'\n');
}

/// Copies some rows of a finished file, counted from the first after any header.
pub(super) fn copy_rows(
    file: File,
    format: FileFormat,
    rows: Range<u64>,
    sink: &mut impl Write,
) -> io::Result<()> {
    let is_csv = format == FileFormat::Csv;
    let (mut file, mut row) = (BufReader::with_capacity(256 << 10, file), Vec::new());
    let is_inside_quotes =
        |row: &[u8]| is_csv && row.iter().fold(false, |odd, &byte| odd ^ (byte == b'"'));
    let header = u64::from(is_csv);
    for number in 0..rows.end + header {
        row.clear();
        let mut is_open = false;
        while row.is_empty() || is_open {
            let start = row.len();
            if file.read_until(b'\n', &mut row)? == 0 {
                return Err(super::too_few_rows());
            }
            is_open ^= is_inside_quotes(&row[start..]);
        }
        if number >= rows.start + header {
            sink.write_all(&row)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Seek;

    use super::*;

    #[test]
    fn a_line_break_inside_quotes_does_not_end_a_row() {
        let copy = |rows| {
            let (mut file, mut copied) = (tempfile::tempfile()?, Vec::new());
            file.write_all(b"name\n\"a\n\"\"\n\"\n\n\"b\nc\"\nd\n")?;
            file.rewind()?;
            copy_rows(file, FileFormat::Csv, rows, &mut copied).map(|()| copied)
        };
        assert_eq!(copy(1..3).unwrap(), b"\n\"b\nc\"\n");
        assert!(copy(3..5).is_err());
    }
}
