//! What `balances`, `utxos`, `buckets` and `flows` share: their arguments, and their output.

use std::path::{Path, PathBuf};

use anyhow::Context;
use blkdat::{Chain, Coverage, require_outside};
use blkdat_analysis::{Accounts, AddressList, AnalysisReader, Cutoff, Moment, Query, Totals};
use blkdat_arrow::file::{FileFormat, write_file};
use serde::Serialize;

use crate::{
    print::{self, Report},
    source_args::SourceArgs,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct TableArgs {
    /// The file to write: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Write only these columns
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

/// What was written.
#[derive(Serialize)]
pub struct Summary {
    rows: u64,
    #[serde(flatten)]
    totals: Totals,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cutoffs: Vec<Moment>,
    #[serde(flatten)]
    coverage: Coverage,
}

impl TableArgs {
    pub fn columns(&self) -> Option<Vec<String>> {
        (!self.columns.is_empty())
            .then(|| self.columns.iter().map(|name| name.trim().into()).collect())
    }

    /// Opens the source, has `job` [`write`](Self::write) a table of it, and prints the summary.
    pub fn run(&self, job: impl FnOnce(&Chain) -> anyhow::Result<Summary>) -> anyhow::Result<()> {
        FileFormat::from_path(&self.out)?;
        self.source.require_outside("out", &self.out)?;
        let summary = with_bar(|| job(&self.source.open()?))?;
        Ok(if self.json { print::json(&summary) } else { summary.report().print() }?)
    }

    pub fn write(
        &self,
        mut reader: AnalysisReader,
        chain: &Chain,
    ) -> blkdat_analysis::Result<Summary> {
        let rows = write_file(&self.out, &mut reader, chain.options())?;
        Ok(Summary {
            rows,
            totals: reader.totals(),
            cutoffs: Vec::new(),
            coverage: chain.coverage(),
        })
    }
}

impl Summary {
    fn report(&self) -> Report {
        let mut report = Report::default();
        report.count("rows", self.rows);
        if let Some((utxos, value)) = self.totals.utxos.zip(self.totals.utxo_value) {
            report.count("unspent outputs", utxos as u64).line("their satoshis", value);
        }
        if let Some(inputs @ 1..) = self.totals.unknown_spent_outputs {
            report.line(
                "unknown",
                format_args!("{inputs} inputs spend an output outside the source"),
            );
        }
        let name = |moment: &Moment| match &moment.date {
            Some(date) => format!("height {} (the end of {date}, UTC)", moment.height),
            None => format!("height {}", moment.height),
        };
        match &self.cutoffs[..] {
            [] => &mut report,
            [only] => report.line("cut-off", name(only)),
            all @ [first, .., last] => report.line(
                "cut-offs",
                format_args!("{}, from {} to {}", all.len(), name(first), name(last)),
            ),
        }
        .coverage(&self.coverage);
        report
    }
}

#[derive(clap::Args)]
pub struct AccountArgs {
    /// After these blocks, not at the tip
    #[arg(long, value_name = "HEIGHT,...", value_delimiter = ',')]
    at_height: Vec<u32>,
    /// At the end of these days in UTC, such as 2021-12-31
    #[arg(long, value_name = "DATE,...", value_delimiter = ',', value_parser = Cutoff::date)]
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
    #[arg(long, value_name = "FILE")]
    addresses: Option<PathBuf>,
    /// Count coins paid to a bare public key for that key's legacy address, as some explorers do
    #[arg(long)]
    merge_pubkeys: bool,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(clap::Args)]
pub struct RankedArgs {
    /// Only the N largest amounts, largest first
    #[arg(long, value_name = "N")]
    top: Option<u64>,
    #[command(flatten)]
    accounts: AccountArgs,
}

impl RankedArgs {
    pub fn run(&self, table: Table) -> anyhow::Result<()> {
        self.accounts.run(table, self.top)
    }
}

type Table = fn(&Accounts, Option<&[String]>) -> blkdat_analysis::Result<AnalysisReader>;

impl AccountArgs {
    pub fn run(&self, table: Table, top: Option<u64>) -> anyhow::Result<()> {
        require_outside(
            &*self.table.source.options().store,
            "out",
            &self.table.out,
            &self.addresses,
        )?;
        self.table.run(|chain| {
            let accounts = Accounts::new(chain, self.query(chain)?.top(top))?;
            let reader = table(&accounts, self.table.columns().as_deref())?;
            let summary = self.table.write(reader, accounts.history())?;
            if summary.rows == 0 && self.addresses.is_some() && !self.merge_pubkeys {
                print::note("no rows for these addresses; coins paid to a bare public key count for its address only with --merge-pubkeys");
            }
            Ok(Summary { cutoffs: accounts.moments().into(), ..summary })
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
