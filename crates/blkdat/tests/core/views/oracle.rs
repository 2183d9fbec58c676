//! What rust-bitcoin says that a view must give. The fuzz targets use this file too.

use std::collections::HashSet;

use blkdat::{Block, Format, Header, Transaction};
use blkdat_testkit::bitcoin::{
    self,
    consensus::{deserialize, serialize},
    hashes::Hash,
};

pub fn assert_same_transaction(view: Transaction<'_>, tx: &bitcoin::Transaction) {
    assert_same_contents(view, tx);
    assert_eq!(view.as_bytes(), serialize(tx));
    assert_eq!(view.size(), tx.total_size());
    assert!(!view.is_hog_ex());
}

/// Everything that an MWEB flag leaves as it is.
pub fn assert_same_contents(view: Transaction<'_>, tx: &bitcoin::Transaction) {
    assert_eq!(view.version(), tx.version.0 as u32);
    assert_eq!(view.lock_time(), tx.lock_time.to_consensus_u32());
    assert_eq!(view.is_coinbase(), tx.is_coinbase());
    assert_eq!(view.has_witness(), tx.input.iter().any(|input| !input.witness.is_empty()));
    assert_eq!(view.stripped_size(), tx.base_size());
    assert_eq!((view.weight() as u64, view.vsize()), (tx.weight().to_wu(), tx.vsize()));
    assert_eq!(view.txid().to_string(), tx.compute_txid().to_string());
    assert_eq!(view.wtxid().to_string(), tx.compute_wtxid().to_string());
    assert_eq!(view.key(), tx.compute_txid().to_byte_array());

    let inputs = [view.input_count(), view.inputs().len(), view.inputs().count()];
    assert_eq!(inputs, [tx.input.len(); 3]);
    assert_eq!(view.witnesses().count(), tx.input.len());
    for ((ours, witness), theirs) in view.inputs().zip(view.witnesses()).zip(&tx.input) {
        assert_eq!(ours.outpoint().txid.as_bytes(), theirs.previous_output.txid.as_byte_array());
        assert_eq!(ours.outpoint().index, theirs.previous_output.vout);
        assert_eq!(ours.script_sig(), theirs.script_sig.as_bytes());
        assert_eq!(ours.sequence(), theirs.sequence.0);
        assert_eq!(witness.len(), theirs.witness.len());
        assert_eq!(witness.is_empty(), theirs.witness.is_empty());
        assert!(witness.items().eq(&theirs.witness));
    }
    let outputs = [view.output_count(), view.outputs().len(), view.outputs().count()];
    assert_eq!(outputs, [tx.output.len(); 3]);
    for (ours, theirs) in view.outputs().zip(&tx.output) {
        assert_eq!(ours.value(), theirs.value.to_sat() as i64);
        assert_eq!(ours.script_pubkey(), theirs.script_pubkey.as_bytes());
    }
}

pub fn assert_same_header(view: Header<'_>, header: &bitcoin::block::Header) {
    let (root, parent) = (header.merkle_root, header.prev_blockhash);
    assert_eq!(view.hash().to_string(), header.block_hash().to_string());
    assert_eq!(view.version(), header.version.to_consensus());
    assert_eq!(view.previous_block_hash().to_string(), parent.to_string());
    assert_eq!(view.merkle_root().to_string(), root.to_string());
    assert_eq!((view.time(), view.nonce()), (header.time, header.nonce));
    assert_eq!(view.bits(), header.bits.to_consensus());
    assert_eq!(view.key()[..], [root.to_byte_array(), parent.to_byte_array()].concat());
}

pub fn assert_same_block(view: &Block<&[u8]>, block: &bitcoin::Block) {
    let txs = || block.txdata.iter();
    assert_same_header(view.header(), &block.header);
    assert_eq!([view.transaction_count(), view.transactions().len()], [txs().len(); 2]);
    view.transactions().zip(txs()).for_each(|(ours, tx)| assert_same_transaction(ours, tx));
    assert_eq!(view.coinbase().as_bytes(), serialize(&block.txdata[0]));
    let last = view.transaction(txs().len() - 1).unwrap();
    assert_eq!(last.as_bytes(), serialize(txs().next_back().unwrap()));
    assert!(view.transaction(txs().len()).is_none());
    assert_eq!(view.input_count(), txs().flat_map(|tx| &tx.input).count());
    assert_eq!(view.output_count(), txs().flat_map(|tx| &tx.output).count());

    let (size, weight) = (block.total_size(), block.weight().to_wu() as usize);
    assert_eq!((view.size(), view.weight()), (size, weight));
    assert_eq!(view.stripped_size(), (weight - size) / 3);
    assert!(view.aux_pow().is_none() && view.mweb_extension().is_none());

    let txids = view.txids().ok().map(|all| all.iter().map(|txid| *txid.as_bytes()).collect());
    let expected: Vec<_> = txs().map(|tx| tx.compute_txid().to_byte_array()).collect();
    // rust-bitcoin does not see repeated transactions (CVE-2012-2459).
    let has_repeats = expected.iter().collect::<HashSet<_>>().len() < expected.len();
    if txids.is_some() || !has_repeats {
        assert_eq!(txids, block.check_merkle_root().then_some(expected));
    }
    let wtxids = txs().map(|tx| tx.compute_wtxid().to_byte_array());
    assert!(view.wtxids().iter().map(|wtxid| *wtxid.as_bytes()).eq(wtxids));
    // rust-bitcoin also asks that the first transaction is a coinbase, which is no matter of hashes.
    if block.txdata[0].is_coinbase() && !has_repeats {
        assert_eq!(view.check_witnesses().is_ok(), block.check_witness_commitment());
    }
}

/// Reads every part of whatever parses.
pub fn walk(bytes: &[u8], format: Format) {
    let Ok(block) = Block::parse(bytes, format) else { return };
    let parent_coinbase = block.aux_pow().map(|proof| proof.coinbase);
    for tx in block.transactions().chain(parent_coinbase) {
        assert_eq!(tx.inputs().count(), tx.witnesses().count());
        assert_eq!(tx.outputs().count(), tx.output_count());
        let items = tx.witnesses().flat_map(|witness| witness.items());
        assert!(items.map(<[u8]>::len).sum::<usize>() + tx.stripped_size() <= tx.size());
    }
    assert!(block.weight() + block.mweb_extension().map_or(0, <[u8]>::len) <= 4 * bytes.len());
    let _ = (block.txids(), block.wtxids(), block.check_witnesses());
}

pub fn assert_same_verdict(bytes: &[u8]) {
    match (Block::parse(bytes, Format::Bitcoin), deserialize::<bitcoin::Block>(bytes)) {
        (Ok(view), theirs) => assert_same_block(&view, &theirs.unwrap()),
        // rust-bitcoin reads these two, which no node stores.
        (Err(_), Ok(block)) => {
            assert!(block.txdata.is_empty() || block.txdata.iter().any(|tx| tx.input.is_empty()))
        }
        (Err(error), Err(_)) => assert!(error.offset() <= bytes.len()),
    }
}
