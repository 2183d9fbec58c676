use blkdat_analysis::Accounts;

pub use crate::account_args::RankedArgs as Args;

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.run(Accounts::balances)
}
