//! What found addresses paid each other, by country.

use std::{cmp::Reverse, collections::BTreeMap};

use arrow_array::{cast::AsArray, types::Int64Type};
use blkdat::Chain;
use blkdat_analysis::{AddressList, Graph};

use super::{
    Spending,
    account::{Account, Axis, ByText},
    code::Code,
};
use crate::Result;

/// How the graph's ids start where a vertex is a transaction.
const TRANSACTION: &str = "tx:";

pub(super) struct Flow {
    pub from: Option<Code>,
    pub to: Option<Code>,
    pub value: i64,
}

/// The flows, the largest first. Each edge is divided as its payer is, and then as its payee is.
pub(super) fn between(
    accounts: &[Account],
    by_text: &ByText,
    found: &AddressList,
    history: &Chain,
) -> Result<(Vec<Flow>, Spending)> {
    let (mut sums, mut spending) = (BTreeMap::new(), Spending::default());
    let graph = Graph::new().addresses(found.clone()).max_pairs(Graph::MAX_PAIRS_LIMIT);
    for batch in graph.edges(history)? {
        let batch = batch.map_err(blkdat_analysis::Error::from)?;
        let [sources, targets] = ["src", "dst"].map(|name| batch[name].as_string::<i32>());
        for (row, &value) in batch["value"].as_primitive::<Int64Type>().values().iter().enumerate()
        {
            let Some(&payer) = by_text.get(sources.value(row)) else { continue };
            let target = targets.value(row);
            match by_text.get(target) {
                // Change is no flow, least of all between the countries of one address.
                Some(&payee) if payee == payer => spending.to_self += value,
                Some(&payee) => {
                    spending.to_found += value;
                    for (from, part) in accounts[payer].divide(Axis::Country, value) {
                        for (to, part) in accounts[payee].divide(Axis::Country, part) {
                            *sums.entry((from, to)).or_insert(0) += part;
                        }
                    }
                }
                None if target.starts_with(TRANSACTION) => {
                    spending.through_large_transactions += value;
                }
                None => spending.to_others += value,
            }
        }
    }
    let Spending { to_found, to_self, to_others, through_large_transactions, .. } = spending;
    let sent: i64 = accounts.iter().map(|account| account.amounts.sent).sum();
    spending.fees = sent - to_found - to_self - to_others - through_large_transactions;

    let flows = sums.into_iter().map(|((from, to), value)| Flow { from, to, value });
    let mut flows: Vec<_> = flows.filter(|flow| flow.value > 0).collect();
    flows.sort_by_key(|flow| Reverse(flow.value));
    Ok((flows, spending))
}
