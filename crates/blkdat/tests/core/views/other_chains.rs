//! Hand-built blocks with merged mining and with Litecoin's extension.

use blkdat::{Block, Format, ParseErrorKind, Transaction};
use blkdat_testkit::bitcoin::{self, consensus::serialize, hashes::Hash};

use super::{
    foreign::{flagged, merge_mined, with_hog_ex},
    oracle::{assert_same_contents, assert_same_header, assert_same_transaction},
};

const EXTENSION: &[u8] = b"an extension block";

#[test]
fn aux_pow_with_a_segwit_parent_coinbase_is_read() {
    let (block, parent, bytes) = merge_mined();
    let view = Block::parse(&bytes, Format::AuxPow).unwrap();
    assert_same_header(view.header(), &block.header);
    assert_eq!(view.txids().unwrap().len(), 3);
    view.transactions().zip(&block.txdata).for_each(|(ours, tx)| assert_same_transaction(ours, tx));
    let proof_size = bytes.len() - block.total_size();
    assert_eq!(view.weight(), block.weight().to_wu() as usize + 4 * proof_size);

    let proof = view.aux_pow().unwrap();
    assert!(proof.coinbase.has_witness());
    assert_same_transaction(proof.coinbase, &parent.txdata[0]);
    assert_same_header(proof.parent_header, &parent.header);
    let root = proof.coinbase_branch.root(proof.coinbase.key());
    assert_eq!(root, parent.header.merkle_root.to_byte_array());

    let hash = |pair: [[u8; 32]; 2]| bitcoin::Txid::hash(pair.as_flattened()).to_byte_array();
    assert_eq!((proof.chain_branch.hashes, proof.chain_branch.index), (&[[7; 32], [8; 32]][..], 2));
    assert_eq!(proof.chain_branch.root([1; 32]), hash([[8; 32], hash([[1; 32], [7; 32]])]));
}

#[test]
fn aux_pow_takes_both_the_format_and_the_version_bit() {
    let (block, parent, bytes) = merge_mined();
    assert!(Block::parse(&bytes, Format::Bitcoin).is_err());
    assert!(Block::parse(serialize(&block), Format::AuxPow).is_err());
    assert!(Block::parse(serialize(&block), Format::Bitcoin).unwrap().aux_pow().is_none());
    assert!(Block::parse(serialize(&parent), Format::AuxPow).unwrap().aux_pow().is_none());
}

#[test]
fn mweb_data_is_outside_hashes_and_weight() {
    for (segwit, extension) in [(false, None), (false, Some(EXTENSION)), (true, Some(EXTENSION))] {
        let tail = [&[u8::from(extension.is_some())], extension.unwrap_or_default()].concat();
        let (block, bytes) = with_hog_ex(segwit, &tail);
        let view = Block::parse(&bytes, Format::Mweb).unwrap();
        assert_eq!(view.mweb_extension(), extension);
        assert!(view.transactions().map(|tx| tx.is_hog_ex()).eq([false, false, true]));
        view.transactions()
            .zip(&block.txdata)
            .for_each(|(ours, tx)| assert_same_contents(ours, tx));
        assert_eq!((view.size(), view.weight() as u64), (bytes.len(), block.weight().to_wu()));
        assert!(view.txids().is_ok() && view.check_witnesses().is_ok());

        let error = Block::parse(&bytes, Format::Bitcoin).unwrap_err();
        assert_eq!(error.kind(), ParseErrorKind::UnknownFlags);
    }
}

#[test]
fn malformed_mweb_data_is_refused() {
    let kind = |tail| Block::parse(with_hog_ex(false, tail).1, Format::Mweb).unwrap_err().kind();
    assert_eq!(kind(&[]), ParseErrorKind::Truncated);
    assert_eq!(kind(&[0, 0]), ParseErrorKind::TrailingBytes);

    let bytes = flagged(&with_hog_ex(false, &[]).0.txdata[2], 1);
    let error = Transaction::parse(&bytes, Format::Mweb).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ParseErrorKind::MwebTransaction, bytes.len() - 5));
}
