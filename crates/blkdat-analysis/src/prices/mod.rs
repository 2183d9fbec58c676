//! Price series from files of exchange trades or daily closes.

mod candle;
mod columns;
mod currency;
mod file;
mod header;
mod input;
mod layout;
mod pairs;
mod paths;
mod values;

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    path::{Path, PathBuf},
};

use arrow_schema::SchemaRef;
use blkdat::{InOrder, Options, in_pool};
use blkdat_arrow::Dialect;
use blkdat_spill::{Order, Partition, Spill, put, take};
use rayon::prelude::*;
use serde::Serialize;
pub use values::{DateOrder, DecimalMark};

use self::{
    candle::Candle,
    columns::{PriceRows, Row},
    currency::Currency,
    pairs::Pairs,
    values::{MICROS, Notation},
};
use crate::{AnalysisReader, Period, Result, layout::Layout, reader::Batch};

/// The candles of a file that are kept open for further rows.
const MOST_OPEN_CANDLES: usize = 256;

/// Turns files of trades or closing prices into one row for each period and currency.
///
/// ```
/// use blkdat_analysis::{Period, Prices};
///
/// # let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/prices/generatedUSD.csv");
/// let series = Prices::new(Period::Hour).read([file])?;
/// assert_eq!(series.files[0].skipped_rows, 0);
/// for batch in series.reader {
///     assert!(batch?.column_by_name("price").is_some());
/// }
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Prices {
    by: Period,
    currency: Option<String>,
    notation: Notation,
    options: Options,
}

/// The result of [`Prices::read`].
#[derive(Debug)]
#[non_exhaustive]
pub struct PriceSeries {
    /// The rows, by time and then by currency.
    pub reader: AnalysisReader,
    /// What each file gave.
    pub files: Vec<PriceFile>,
}

/// What was read from one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PriceFile {
    /// The file's path.
    pub path: String,
    /// The trades or closes.
    pub rows: u64,
    /// The other rows, besides a header and empty ones: titles, units, and what `lenient` skipped.
    pub skipped_rows: u64,
}

impl Prices {
    /// A series of this resolution.
    pub fn new(by: Period) -> Self {
        Self { by, currency: None, notation: Notation::default(), options: Options::new() }
    }

    /// The currency of files that have none in a column or header. It goes before a file's name.
    pub fn currency(self, code: impl Into<Option<String>>) -> Self {
        Self { currency: code.into(), ..self }
    }

    /// The decimal mark of all files. Without it, each file's numbers must show it.
    pub fn decimal(mut self, mark: impl Into<Option<DecimalMark>>) -> Self {
        self.notation.decimal_mark = mark.into();
        self
    }

    /// The order of day and month in all files. Without it, each file's dates must show it.
    pub fn date_order(mut self, order: impl Into<Option<DateOrder>>) -> Self {
        self.notation.date_order = order.into();
        self
    }

    /// Of these, `threads`, `memory_limit`, `temp_dir` and the progress handle apply, and
    /// `lenient`, which skips and counts the rows that cannot be read.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The files that [`read`](Self::read) takes for these paths. A directory stands for its `.csv`
    /// and `.csv.gz` files that are not hidden.
    pub fn files(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> blkdat::Result<Vec<PathBuf>> {
        paths::distinct_files(paths)
    }

    /// Reads local files, several at a time, whose rows may come in any order. A name that ends in
    /// `.gz` is decompressed. A file that is named twice is read once.
    pub fn read(&self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<PriceSeries> {
        self.chosen_currency()?;
        let paths = Self::files(files)?;
        let sizes = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len()));
        self.options.progress.begin("reading prices", sizes.sum());

        let order = Order::numbered((u32::MAX / self.by.seconds()) as usize);
        let spill = Spill::new(&self.options, order, 0);
        let collect = |(index, path): (usize, &PathBuf)| self.collect(index, path, &spill);
        let files: Vec<_> = in_pool(&self.options, || {
            paths.par_iter().with_max_len(1).enumerate().map(collect).collect()
        })?;
        let mut all_pairs = Pairs::default();
        let checked = |read: Result<(PriceFile, Pairs)>| {
            let (file, pairs) = read?;
            all_pairs.note_all(&pairs).map_err(|cause| file::bad(&file.path, cause))?;
            Ok(file)
        };
        let files = files.into_iter().map(checked).collect::<Result<_>>()?;

        let (by, options) = (self.by, self.options.clone());
        let metadata = [("by".into(), by.name().into())].into();
        let reader = AnalysisReader::new(layout().with_metadata(metadata), move |layout| {
            let work = move |partition: blkdat::Result<_>| merge(partition?, by, &layout);
            Ok(Box::new(InOrder::new(spill.into_partitions("merging prices"), work, &options)?))
        });
        Ok(PriceSeries { reader, files })
    }

    fn chosen_currency(&self) -> blkdat::Result<Option<Currency>> {
        let parse = |code: &String| {
            Currency::parse(code).ok_or_else(|| {
                blkdat::Error::invalid("currency", code, format!("it {}", Currency::FORM))
            })
        };
        self.currency.as_ref().map(parse).transpose()
    }

    /// A key is a period's number and a currency. A value is a candle after its place in the input,
    /// so that the sums come out the same on every run.
    fn collect(&self, index: usize, path: &Path, spill: &Spill) -> Result<(PriceFile, Pairs)> {
        type Candles = BTreeMap<(u32, Currency), Candle>;
        let (mut writer, mut open, mut round) = (spill.writer(), Candles::new(), 0u64);
        let mut flush = |candles: Candles| {
            round += 1;
            candles.into_iter().try_for_each(|((number, currency), candle)| {
                let key = [&number.to_be_bytes()[..], &currency.0].concat();
                writer.push_with(&key, |value| put(value, &((index, round), candle)))
            })
        };
        let summary = file::read(path, self, |currency, row| {
            let key = ((row.open.0 / MICROS) as u32 / self.by.seconds(), currency);
            match open.last_entry().filter(|last| *last.key() == key) {
                Some(mut last) => last.get_mut().add(&row),
                None => drop(open.entry(key).and_modify(|candle| candle.add(&row)).or_insert(row)),
            }
            if open.len() > MOST_OPEN_CANDLES { flush(mem::take(&mut open)) } else { Ok(()) }
        })?;
        flush(open)?;
        Ok(summary)
    }
}

pub(crate) fn schema() -> SchemaRef {
    layout().schema()
}

fn layout() -> Layout<PriceRows> {
    Layout::of(columns::ALL.into(), Dialect::default(), HashMap::new())
}

fn merge(partition: Partition, by: Period, layout: &Layout<PriceRows>) -> Result<Batch> {
    let (mut batch, mut parts) = (layout.batch(), Vec::<((usize, u64), Candle)>::new());
    partition.for_each_group(|group| {
        parts.clear();
        group.for_each(|mut value| parts.push(take(&mut value)))?;
        parts.sort_unstable_by_key(|&(place, _)| place);
        let (_, mut candle) = parts[0];
        parts[1..].iter().for_each(|(_, later)| candle.add(later));

        let (number, code) = group.key().split_first_chunk().expect("a key starts with a number");
        let currency = Currency(code.try_into().expect("a currency follows it"));
        batch.push(&Row { start: by.start(u32::from_be_bytes(*number)), currency, candle })
    })?;
    batch.finish()
}
