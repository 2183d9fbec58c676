use blkdat_analysis::{Period, series};

use crate::account_args::TableArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The length of a period, in UTC
    #[arg(long, value_name = "minute|hour|day", default_value = "day")]
    by: Period,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let Args { by, table } = args;
    table.run(|chain| Ok(table.write(series(chain, *by, table.columns().as_deref())?, chain)?))
}
