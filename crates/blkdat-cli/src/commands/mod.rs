//! One file for each command.

mod count;
mod export;
mod schema;
mod verify;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count blocks, transactions, inputs and outputs
    Count(count::Args),
    /// Check links, proof of work, merkle roots, witnesses, undo records and rewards
    Verify(verify::Args),
    /// Write tables as Parquet, CSV or JSON Lines, or bring an earlier export up to date
    Export(export::Args),
    /// List the columns of the tables
    Schema(schema::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Count(args) => count::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Export(args) => export::run(&args),
            Self::Schema(args) => schema::run(&args),
        }
    }
}
