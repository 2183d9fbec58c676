//! The columns of a price series.

use super::{candle::Candle, currency::Currency};
use crate::layout::{Cell, Column, Rows, column, nullable};

pub(super) struct Row {
    pub start: u32,
    pub currency: Currency,
    pub candle: Candle,
}

#[derive(Clone, Copy)]
pub(super) struct PriceRows;

impl Rows for PriceRows {
    type Row<'a> = Row;
}

pub(super) const ALL: &[Column<PriceRows>] = &[
    column("time", "The start of the period", Cell::Time(|row| Some(row.start))),
    column("currency", "The currency of the prices", Cell::Text(|row| Some(row.currency.as_str()))),
    column(
        "price",
        "The mean price, weighted by volume if there is any",
        Cell::Float64(|row| Some(row.candle.price())),
    ),
    column("open", "The earliest price", Cell::Float64(|row| Some(row.candle.open.1))),
    column("high", "The highest price", Cell::Float64(|row| Some(row.candle.high))),
    column("low", "The lowest price", Cell::Float64(|row| Some(row.candle.low))),
    column("close", "The latest price", Cell::Float64(|row| Some(row.candle.close.1))),
    nullable(column(
        "volume",
        "The coins that were traded; null where the prices came without volumes",
        Cell::Float64(|row| row.candle.volume),
    )),
    column("count", "The trades or closes", Cell::Int64(|row| Some(row.candle.count))),
];
