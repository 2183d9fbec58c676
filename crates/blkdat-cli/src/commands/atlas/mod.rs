//! `blkdat atlas`: one file for each of its commands.

mod report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join hits with the chain, and map their coins by country and language
    Report(report::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Report(args) => report::run(&args),
        }
    }
}
