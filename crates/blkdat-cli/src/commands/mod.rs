//! One file for each command.

mod atlas;
mod balances;
mod buckets;
mod completions;
mod count;
mod export;
mod flows;
mod follow;
mod graph;
mod prices;
mod schema;
mod series;
mod serve;
mod utxos;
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
    /// Write the balance of every script, at the tip, a height or a date
    Balances(balances::Args),
    /// Write the unspent outputs, at the tip, a height or a date
    Utxos(utxos::Args),
    /// Write how many scripts hold how much, in ranges of balance
    Buckets(buckets::Args),
    /// Write what each transaction paid to and spent from each script
    Flows(flows::Args),
    /// Sum blocks, transactions, volume and fees by minute, hour or day
    Series(series::Args),
    /// Turn files of exchange trades or daily closes into price series
    Prices(prices::Args),
    /// Write who paid whom, as vertices and edges
    Graph(graph::Args),
    /// Follow a node's blocks and mempool, as JSON lines or into Kafka and Parquet
    Follow(Box<follow::Args>),
    /// Serve charts, look-ups and a JSON API to a browser
    Serve(Box<serve::Args>),
    /// Find addresses in web crawls, and map their coins by country and language
    #[command(subcommand)]
    Atlas(atlas::Command),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Count(args) => count::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Export(args) => export::run(&args),
            Self::Schema(args) => schema::run(&args),
            Self::Balances(args) => balances::run(&args),
            Self::Utxos(args) => utxos::run(&args),
            Self::Buckets(args) => buckets::run(&args),
            Self::Flows(args) => flows::run(&args),
            Self::Series(args) => series::run(&args),
            Self::Prices(args) => prices::run(&args),
            Self::Graph(args) => graph::run(&args),
            Self::Follow(args) => follow::run(&args),
            Self::Serve(args) => serve::run(*args),
            Self::Atlas(command) => command.run(),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
