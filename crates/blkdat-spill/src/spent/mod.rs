//! Undo records for the blocks that have none from a node, derived from the blocks themselves.
//!
//! Inputs and outputs are joined by txid. The coins that this finds are then grouped by the block
//! that spends them, and stored so that any block's can be read alone.

mod blocks;
mod records;

use std::sync::Arc;

use blkdat::{BlockRecord, Chain, Result, write_coin};

use self::{blocks::BlockTable, records::Records};
use crate::{
    Funding, Order, OutpointJoin, OutpointWriter, Partition, Spend, Spill, TxidFilter, Writer, put,
};

/// The same blocks, with [`BlockRecord::spends`] knowing every output that the source holds.
///
/// The node's undo files are used where there are any, and then this is as quick as
/// [`Chain::with_undo`]. For the blocks that they lack, the source is read once up to the last of
/// those, within `memory_limit`. An output from outside the source stays unknown.
///
/// ```
/// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat_spill::with_spent_outputs(&blkdat::open(source)?)?;
/// for block in chain.blocks() {
///     assert!(block?.spends()?.fees().is_some());
/// }
/// # Ok::<(), blkdat::Error>(())
/// ```
pub fn with_spent_outputs(chain: &Chain) -> Result<Chain> {
    let paired = chain.with_undo()?;
    let lacking = paired.lacking_undo();
    if lacking.is_empty() {
        return Ok(paired);
    }
    let (mut table, spenders, others) = BlockTable::new(&chain.unselected(), &lacking);
    let join = collect(&mut table, &spenders, &others)?;
    let coins = resolve(join, &table, &spenders)?;
    Ok(paired.with_derived_undo(Arc::new(Records::store(coins, &table, chain.options())?)))
}

/// Reads the inputs and outputs of the `spenders`, and of the `others` those outputs that the
/// spenders may need.
fn collect(table: &mut BlockTable, spenders: &Chain, others: &Chain) -> Result<OutpointJoin> {
    let join = OutpointJoin::new(spenders.options(), spenders.size());
    let wanted = match others.size() > spenders.size() / 4 {
        true => TxidFilter::new(spenders.options(), spenders.size()),
        false => TxidFilter::default(),
    };
    let mut read = |chain: &Chain, stage, visit: &Visit<'_>| {
        let (_, links) = chain.try_fold_splits(
            stage,
            || (join.writer(), Vec::new()),
            |(mut writer, mut links), split| {
                for block in split.blocks() {
                    let block = block?;
                    let number = table.number(block.hash()).expect("the table has every block");
                    visit(&mut writer, number, &block)?;
                    if !block.info().in_best_chain {
                        links.push((number, block.header().previous_block_hash()));
                    }
                }
                Ok::<_, blkdat::Error>((writer, links))
            },
            |(writer, mut links), (_, more)| {
                links.extend(more);
                (writer, links)
            },
        )?;
        table.link(links);
        Ok::<_, blkdat::Error>(())
    };

    read(spenders, "reading inputs", &|writer, number, block| {
        let inputs = block.transactions().skip(1).flat_map(|tx| tx.inputs());
        for (position, input) in (0..).zip(inputs) {
            wanted.insert(input.outpoint().txid);
            writer.spend(number, position, input.outpoint())?;
        }
        let mut transactions = block.txids()?.into_iter().zip(block.transactions());
        transactions.try_for_each(|(txid, tx)| writer.fund(number, txid, tx))
    })?;
    read(others, "looking for spent outputs", &|writer, number, block| {
        let transactions = block.txids()?.into_iter().zip(block.transactions());
        let mut needed = transactions.filter(|&(txid, _)| wanted.may_contain(txid));
        needed.try_for_each(|(txid, tx)| writer.fund(number, txid, tx))
    })?;
    Ok(join)
}

type Visit<'a> = dyn Fn(&mut OutpointWriter<'_>, u32, &BlockRecord) -> Result<()> + Sync + 'a;

/// The coins that were found. A key is the spending block's number, and a value the position of
/// the input and its coin.
fn resolve(join: OutpointJoin, table: &BlockTable, spenders: &Chain) -> Result<Spill> {
    let coins = Spill::new(spenders.options(), Order::numbered(table.len()), 0);
    let resolve_partition = |writer: &mut Writer<'_>, partition: Partition| {
        let mut funding = Funding::default();
        partition.for_each_group(|group| {
            funding.load(&group)?;
            Spend::for_each(&group, |spend| {
                let funder = table.funder(funding.blocks(), spend.block);
                let Some((funder, (amount, script))) =
                    funder.zip(funding.output(spend.output_index))
                else {
                    return Ok(());
                };
                writer.push_with(&spend.block.to_be_bytes(), |value| {
                    put(value, &spend.position);
                    write_coin(value, table.height(funder), funding.is_coinbase(), amount, script);
                })
            })
        })
    };
    join.into_spill().try_fold(
        "joining inputs to outputs",
        || coins.writer(),
        |mut writer, partition| resolve_partition(&mut writer, partition).map(|()| writer),
        |writer, _| writer,
    )?;
    Ok(coins)
}
