//! The live figures, as the API gives them.

use blkdat::Txid;
use blkdat_live::RecentTransaction;
use serde::Serialize;

use crate::api::{Amount, Time};

/// The inputs, and the outputs, that the feed shows of a transaction.
const PARTIES: usize = 10;

#[derive(Clone, Serialize)]
pub struct Node {
    pub connected: bool,
    pub message: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Summary {
    pub total: Amount,
    pub mean: Option<f64>,
    pub min: Option<Amount>,
    pub max: Option<Amount>,
}

impl From<blkdat_live::Summary> for Summary {
    fn from(blkdat_live::Summary { total, mean, min, max, .. }: blkdat_live::Summary) -> Self {
        Self { total: Amount(total), mean, min: min.map(Amount::from), max: max.map(Amount::from) }
    }
}

#[derive(Clone, Serialize)]
pub struct Statistics {
    pub count: u64,
    pub volume: Summary,
    pub fees: Summary,
}

impl From<blkdat_live::Statistics> for Statistics {
    fn from(figures: blkdat_live::Statistics) -> Self {
        Self { count: figures.count, volume: figures.volume.into(), fees: figures.fees.into() }
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Activity {
    pub time: i64,
    pub count: u64,
    pub volume: Amount,
}

#[derive(Serialize)]
pub struct Party {
    address: Option<String>,
    value: Option<Amount>,
}

#[derive(Serialize)]
pub struct LiveTransaction {
    txid: Txid,
    first_seen: Time,
    output_value: Amount,
    fee: Option<Amount>,
    input_count: usize,
    output_count: usize,
    inputs: Vec<Party>,
    outputs: Vec<Party>,
}

impl From<&RecentTransaction> for LiveTransaction {
    fn from(recent: &RecentTransaction) -> Self {
        let party = |party: &blkdat_live::Party| Party {
            address: party.address.clone(),
            value: party.value.map(Amount::from),
        };
        Self {
            txid: recent.txid,
            first_seen: Time::of_micros(recent.first_seen),
            output_value: recent.output_value.into(),
            fee: recent.fee.map(Amount::from),
            input_count: recent.inputs.len(),
            output_count: recent.outputs.len(),
            inputs: recent.inputs.iter().take(PARTIES).map(party).collect(),
            outputs: recent.outputs.iter().take(PARTIES).map(party).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Snapshot {
    pub node: Node,
    pub statistics: Statistics,
    pub activity: Vec<Activity>,
    pub transactions: Vec<LiveTransaction>,
}

#[derive(Serialize)]
pub struct Tick {
    pub node: Node,
    pub statistics: Statistics,
    pub activity: Activity,
}
