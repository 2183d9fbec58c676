//! A mempool transaction, put together again from its event. That takes a fraction of the memory
//! of its row, and is shown by the same code as a confirmed one.

use arrow_array::{
    Array, ArrayRef, RecordBatch, StructArray,
    cast::AsArray,
    types::{Int32Type, Int64Type, TimestampMicrosecondType},
};
use blkdat::{Network, Txid, write_coin, write_count, write_unknown_coin};

use crate::store::Body;

pub struct Pending {
    pub body: Body,
    /// In microseconds since 1970.
    pub first_seen: i64,
}

pub fn txid(column: &ArrayRef, row: usize) -> Txid {
    column.as_string::<i32>().value(row).parse().unwrap_or(Txid::ZERO)
}

pub fn number(column: &ArrayRef, row: usize) -> i64 {
    column.as_primitive::<Int64Type>().value(row)
}

fn bytes(column: &ArrayRef, row: usize) -> &[u8] {
    column.as_binary::<i32>().value(row)
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_count(out, bytes.len());
    out.extend_from_slice(bytes);
}

fn write_u32(out: &mut Vec<u8>, column: &ArrayRef, row: usize) {
    out.extend((number(column, row) as u32).to_le_bytes());
}

impl Pending {
    pub fn of(rows: &RecordBatch, row: usize, network: Option<Network>) -> Self {
        let list = |name| rows[name].as_list::<i32>().value(row);
        let (inputs, outputs) = (list("inputs"), list("outputs"));
        let (inputs, outputs) = (inputs.as_struct(), outputs.as_struct());
        let witnesses = inputs["witness"].as_list::<i32>();
        let has_witness = witnesses.iter().flatten().any(|witness| !witness.is_empty());

        let mut out = Vec::with_capacity(number(&rows["size"], row) as usize);
        write_u32(&mut out, &rows["version"], row);
        if has_witness {
            out.extend([0, 1]);
        }
        write_count(&mut out, inputs.len());
        for at in 0..inputs.len() {
            out.extend(txid(&inputs["spent_txid"], at).as_bytes());
            write_u32(&mut out, &inputs["spent_output_index"], at);
            write_bytes(&mut out, bytes(&inputs["script_sig"], at));
            write_u32(&mut out, &inputs["sequence"], at);
        }
        write_count(&mut out, outputs.len());
        for at in 0..outputs.len() {
            out.extend(number(&outputs["value"], at).to_le_bytes());
            write_bytes(&mut out, bytes(&outputs["script_pubkey"], at));
        }
        for witness in witnesses.iter().flatten().filter(|_| has_witness) {
            write_count(&mut out, witness.len());
            (0..witness.len()).for_each(|at| write_bytes(&mut out, bytes(&witness, at)));
        }
        write_u32(&mut out, &rows["lock_time"], row);

        let first_seen = rows["first_seen"].as_primitive::<TimestampMicrosecondType>().value(row);
        let body =
            Body { network, bytes: out, coins: coins(inputs), has_derived_coins: true, ids: None };
        Self { body, first_seen }
    }
}

fn coins(inputs: &StructArray) -> Vec<u8> {
    let (mut out, heights) = (Vec::new(), inputs["spent_height"].as_primitive::<Int32Type>());
    for (at, height) in heights.iter().enumerate() {
        let (value, script) = (number(&inputs["value"], at), bytes(&inputs["script_pubkey"], at));
        match inputs["value"].is_valid(at) {
            true => write_coin(&mut out, height.map(|height| height as u32), false, value, script),
            false => write_unknown_coin(&mut out),
        }
    }
    out
}
