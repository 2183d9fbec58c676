//! The values that hadoopcryptoledger's own tests assert, on its own files.

use std::{fs, path::Path};

use blkdat::{BlockRecord, Chain, Network, Result};
use blkdat_testkit::shared_data;
use serde_json::{Value, json};

use crate::common::{Scratch, assert_mentions};

fn open(file: &Path) -> Result<Chain> {
    let magics = [Network::Bitcoin, Network::Testnet3, Network::Namecoin, Network::Litecoin];
    Scratch::new().options().all_blocks(true).magic(magics.map(Network::magic).into()).open([file])
}

fn expectations(dir: &Path, section: &str) -> serde_json::Map<String, Value> {
    let all: Value = serde_json::from_slice(&fs::read(dir.join("expected.json")).unwrap()).unwrap();
    all[section].as_object().unwrap().clone()
}

#[test]
fn every_asserted_value_is_reproduced() {
    let Some(dir) = shared_data("hadoopcryptoledger") else { return };
    let mut checked = 0;
    // The `.bin` files are Ethereum's.
    for (file, assertions) in
        expectations(&dir, "asserted_upstream").iter().filter(|(file, _)| !file.ends_with(".bin"))
    {
        let chain = open(&dir.join(file)).unwrap();
        let blocks: Vec<BlockRecord> = chain.blocks().map(Result::unwrap).collect();
        for assertion in assertions.as_array().unwrap() {
            let index = |name: &str| assertion[name].as_u64().unwrap() as usize;
            let block = || &blocks[index("block_index")];
            let tx = || block().transaction(index("tx_index")).unwrap();
            let actual = match assertion["field"].as_str().unwrap() {
                "record_bytes" => json!(block().raw().record().len()),
                "key" => json!(format!("0x{}", const_hex::encode(block().key()))),
                "has_auxpow" => json!(block().aux_pow().is_some()),
                "transactCount" => json!(chain.transactions().map(Result::unwrap).count()),
                "Transactions.count" => json!(block().transaction_count()),
                "ListOfInputs.count" => json!(tx().input_count()),
                "ListOfOutputs.count" => json!(tx().output_count()),
                "ListOfInputs.TxInScript.length" => {
                    json!(tx().inputs().next().unwrap().script_sig().len())
                }
                "ListOfOutputs.TxOutScript.length" => {
                    json!(tx().outputs().next().unwrap().script_pubkey().len())
                }
                "ListOfOutputs.Value" => json!(tx().outputs().next().unwrap().value()),
                other => panic!("no counterpart of {other}"),
            };
            assert_eq!(actual, assertion["value"], "{file}: {assertion}");
            checked += 1;
        }
    }
    assert!(checked > 100);
}

#[test]
fn every_file_equals_an_independent_reading() {
    let Some(dir) = shared_data("hadoopcryptoledger") else { return };
    for (file, expected) in expectations(&dir, "recomputed") {
        if file == "litecoinblockv4.blk" {
            assert_mentions(
                &open(&dir.join(&file)).unwrap_err().to_string(),
                &[&file, "truncated"],
            );
            continue;
        }
        let describe = |block: BlockRecord| {
            json!({
                "hash": block.hash(),
                "network": block.info().network.unwrap().name().replace("bitcoin", "mainnet"),
                "record_bytes": block.raw().record().len(),
                "txs": block.txids().unwrap().len(),
                "inputs": block.input_count(),
                "outputs": block.output_count(),
                "output_value": block.transactions().map(|tx| tx.output_value()).sum::<i128>(),
                "auxpow": block.aux_pow().is_some(),
            })
        };
        let blocks = open(&dir.join(&file)).unwrap().blocks().map(Result::unwrap);
        assert_eq!(Value::from_iter(blocks.map(describe)), expected["blocks"], "{file}");
    }
}

#[test]
fn its_option_keys_are_taken_in_both_spellings() {
    let mut options = blkdat::Options::new();
    for (key, value) in [
        ("io.file.buffer.size", "65536"),
        ("hadoopcryptoledger.bitcoinblockinputformat.maxblocksize", "8388608"),
        ("hadoopcryptoledger.bitcoinblockinputformat.filter.magic", "F9BEB4D9,0b110907"),
        ("hadoopcryptoledger.bitcoinblockinputformat.readauxpow", "true"),
        ("hadoopcryptoledeger.bitcoinblockinputformat.usedirectbuffer", "true"),
        ("hadoopcryptoledeger.bitcoinblockinputformat.issplitable", "true"),
        ("hadoopcryptoledger.bitcoinblockinputformat.issplittable", "false"),
    ] {
        options.set(key, value).unwrap();
    }
    assert_eq!((options.buffer_size, options.max_block_size), (Some(64 << 10), Some(8 << 20)));
    assert_eq!(options.magic, [Network::Bitcoin.magic(), Network::Testnet3.magic()]);
    assert!(options.direct_buffer);
}
