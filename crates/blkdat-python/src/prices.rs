//! Price files as a table.

use arrow_array::RecordBatchReader;
use blkdat_analysis::Prices;
use pyo3::prelude::*;

use crate::{
    failure::{Failure, Result},
    job,
    source::{Settings, parse_options},
    table::Table,
};

#[pyfunction]
pub fn prices(
    files: Vec<String>,
    by: &str,
    currency: Option<String>,
    decimal: Option<&str>,
    date_order: Option<&str>,
    options: Settings,
) -> Result<Table> {
    let decimal = decimal.map(|text| text.parse().map_err(Failure::invalid("decimal", text)));
    let order = date_order.map(|text| text.parse().map_err(Failure::invalid("date_order", text)));
    let (prices, options) = (Prices::new(by.parse()?).currency(currency), parse_options(&options)?);
    let prices = prices.decimal(decimal.transpose()?).date_order(order.transpose()?);
    let schema = prices.clone().options(options.clone()).read([""; 0])?.reader.schema();
    let sources = files.clone();
    let table = Table::new("prices", schema, &options.clone(), move |progress, notes| {
        let prices = prices.clone().options(options.clone().progress(progress));
        let series = prices.read(&files)?;
        notes.lock().files = Some(job::json(&series.files));
        Ok(notes.after_analysis(series.reader))
    });
    Ok(table.read_from(&sources))
}
