use blkdat_analysis::{Period, series};

use crate::{table_args::TableArgs, values};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableArgs,
    /// The length of a period, in UTC
    #[arg(long, value_name = "minute|hour|day", default_value = "day", value_parser = values::parsed::<Period>)]
    by: Period,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let Args { by, table } = args;
    table.run(|chain| Ok(table.write(series(chain, *by, table.columns())?, chain)?))
}
