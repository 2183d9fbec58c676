//! Choosing columns, and what the choice costs.

use std::fs;

use arrow_schema::{DataType, Field, TimeUnit};
use blkdat::{Options, Progress};
use blkdat_arrow::{Dialect, Error, Projection, Table};
use blkdat_testkit::{Chain, Layout};

use crate::rows::*;

fn column_names(projection: &Projection) -> String {
    let schema = projection.schema();
    schema.fields().iter().map(|field| field.name().as_str()).collect::<Vec<_>>().join(",")
}

#[test]
fn the_default_columns_are_fixed() {
    let expected = [
        "height,block_hash,previous_block_hash,merkle_root,version,time,median_time,bits,nonce,\
         difficulty,chainwork,size,stripped_size,weight,transaction_count,input_count,\
         output_count,output_value,fees,subsidy",
        "height,block_hash,time,tx_index,txid,wtxid,version,lock_time,size,vsize,weight,\
         is_coinbase,input_count,output_count,input_value,output_value,fee",
        "height,block_hash,time,tx_index,txid,input_index,spent_txid,spent_output_index,\
         script_sig,sequence,witness,spent_height,value,script_pubkey,script_type,address",
        "height,block_hash,time,tx_index,txid,output_index,value,script_pubkey,script_type,address",
        "height,block_hash,file,offset,magic,data",
    ];
    let defaults = |table| Projection::new(table, None, Dialect::default()).unwrap();
    assert_eq!(Table::ALL.map(|table| column_names(&defaults(table))), expected);
}

#[test]
fn spark_reads_every_type_unchanged() {
    fn check(field: &Field) {
        use DataType::*;
        match field.data_type() {
            Boolean | Int32 | Int64 | Float64 | Utf8 | Binary | Decimal128(38, 0) => {}
            Timestamp(TimeUnit::Microsecond, Some(zone)) if &**zone == "UTC" => {}
            List(element) if element.name() == "element" => check(element),
            Struct(fields) => fields.iter().for_each(|field| check(field)),
            other => panic!("{} has the type {other}", field.name()),
        }
    }
    let dogecoin = Options::new().network(blkdat::Network::Dogecoin).hashes(blkdat::Hashes::Binary);
    for dialect in [Dialect::default(), Dialect::new(&dogecoin, &[])] {
        Table::ALL
            .into_iter()
            .flat_map(Table::columns)
            .for_each(|each| check(&each.field(dialect)));
    }
}

#[test]
fn columns_come_in_the_order_asked_and_none_still_count_rows() {
    let (mined, folder) = (Chain::sample(1, 30), Folder::new());
    let chain = folder.chain_of(mined.blocks(), Options::new().split_size(2_000));
    let asked = "address,height,value";
    assert_eq!(column_names(&projection(&chain, Table::Outputs, asked)), asked);

    let count = |table| {
        let batches = batches(projection(&chain, table, "").read(&chain).unwrap());
        assert!(batches.iter().all(|batch| batch.num_columns() == 0));
        batches.iter().map(|batch| batch.num_rows() as u64).sum::<u64>()
    };
    let all = mined.totals();
    let expected = [all.blocks, all.transactions, all.inputs, all.outputs, all.blocks];
    assert_eq!(Table::ALL.map(count), expected);

    let nothing = chain.heights(100..);
    assert!(projection(&chain, Table::Inputs, "value").read(&nothing).unwrap().next().is_none());
}

#[test]
fn wrong_names_are_usage_errors_that_suggest_the_nearest() {
    let message = |error: Error| error.is_usage().then(|| error.to_string()).unwrap();
    let asking = |list| Projection::new(Table::Outputs, Some(&names(list)), Dialect::default());
    assert_eq!(
        message(asking("value,adress").unwrap_err()),
        "the outputs table has no column \"adress\"; the nearest is address"
    );
    assert_eq!(message(asking("value,txid,value").unwrap_err()), "the column value is named twice");
    assert_eq!(
        message("input".parse::<Table>().unwrap_err()),
        "unknown table \"input\"; the nearest is inputs"
    );
    assert_eq!("Raw-Blocks".parse::<Table>().unwrap(), Table::RawBlocks);
}

/// Each step takes away what one more kind of column needs.
#[test]
fn a_column_touches_only_what_it_needs() {
    let (mut mined, folder) = (Chain::sample(1, 5), Folder::new());
    let target = mined.mine_spends(3).clone();
    mined.mine_empty(2);
    let dir = folder.write(Layout::default(), mined.blocks());
    let (chain, record) = (folder.open(dir.path(), Options::new()), dir.record(&target));
    let reads = |table, columns| {
        let reader = projection(&chain, table, columns).read(&chain);
        reader.is_ok_and(|mut reader| reader.all(|batch| batch.is_ok()))
    };
    assert!(reads(Table::Blocks, "fees,transactions"));

    record.block.overwrite(record.block.length - 4, b"late");
    assert!(!reads(Table::Outputs, "txid") && !reads(Table::Transactions, "key"));
    assert!(!reads(Table::Blocks, "transactions") && reads(Table::Transactions, "fee"));

    record.block.overwrite(8 + 81, &[0xff; 40]);
    assert!(!reads(Table::Blocks, "weight") && !reads(Table::Transactions, ""));
    assert!(reads(Table::Blocks, "nonce,subsidy,key") && reads(Table::RawBlocks, "file,data,key"));

    fs::write(&record.block.path, []).unwrap();
    assert!(!reads(Table::Blocks, "nonce"));
    assert!(reads(Table::Blocks, "height,block_hash,time,chainwork,size,transaction_count"));
}

#[test]
fn a_cancelled_read_is_an_error_even_if_it_opens_no_file() {
    let (folder, progress) = (Folder::new(), Progress::default());
    let chain =
        folder.chain_of(Chain::sample(1, 5).blocks(), Options::new().progress(progress.clone()));
    progress.cancel();
    for columns in ["height", "weight"] {
        let first = projection(&chain, Table::Blocks, columns).read(&chain).unwrap().next_batch();
        assert!(matches!(first, Err(Error::Source(blkdat::Error::Cancelled))));
    }
}
