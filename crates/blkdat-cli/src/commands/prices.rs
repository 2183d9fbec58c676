use std::path::PathBuf;

use blkdat::{Options, require_outside};
use blkdat_analysis::{DateOrder, DecimalMark, Period, PriceFile, Prices};
use blkdat_arrow::file::{FileFormat, write_file};
use indicatif::HumanCount;
use serde::Serialize;

use crate::{
    print::{self, Report},
    values,
    watch::{progress, with_bar},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// CSV files of trades (time,price,volume) or of daily closes, gzipped or not, or directories of them
    #[arg(value_name = "FILE", required = true, value_parser = values::path())]
    files: Vec<PathBuf>,
    /// The file to write: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    out: PathBuf,
    /// The length of a period, in UTC
    #[arg(long, value_name = "minute|hour|day", default_value = "day", value_parser = values::parsed::<Period>)]
    by: Period,
    /// The currency of files that have no column for it (default: from the file's name)
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
    /// The decimal mark, where numbers such as 1.234 leave it open
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,
    /// The order of day and month, where dates such as 01/02/2024 leave it open
    #[arg(long, value_name = "dmy|mdy")]
    date_order: Option<DateOrder>,
    /// Skip and count the rows that cannot be read
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    lenient: Option<String>,
    /// The number of files that are read at once (default: all cores)
    #[arg(long, value_name = "N")]
    threads: Option<String>,
    /// The memory to fill before spilling to disk
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// Where spill files go (default: the cache directory)
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<String>,
    /// The cache directory (default: blkdat in the user's)
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<String>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    rows: u64,
    files: Vec<PriceFile>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    blkdat::local_path("out", &args.out, "prices go to a local path")?;
    FileFormat::from_path(&args.out)?;
    let options = args.options()?;
    require_outside(&*options.store, "out", &args.out, &args.files)?;
    let prices = Prices::new(args.by)
        .currency(args.currency.clone())
        .decimal(args.decimal)
        .date_order(args.date_order)
        .options(options.clone());
    let summary = with_bar(|| -> blkdat_analysis::Result<_> {
        let series = prices.read(&args.files)?;
        Ok(Summary { rows: write_file(&args.out, series.reader, &options)?, files: series.files })
    })?;
    if args.json {
        return Ok(print::json(&summary)?);
    }
    let mut report = Report::default();
    report.count("rows", summary.rows);
    for PriceFile { path, rows, skipped_rows, .. } in &summary.files {
        let (rows, skipped) = (HumanCount(*rows), HumanCount(*skipped_rows));
        report.line("read", format_args!("{path}: {rows} prices, {skipped} other rows skipped"));
    }
    Ok(report.print()?)
}

impl Args {
    fn options(&self) -> blkdat::Result<Options> {
        let options = values::options(&[
            ("lenient", &self.lenient),
            ("threads", &self.threads),
            ("memory_limit", &self.memory_limit),
            ("temp_dir", &self.temp_dir),
            ("cache_dir", &self.cache_dir),
        ])?;
        Ok(options.progress(progress()))
    }
}
