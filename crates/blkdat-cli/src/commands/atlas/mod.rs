//! `blkdat atlas`: one file for each of its commands.

mod report;
mod scan;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find addresses in WARC and WET files, and give their pages a language and a country
    Scan(scan::Args),
    /// Join hits with the chain, and map their coins by country and language
    Report(report::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Scan(args) => scan::run(&args),
            Self::Report(args) => report::run(&args),
        }
    }
}
