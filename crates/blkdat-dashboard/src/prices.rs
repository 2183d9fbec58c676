//! The price series, which are read at the start and kept in memory.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use arrow_array::{
    cast::AsArray,
    types::{Float64Type, TimestampMicrosecondType},
};
use blkdat_analysis::{Period, Prices};

use crate::Result;

/// For each currency and period, the starts and prices in order.
#[derive(Default)]
pub struct PriceHistory(pub BTreeMap<String, [Vec<(u32, f64)>; 3]>);

impl PriceHistory {
    pub fn read(paths: &[PathBuf], reader: impl Fn(Period) -> Prices) -> Result<Self> {
        let (mut history, mut files) = (Self::default(), Vec::new());
        for path in paths {
            files.extend(files_at(path).map_err(blkdat::Error::io(path.display()))?);
        }
        for by in Period::ALL.into_iter().filter(|_| !files.is_empty()) {
            for batch in reader(by).read(&files)?.reader {
                let batch = batch.map_err(blkdat_analysis::Error::from)?;
                let times = batch["time"].as_primitive::<TimestampMicrosecondType>().values();
                let prices = batch["price"].as_primitive::<Float64Type>().values();
                let currencies = batch["currency"].as_string::<i32>().iter().flatten();
                for ((currency, time), price) in currencies.zip(times).zip(prices) {
                    let series = history.0.entry(currency.into()).or_default();
                    series[by as usize].push(((time / 1_000_000) as u32, *price));
                }
            }
        }
        Ok(history)
    }
}

/// The start of the first minute with a price, and of the last.
pub fn extent(series: &[Vec<(u32, f64)>; 3]) -> Option<(u32, u32)> {
    let minutes = &series[Period::Minute as usize];
    Some((minutes.first()?.0, minutes.last()?.0))
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let files = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file.to_string_lossy().to_ascii_lowercase();
        name.ends_with(".csv") || name.ends_with(".csv.gz")
    });
    files.sort();
    if files.is_empty() { Err(io::Error::other("it holds no .csv file")) } else { Ok(files) }
}
