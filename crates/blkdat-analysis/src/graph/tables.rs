//! Reads a chain whose spent outputs are known into batches of vertices or edges.

use std::iter;

use blkdat::{BlockRecord, Chain, InOrder, Split};
use blkdat_spill::{Order, Partition, Spill, Writer, memory_budget};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Graph,
    columns::{GraphRows, Row},
    sums::Sums,
    transfer::Transfer,
    vertex::{Label, script_of},
};
use crate::{
    Result,
    accounts::Rules,
    reader::{Batch, Batches, block_by_block, flatten},
};

type Layout = crate::layout::Layout<GraphRows>;

/// The bytes of a source's key, with which the key of an edge starts.
type KeyLength = u32;

pub(super) fn vertices(graph: &Graph, chain: &Chain, layout: Layout) -> Result<Batches> {
    let spill = Spill::new(chain.options(), Order::hashed(), 0);
    let unknown = collect(graph, chain, &spill, "reading vertices", |transfer, height, writer| {
        let parties = transfer.parties.iter().enumerate();
        parties.filter(|(_, party)| party.is_wanted || party.has_edges).try_for_each(
            |(at, party)| {
                writer.push_with(transfer.key(at), |value| {
                    // Of a vertex that is not wanted, only some transactions are seen.
                    let own = |amount: Option<i128>| amount.filter(|_| party.is_wanted);
                    Sums::put_edge(value, height, party.sent);
                    Sums::put_rest(value, party.received, own(Some(party.mined)), own(party.fees));
                })
            },
        )
    })?;

    let network = chain.network();
    grouped(spill, chain, "summing vertices", unknown, layout, move |partition, layout| {
        let (mut batch, mut label) = (layout.batch(), Label::new(network));
        partition.for_each_group(|group| {
            let Label { id, kind, .. } = label.of(group.key());
            let script_type = script_of(group.key(), network).map(|script| script.kind());
            batch.push(&Row {
                id,
                kind,
                script_type,
                sums: Sums::of_group(&group)?,
                ..Row::default()
            })
        })?;
        batch.finish()
    })
}

pub(super) fn edges(graph: &Graph, chain: &Chain, layout: Layout) -> Result<Batches> {
    // Edges with one source stay together, so that its id is encoded once and compresses well.
    let order = Order::ranked(|key| {
        let (source, target) = ends(key);
        xxh3_64(source) << 24 | xxh3_64(target) >> 40
    });
    let spill = Spill::new(chain.options(), order, 0);
    let unknown = collect(graph, chain, &spill, "reading edges", |transfer, height, writer| {
        let mut key = Vec::with_capacity(128);
        transfer.edges.iter().try_for_each(|edge| {
            let (source, target) = (transfer.key(edge.source), transfer.key(edge.target));
            key.clear();
            key.extend((source.len() as KeyLength).to_le_bytes());
            key.extend_from_slice(source);
            key.extend_from_slice(target);
            writer.push_with(&key, |value| Sums::put_edge(value, height, edge.value))
        })
    })?;

    let network = chain.network();
    grouped(spill, chain, "summing edges", unknown, layout, move |partition, layout| {
        let (mut batch, mut from, mut to) =
            (layout.batch(), Label::new(network), Label::new(network));
        partition.for_each_group(|group| {
            let (source, target) = ends(group.key());
            let (id, target) = (&from.of(source).id, &to.of(target).id);
            batch.push(&Row { id, target, sums: Sums::of_group(&group)?, ..Row::default() })
        })?;
        batch.finish()
    })
}

/// These need no grouping, and come in the order of the chain.
pub(super) fn transaction_edges(graph: &Graph, chain: &Chain, layout: Layout) -> Result<Batches> {
    let (graph, options, network) = (graph.clone(), chain.options(), chain.network());
    let work = move |split: Split| {
        let (graph, rules) = (graph.clone(), Rules::known());
        let batches = block_by_block(&split, layout.clone(), move |block, batch| {
            let (info, txids) = (block.info(), block.txids()?);
            let (mut from, mut to) = (Label::new(network), Label::new(network));
            let mut transfer = Transfer::new(&graph, &rules, network);
            batch.totals.unknown_spent_outputs +=
                each_transfer(block, &mut transfer, |index, transfer| {
                    transfer.edges.iter().try_for_each(|edge| {
                        batch.push(&Row {
                            id: &from.of(transfer.key(edge.source)).id,
                            target: &to.of(transfer.key(edge.target)).id,
                            sums: Sums::of_edge(info.height, edge.value),
                            transaction: Some((txids[index], info.time)),
                            ..Row::default()
                        })
                    })
                })?;
            Ok(())
        });
        batches.collect::<Result<Vec<_>>>()
    };
    let share = memory_budget(options) / 128 / options.thread_count() as u64;
    options.progress.begin("reading edges", chain.size());
    Ok(flatten(InOrder::new(chain.work_units(share.min(2 << 20)), work, options)?))
}

fn ends(key: &[u8]) -> (&[u8], &[u8]) {
    let (length, keys) = key.split_first_chunk().expect("the key of an edge starts with a length");
    keys.split_at(KeyLength::from_le_bytes(*length) as usize)
}

/// Returns the number of inputs whose spent output is unknown.
fn each_transfer(
    block: &BlockRecord,
    transfer: &mut Transfer<'_>,
    mut visit: impl FnMut(usize, &Transfer<'_>) -> Result<()>,
) -> Result<u64> {
    let spends = block.spends()?;
    for index in 0..block.transaction_count() {
        transfer.load(block, &spends, index);
        visit(index, transfer)?;
    }
    Ok(spends.unknown_count() as u64)
}

/// Lets `write` spill each transaction, given with its height. Returns as [`each_transfer`] does.
fn collect(
    graph: &Graph,
    chain: &Chain,
    spill: &Spill,
    stage: &'static str,
    write: impl Fn(&Transfer<'_>, Option<u32>, &mut Writer<'_>) -> blkdat::Result<()> + Sync,
) -> Result<u64> {
    let rules = Rules::known();
    let (_, unknown) = chain.try_fold_splits(
        stage,
        || (spill.writer(), 0),
        |(mut writer, mut unknown), split| -> Result<_> {
            let mut transfer = Transfer::new(graph, &rules, chain.network());
            for block in split.blocks() {
                let block = block?;
                unknown += each_transfer(&block, &mut transfer, |_, transfer| {
                    Ok(write(transfer, block.height(), &mut writer)?)
                })?;
            }
            Ok((writer, unknown))
        },
        |(writer, unknown), (_, more)| (writer, unknown + more),
    )?;
    Ok(unknown)
}

fn grouped(
    spill: Spill,
    chain: &Chain,
    stage: &'static str,
    unknown_spent_outputs: u64,
    layout: Layout,
    build: impl Fn(Partition, &Layout) -> Result<Batch> + Send + Sync + 'static,
) -> Result<Batches> {
    let mut counted = layout.batch();
    counted.totals.unknown_spent_outputs = unknown_spent_outputs;
    let work = move |partition: blkdat::Result<_>| build(partition?, &layout);
    let batches = InOrder::new(spill.into_partitions(stage), work, chain.options())?;
    Ok(Box::new(iter::once(counted.finish()).chain(batches)))
}
