//! One file for each command.

mod count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count blocks, transactions, inputs and outputs
    Count(count::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Count(args) => count::run(&args),
        }
    }
}
