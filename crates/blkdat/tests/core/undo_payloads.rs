//! Undo payloads that Bitcoin Core wrote, against the outputs in the blocks beside them.

use std::{collections::HashMap, fs, path::Path};

use blkdat::{Block, BlockUndo, Format, Network, sha256d};

/// The records of a directory's `blk` or `rev` files, each with the `trailer` bytes that follow it.
fn records(dir: &Path, prefix: &str, network: Network, trailer: usize) -> Vec<Vec<u8>> {
    let key = fs::read(dir.join("xor.dat")).unwrap();
    let files =
        (0..).map_while(|number| fs::read(dir.join(format!("{prefix}{number:05}.dat"))).ok());
    let mut records = Vec::new();
    for mut file in files {
        file.iter_mut().zip(key.iter().cycle()).for_each(|(byte, key)| *byte ^= key);
        let mut rest = &file[..];
        while let Some(framed) = rest.strip_prefix(&network.magic().0) {
            let (len, body) = framed.split_first_chunk().unwrap();
            let (record, after) = body.split_at(u32::from_le_bytes(*len) as usize + trailer);
            records.push(record.to_vec());
            rest = after;
        }
    }
    records
}

fn check_node(name: &str, network: Network) {
    let Some(dir) = blkdat_testkit::shared_data(format!("nodes/{name}/blocks")) else { return };
    let blocks = records(&dir, "blk", network, 0).into_iter();
    let blocks: Vec<_> =
        blocks.map(|bytes| Block::parse(bytes, Format::Bitcoin).unwrap()).collect();
    let transactions: HashMap<_, _> =
        blocks.iter().flat_map(|block| block.transactions()).map(|tx| (tx.txid(), tx)).collect();

    let explains = |undo: &BlockUndo<&[u8]>, block: &Block<Vec<u8>>| {
        block.transactions().skip(1).enumerate().all(|(index, tx)| {
            tx.inputs().zip(undo.coins(index)).all(|(input, coin)| {
                let (outpoint, coin) = (input.outpoint(), coin.unwrap());
                let funding = transactions[&outpoint.txid];
                let output = funding.outputs().nth(outpoint.index as usize).unwrap();
                (coin.value(), coin.is_coinbase()) == (output.value(), funding.is_coinbase())
                    && *coin.script_pubkey() == *output.script_pubkey()
            })
        })
    };
    let mut spending_blocks = 0;
    for record in records(&dir, "rev", network, 32) {
        let (payload, checksum) = record.split_last_chunk().unwrap();
        let undo = BlockUndo::parse(payload, Some(network)).unwrap();
        if undo.transaction_count() == 0 {
            continue;
        }
        let mut candidates = blocks.iter().filter(|block| {
            let parent_hash = &block.as_bytes()[4..36];
            undo.fits(block) && sha256d(&[parent_hash, payload]) == *checksum
        });
        assert!(candidates.any(|block| explains(&undo, block)), "{undo:?}");
        assert!(!undo.fits(&blocks[0]), "the genesis block spends nothing");

        let coins = (0..undo.transaction_count()).flat_map(|index| undo.coins(index));
        let total = coins.map(|coin| i128::from(coin.unwrap().value())).sum();
        assert_eq!(undo.total_spent_value(), Some(total));
        spending_blocks += 1;
    }
    assert!(spending_blocks > 10);
}

#[test]
fn mainnet_coins_equal_the_outputs_that_they_were() {
    check_node("mainnet", Network::Bitcoin);
}

#[test]
fn coins_of_every_script_type_equal_the_outputs_that_they_were() {
    check_node("regtest-edge", Network::Regtest);
}
