use std::{
    net::{IpAddr, Ipv4Addr},
    path::PathBuf,
};

use blkdat_analysis::{DateOrder, DecimalMark, Prices};
use blkdat_dashboard::Dashboard;
use blkdat_live::Follow;

use crate::{
    print::{self, note},
    source_args::SourceArgs,
    values,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct Args {
    /// Where the store is kept (default: in the cache directory, by source)
    #[arg(long, value_name = "DIR", value_parser = values::path())]
    store: Option<PathBuf>,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = Dashboard::PORT)]
    port: u16,
    /// The IP address to listen on. There is no login, and no TLS
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// A name that the server is reached by, besides localhost and IP addresses; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// The directory that `atlas report` wrote, to be shown at /atlas
    #[arg(long, value_name = "DIR", value_parser = values::path())]
    atlas: Option<PathBuf>,

    /// The JSON-RPC address of the node that writes the source, such as http://127.0.0.1:8332
    #[arg(long, value_name = "URL", help_heading = "Live")]
    rpc: Option<String>,
    /// The node's .cookie file (default: BLKDAT_RPC_USER and BLKDAT_RPC_PASSWORD, or else the
    /// cookie in the default data directory)
    #[arg(long, value_name = "FILE", requires = "rpc", help_heading = "Live")]
    #[arg(value_parser = values::path())]
    rpc_cookie: Option<PathBuf>,
    /// The node's zmqpubsequence address, such as tcp://127.0.0.1:28332
    #[arg(long, value_name = "ADDR", requires = "rpc", help_heading = "Live")]
    zmq: Option<String>,

    /// A CSV file of trades or daily closes, or a directory of them; may be repeated
    #[arg(long, value_name = "FILE", value_parser = values::path(), help_heading = "Prices")]
    prices: Vec<PathBuf>,
    /// The currency of files that have no column for it (default: from the file's name)
    #[arg(long, value_name = "CODE", requires = "prices", help_heading = "Prices")]
    currency: Option<String>,
    /// The decimal mark, where numbers such as 1.234 leave it open
    #[arg(long, value_name = "point|comma", requires = "prices", help_heading = "Prices")]
    decimal: Option<DecimalMark>,
    /// The order of day and month, where dates such as 01/02/2024 leave it open
    #[arg(long, value_name = "dmy|mdy", requires = "prices", help_heading = "Prices")]
    date_order: Option<DateOrder>,

    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    args.store.iter().try_for_each(|store| args.source.require_outside("store", store))?;
    let Args { currency, decimal, date_order, .. } = args;
    let prices = move |by| {
        Prices::new(by).currency(currency.clone()).decimal(decimal).date_order(date_order)
    };
    let dashboard = Dashboard::new(args.source.sources()?, args.source.options())
        .store(args.store)
        .host(args.host)
        .port(args.port)
        .allowed_hosts(args.allow_host)
        .atlas(args.atlas)
        .node(args.rpc.map(|rpc| Follow::new(rpc).cookie(args.rpc_cookie).zmq(args.zmq)))
        .prices(args.prices, prices)
        .notes(|text| note(text));
    let server = with_bar(|| dashboard.open())?;
    if !args.host.is_loopback() {
        note(format_args!("anyone who can reach {} can use the dashboard", args.host));
    }
    print::text(format_args!("{}\n", server.url()))?;
    Ok(server.run()?)
}
