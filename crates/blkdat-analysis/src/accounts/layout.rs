//! The crate's layouts, for the rows of these tables.

use super::columns::Row;
use crate::layout::{self, Rows};

#[derive(Clone, Copy)]
pub(crate) struct AccountRows;

impl Rows for AccountRows {
    type Row<'a> = Row<'a>;
}

pub(super) type Column = layout::Column<AccountRows>;
pub(super) type Layout = layout::Layout<AccountRows>;
pub(super) type BatchBuilder = layout::BatchBuilder<AccountRows>;
