use std::{collections::HashMap, fs, path::Path};

use bitcoin::{Block, OutPoint, consensus::deserialize};
use blkdat_testkit::{
    Chain, Coin, Layout, Location, MinedBlock, REGTEST_MAGIC, frame, shared_data, undo_record,
};

fn decoded(path: &Path) -> Vec<u8> {
    let key = fs::read(path.with_file_name("xor.dat")).unwrap();
    fs::read(path).unwrap().iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).collect()
}

fn stored(at: &Location) -> Vec<u8> {
    decoded(&at.path)[at.offset as usize..at.end() as usize].to_vec()
}

/// The records of all `blk` or `rev` files, with their frames.
fn records(dir: &Path, prefix: &str) -> Vec<Vec<u8>> {
    let paths = (0..).map(|number| dir.join(format!("{prefix}{number:05}.dat")));
    let checksum = if prefix == "rev" { 32 } else { 0 };
    let mut records = Vec::new();
    for bytes in paths.take_while(|path| path.exists()).map(|path| decoded(&path)) {
        let mut rest = &bytes[..];
        while rest.starts_with(&bytes[..4]) {
            let length = u32::from_le_bytes(rest[4..8].try_into().unwrap()) as usize;
            records.push(rest.split_off(..8 + length + checksum).unwrap().to_vec());
        }
    }
    records
}

pub fn stored_blocks(dir: &Path) -> Vec<Block> {
    records(dir, "blk").iter().map(|record| deserialize(&record[8..]).unwrap()).collect()
}

#[test]
fn records_lie_where_they_are_said_to() {
    let chain = Chain::sample(1, 40);
    let folder = tempfile::tempdir().unwrap();
    let layout = Layout {
        max_file_size: 9_000,
        first_file: 3,
        shuffle_window: 8,
        zero_tail: 100,
        ..Layout::default()
    };
    let mut dir = layout.write(folder.path(), &chain.blocks()[..20]);
    dir.append(&chain.blocks()[20..40]);
    dir.append([chain.block(5).clone(), chain.tip().unconnected()]);
    assert_eq!(dir.record(chain.tip()).undo, None);
    dir.connect(chain.tip());

    assert_eq!((dir.records().len(), dir.records()[0].height), (42, 0));
    assert!(!dir.records()[..20].is_sorted_by_key(|record| record.height));
    assert_eq!(dir.records()[40].undo, None, "a repeat gets no second undo record");
    let mut undo_ends = HashMap::new();
    for block in &chain.blocks()[1..] {
        let record = dir.record(block);
        let undo = record.undo.as_ref().unwrap();
        assert_eq!(stored(&record.block), frame(REGTEST_MAGIC, &block.bytes()));
        assert_eq!(stored(undo), undo_record(REGTEST_MAGIC, block));
        assert_eq!(undo.file, record.block.file);
        assert_eq!(undo_ends.insert(undo.file, undo.end()).unwrap_or(0), undo.offset);
    }

    let files: Vec<_> = dir.records().chunk_by(|a, b| a.block.file == b.block.file).collect();
    assert!(files.len() > 3 && folder.path().join("blk00003.dat").exists());
    for (index, records) in files.iter().enumerate() {
        let last = &records.last().unwrap().block;
        let tail = if index + 1 == files.len() { 100 } else { 0 };
        assert_eq!(fs::read(&last.path).unwrap()[last.end() as usize..], vec![0; tail]);
        assert!(last.end() < 9_000 || records.len() == 1);
    }

    let damaged = &dir.record(chain.block(9)).block;
    damaged.overwrite(3, b"damage");
    assert_eq!(&stored(damaged)[3..9], b"damage");
}

#[test]
fn undo_records_equal_bitcoin_cores() {
    let Some(dir) = shared_data("nodes/testnet3/blocks") else { return };
    let undo = records(&dir, "rev");
    let magic = *undo[0].first_chunk().unwrap();
    let mut children: HashMap<_, _> =
        stored_blocks(&dir).into_iter().map(|block| (block.header.prev_blockhash, block)).collect();
    let mut parent = bitcoin::constants::genesis_block(bitcoin::Network::Testnet).block_hash();
    let (mut coins, mut height, mut spends) = (HashMap::new(), 0, 0);
    while let Some(block) = children.remove(&parent) {
        (parent, height) = (block.block_hash(), height + 1);
        let mut spent = Vec::new();
        for tx in &block.txdata {
            let (txid, is_coinbase) = (tx.compute_txid(), tx.is_coinbase());
            if !is_coinbase {
                let coin = |input: &bitcoin::TxIn| coins.remove(&input.previous_output).unwrap();
                spent.push(tx.input.iter().map(coin).collect());
            }
            for (vout, output) in (0..).zip(tx.output.iter().cloned()) {
                coins.insert(OutPoint { txid, vout }, Coin { output, height, is_coinbase });
            }
        }
        spends += spent.len();
        let mined = MinedBlock { height, block, spent, connected: true };
        assert!(undo.contains(&undo_record(magic, &mined)), "height {height}");
    }
    assert!(spends > 100);
}
