//! The proof of merged mining, as a struct.

use blkdat::{AuxPow, MerkleBranch};

use super::{
    Column, Contents, Needs,
    fill::{Shared, per_block},
};
use crate::builders::{Binaries, Builder, HashValues, Int64s, Lists};

pub(super) fn column() -> Column {
    let fields = vec![
        field(
            "parent_block_hash",
            "The double SHA-256 of the other chain's header",
            |out: &mut HashValues, proof| out.push(proof.parent_header.hash().as_bytes()),
        ),
        field("parent_header", "That header's 80 bytes", |out: &mut Binaries, proof| {
            out.push(proof.parent_header.as_bytes());
        }),
        field("coinbase_txid", "The id of that block's coinbase", |out: &mut HashValues, proof| {
            out.push(proof.coinbase.txid().as_bytes());
        }),
        field("coinbase", "That coinbase, as stored", |out: &mut Binaries, proof| {
            out.push(proof.coinbase.as_bytes());
        }),
        field(
            "coinbase_branch",
            "The hashes from it to that header's merkle root",
            |out, proof| {
                push_branch(out, proof.coinbase_branch);
            },
        ),
        field("coinbase_index", "Its position in that tree", |out: &mut Int64s, proof| {
            out.push(proof.coinbase_branch.index.into());
        }),
        field(
            "chain_branch",
            "The hashes from this block's hash to the root in that coinbase",
            |out, proof| push_branch(out, proof.chain_branch),
        ),
        field("chain_index", "This block's position in that tree", |out: &mut Int64s, proof| {
            out.push(proof.chain_branch.index.into());
        }),
    ];
    let description = "The proof of merged mining (Namecoin, Dogecoin); null if there is none";
    Column::new("aux_pow", description, Needs::DECODING, Contents::Struct(fields))
        .nullable()
        .on_request()
}

fn field<B: Builder>(
    name: &'static str,
    description: &'static str,
    cell: impl Fn(&mut B, AuxPow<'_>) + Shared,
) -> Column {
    per_block(name, description, Needs::DECODING, move |out: &mut B, source| {
        match source.block().aux_pow() {
            Some(proof) => cell(out, proof),
            None => out.push_null(),
        }
    })
    .nullable()
}

fn push_branch(out: &mut Lists<HashValues>, branch: MerkleBranch<'_>) {
    out.push_with(|hashes| branch.hashes.iter().for_each(|hash| hashes.push(hash)));
}
