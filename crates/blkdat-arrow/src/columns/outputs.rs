//! The columns of `outputs`.

use super::{Column, fill::per_output, scripts};
use crate::builders::{Int32s, Int64s};

pub(super) fn columns() -> Vec<Column> {
    let own = [
        per_output(
            "output_index",
            "The position in the transaction",
            |out: &mut Int32s, _, row| {
                out.push(row.index as i32);
            },
        ),
        per_output("value", "The amount", |out: &mut Int64s, _, row| out.push(row.output.value())),
    ];
    own.into_iter().chain(scripts::columns()).chain(scripts::name_columns()).collect()
}
