//! Rows as Protocol Buffers. Field numbers are read from the published definition, by column name.

use std::{collections::HashMap, sync::LazyLock};

use arrow_array::{
    Array, ArrayRef, RecordBatch,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use arrow_schema::{DataType, Fields};

use super::PROTO;
use crate::EventKind;

/// Wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;

/// The type and the number of a field.
type Field = (&'static str, u64);

/// By message and name.
static FIELDS: LazyLock<HashMap<(&str, &str), Field>> = LazyLock::new(|| {
    let (mut fields, mut message) = (HashMap::new(), "");
    for line in PROTO.lines().filter(|line| !line.trim_start().starts_with("//")) {
        match line.trim_end_matches(';').split_whitespace().collect::<Vec<_>>()[..] {
            ["message", name, "{"] => message = name,
            [.., kind, name, "=", number] => {
                fields.insert((message, name), (kind, number.parse().expect("a field's number")));
            }
            _ => {}
        }
    }
    fields
});

/// Appends the value in a row, with its tag.
type Cell<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// One `Event` for each row.
pub(super) fn encode(kind: EventKind, rows: &RecordBatch) -> Vec<Vec<u8>> {
    let field = match kind {
        EventKind::Block | EventKind::BlockDisconnected => "block",
        EventKind::Gap | EventKind::Trade => kind.name(),
        _ => "transaction",
    };
    let event = message(FIELDS[&("Event", field)], rows.schema_ref().fields(), rows.columns());
    let encoded = |row| {
        let mut out = Vec::new();
        event(row, &mut out);
        out
    };
    (0..rows.num_rows()).map(encoded).collect()
}

fn message<'a>((name, number): Field, fields: &Fields, columns: &'a [ArrayRef]) -> Cell<'a> {
    let member = |(field, column): (&arrow_schema::FieldRef, &'a ArrayRef)| {
        (column, cell(FIELDS[&(name, field.name().as_str())], column))
    };
    let members: Vec<_> = fields.iter().zip(columns).map(member).collect();
    Box::new(move |row, out| {
        let mut body = Vec::with_capacity(256);
        members
            .iter()
            .filter(|(column, _)| column.is_valid(row))
            .for_each(|(_, cell)| cell(row, &mut body));
        delimited(number, &body, out);
    })
}

fn cell<'a>(field: Field, array: &'a ArrayRef) -> Cell<'a> {
    macro_rules! each {
        ($array:expr, $write:expr) => {{
            let array = $array;
            Box::new(move |row, out| $write(field.1, array.value(row), out))
        }};
    }
    match (field.0, array.data_type()) {
        (_, DataType::List(_)) => {
            let lists = array.as_list::<i32>();
            let (item, ends) = (cell(field, lists.values()), lists.value_offsets());
            Box::new(move |row, out| {
                (ends[row]..ends[row + 1]).for_each(|at| item(at as usize, out))
            })
        }
        (_, DataType::Struct(fields)) => message(field, fields, array.as_struct().columns()),
        ("bool", _) => each!(array.as_boolean(), integer),
        ("int32", _) => each!(array.as_primitive::<Int32Type>(), integer),
        ("int64", DataType::Int64) => each!(array.as_primitive::<Int64Type>(), integer),
        ("int64", _) => each!(array.as_primitive::<TimestampMicrosecondType>(), integer),
        ("double", _) => each!(array.as_primitive::<Float64Type>(), double),
        ("bytes", _) => each!(array.as_binary::<i32>(), delimited),
        ("string", DataType::Decimal128(..)) => {
            let decimals = array.as_primitive::<Decimal128Type>();
            Box::new(move |row, out| delimited(field.1, decimals.value_as_string(row), out))
        }
        _ => each!(array.as_string::<i32>(), delimited),
    }
}

fn integer(number: u64, value: impl Into<i64>, out: &mut Vec<u8>) {
    varint(number << 3 | VARINT, out);
    varint(value.into() as u64, out);
}

fn double(number: u64, value: f64, out: &mut Vec<u8>) {
    varint(number << 3 | FIXED_64, out);
    out.extend(value.to_le_bytes());
}

fn delimited(number: u64, bytes: impl AsRef<[u8]>, out: &mut Vec<u8>) {
    varint(number << 3 | DELIMITED, out);
    varint(bytes.as_ref().len() as u64, out);
    out.extend_from_slice(bytes.as_ref());
}

fn varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Building the cells panics on a column without a field, or with one of another type.
    #[test]
    fn every_column_has_a_field_of_its_type() {
        for kind in EventKind::ALL {
            assert!(encode(kind, &RecordBatch::new_empty(kind.schema())).is_empty());
        }
    }
}
