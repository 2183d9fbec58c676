//! The export that a user would write with rust-bitcoin and parquet.

use std::{fs, path::Path, sync::Arc};

use arrow_array::{
    ArrayRef, RecordBatch,
    builder::{BinaryBuilder, Int32Builder, Int64Builder, StringBuilder},
};
use bitcoin::{Address, Block, Network, consensus::deserialize};
use parquet::{arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties};

use crate::reader::each_block;

/// txid, index, value, script and address of every output, as zstd Parquet.
pub fn outputs(path: &Path, out: &Path) -> u64 {
    let (mut writer, mut rows) = (None, 0);
    each_block(path, |bytes| {
        let block: Block = deserialize(bytes).unwrap();
        let (mut txids, mut addresses) = (StringBuilder::new(), StringBuilder::new());
        let (mut indexes, mut values, mut scripts) =
            (Int32Builder::new(), Int64Builder::new(), BinaryBuilder::new());
        for tx in &block.txdata {
            let txid = tx.compute_txid().to_string();
            for (index, output) in (0..).zip(&tx.output) {
                txids.append_value(&txid);
                indexes.append_value(index);
                values.append_value(output.value.to_sat() as i64);
                scripts.append_value(output.script_pubkey.as_bytes());
                let address = Address::from_script(&output.script_pubkey, Network::Regtest).ok();
                addresses.append_option(address.map(|a| a.to_string()));
            }
        }
        let batch = RecordBatch::try_from_iter_with_nullable([
            ("txid", Arc::new(txids.finish()) as ArrayRef, false),
            ("output_index", Arc::new(indexes.finish()), false),
            ("value", Arc::new(values.finish()), false),
            ("script_pubkey", Arc::new(scripts.finish()), false),
            ("address", Arc::new(addresses.finish()), true),
        ])
        .unwrap();
        rows += batch.num_rows() as u64;
        let writer = writer.get_or_insert_with(|| {
            let file =
                fs::File::create(out.join(path.with_extension("parquet").file_name().unwrap()))
                    .unwrap();
            let zstd =
                WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
            ArrowWriter::try_new(file, batch.schema(), Some(zstd.build())).unwrap()
        });
        writer.write(&batch).unwrap();
    });
    writer.unwrap().close().unwrap();
    rows
}
