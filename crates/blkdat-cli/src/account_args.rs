//! The arguments that `balances`, `utxos` and `buckets` share.

use std::path::{Path, PathBuf};

use anyhow::Context;
use blkdat::Chain;
use blkdat_analysis::{Accounts, AddressList, AnalysisReader, Cutoff, Query};

use crate::{print, table_args::TableArgs, values};

#[derive(clap::Args)]
pub struct AccountArgs {
    #[command(flatten)]
    table: TableArgs,
    /// After these blocks, not at the tip
    #[arg(long, value_name = "HEIGHT,...", value_delimiter = ',', allow_negative_numbers = true)]
    at_height: Vec<u32>,
    /// At the end of these days in UTC, such as 2021-12-31
    #[arg(long, value_name = "DATE,...", value_delimiter = ',', value_parser = values::date)]
    at_date: Vec<Cutoff>,
    /// At the end of every completed month
    #[arg(long)]
    month_ends: bool,
    /// Only amounts above zero
    #[arg(long)]
    funded: bool,
    /// Only amounts of at least this
    #[arg(long, value_name = "SATOSHIS", value_parser = satoshis)]
    min_balance: Option<i128>,
    /// Only amounts of at most this
    #[arg(long, value_name = "SATOSHIS", value_parser = satoshis)]
    max_balance: Option<i128>,
    /// Only the addresses in this text or CSV file
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    addresses: Option<PathBuf>,
    /// Count coins paid to a bare public key for that key's legacy address, as some explorers do
    #[arg(long)]
    merge_pubkeys: bool,
}

#[derive(clap::Args)]
pub struct RankedArgs {
    #[command(flatten)]
    accounts: AccountArgs,
    /// Only the N largest amounts, largest first
    #[arg(long, value_name = "N")]
    top: Option<u64>,
}

impl RankedArgs {
    pub fn run(&self, table: Table) -> anyhow::Result<()> {
        self.accounts.run(table, self.top)
    }
}

type Table = fn(&Accounts, Option<&[String]>) -> blkdat_analysis::Result<AnalysisReader>;

impl AccountArgs {
    pub fn run(&self, table: Table, top: Option<u64>) -> anyhow::Result<()> {
        self.table.require_apart_from(self.addresses.as_ref())?;
        self.table.run(|chain| {
            let accounts = Accounts::new(chain, self.query(chain)?.top(top))?;
            let reader = table(&accounts, self.table.columns())?;
            let mut summary = self.table.write(reader, accounts.history())?;
            if summary.rows == 0 && self.addresses.is_some() && !self.merge_pubkeys {
                print::note(
                    "no rows for these addresses; coins paid to a bare public key count for its \
                     address only with --merge-pubkeys",
                );
            }
            summary.cutoffs = accounts.moments().into();
            Ok(summary)
        })
    }

    fn query(&self, chain: &Chain) -> anyhow::Result<Query> {
        let query = Query::new()
            .funded(self.funded)
            .min_balance(self.min_balance)
            .max_balance(self.max_balance)
            .addresses(read_addresses(self.addresses.as_deref(), chain)?)
            .merge_pubkeys(self.merge_pubkeys);
        let heights = self.at_height.iter().copied().map(Cutoff::Height);
        let months = self.month_ends.then_some(Cutoff::MonthEnds);
        Ok(heights.chain(self.at_date.iter().copied()).chain(months).fold(query, Query::at))
    }
}

pub fn read_addresses(file: Option<&Path>, chain: &Chain) -> anyhow::Result<Option<AddressList>> {
    let Some(file) = file else { return Ok(None) };
    let unknown = "addresses belong to one known network; name it with --network";
    Ok(Some(AddressList::read(file, chain.network().context(unknown)?)?))
}

fn satoshis(text: &str) -> Result<i128, &'static str> {
    text.parse().map_err(|_| "an amount is a whole number of satoshis; one coin is 100000000")
}
