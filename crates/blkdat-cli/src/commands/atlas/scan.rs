use std::path::PathBuf;

use blkdat_atlas::{Scan, Summary};
use clap::{ArgMatches, Command, FromArgMatches, error::ErrorKind};

use crate::{
    print::{self, Report},
    source_args::flag,
    store_args::StoreArgs,
    values,
    watch::{progress, with_bar},
};

#[derive(clap::Args)]
pub struct Args {
    /// WARC or WET files, directories, globs or URLs, or lists such as warc.paths.gz
    #[arg(value_name = "WARC", required = true)]
    sources: Vec<String>,
    /// The file to write: .parquet, .csv or .jsonl. Run the same command again to resume
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    out: PathBuf,
    #[command(flatten)]
    scan: ScanArgs,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stores: StoreArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut scan = args.scan.0.clone();
    scan.options = scan.options.progress(progress()).store(args.stores.store());
    let summary = with_bar(|| scan.write(&args.sources, &args.out))?;
    Ok(if args.json { print::json(&summary) } else { report(&summary).print() }?)
}

fn report(summary: &Summary) -> Report {
    let mut report = Report::default();
    report.count("files", summary.files).count("records", summary.records);
    report.count("pages", summary.pages).count("images", summary.images);
    report.count("hits", summary.hits);
    let unusual = [
        ("images with a code", summary.qr_images),
        ("resumed files", summary.resumed_files),
        ("damaged records", summary.damaged_records),
        ("skipped bytes", summary.skipped_bytes),
        ("truncated payloads", summary.truncated_payloads),
        ("oversized records", summary.oversized_records),
        ("oversized images", summary.oversized_images),
        ("unreadable images", summary.unreadable_images),
    ];
    for (label, count) in unusual.into_iter().filter(|(_, count)| *count > 0) {
        report.count(label, count);
    }
    for failure in &summary.failures {
        report.line("failed", failure);
    }
    report
}

/// A flag for each option of a scan.
struct ScanArgs(Scan);

impl clap::Args for ScanArgs {
    fn augment_args(command: Command) -> Command {
        command.args(Scan::SPECS.iter().map(|&(name, value, help)| flag(name, value, help)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScanArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut scan = Self(Scan::default());
        scan.update_from_arg_matches(matches).map(|()| scan)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let given = Scan::SPECS.iter().filter_map(|s| Some((s.0, matches.get_one::<String>(s.0)?)));
        let set = given.into_iter().try_for_each(|(name, value)| self.0.set(name, value));
        set.map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }
}
