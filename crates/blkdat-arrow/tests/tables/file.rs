//! Writing batches as Parquet, CSV and JSON Lines.

use std::{fs, sync::Arc};

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Decimal128Array, DurationSecondArray, Float64Array,
    Int64Array, ListArray, RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray,
    StructArray, TimestampMicrosecondArray, cast::AsArray, types::Int64Type,
};
use arrow_schema::ArrowError;
use blkdat::{Options, Progress};
use blkdat_arrow::file::{FileFormat, write_file, write_stream};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

fn reader(batches: Vec<RecordBatch>) -> impl RecordBatchReader {
    let schema = batches[0].schema();
    RecordBatchIterator::new(batches.into_iter().map(Ok), schema)
}

fn column(name: &str, array: impl arrow_array::Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([(name, Arc::new(array) as ArrayRef)]).unwrap()
}

fn text(format: FileFormat, batch: RecordBatch) -> String {
    let mut text = Vec::new();
    write_stream(&mut text, "text", format, reader(vec![batch]), &Options::new()).unwrap();
    String::from_utf8(text).unwrap()
}

/// Three rows: values, empty values, and nulls.
fn every_type() -> RecordBatch {
    let words = Arc::new(StringArray::from(vec![Some("a \"b\",\n"), Some(""), None])) as ArrayRef;
    let lists = [Some(vec![Some(1), None]), Some(vec![]), None];
    let decimals = Decimal128Array::from(vec![Some(10_i128.pow(30) + 1), Some(-5), None]);
    let times = TimestampMicrosecondArray::from(vec![Some(1_231_006_505_000_000), Some(1), None]);
    RecordBatch::try_from_iter([
        ("int", Arc::new(Int64Array::from(vec![Some(i64::MIN), Some(0), None])) as ArrayRef),
        ("float", Arc::new(Float64Array::from(vec![Some(-0.1), Some(f64::NAN), None]))),
        ("flag", Arc::new(BooleanArray::from(vec![Some(true), Some(false), None]))),
        ("decimal", Arc::new(decimals.with_precision_and_scale(38, 2).unwrap())),
        ("text", words.clone()),
        ("bytes", Arc::new(BinaryArray::from(vec![Some(&[0, 0xab][..]), Some(&[]), None]))),
        ("time", Arc::new(times.with_timezone("UTC"))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ("struct", Arc::new(StructArray::try_from(vec![("x", words)]).unwrap())),
    ])
    .unwrap()
}

#[test]
fn csv_has_a_form_for_every_type() {
    let expected = r#"int,float,flag,decimal,text,bytes,time,list,struct
-9223372036854775808,-0.1,true,10000000000000000000000000000.01,"a ""b"",
",00ab,2009-01-03T18:15:05Z,"[1,null]","{""x"":""a \""b\"",\n""}"
0,NaN,false,-0.05,"","",1970-01-01T00:00:00.000001Z,"[]","{""x"":""""}"
,,,,,,,,"{""x"":null}"
"#;
    assert_eq!(text(FileFormat::Csv, every_type()), expected);
}

#[test]
fn json_lines_have_a_form_for_every_type() {
    let expected = r#"{"int":-9223372036854775808,"float":-0.1,"flag":true,"decimal":10000000000000000000000000000.01,"text":"a \"b\",\n","bytes":"00ab","time":"2009-01-03T18:15:05Z","list":[1,null],"struct":{"x":"a \"b\",\n"}}
{"int":0,"float":null,"flag":false,"decimal":-0.05,"text":"","bytes":"","time":"1970-01-01T00:00:00.000001Z","list":[],"struct":{"x":""}}
{"int":null,"float":null,"flag":null,"decimal":null,"text":null,"bytes":null,"time":null,"list":null,"struct":{"x":null}}
"#;
    assert_eq!(text(FileFormat::Jsonl, every_type()), expected);
    let (_, last_rows) = expected.split_once('\n').unwrap();
    assert_eq!(text(FileFormat::Jsonl, every_type().slice(1, 2)), last_rows);
}

#[test]
fn text_in_csv_is_never_a_formula() {
    for (value, field) in [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("-1 OP_DROP", "'-1 OP_DROP"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("＝1", "'＝1"),
        ("  =1", "'  =1"),
        ("\0=1", "'\0=1"),
        ("\t1", "\"'\t1\""),
        ("\r=1", "\"'\r=1\""),
        ("=A(\"b\",1)", "\"'=A(\"\"b\"\",1)\""),
        ("a;=1", "\"a;=1\""),
        ("'a", "''a"),
        ("a-1", "a-1"),
    ] {
        let written = text(FileFormat::Csv, column("=name", StringArray::from(vec![value])));
        assert_eq!(written, format!("'=name\n{field}\n"));
    }
    assert_eq!(text(FileFormat::Csv, column("n", Int64Array::from(vec![-1]))), "n\n-1\n");
}

#[test]
fn parquet_gives_back_types_values_and_metadata() {
    let folder = tempfile::tempdir().unwrap();
    let schema = every_type().schema().as_ref().clone();
    let schema =
        schema.with_metadata(std::collections::HashMap::from([("tip".to_owned(), "7".to_owned())]));
    let batch = every_type().with_schema(Arc::new(schema)).unwrap();
    let path = folder.path().join("table.PARQUET");
    assert_eq!(write_file(&path, reader(vec![batch.clone()]), &Options::new()).unwrap(), 3);

    let read = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(path).unwrap()).unwrap();
    let pairs = read.metadata().file_metadata().key_value_metadata().unwrap();
    assert!(pairs.iter().any(|pair| pair.key == "tip" && pair.value.as_deref() == Some("7")));
    assert_eq!(read.schema(), &batch.schema());
    assert_eq!(read.build().unwrap().next().unwrap().unwrap().columns(), batch.columns());
}

#[test]
fn groups_encoded_on_several_threads_keep_their_order() {
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("numbers.parquet"), 2_200_003);
    let all = column("n", Int64Array::from_iter_values(0..rows as i64));
    let batches = (0..rows).step_by(50_000).map(|start| all.slice(start, 50_000.min(rows - start)));
    write_file(&path, reader(batches.collect()), &Options::new().threads(3)).unwrap();

    let read = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(path).unwrap()).unwrap();
    assert!(read.metadata().num_row_groups() > 2);
    let batches = read.build().unwrap().map(Result::unwrap);
    let numbers =
        batches.flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec());
    assert!(numbers.eq(0..rows as i64));
}

#[test]
fn a_reader_without_rows_gives_a_file_with_its_columns() {
    let folder = tempfile::tempdir().unwrap();
    let empty = || RecordBatchIterator::new([], column("n", Int64Array::from(vec![1])).schema());
    let [parquet, csv] = ["a.parquet", "a.csv"].map(|name| folder.path().join(name));
    for path in [&parquet, &csv] {
        assert_eq!(write_file(path, empty(), &Options::new()).unwrap(), 0);
    }
    assert_eq!(fs::read_to_string(csv).unwrap(), "n\n");
    let read = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(parquet).unwrap()).unwrap();
    assert_eq!(read.schema(), &empty().schema());
}

#[test]
fn a_failure_or_a_cancellation_leaves_the_earlier_file_and_no_other() {
    for format in FileFormat::ALL {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("table.{format}"));
        fs::write(&path, "earlier").unwrap();
        let progress = Progress::default();
        let options = Options::new().progress(progress.clone());
        let fails = |second: &dyn Fn() -> Result<RecordBatch, ArrowError>, message: &str| {
            let batches = [Ok(every_type())].into_iter().chain(std::iter::once_with(second));
            let reader = RecordBatchIterator::new(batches, every_type().schema());
            let error = write_file(&path, reader, &options).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        };
        fails(&|| Err(ArrowError::ComputeError("broken".into())), "broken");
        fails(&|| Ok(column("n", Int64Array::from(vec![1]))), "types of its reader's schema");
        let cancel = || {
            progress.cancel();
            Ok(every_type())
        };
        fails(&cancel, "cancelled");
    }
}

#[test]
fn a_bad_path_or_type_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let durations = column("d", DurationSecondArray::from(vec![1]));
    for (name, message) in [
        ("a.xlsx", "must end in .parquet, .csv or .jsonl"),
        ("absent/a.csv", "a.csv"),
        ("a.jsonl", "no form as text"),
    ] {
        let written =
            write_file(folder.path().join(name), reader(vec![durations.clone()]), &Options::new());
        assert!(written.unwrap_err().to_string().contains(message), "{name}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
