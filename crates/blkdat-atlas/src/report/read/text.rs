//! Hits as CSV and as JSON Lines.

use std::{
    array,
    borrow::Cow,
    io::{BufRead, BufReader},
};

use csv::{ErrorKind, ReaderBuilder, StringRecord};
use serde_json::{Map, Value};

use super::{
    Cursor, bad,
    row::{COLUMNS, Rows},
};
use crate::Result;

const BUFFER: usize = 1 << 20;

pub(super) fn read_csv(file: Cursor, rows: &mut Rows<'_>) -> Result<()> {
    let mut input = BufReader::with_capacity(BUFFER, file);
    // The names come first and hold none of these, so the first to appear is the separator.
    let start = input.fill_buf().map_err(blkdat::Error::io(rows.file))?;
    let separator = start.iter().copied().find(|byte| b",;\t|".contains(byte)).unwrap_or(b',');
    let mut reader = ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(input);

    let names = reader.headers().map_err(|error| csv_fault(error, rows))?;
    let (places, width) = (rows.locate(&Vec::from_iter(names))?, names.len());
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(|error| csv_fault(error, rows))? {
        let line = record.position().map_or(0, csv::Position::line);
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        } else if record.len() != width {
            let cause = format!(
                "the row has {} values under {width} names; the file is cut short, has a note in \
                 it, or does not double the quotes inside values",
                record.len()
            );
            return Err(rows.fault("line", line, cause));
        }
        // The writer puts a `'` before what a spreadsheet would take for a formula.
        let cell = |at: usize| record[at].trim_prefix('\'');
        rows.push("line", line, places.map(|place| place.map_or("", cell)))?;
    }
    Ok(())
}

fn csv_fault(error: csv::Error, rows: &Rows<'_>) -> crate::Error {
    let line = error.position().map_or(1, csv::Position::line);
    match error.kind() {
        ErrorKind::Utf8 { .. } => rows.fault("line", line, "it is not UTF-8; save it as CSV UTF-8"),
        _ => bad(rows.file, error),
    }
}

/// Spark leaves out the keys of nulls, so here no column can be told to be absent.
pub(super) fn read_json_lines(file: Cursor, rows: &mut Rows<'_>) -> Result<()> {
    for (number, line) in (1..).zip(BufReader::with_capacity(BUFFER, file).lines()) {
        let line = line.map_err(|error| rows.fault("line", number, error))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let object: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
            let cause = format!("it is not one JSON object (see column {})", error.column());
            rows.fault("line", number, cause)
        })?;
        let cells = COLUMNS.map(|column| match object.get(column) {
            None | Some(Value::Null) => Cow::from(""),
            Some(Value::String(text)) => text.into(),
            Some(other) => other.to_string().into(),
        });
        rows.push("line", number, array::from_fn(|at| &*cells[at]))?;
    }
    Ok(())
}
