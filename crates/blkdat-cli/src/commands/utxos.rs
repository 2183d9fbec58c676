use blkdat_analysis::Accounts;

use crate::account_args::AccountArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Only the largest outputs, largest first
    #[arg(long, value_name = "N")]
    top: Option<u64>,
    #[command(flatten)]
    accounts: AccountArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.accounts.run(Accounts::utxos, args.top)
}
