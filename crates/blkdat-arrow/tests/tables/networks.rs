//! What differs on other networks.

use std::{fs, path::PathBuf};

use blkdat::{Magic, Network, Options};
use blkdat_arrow::{Error, Table};
use blkdat_testkit::{
    Chain, Layout, REGTEST_MAGIC,
    bitcoin::{OutPoint, consensus::serialize},
    frame, output, shared_data, transaction,
};
use serde_json::{Value, json};

use crate::rows::*;

fn file_of(folder: &Folder, records: &[Vec<u8>]) -> PathBuf {
    let path = folder.path().join("sample.blk");
    fs::write(&path, records.concat()).unwrap();
    path
}

/// A second block whose outputs sum to 10¹⁹, above 2⁶³.
fn rich_chain() -> Chain {
    let mut mined = Chain::new(1);
    let outputs = vec![output(1_000_000_000_000_000_000, vec![0x51]); 10];
    mined.next_block().coinbase(transaction([OutPoint::null()], outputs)).mine();
    mined
}

#[test]
fn dogecoins_sums_are_decimal() {
    let folder = Folder::new();
    let options = Options::new().network(Network::DogecoinRegtest);
    let chain = folder.chain_of(rich_chain().blocks(), options);
    let sum = "10000000000000000000";
    let block = json!({"output_value": sum, "fees": "0"});
    assert_eq!(read_as_tasks(&chain, Table::Blocks, "output_value,fees")[1], block);
    assert_eq!(read(&chain, Table::Transactions, "output_value")[1]["output_value"], sum);
    assert_eq!(read(&chain, Table::Outputs, "value")[1]["value"], 1_000_000_000_000_000_000u64);
}

#[test]
fn elsewhere_a_sum_that_overflows_is_an_error() {
    let (mined, folder) = (rich_chain(), Folder::new());
    let chain = folder.chain_of(mined.blocks(), Options::new());
    for table in [Table::Blocks, Table::Transactions] {
        let mut reader = projection(&chain, table, "output_value").read(&chain).unwrap();
        let Err(Error::Overflow { column: "output_value", block }) = reader.next_batch() else {
            panic!("the sum in {table} was taken");
        };
        assert_eq!(block.to_string(), mined.tip().hash().to_string());
    }
}

#[test]
fn several_magics_add_a_network_column_and_share_one_schema() {
    let magics = [REGTEST_MAGIC, Network::Dogecoin.magic().0, [1, 2, 3, 4]];
    let mut mined = Chain::new(1);
    let script = [&[0x76, 0xa9, 20][..], &[0; 20], &[0x88, 0xac]].concat();
    let records = magics.map(|magic| {
        let coinbase =
            transaction([OutPoint::null()], [output(u64::from(magic[0]), script.clone())]);
        frame(magic, &mined.next_block().coinbase(coinbase).mine().bytes())
    });
    let folder = Folder::new();
    let options = Options::new().magic(magics.map(Magic).into()).all_blocks(true).split_size(1);
    let chain = folder.open(file_of(&folder, &records), options);

    let outputs = read_defaults(&chain, Table::Outputs);
    assert_eq!(column(&outputs, "network"), json!(["regtest", "dogecoin", "01020304"]));
    let addresses =
        json!(["mfWxJ45yp2SFn7UciZyNpvDKrzbhyfKrY8", "D596YFweJQuHY1BbjazZYmAbt8jJPbKehC", null]);
    assert_eq!(column(&outputs, "address"), addresses);
    let sums = read_as_tasks(&chain, Table::Blocks, "output_value");
    assert_eq!(column(&sums, "output_value"), json!(["250", "192", "1"]));
}

#[test]
fn a_proof_of_merged_mining_is_a_struct() {
    let mut mined = Chain::new(1);
    let plain = mined.block(0).bytes();
    let merged = mined.next_block().version(0x1_0104).mine().bytes();
    let parent = Chain::sample(2, 1).tip().block.clone();
    let (header, coinbase) = (serialize(&parent.header), serialize(&parent.txdata[0]));
    let sibling: Vec<u8> = (0..32).collect();
    let branches = [&[0][..], &[0; 4], &[2], &sibling, &[7; 32], &[3, 0, 0, 0]].concat();
    let merged = [&merged[..80], &coinbase, &[0; 32], &branches, &header, &merged[80..]].concat();

    let folder = Folder::new();
    let file = file_of(&folder, &[frame(REGTEST_MAGIC, &plain), frame(REGTEST_MAGIC, &merged)]);
    let chain = folder.open(file, Options::new().network(Network::NamecoinRegtest));
    let proof = json!({
        "parent_block_hash": parent.block_hash().to_string(),
        "parent_header": hex(header),
        "coinbase_txid": parent.txdata[0].compute_txid().to_string(),
        "coinbase": hex(coinbase),
        "coinbase_branch": [],
        "coinbase_index": 0,
        "chain_branch": [hex(Vec::from_iter((0..32).rev())), hex([7; 32])],
        "chain_index": 3,
    });
    assert_eq!(column(&read(&chain, Table::Blocks, "aux_pow"), "aux_pow"), json!([null, proof]));
}

#[test]
fn names_are_bytes_and_only_namecoin_has_them() {
    let payee = [&[0xa9, 20][..], &[9; 20], &[0x87]].concat();
    let prefixes: [&[u8]; 4] = [
        &[0x51, 2, 1, 1, 0x6d],
        &[0x52, 2, 0xff, 0, 1, 5, 1, 0xc3, 0x6d, 0x6d],
        &[0x53, 1, b'a', 0, 0x6d, 0x75],
        &[],
    ];
    let outputs = prefixes.map(|prefix| output(1, [prefix, &payee].concat()));
    let (mut mined, folder) = (Chain::new(1), Folder::new());
    mined.next_block().coinbase(transaction([OutPoint::null()], outputs)).mine();
    let dir = folder.write(Layout { undo_files: false, ..Layout::default() }, mined.blocks());
    let read_as = |network| {
        let chain = folder.open(dir.path(), Options::new().network(network).from_height(1));
        read(&chain, Table::Outputs, "name_operation,name,name_value,script_type")
    };

    let rows = read_as(Network::NamecoinRegtest);
    let operations = json!(["name_new", "name_firstupdate", "name_update", null]);
    assert_eq!(column(&rows, "name_operation"), operations);
    assert_eq!(column(&rows, "name"), json!([null, "ff00", "61", null]));
    assert_eq!(column(&rows, "name_value"), json!([null, "c3", "", null]));
    assert_eq!(column(&rows, "script_type"), json!(vec!["scripthash"; 4]));
    assert_eq!(column(&read_as(Network::Regtest), "name_operation"), json!(vec![Value::Null; 4]));
}

#[test]
fn real_namecoin_blocks_have_names_and_proofs() {
    let Some(file) = shared_data("hadoopcryptoledger/namecointhreedifferentopinoneblock.blk")
    else {
        return;
    };
    let folder = Folder::new();
    let chain = folder.open(file, Options::new());
    let outputs = read(&chain, Table::Outputs, "name_operation,name,name_value");
    let update = json!({
        "name_operation": "name_update",
        "name": hex("d/panelka"),
        "name_value": hex(r#"{"ip":"8.8.8.8","map":{"*":{"ip":"8.8.8.8"}}}"#),
    });
    assert!(outputs.contains(&update), "{outputs:?}");
    // The work is that of the other chain's block.
    let proof = &read(&chain, Table::Blocks, "aux_pow")[0]["aux_pow"];
    assert!(proof["parent_block_hash"].as_str().unwrap().starts_with("00000000000000"));
}
