//! The price series: saved as Parquet until their files change, and kept in memory.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    time::SystemTime,
};

use arrow_array::{
    cast::AsArray,
    types::{Float64Type, TimestampMicrosecondType},
};
use blkdat::{LocalStore, Options, Store};
use blkdat_analysis::{Period, Prices};
use blkdat_arrow::file::write_file;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// For each currency and period, the starts and prices in order.
#[derive(Default)]
pub struct PriceHistory(pub BTreeMap<String, [Vec<(u32, f64)>; 3]>);

impl PriceHistory {
    /// Keeps the series in a folder of `saved`, in place of those of other files.
    pub fn read(
        paths: &[PathBuf],
        reader: impl Fn(Period) -> Prices,
        saved: &Path,
        options: &Options,
    ) -> Result<Self> {
        let (mut history, files) = (Self::default(), Prices::files(paths)?);
        if files.is_empty() {
            return Ok(history);
        }
        let folder = saved.join(fingerprint(&files, &reader(Period::Day), options));
        if !folder.exists() {
            delete_series(saved);
            fs::create_dir_all(&folder).map_err(blkdat::Error::io(folder.display()))?;
        }
        for by in Period::ALL {
            let path = folder.join(format!("{by}.parquet"));
            if !path.exists() {
                let series = reader(by).options(options.clone()).read(&files)?;
                write_file(&path, series.reader, options).map_err(blkdat_analysis::Error::from)?;
            }
            let file = File::open(&path).map_err(blkdat::Error::io(path.display()))?;
            for batch in
                ParquetRecordBatchReader::try_new(file, 8192).map_err(|_| Error::Damaged)?
            {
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

/// Deletes only the folders that are named after a fingerprint.
fn delete_series(saved: &Path) {
    let is_ours = |name: &str| name.len() == 16 && u64::from_str_radix(name, 16).is_ok();
    for entry in saved.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_ours) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

/// Differs whenever the series could.
fn fingerprint(files: &[PathBuf], reader: &Prices, options: &Options) -> String {
    let entry = |file: &PathBuf| {
        let entry = LocalStore.entry(&file.canonicalize().ok()?.to_string_lossy()).ok()??;
        entry.version.is_some().then_some(entry)
    };
    // A file whose version is unknown counts as changed.
    let entries: Vec<_> =
        files.iter().map(|file| entry(file).ok_or_else(SystemTime::now)).collect();
    let all = format!("{entries:?} {reader:?} {} {}", options.lenient, env!("CARGO_PKG_VERSION"));
    format!("{:016x}", xxh3_64(all.as_bytes()))
}

/// The start of the first minute with a price, and of the last.
pub fn extent(series: &[Vec<(u32, f64)>; 3]) -> Option<(u32, u32)> {
    let minutes = &series[Period::Minute as usize];
    Some((minutes.first()?.0, minutes.last()?.0))
}
