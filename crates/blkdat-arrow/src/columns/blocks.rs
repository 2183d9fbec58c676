//! The columns of `blocks` and `raw_blocks`.

use blkdat::Header;

use super::{
    Column, Needs, Source, aux_pow,
    fill::{Shared, block_sum, per_block},
    nested::rows_of,
    place, transactions,
};
use crate::{
    Table,
    builders::{Binaries, Builder, Float64s, HashValues, Int32s, Int64s, Texts, Times},
};

pub(super) fn columns() -> Vec<Column> {
    vec![
        of_header(
            "previous_block_hash",
            "The parent's hash; zeros for the genesis block",
            |out: &mut HashValues, header| out.push(header.previous_block_hash().as_bytes()),
        ),
        of_header(
            "merkle_root",
            "The merkle root in the header",
            |out: &mut HashValues, header| {
                out.push(header.merkle_root().as_bytes());
            },
        ),
        of_header(
            "version",
            "The version, with its signalling bits",
            |out: &mut Int32s, header| {
                out.push(header.version());
            },
        ),
        place::time(),
        per_block(
            "median_time",
            "The median time of this block and the ten before it; null if one is absent",
            Needs::PLAN,
            |out: &mut Times, source| out.push_seconds(source.info.median_time),
        )
        .nullable(),
        of_header("bits", "The target in its compact form", |out: &mut Int64s, header| {
            out.push(header.bits().into());
        }),
        of_header("nonce", "The header's nonce", |out: &mut Int64s, header| {
            out.push(header.nonce().into());
        }),
        of_header(
            "difficulty",
            "How many times harder the target is than Bitcoin's first",
            |out: &mut Float64s, header| out.push(header.difficulty()),
        ),
        per_block(
            "chainwork",
            "The work of the chain up to here, as 64 hex digits; null if an ancestor is absent",
            Needs::PLAN,
            |out: &mut Texts, source| push_chainwork(out, source.info.chainwork),
        )
        .nullable(),
        count("size", "Bytes as stored", Needs::PLAN, |source| source.info.size as usize),
        count("stripped_size", "Bytes without witnesses", Needs::DECODING, |source| {
            source.block().stripped_size()
        }),
        count("weight", "Weight units (BIP141)", Needs::DECODING, |source| source.block().weight()),
        count("transaction_count", "Transactions, with the coinbase", Needs::PLAN, |source| {
            source.info.transaction_count as usize
        }),
        count("input_count", "Inputs, with the coinbase's", Needs::DECODING, |source| {
            source.block().input_count()
        }),
        count("output_count", "Outputs, with the coinbase's", Needs::DECODING, |source| {
            source.block().output_count()
        }),
        block_sum("output_value", "The sum of the outputs, with the coinbase's", |source| {
            Some(source.block().transactions().map(|tx| tx.output_value()).sum())
        }),
        block_sum("fees", "The sum of the fees; null if a spent output is unknown", |source| {
            source.spends().fees()
        })
        .needs(Needs::SPENDS)
        .nullable(),
        per_block(
            "subsidy",
            "The new coins that the block may claim; null if its height or network is unknown",
            Needs::BYTES,
            |out: &mut Int64s, source| {
                let parent = source.header().previous_block_hash();
                let known = source.info.network.zip(source.info.height);
                out.push_option(known.map(|(network, height)| network.subsidy(height, parent)));
            },
        )
        .nullable(),
        key(),
        rows_of(
            Table::Transactions,
            "The block's transactions, with that table's columns tx_index to fee, inputs and outputs",
            transactions::columns(),
        ),
        aux_pow::column(),
    ]
}

pub(super) fn raw_columns() -> Vec<Column> {
    vec![
        per_block(
            "file",
            "The path or URL of the block's file",
            Needs::BYTES,
            |out: &mut Texts, source| out.push(source.raw().file()),
        ),
        per_block(
            "offset",
            "Where the block's record starts in the (decompressed) file, 8 bytes before the block",
            Needs::PLAN,
            |out: &mut Int64s, source| out.push(source.info.offset as i64),
        ),
        per_block(
            "magic",
            "The record's magic in hex, such as F9BEB4D9",
            Needs::PLAN,
            |out: &mut Texts, source| {
                out.push(const_hex::Buffer::<4>::new().format_upper(&source.info.magic.0));
            },
        ),
        per_block(
            "data",
            "The block, without obfuscation and without its record's magic and length",
            Needs::BYTES,
            |out: &mut Binaries, source| out.push(&source.raw().data()),
        ),
        key(),
    ]
}

fn key() -> Column {
    of_header(
        "key",
        "hadoopcryptoledger's key: the merkle root and the parent's hash, in stored order",
        |out: &mut Binaries, header| out.push(&header.key()),
    )
    .on_request()
}

fn of_header<B: Builder>(
    name: &'static str,
    description: &'static str,
    cell: impl Fn(&mut B, Header<'_>) + Shared,
) -> Column {
    per_block(name, description, Needs::BYTES, move |out, source| cell(out, source.header()))
}

fn count(
    name: &'static str,
    description: &'static str,
    needs: Needs,
    count: impl Fn(&Source<'_>) -> usize + Shared,
) -> Column {
    per_block(name, description, needs, move |out: &mut Int64s, source| {
        out.push(count(source) as i64);
    })
}

fn push_chainwork(out: &mut Texts, work: Option<u128>) {
    let Some(work) = work else { return out.push_null() };
    let mut wide = [0; 32];
    wide[16..].copy_from_slice(&work.to_be_bytes());
    out.push(const_hex::Buffer::<32>::new().format(&wide));
}
