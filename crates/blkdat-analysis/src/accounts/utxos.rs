//! Unspent outputs: each transaction's outputs are joined with the inputs that spend them.

use blkdat::{BlockRecord, Chain, Split, Txid};
use blkdat_spill::{Funding, OutpointJoin, OutpointWriter, Partition, Spend, TxidFilter};

use super::{
    Accounts, height_of,
    holdings::{Holding, Holdings, UnspentOutput, Visit},
    rules,
    sums::Sums,
};
use crate::{Error, Result};

/// Blocks are numbered by height.
pub(super) fn collect(accounts: &Accounts) -> Result<Holdings> {
    let (chain, options, selector) =
        (&accounts.history, accounts.history.options(), &accounts.selector);
    let join =
        OutpointJoin::new(options, if selector.addresses.is_some() { 0 } else { chain.size() });
    if selector.addresses.is_none() {
        read(chain, &join, "reading", |writer, block| {
            add_outputs(writer, block, |_, _| true)?;
            add_inputs(writer, block, |_| true)
        })?;
    } else {
        // A second pass costs less than spilling every input.
        let paying = TxidFilter::new(options, chain.size());
        read(chain, &join, "looking for payments", |writer, block| {
            add_outputs(writer, block, |txid, tx| {
                let is_paying =
                    tx.outputs().any(|output| selector.select(output.script_pubkey()).is_some());
                if is_paying {
                    paying.insert(txid);
                }
                is_paying
            })
        })?;
        read(chain, &join, "looking for spends", |writer, block| {
            add_inputs(writer, block, |txid| paying.may_contain(txid))
        })?;
    }
    Ok(Holdings { accounts: accounts.clone(), spill: join.into_spill(), settle })
}

fn read(
    chain: &Chain,
    join: &OutpointJoin,
    stage: &'static str,
    add: impl Fn(&mut OutpointWriter<'_>, &BlockRecord) -> Result<()> + Sync,
) -> Result<()> {
    let fold = |mut writer, split: Split| {
        split.blocks().try_for_each(|block| add(&mut writer, &block?)).map(|()| writer)
    };
    chain.try_fold_splits(stage, || join.writer(), fold, |writer, _| writer).map(drop)
}

fn add_outputs(
    writer: &mut OutpointWriter<'_>,
    block: &BlockRecord,
    is_wanted: impl Fn(Txid, blkdat::Transaction<'_>) -> bool,
) -> Result<()> {
    let transactions = block.txids()?.into_iter().zip(block.transactions());
    let mut wanted = transactions.filter(|&(txid, tx)| rules::mints(block) && is_wanted(txid, tx));
    Ok(wanted.try_for_each(|(txid, tx)| writer.fund(height_of(block), txid, tx))?)
}

fn add_inputs(
    writer: &mut OutpointWriter<'_>,
    block: &BlockRecord,
    is_wanted: impl Fn(Txid) -> bool,
) -> Result<()> {
    let spent =
        block.transactions().skip(1).flat_map(|tx| tx.inputs()).map(|input| input.outpoint());
    let mut wanted = spent.filter(|outpoint| is_wanted(outpoint.txid));
    Ok(wanted.try_for_each(|outpoint| writer.spend(height_of(block), 0, outpoint))?)
}

fn settle(accounts: &Accounts, partition: Partition, visit: &mut Visit<'_>) -> Result<()> {
    let (mut funding, mut ends) = (Funding::default(), Vec::new());
    partition.for_each_group(|group| {
        funding.load(&group)?;
        let (txid, heights, count) = (funding.txid(), funding.blocks(), funding.output_count());
        if heights.is_empty() && accounts.selector.addresses.is_some() {
            return Ok(());
        }

        // For each output of each copy, the height at which it is spent or overwritten.
        ends.clear();
        for copy in 0..heights.len() {
            ends.resize((copy + 1) * count, heights.get(copy + 1).copied().unwrap_or(u32::MAX));
        }
        Spend::for_each(&group, |Spend { output_index: index, block: height, .. }| {
            let copy = heights.partition_point(|&created| created <= height).checked_sub(1);
            let Some((copy, _)) = copy.zip(funding.output(index)) else {
                return Err(Error::NoSuchOutput {
                    height,
                    outpoint: blkdat::OutPoint { txid, index },
                });
            };
            let end = &mut ends[copy * count + index as usize];
            *end = height.min(*end);
            Ok(())
        })?;

        for index in 0..count as u32 {
            let Some((value, script)) = funding.output(index) else { continue };
            for (copy, &height) in heights.iter().enumerate() {
                let end = ends[copy * count + index as usize];
                let moments = accounts.first_moment_from(height)..accounts.first_moment_from(end);
                if !moments.is_empty()
                    && accounts.query.keeps(value.into())
                    && accounts.selector.select(script).is_some()
                {
                    let output = UnspentOutput { txid, index, is_coinbase: funding.is_coinbase() };
                    let sums = Sums::payment(value, height);
                    visit(Holding { moments, sums, output: Some(output) }, script)?;
                }
            }
        }
        Ok(())
    })
}
