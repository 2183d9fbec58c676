//! Tables as JSON rows, which compare by value and print well.

use std::path::Path;

use arrow_array::{Array, RecordBatch, StructArray, cast::AsArray, types::*};
use arrow_schema::DataType;
use blkdat::{Chain, Options, Split};
use blkdat_arrow::{Projection, Table, TableReader};
use blkdat_testkit::{BlocksDir, Layout, MinedBlock};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder for sources, saved scans and spill files.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, layout: Layout, blocks: &[MinedBlock]) -> BlocksDir {
        layout.write(self.path().join("blocks"), blocks)
    }

    pub fn open(&self, source: impl AsRef<Path>, options: Options) -> Chain {
        options.cache_dir(self.path().join("cache")).open([source.as_ref()]).unwrap()
    }

    pub fn chain_of(&self, blocks: &[MinedBlock], options: Options) -> Chain {
        self.open(self.write(Layout::default(), blocks).path(), options)
    }
}

/// Names with commas between them.
pub fn names(list: &str) -> Vec<String> {
    list.split_terminator(',').map(String::from).collect()
}

pub fn projection(chain: &Chain, table: Table, columns: &str) -> Projection {
    Projection::new(table, Some(&names(columns)), chain).unwrap()
}

pub fn batches(reader: TableReader) -> Vec<RecordBatch> {
    let batches: Vec<_> = reader.map(Result::unwrap).collect();
    for array in batches.iter().flat_map(RecordBatch::columns) {
        array.to_data().validate_full().unwrap();
    }
    batches
}

pub fn read(chain: &Chain, table: Table, columns: &str) -> Vec<Value> {
    rows(&batches(projection(chain, table, columns).read(chain).unwrap()))
}

pub fn read_defaults(chain: &Chain, table: Table) -> Vec<Value> {
    rows(&batches(Projection::new(table, None, chain).unwrap().read(chain).unwrap()))
}

/// Reads as the tasks of a cluster do, each with only a split's bytes and the names.
pub fn read_as_tasks(chain: &Chain, table: Table, columns: &str) -> Vec<Value> {
    let task = |sent: Vec<u8>| {
        let split = Split::from_bytes(&sent).unwrap();
        let own = Projection::new(table, Some(&names(columns)), &split).unwrap();
        assert_eq!(own.schema(), projection(chain, table, columns).schema());
        rows(&batches(own.read_split(&split)))
    };
    chain.with_undo().unwrap().splits().map(|split| split.to_bytes()).flat_map(task).collect()
}

pub fn rows(batches: &[RecordBatch]) -> Vec<Value> {
    batches.iter().flat_map(|batch| cells(&StructArray::from(batch.clone()))).collect()
}

pub fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row.get(name).unwrap().clone()).collect()
}

pub fn hex(bytes: impl AsRef<[u8]>) -> Value {
    const_hex::encode(bytes).into()
}

/// Names the first cell that differs. Rows may have more columns than are expected.
#[track_caller]
pub fn assert_rows(actual: &[Value], expected: &[Value], what: &str) {
    assert!(!expected.is_empty());
    assert_eq!(actual.len(), expected.len(), "the rows of {what}");
    for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        for (name, cell) in expected.as_object().unwrap() {
            assert_eq!(actual.get(name), Some(cell), "{name} in row {at} of {what}");
        }
    }
}

/// Bytes become hex, times become seconds, and decimals become strings.
fn cells(array: &dyn Array) -> Vec<Value> {
    fn each<T: Into<Value>>(cells: impl IntoIterator<Item = Option<T>>) -> Vec<Value> {
        cells.into_iter().map(Value::from).collect()
    }
    match array.data_type() {
        // In the expected tables, the items of witnesses that are all empty.
        DataType::Null => vec![Value::Null; array.len()],
        DataType::Boolean => each(array.as_boolean()),
        DataType::Int32 => each(array.as_primitive::<Int32Type>()),
        DataType::Int64 => each(array.as_primitive::<Int64Type>()),
        DataType::Float64 => each(array.as_primitive::<Float64Type>()),
        DataType::Utf8 => each(array.as_string::<i32>()),
        DataType::Binary => each(array.as_binary::<i32>().iter().map(|cell| cell.map(hex))),
        DataType::List(_) => each(array.as_list::<i32>().iter().map(|list| Some(cells(&list?)))),
        DataType::Decimal128(38, 0) => {
            each(array.as_primitive::<Decimal128Type>().iter().map(|sum| Some(sum?.to_string())))
        }
        DataType::Timestamp(..) => {
            let times = array.as_primitive::<TimestampMicrosecondType>();
            assert!(times.values().iter().all(|micros| micros % 1_000_000 == 0));
            each(times.iter().map(|micros| Some(micros? / 1_000_000)))
        }
        DataType::Struct(fields) => {
            let mut rows = vec![json!({}); array.len()];
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                rows.iter_mut().zip(cells(column)).for_each(|(row, cell)| row[field.name()] = cell);
            }
            each(rows.into_iter().enumerate().map(|(at, row)| array.is_valid(at).then_some(row)))
        }
        other => panic!("no table has the type {other}"),
    }
}
