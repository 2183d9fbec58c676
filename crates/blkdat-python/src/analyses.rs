//! Balances, unspent outputs, buckets, time series and the graph, as tables.

use arrow_array::RecordBatchReader;
use blkdat::Chain;
use blkdat_analysis::{Accounts, AddressList, AnalysisReader, Cutoff, Graph, Query};
use pyo3::prelude::*;

use crate::{
    chain,
    failure::{Failure, Result},
    job::Watcher,
    table::Table,
};

/// An analysis is cheap to set up and starts with its first batch, so it is set up for each read.
fn table(
    name: &'static str,
    chain: &chain::Chain,
    set_up: impl Fn(&Chain) -> blkdat_analysis::Result<AnalysisReader> + Send + Sync + 'static,
) -> Result<Table> {
    let (whole, chain) = (chain.chain(), chain.chain().clone());
    let table =
        Table::new(name, set_up(whole)?.schema(), whole.options(), move |progress, notes| {
            Ok(notes.after_analysis(set_up(&chain.with_progress(progress))?))
        });
    Ok(table.read_from(whole.sources()))
}

#[derive(FromPyObject)]
enum Addresses {
    List(Vec<String>),
    File(String),
}

fn address_list(given: Option<Addresses>, chain: &Chain) -> Result<Option<AddressList>> {
    let Some(given) = given else { return Ok(None) };
    let unknown = "addresses belong to one known network; name it with the network option";
    let network = chain.network().ok_or_else(|| Failure::usage(unknown))?;
    Ok(Some(match given {
        Addresses::List(texts) => AddressList::parse(texts, network),
        Addresses::File(path) => AddressList::read(path, network),
    }?))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct AccountsRequest {
    at_height: Vec<u32>,
    at_date: Vec<String>,
    month_ends: bool,
    funded: bool,
    top: Option<u64>,
    min_balance: Option<i128>,
    max_balance: Option<i128>,
    addresses: Option<Addresses>,
    merge_pubkeys: bool,
}

impl AccountsRequest {
    pub fn into_query(self, chain: &Chain) -> Result<Query> {
        let mut cutoffs: Vec<_> = self.at_height.into_iter().map(Cutoff::Height).collect();
        for date in &self.at_date {
            cutoffs.push(Cutoff::date(date)?);
        }
        cutoffs.extend(self.month_ends.then_some(Cutoff::MonthEnds));
        Ok(cutoffs
            .into_iter()
            .fold(Query::new(), Query::at)
            .funded(self.funded)
            .top(self.top)
            .min_balance(self.min_balance)
            .max_balance(self.max_balance)
            .addresses(address_list(self.addresses, chain)?)
            .merge_pubkeys(self.merge_pubkeys))
    }
}

#[pyfunction]
pub fn accounts(
    chain: &chain::Chain,
    name: &str,
    columns: Option<Vec<String>>,
    request: AccountsRequest,
) -> Result<Table> {
    type Read = fn(&Accounts, Option<&[String]>) -> blkdat_analysis::Result<AnalysisReader>;
    let (name, read): (_, Read) = match name {
        "utxos" => ("utxos", Accounts::utxos),
        "buckets" => ("buckets", Accounts::buckets),
        _ => ("balances", Accounts::balances),
    };
    let query = request.into_query(chain.chain())?;
    table(name, chain, move |chain| read(&Accounts::new(chain, query.clone())?, columns.as_deref()))
}

#[pyfunction]
pub fn series(chain: &chain::Chain, by: &str, columns: Option<Vec<String>>) -> Result<Table> {
    let by = by.parse()?;
    table("series", chain, move |chain| blkdat_analysis::series(chain, by, columns.as_deref()))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GraphRequest {
    per_transaction: bool,
    addresses: Option<Addresses>,
    max_pairs: Option<usize>,
}

impl GraphRequest {
    fn into_graph(self, chain: &chain::Chain) -> Result<Graph> {
        Ok(Graph::new()
            .per_transaction(self.per_transaction)
            .addresses(address_list(self.addresses, chain.chain())?)
            .max_pairs(self.max_pairs.unwrap_or(Graph::MAX_PAIRS)))
    }
}

#[pyfunction]
pub fn vertices(chain: &chain::Chain, request: GraphRequest) -> Result<Table> {
    let graph = request.into_graph(chain)?;
    table("vertices", chain, move |chain| graph.vertices(chain))
}

#[pyfunction]
pub fn edges(chain: &chain::Chain, request: GraphRequest) -> Result<Table> {
    let graph = request.into_graph(chain)?;
    table("edges", chain, move |chain| graph.edges(chain))
}

#[pyfunction]
pub fn write_graph(
    py: Python<'_>,
    chain: &chain::Chain,
    request: GraphRequest,
    out: &str,
    tool: &str,
    format: Option<&str>,
    watcher: Watcher,
) -> PyResult<String> {
    let (graph, out) = (request.into_graph(chain)?, out.to_owned());
    let tool = tool.parse().map_err(Failure::invalid("tool", tool))?;
    let format = format.map(str::parse).transpose().map_err(Failure::from)?;
    chain.report(py, watcher, move |chain| Ok(graph.write(chain, out, tool, format)?))
}
