//! One file for each command.

mod count;
mod verify;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count blocks, transactions, inputs and outputs
    Count(count::Args),
    /// Check links, proof of work, merkle roots, witnesses, undo records and rewards
    Verify(verify::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Count(args) => count::run(&args),
            Self::Verify(args) => verify::run(&args),
        }
    }
}
