//! The last ten minutes of the mempool in figures, and the last two in full.

use std::collections::{BTreeMap, HashSet};

use arrow_array::{
    Array, ArrayRef,
    cast::AsArray,
    types::{Int64Type, TimestampMicrosecondType},
};
use blkdat::Txid;
use serde::Serialize;

use crate::{EventKind, Events, now};

const SECOND: i64 = 1_000_000;
const WINDOW: i64 = 600 * SECOND;
const RECENT: i64 = 120 * SECOND;

/// The most transactions that are kept in full: ten times what two minutes bring on Bitcoin.
const MOST_RECENT: usize = 10_000;

/// Statistics of the transactions that entered the mempool, by the time they were first seen.
///
/// A replacement counts as a transaction of its own. One that is reported twice counts once.
#[derive(Debug, Clone, Default)]
pub struct Rolling {
    /// The volume and the fee.
    window: BTreeMap<(i64, Txid), (i64, Option<i64>)>,
    counted: HashSet<Txid>,
    recent: BTreeMap<(i64, Txid), RecentTransaction>,
}

/// Ten minutes of transactions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Their number.
    pub count: u64,
    /// Of the sums of their outputs, change included.
    pub volume: Summary,
    /// Of the fees that are known.
    pub fees: Summary,
}

/// Some amounts in satoshis. Without any, all but the total are `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Summary {
    pub total: i128,
    pub mean: Option<f64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
}

/// A transaction of the last two minutes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecentTransaction {
    /// Its id.
    pub txid: Txid,
    /// In microseconds since 1970.
    pub first_seen: i64,
    /// The sum of its outputs.
    pub output_value: i64,
    /// `None` if a spent output is unknown.
    pub fee: Option<i64>,
    /// What it spends.
    pub inputs: Vec<Party>,
    /// What it pays.
    pub outputs: Vec<Party>,
}

/// An output, paid or spent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Party {
    /// `None` if its script has no address, or is unknown.
    pub address: Option<String>,
    /// `None` if it is unknown.
    pub value: Option<i64>,
}

impl Rolling {
    /// Takes in `mempool_added` events and passes over the others.
    pub fn record(&mut self, events: &Events) {
        let (rows, time) = (events.rows(), now());
        for row in (0..rows.num_rows()).filter(|_| events.kind() == EventKind::MempoolAdded) {
            let first_seen =
                rows["first_seen"].as_primitive::<TimestampMicrosecondType>().value(row);
            let txid = events.text("txid", row).parse().expect("the column holds txids");
            if first_seen <= time - WINDOW || !self.counted.insert(txid) {
                continue;
            }
            let output_value = amount(&rows["output_value"], row).unwrap_or_default();
            let fee = amount(&rows["fee"], row);
            self.window.insert((first_seen, txid), (output_value, fee));
            if first_seen > time - RECENT {
                let (inputs, outputs) =
                    (parties(&rows["inputs"], row), parties(&rows["outputs"], row));
                let recent =
                    RecentTransaction { txid, first_seen, output_value, fee, inputs, outputs };
                self.recent.insert((first_seen, txid), recent);
            }
        }
        while let Some(old) = self.window.first_entry().filter(|old| old.key().0 <= time - WINDOW) {
            self.counted.remove(&old.remove_entry().0.1);
        }
        self.recent = self.recent.split_off(&after(time - RECENT));
        while self.recent.len() > MOST_RECENT {
            self.recent.pop_first();
        }
    }

    /// The ten minutes before a time, which is usually [`now`].
    pub fn statistics(&self, time: i64) -> Statistics {
        let amounts =
            || self.window.range(after(time.saturating_sub(WINDOW))..).map(|(_, amounts)| amounts);
        Statistics {
            count: amounts().count() as u64,
            volume: summary(amounts().map(|amounts| amounts.0)),
            fees: summary(amounts().filter_map(|amounts| amounts.1)),
        }
    }

    /// The transactions of the two minutes before a time, newest first; at most 10,000.
    pub fn recent(&self, time: i64) -> impl Iterator<Item = &RecentTransaction> {
        self.recent.range(after(time.saturating_sub(RECENT))..).rev().map(|(_, recent)| recent)
    }
}

fn after(time: i64) -> (i64, Txid) {
    (time + 1, Txid::ZERO)
}

fn summary(amounts: impl Iterator<Item = i64>) -> Summary {
    amounts.zip(1u64..).fold(Summary::default(), |so_far, (amount, count)| {
        let total = so_far.total + i128::from(amount);
        Summary {
            total,
            mean: Some(total as f64 / count as f64),
            min: Some(so_far.min.map_or(amount, |min| min.min(amount))),
            max: so_far.max.max(Some(amount)),
        }
    })
}

fn amount(column: &ArrayRef, row: usize) -> Option<i64> {
    column.is_valid(row).then(|| column.as_primitive::<Int64Type>().value(row))
}

fn parties(column: &ArrayRef, row: usize) -> Vec<Party> {
    let list = column.as_list::<i32>().value(row);
    let (addresses, values) = (&list.as_struct()["address"], &list.as_struct()["value"]);
    let party = |(at, address): (usize, Option<&str>)| Party {
        address: address.map(String::from),
        value: amount(values, at),
    };
    addresses.as_string::<i32>().iter().enumerate().map(party).collect()
}
