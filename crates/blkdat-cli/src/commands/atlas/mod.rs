//! `blkdat atlas`: one file for each of its commands.

mod scan;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find addresses in WARC and WET files, and give their pages a language and a country
    Scan(scan::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Scan(args) => scan::run(&args),
        }
    }
}
