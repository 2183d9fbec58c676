//! Checks that a source holds the blocks that were mined, and lists every fault.

mod links;
mod report;
mod reward;
mod work;

use std::collections::HashSet;

use blkdat::{BlockHash, BlockRecord, Chain, Error, RawBlock, Spends, Split};
use links::LooseEnd;
pub use report::{Check, Fault, Tally, Verification};
use report::{Findings, Verdict};

use crate::Result;

const UNKNOWN_NETWORK: &str = "the network is unknown";
const DAMAGED: &str = "the block is damaged";

/// Checks the selected blocks on all threads. A fault is a finding, not an error.
///
/// Open the source with [`Options::survey`](blkdat::Options::survey), so that lost blocks are
/// listed with the other faults.
///
/// ```
/// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
/// let chain = blkdat::Options::new().survey([source])?;
/// let verification = blkdat_analysis::verify(&chain)?;
/// assert!(verification.ok, "{}", verification.faults[0]);
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
pub fn verify(chain: &Chain) -> Result<Verification> {
    let paired = chain.with_every_undo_record()?;
    let ambiguous = paired.ambiguous_undo().infos().map(|info| info.hash).collect();
    let Pass { mut findings, loose_ends, lacking_fees } = paired.try_fold_splits(
        "verifying",
        Pass::default,
        |pass, split| pass.read(&split, &ambiguous),
        Pass::merged,
    )?;

    links::tie(loose_ends, chain, &mut findings);
    for loss in chain.losses() {
        findings.note(Check::Structure, Verdict::Failed(loss.cause), || loss.location);
    }
    if !lacking_fees.is_empty() {
        let lacking = chain.filter(|info| lacking_fees.contains(&(info.hash, info.offset)));
        match check_derived_rewards(&lacking) {
            Ok(rewards) => findings = findings.merged(rewards),
            Err(Error::Damaged { .. } | Error::DamagedUndo { .. }) => {
                let reason = "damage elsewhere keeps the fees from being derived";
                findings.skip(Check::Reward, reason, lacking.len() as u64);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(findings.report(chain.len() as u64, chain.coverage()))
}

/// Deriving spent outputs is costly, so it is left for the blocks that claim fees.
fn check_derived_rewards(chain: &Chain) -> blkdat::Result<Findings> {
    let check_split = |mut findings: Findings, split: Split| {
        for block in split.blocks() {
            let block = block?;
            let verdict = reward::check(&block, Some(&block.spends()?))
                .unwrap_or(Verdict::Unchecked("the block spends outputs from outside the source"));
            findings.note(Check::Reward, verdict, || block.raw().location());
        }
        Ok(findings)
    };
    let chain = blkdat_spill::with_spent_outputs(chain)?;
    chain.try_fold_splits("verifying rewards", Findings::default, check_split, Findings::merged)
}

/// What reading the blocks has settled, and what it leaves for later.
#[derive(Default)]
struct Pass {
    findings: Findings,
    loose_ends: Vec<LooseEnd>,
    /// With their offsets, since a block can be stored twice.
    lacking_fees: HashSet<(BlockHash, u64)>,
}

impl Pass {
    fn merged(mut self, other: Self) -> Self {
        self.loose_ends.extend(other.loose_ends);
        self.lacking_fees.extend(other.lacking_fees);
        Self { findings: self.findings.merged(other.findings), ..self }
    }

    fn read(mut self, split: &Split, ambiguous: &HashSet<BlockHash>) -> blkdat::Result<Self> {
        let mut previous = None;
        for raw in split.raw_blocks() {
            let raw = raw?;
            match links::check(&raw, previous.replace(raw.info().hash)) {
                Ok(verdict) => self.note(Check::Link, verdict, &raw),
                Err(loose_end) => self.loose_ends.push(loose_end),
            }
            match raw.clone().decode() {
                Ok(block) => self.check_block(&block, ambiguous)?,
                Err(Error::Damaged { cause, .. }) => {
                    self.note(Check::Structure, Verdict::Failed(cause.to_string()), &raw);
                    self.skip_from(Check::ProofOfWork);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(self)
    }

    fn check_block(
        &mut self,
        block: &BlockRecord,
        ambiguous: &HashSet<BlockHash>,
    ) -> blkdat::Result<()> {
        let raw = block.raw();
        let work = work::check(block.info(), block.header(), block.aux_pow().as_ref());
        self.note(Check::ProofOfWork, work, raw);
        if let Err(cause) = (**block).txids() {
            self.note(Check::Structure, Verdict::Passed, raw);
            self.note(Check::MerkleRoot, Verdict::Failed(cause.to_string()), raw);
            self.skip_from(Check::WitnessCommitment);
            return Ok(());
        }
        self.note(Check::MerkleRoot, Verdict::Passed, raw);
        self.note(Check::Structure, coinbase_comes_first(block), raw);
        self.note(Check::WitnessCommitment, witnesses_match(block), raw);

        let spends = self.check_undo(block, ambiguous.contains(&block.hash()))?;
        match reward::check(block, spends.as_ref()) {
            Some(verdict) => self.note(Check::Reward, verdict, raw),
            None if raw.has_undo_record() => {
                self.findings.skip(Check::Reward, "the undo record is damaged", 1);
            }
            None => self.lacking_fees.extend([(block.hash(), block.info().offset)]),
        }
        Ok(())
    }

    /// Gives what the block spends, unless its undo record is damaged.
    fn check_undo<'a>(
        &mut self,
        block: &'a BlockRecord,
        is_ambiguous: bool,
    ) -> blkdat::Result<Option<Spends<'a>>> {
        let raw = block.raw();
        let spends = match block.spends() {
            Ok(spends) => spends,
            Err(Error::DamagedUndo { location, cause }) => {
                self.findings.note(Check::UndoRecord, Verdict::Failed(cause), || location);
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let needs_none = block.header().previous_block_hash() == BlockHash::ZERO;
        let verdict = match raw.undo_file() {
            _ if raw.has_undo_record() => Verdict::Passed,
            None => Verdict::Unchecked("there is no undo file"),
            Some(_) if needs_none => Verdict::Passed,
            Some(_) if is_ambiguous => {
                Verdict::Unchecked("the record cannot be told from a sibling's")
            }
            Some(_) if !block.info().in_best_chain => {
                Verdict::Unchecked("a stale block has no record")
            }
            Some(file) => Verdict::Failed(format!("{file} has no intact record of it")),
        };
        self.note(Check::UndoRecord, verdict, raw);
        Ok(Some(spends))
    }

    fn note(&mut self, check: Check, verdict: Verdict, block: &RawBlock) {
        self.findings.note(check, verdict, || block.location());
    }

    /// Later checks would only find the same damage again.
    fn skip_from(&mut self, first: Check) {
        for &check in &Check::ALL[first as usize..] {
            self.findings.skip(check, DAMAGED, 1);
        }
    }
}

fn coinbase_comes_first(block: &BlockRecord) -> Verdict {
    match block.transactions().rposition(|tx| tx.is_coinbase()) {
        Some(0) => Verdict::Passed,
        Some(index) => Verdict::Failed(format!("transaction {index} is a coinbase")),
        None => Verdict::Failed("it has no coinbase".into()),
    }
}

fn witnesses_match(block: &BlockRecord) -> Verdict {
    if block.witness_commitment().is_some() && !block.transactions().any(|tx| tx.has_witness()) {
        return Verdict::Unchecked(
            "the block was mined before segwit, or stored without witnesses",
        );
    }
    block.check_witnesses().into()
}
