//! Downloads, written as `blkdat export` writes CSV.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use blkdat_arrow::file::csv_text;
use serde::Serialize;
use serde_json::Value;

use super::Amounts;

pub fn download(
    name: &str,
    columns: &[&str],
    rows: impl IntoIterator<Item = impl Serialize>,
) -> Response {
    let mut out = (columns.join(",") + "\n").into_bytes();
    for row in rows {
        for value in Amounts::tree(&row).as_array().into_iter().flatten() {
            write_cell(value, &mut out);
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    (headers, out).into_response()
}

fn write_cell(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => {}
        // An amount below zero is a number, not a formula.
        Value::String(text) if text.starts_with('-') && text.parse::<i128>().is_ok() => {
            out.extend_from_slice(text.as_bytes());
        }
        Value::String(text) => csv_text(text, out),
        Value::Bool(_) | Value::Number(_) => out.extend(value.to_string().bytes()),
        nested => csv_text(&nested.to_string(), out),
    }
}
