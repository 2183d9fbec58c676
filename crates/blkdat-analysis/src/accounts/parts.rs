//! Balances on a cluster: tables that each split gives alone, with the accounting rules applied.

use std::{collections::HashMap, iter};

use arrow_schema::SchemaRef;
use blkdat::{BlockRecord, Chain, Network, OutPoint, Script, Split};
use blkdat_arrow::Dialect;
use blkdat_spill::memory_budget;
use serde::{Deserialize, Serialize};

use super::{
    Accounts, AnalysisReader,
    balances::for_each_change,
    columns::{self, Row},
    height_of,
    layout::{BatchBuilder, Layout},
    query::Selector,
    rules::{Rules, early_history},
    sums::{Sums, SumsByScript},
};
use crate::{
    AddressList, Result,
    reader::{BATCH_BYTES, Batch, block_by_block, flatten, require_undo},
};

/// Raise the last number with any change to [`Sent`].
const VERSION: &str = concat!("blkdat ", env!("CARGO_PKG_VERSION"), " parts 1");

/// A table from which an engine such as Spark makes balances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// `script_pubkey`, `script_type`, `address`, `received`, `sent`, `utxo_count`, `first_height`
    /// and `last_height`, over the split's blocks. Grouped by script, the sums, the least and the
    /// greatest height are the balances. The split must have its undo records.
    ///
    /// A script has one row, unless the split's scripts outgrow `memory_limit`.
    Sums,
    /// `outpoint`, `height`, `value`, `script_pubkey`, `script_type` and `address` of each output
    /// that is received. Where undo files are absent, these are joined with [`Spends`](Self::Spends).
    Credits,
    /// `outpoint` and `height` of each input that spends something.
    Spends,
}

/// What a task needs beside its split to give the [`Part`]s.
#[derive(Debug, Clone)]
pub struct Parts {
    rules: Rules,
    selector: Selector,
}

/// The coinbases that a history repeats.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Repeats(Rules);

impl Repeats {
    /// Reads all the splits of [`Accounts::early_history`], on the calling thread.
    pub fn find(splits: &[Split]) -> Result<Self> {
        splits.iter().try_for_each(require_history)?;
        Rules::find_in(splits).map(Self)
    }
}

fn require_history(split: &Split) -> Result<()> {
    match split.infos().all(|info| info.height.is_some() && info.in_best_chain) {
        true => Ok(()),
        false => Err(blkdat::Error::invalid(
            "split",
            format!("{split:?}"),
            "it is not of a whole history",
        )
        .into()),
    }
}

#[derive(Serialize, Deserialize)]
struct Sent {
    version: String,
    rules: Rules,
    network: Option<Network>,
    merge_pubkeys: bool,
    addresses: Option<Vec<String>>,
}

impl Accounts {
    /// Prepares the splits of [`history`](Self::history) to be accounted elsewhere, for one cut-off.
    /// This reads the blocks from before BIP34, to find repeated coinbases.
    ///
    /// The parts honour `addresses` and `merge_pubkeys`. Conditions on the balance are for the
    /// engine to apply, once it has the sums.
    pub fn parts(&self) -> Result<Parts> {
        self.parts_with(Repeats(Rules::find(&self.history)?))
    }

    /// The blocks that [`parts`](Self::parts) reads. A driver that must read none has a task
    /// [find](Repeats::find) the repeats in their splits.
    pub fn early_history(&self) -> Chain {
        early_history(&self.history)
    }

    /// As [`parts`](Self::parts), without any reading.
    pub fn parts_with(&self, Repeats(rules): Repeats) -> Result<Parts> {
        if self.has_several() {
            return Err(blkdat::Error::invalid(
                "cutoffs",
                self.moments.len(),
                "a cluster takes one at a time",
            )
            .into());
        }
        Ok(Parts { rules, selector: self.selector.clone() })
    }
}

impl Part {
    /// The schema of every batch. `source` is the `&Chain` or a `&Split` of it.
    pub fn schema(self, source: impl Into<Dialect>) -> SchemaRef {
        self.layout(source.into()).schema()
    }

    fn layout(self, dialect: Dialect) -> Layout {
        let columns = match self {
            Self::Sums => columns::PARTIAL_SUMS,
            Self::Credits => columns::CREDITS,
            Self::Spends => columns::SPENDS,
        };
        Layout::of(columns.into(), dialect, HashMap::new())
    }
}

impl Parts {
    /// These as bytes, for a process with the same version of the library.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Selector { network, merge_pubkeys, ref addresses } = self.selector;
        let addresses =
            addresses.as_ref().map(|list| list.iter().map(ToString::to_string).collect());
        let (version, rules) = (VERSION.into(), self.rules.clone());
        let sent = Sent { version, rules, network, merge_pubkeys, addresses };
        serde_json::to_vec(&sent).expect("txids serialise as text")
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let sent = serde_json::from_slice(bytes).ok().filter(|sent: &Sent| sent.version == VERSION);
        let Sent { rules, network, merge_pubkeys, addresses, .. } =
            sent.ok_or(blkdat::Error::BadEncoding { what: "plan for balances" })?;
        // Without a network, a list can only be empty.
        let parse = |texts| AddressList::parse(texts, network.unwrap_or(Network::Bitcoin));
        let addresses = addresses.map(parse).transpose()?;
        Ok(Self { rules, selector: Selector { network, merge_pubkeys, addresses } })
    }

    /// Reads a split of [`Accounts::history`] on the calling thread.
    pub fn read(&self, part: Part, split: &Split) -> AnalysisReader {
        let (parts, split) = (self.clone(), split.clone());
        AnalysisReader::new(part.layout((&split).into()), move |layout| {
            require_history(&split)?;
            let append = match part {
                Part::Credits => Self::append_credits,
                Part::Spends => Self::append_spends,
                Part::Sums => {
                    require_undo(&split, "partial sums")?;
                    let mut blocks = split.blocks();
                    let room = memory_budget(split.options()) as usize / 2;
                    let next = move || parts.next_sums(&mut blocks, room, &layout).transpose();
                    return Ok(flatten(iter::from_fn(next)));
                }
            };
            Ok(block_by_block(&split, layout, move |block, batch| append(&parts, block, batch)))
        })
    }

    /// The sums of as many blocks as there is room for.
    fn next_sums(
        &self,
        blocks: &mut blkdat::Blocks,
        room: usize,
        layout: &Layout,
    ) -> Result<Option<Vec<Batch>>> {
        let mut sums = SumsByScript::default();
        while sums.size() <= room
            && let Some(block) = blocks.next()
        {
            for_each_change(
                &block?,
                &self.rules,
                &self.selector,
                |script, change, overwritten| {
                    if overwritten.is_none() {
                        sums.add(script, change.into());
                    }
                    Ok(())
                },
            )?;
        }

        let (mut rows, mut batches) = (sums.iter().peekable(), Vec::new());
        while rows.peek().is_some() {
            let mut batch = layout.batch();
            for (script, &sums) in rows.by_ref().take(BATCH_BYTES / 128) {
                batch.push(&Row { script: Some(self.script(script)), sums, ..Row::EMPTY })?;
            }
            batches.push(batch.finish()?);
        }
        Ok(Some(batches).filter(|batches| !batches.is_empty()))
    }

    fn append_credits(&self, block: &BlockRecord, batch: &mut BatchBuilder) -> Result<()> {
        let (height, mut label) = (height_of(block), Vec::new());
        for (txid, tx) in block.txids()?.into_iter().zip(block.transactions()) {
            let credits = self.rules.credits(block, txid, tx);
            for credit in credits.filter(|credit| credit.overwritten_at.is_none()) {
                let Some(script) = self.selector.select(credit.output.script_pubkey()) else {
                    continue;
                };
                self.write_label(OutPoint { txid, index: credit.index }, height, &mut label);
                let (script, sums) =
                    (Some(self.script(&script)), Sums::payment(credit.output.value(), height));
                batch.push(&Row { script, sums, label: &label, ..Row::EMPTY })?;
            }
        }
        Ok(())
    }

    fn append_spends(&self, block: &BlockRecord, batch: &mut BatchBuilder) -> Result<()> {
        let (height, mut label) = (height_of(block), Vec::new());
        block.transactions().skip(1).flat_map(|tx| tx.inputs()).try_for_each(|input| {
            self.write_label(input.outpoint(), height, &mut label);
            batch.push(&Row { sums: Sums::spend(0, height), label: &label, ..Row::EMPTY })
        })
    }

    /// The copies of a repeated coinbase have the same outpoints, so the label tells them apart.
    fn write_label(&self, outpoint: OutPoint, height: u32, label: &mut Vec<u8>) {
        label.clear();
        label.extend(outpoint.txid.as_bytes());
        blkdat_spill::put(label, &(outpoint.index, self.rules.copy_at(outpoint.txid, height)));
    }

    fn script<'a>(&self, script: &'a [u8]) -> Script<'a> {
        Script::new(script, self.selector.network)
    }
}
