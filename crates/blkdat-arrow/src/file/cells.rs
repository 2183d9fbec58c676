//! One value of a column as CSV or JSON.

use std::{
    cell::RefCell,
    io::{self, Write},
};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, GenericListArray, OffsetSizeTrait,
    cast::AsArray,
    downcast_integer_array,
    types::{
        ArrowTimestampType, Date32Type, Decimal128Type, Decimal256Type, Float32Type, Float64Type,
        TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
        TimestampSecondType,
    },
};
use arrow_schema::{DataType, Fields, TimeUnit};
use chrono::SecondsFormat;
use serde::Serialize;

/// Appends the value in a row.
pub(super) type Cell<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Csv,
    Json,
}

/// What starts a formula in some spreadsheet, with the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(super) fn cell(array: &dyn Array, syntax: Syntax) -> io::Result<Cell<'_>> {
    let value = value(array, syntax)?;
    let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) else {
        return Ok(value);
    };
    let null: &[u8] = if syntax == Syntax::Json { b"null" } else { b"" };
    Ok(Box::new(move |row, out| match nulls.is_valid(row) {
        true => value(row, out),
        false => out.extend_from_slice(null),
    }))
}

fn value(array: &dyn Array, syntax: Syntax) -> io::Result<Cell<'_>> {
    macro_rules! each {
        ($array:expr, $write:expr) => {{
            let array = $array;
            Box::new(move |row, out| $write(array.value(row), syntax, out))
        }};
    }
    macro_rules! decimal {
        ($type:ty) => {{
            let array = array.as_primitive::<$type>();
            Box::new(move |row, out| out.extend_from_slice(array.value_as_string(row).as_bytes()))
        }};
    }
    Ok(downcast_integer_array! {
        array => each!(array, literal),
        DataType::Null => Box::new(|_, _| ()),
        DataType::Boolean => each!(array.as_boolean(), literal),
        DataType::Float32 => each!(array.as_primitive::<Float32Type>(), float),
        DataType::Float64 => each!(array.as_primitive::<Float64Type>(), float),
        DataType::Decimal128(..) => decimal!(Decimal128Type),
        DataType::Decimal256(..) => decimal!(Decimal256Type),
        DataType::Utf8 if is_plain(array.as_string::<i32>().value_data()) => {
            each!(array.as_string::<i32>(), plain_text)
        }
        DataType::Utf8 => each!(array.as_string::<i32>(), text),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), text),
        DataType::Utf8View => each!(array.as_string_view(), text),
        DataType::Binary => each!(array.as_binary::<i32>(), hex),
        DataType::LargeBinary => each!(array.as_binary::<i64>(), hex),
        DataType::BinaryView => each!(array.as_binary_view(), hex),
        DataType::FixedSizeBinary(_) => each!(array.as_fixed_size_binary(), hex),
        DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => timestamp::<TimestampSecondType>(array, syntax),
            TimeUnit::Millisecond => timestamp::<TimestampMillisecondType>(array, syntax),
            TimeUnit::Microsecond => timestamp::<TimestampMicrosecondType>(array, syntax),
            TimeUnit::Nanosecond => timestamp::<TimestampNanosecondType>(array, syntax),
        },
        DataType::Date32 => calendar::<Date32Type>(array, syntax, |days| {
            Some(Date32Type::to_naive_date_opt(days)?.to_string())
        }),
        nested if nested.is_nested() && syntax == Syntax::Csv => json_in_csv(array)?,
        DataType::List(_) => json_array(array.as_list::<i32>())?,
        DataType::LargeList(_) => json_array(array.as_list::<i64>())?,
        DataType::Struct(fields) => json_object(fields, array.as_struct().columns())?,
        other => return Err(io::Error::other(format!("the type {other} has no form as text"))),
    })
}

fn literal(value: impl Serialize, _: Syntax, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &value)
        .expect("numbers and text serialise, and a vector takes them");
}

/// JSON has no infinity and no NaN, and writes null for them.
fn float<F: Serialize + Into<f64> + Copy>(value: F, syntax: Syntax, out: &mut Vec<u8>) {
    match value.into() {
        odd if syntax == Syntax::Csv && !odd.is_finite() => {
            write!(out, "{odd}").expect("a vector takes any bytes");
        }
        _ => literal(value, syntax, out),
    }
}

/// Hashes, addresses and script types need no escape, which is quick to see for a whole column.
fn is_plain(text: &[u8]) -> bool {
    let is_plain = |byte: u8| {
        (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte == b'_')
    };
    text.chunks(256).all(|chunk| chunk.iter().fold(true, |all, &byte| all & is_plain(byte)))
}

#[inline]
fn enclosed(is_empty: bool, syntax: Syntax, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let has_quotes = is_empty || syntax == Syntax::Json;
    out.extend(has_quotes.then_some(b'"'));
    write(out);
    out.extend(has_quotes.then_some(b'"'));
}

#[inline]
fn plain_text(text: &str, syntax: Syntax, out: &mut Vec<u8>) {
    enclosed(text.is_empty(), syntax, out, |out| out.extend_from_slice(text.as_bytes()));
}

fn text(text: &str, syntax: Syntax, out: &mut Vec<u8>) {
    match syntax {
        Syntax::Csv => csv_text(text, out),
        Syntax::Json => literal(text, syntax, out),
    }
}

fn hex(bytes: &[u8], syntax: Syntax, out: &mut Vec<u8>) {
    enclosed(bytes.is_empty(), syntax, out, |out| {
        let start = out.len();
        out.resize(start + 2 * bytes.len(), 0);
        const_hex::encode_to_slice(bytes, &mut out[start..]).expect("two digits for each byte");
    });
}

/// Appends text as a CSV field that no spreadsheet takes for a formula.
pub fn csv_text(text: &str, out: &mut Vec<u8>) {
    // Spreadsheets skip blanks and control characters before they look for a formula.
    let visible = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    let needs_mark =
        visible.starts_with(FORMULA_STARTS) || text.starts_with(['\'', '\t', '\r', '\n']);
    // Some also split at semicolons and tabs.
    let is_special = |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t');
    let needs_quotes = text.bytes().fold(text.is_empty(), |any, byte| any | is_special(byte));
    out.extend(needs_quotes.then_some(b'"'));
    out.extend(needs_mark.then_some(b'\''));
    match needs_quotes {
        true => double_quotes(text.as_bytes(), out),
        false => out.extend_from_slice(text.as_bytes()),
    }
    out.extend(needs_quotes.then_some(b'"'));
}

fn double_quotes(text: &[u8], out: &mut Vec<u8>) {
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
}

fn timestamp<T: ArrowTimestampType>(array: &dyn Array, syntax: Syntax) -> Cell<'_> {
    calendar::<T>(array, syntax, |ticks| {
        let time = arrow_array::temporal_conversions::as_datetime::<T>(ticks)?;
        Some(time.and_utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    })
}

/// The rows of a block share their time, so the last one printed is remembered. A value beyond
/// the calendar is written as its number.
fn calendar<T: ArrowPrimitiveType>(
    array: &dyn Array,
    syntax: Syntax,
    print: fn(T::Native) -> Option<String>,
) -> Cell<'_> {
    let (array, last) = (array.as_primitive::<T>(), RefCell::new((None, String::new())));
    Box::new(move |row, out| {
        let (value, (known, printed)) = (array.value(row), &mut *last.borrow_mut());
        if known.replace(value) != Some(value) {
            *printed = print(value).unwrap_or_else(|| format!("{value:?}"));
        }
        plain_text(printed, syntax, out);
    })
}

/// JSON starts with a bracket or a brace, so it is never a formula.
fn json_in_csv(array: &dyn Array) -> io::Result<Cell<'_>> {
    let (json, buffer) = (value(array, Syntax::Json)?, RefCell::new(Vec::new()));
    Ok(Box::new(move |row, out| {
        let buffer = &mut *buffer.borrow_mut();
        buffer.clear();
        json(row, buffer);
        out.push(b'"');
        double_quotes(buffer, out);
        out.push(b'"');
    }))
}

fn json_array<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> io::Result<Cell<'_>> {
    let (item, offsets) = (cell(lists.values(), Syntax::Json)?, lists.value_offsets());
    Ok(Box::new(move |row, out| {
        out.push(b'[');
        for index in offsets[row].as_usize()..offsets[row + 1].as_usize() {
            item(index, out);
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b']');
    }))
}

pub(super) fn json_object<'a>(fields: &Fields, columns: &'a [ArrayRef]) -> io::Result<Cell<'a>> {
    let mut members = Vec::new();
    for (field, column) in fields.iter().zip(columns) {
        let mut key = Vec::from_iter((!members.is_empty()).then_some(b','));
        literal(field.name(), Syntax::Json, &mut key);
        key.push(b':');
        members.push((key, cell(column, Syntax::Json)?));
    }
    Ok(Box::new(move |row, out| {
        out.push(b'{');
        for (key, value) in &members {
            out.extend_from_slice(key);
            value(row, out);
        }
        out.push(b'}');
    }))
}
