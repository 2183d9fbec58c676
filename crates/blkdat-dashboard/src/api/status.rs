//! What is served, and how to supply what is not.

use blkdat::{BlockHash, Network};
use serde::Serialize;

use super::{Amount, Answer, Request, Time};
use crate::{Result, app::App, prices::extent, store::State};

pub const NO_PRICES: &str = "No prices were given. Start the server with --prices and a CSV file of \
    trades or daily closes, or a directory of such files.";
pub const NO_NODE: &str = "No node was given. Start the server with --rpc and the node's JSON-RPC \
    address, such as http://127.0.0.1:8332.";
const NO_ATLAS: &str = "No atlas was given. Make one with blkdat atlas report, and start the server \
    with --atlas and its directory.";
const NO_SPENT_OUTPUTS: &str = "Some inputs spend outputs that the source does not have, so their \
    addresses, amounts and fees are unknown. Put the node's rev*.dat files beside the block files.";

/// Why there are no balances, if there are none.
pub fn no_totals(state: &State) -> Option<String> {
    (!state.has_totals()).then(|| match state.about.is_whole {
        true => {
            "Balances cannot be known, as some inputs spend outputs that no block has. Check the \
                 source with blkdat verify."
                .into()
        }
        false => format!(
            "Balances need every block since the first, and the source has only {}. Serve the \
             files of a node that does not prune.",
            state.heights()
        ),
    })
}

#[derive(Serialize)]
pub struct Tip {
    height: u32,
    block_hash: BlockHash,
    time: Time,
}

impl Tip {
    pub fn of(state: &State) -> Result<Self> {
        let tip = state.tip()?;
        Ok(Self { height: tip.height, block_hash: tip.hash, time: Time::of(tip.time) })
    }
}

#[derive(Serialize)]
struct Currency<'a> {
    currency: &'a str,
    first_time: u32,
    last_time: u32,
}

#[derive(Serialize)]
struct Missing {
    what: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Status<'a> {
    version: &'static str,
    network: &'static str,
    unit: &'static str,
    tip: Tip,
    first_height: u32,
    ranges: &'a [(u32, u32)],
    whole_history: bool,
    block_count: usize,
    transaction_count: i64,
    funded_script_count: Option<i64>,
    supply: Option<Amount>,
    first_time: u32,
    last_time: u32,
    prices: Vec<Currency<'a>>,
    live: bool,
    atlas: bool,
    missing: Vec<Missing>,
}

fn unit(network: &str) -> &'static str {
    let units =
        [("namecoin", "NMC"), ("litecoin", "LTC"), ("dogecoin", "DOGE"), ("unknown", "coins")];
    units.iter().find(|(family, _)| network.starts_with(family)).map_or("BTC", |(_, unit)| unit)
}

fn missing(app: &App, state: &State) -> Vec<Missing> {
    let unplaced = match *app.unplaced_blocks.read() {
        0 => String::new(),
        count => format!(" Blocks of unknown height are not shown: {count}."),
    };
    let stopped = |cause| format!("New blocks are not being taken in: {cause}.");
    let all = [
        ("prices", app.prices.0.is_empty().then(|| NO_PRICES.into())),
        ("live", app.live.is_none().then(|| NO_NODE.into())),
        ("atlas", app.atlas.is_none().then(|| NO_ATLAS.into())),
        ("history", no_totals(state).map(|reason| reason + &unplaced)),
        ("spent_outputs", (state.blocks_without_fees > 0).then(|| NO_SPENT_OUTPUTS.into())),
        ("updates", app.trouble.read().clone().map(stopped)),
    ];
    all.into_iter()
        .filter_map(|(what, message)| Some(Missing { what, message: message? }))
        .collect()
}

pub fn status(app: &App, request: &Request<'_>) -> Answer {
    let state = app.store.read();
    let network = state.about.network.map_or("unknown", Network::name);
    let (first_time, last_time) = state.timeline.extent();
    let funded = state.has_totals().then_some(state.buckets.total);
    let prices = app.prices.0.iter().filter_map(|(currency, series)| {
        extent(series).map(|(first_time, last_time)| Currency { currency, first_time, last_time })
    });
    request.json(&Status {
        version: env!("CARGO_PKG_VERSION"),
        network,
        unit: unit(network),
        tip: Tip::of(&state)?,
        first_height: state.ranges.first().map_or(0, |range| range.0),
        ranges: &state.ranges,
        whole_history: state.has_totals(),
        block_count: state.blocks.len(),
        transaction_count: state.transaction_count,
        funded_script_count: funded.map(|funded| funded.scripts),
        supply: funded.map(|funded| Amount(funded.balance)),
        first_time,
        last_time,
        prices: prices.collect(),
        live: app.live.is_some(),
        atlas: app.atlas.is_some(),
        missing: missing(app, &state),
    })
}
