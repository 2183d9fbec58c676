use blkdat_analysis::Accounts;

pub use crate::account_args::AccountArgs as Args;

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.run(Accounts::buckets, None)
}
