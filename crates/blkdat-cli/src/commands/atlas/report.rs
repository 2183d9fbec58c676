use std::path::PathBuf;

use blkdat_analysis::Cutoff;
use blkdat_atlas::{CountrySource, Report, ReportSummary};
use indicatif::HumanCount;

use crate::{
    print,
    source_args::{SOURCES, SourceArgs},
    values,
    watch::with_bar,
};

#[derive(clap::Args)]
#[command(mut_arg(SOURCES, |sources| sources.long("chain").num_args(1)))]
pub struct Args {
    /// What `atlas scan` wrote (.parquet, .csv or .jsonl), or WARC files to scan with its defaults;
    /// files, directories or globs
    #[arg(required = true, value_name = "HITS")]
    hits: Vec<PathBuf>,
    /// The directory for the tables and the map
    #[arg(long, value_name = "DIR", value_parser = values::path())]
    out: PathBuf,
    /// Leave out pages with more addresses, such as explorers and rich lists
    #[arg(long, value_name = "N", default_value_t = Report::MAX_ADDRESSES)]
    max_addresses: u32,
    /// Trust only these signals of a country, in this order: domain, locale, language, ip
    /// (default: the scan's choice)
    #[arg(long, value_name = "SIGNAL,...", value_delimiter = ',')]
    country_sources: Option<Vec<CountrySource>>,
    /// After this block, not at the tip
    #[arg(long, value_name = "HEIGHT", allow_negative_numbers = true)]
    at_height: Option<u32>,
    /// At the end of this day in UTC, such as 2021-12-31
    #[arg(long, value_name = "DATE", value_parser = values::date, conflicts_with = "at_height")]
    at_date: Option<Cutoff>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    chain: SourceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.chain.require_outside("out", &args.out)?;
    let report = Report::new()
        .max_addresses(args.max_addresses)
        .country_sources(args.country_sources.clone())
        .at(args.at_height.map(Cutoff::Height).or(args.at_date));
    let summary =
        with_bar(|| anyhow::Ok(report.write(&args.hits, &args.chain.open()?, &args.out)?))?;
    if summary.is_test_network {
        print::note(format_args!(
            "note: these are {} coins, held by the scripts of the mainnet addresses that were found",
            summary.network
        ));
    }
    if args.json {
        return Ok(print::json(&summary)?);
    }
    Ok(lines(&summary).line("map", args.out.join("index.html").display()).print()?)
}

fn lines(summary: &ReportSummary) -> print::Report {
    let satoshis = |amount: i64| format!("{} satoshis", HumanCount(amount as u64));
    let mut lines = print::Report::default();
    lines
        .line("chain", format_args!("{}, height {}", summary.network, summary.height))
        .count("hits", summary.hits)
        .count("repeated hits", summary.repeated_hits)
        .count("lists left out", summary.list_pages)
        .count("pages", summary.pages)
        .count("addresses", summary.addresses)
        .count("countries", summary.countries)
        .line("balance", satoshis(summary.world.balance))
        .line("of no country", satoshis(summary.unknown_country.balance))
        .line("flows", satoshis(summary.spending.to_found));
    if summary.skipped_records > 0 {
        lines.count("skipped records", summary.skipped_records);
    }
    lines
}
