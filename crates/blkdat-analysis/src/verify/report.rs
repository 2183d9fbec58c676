//! What verification found.

use std::{collections::BTreeMap, fmt};

use blkdat::{Coverage, Location};
use serde::Serialize;

/// A property that a block is checked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// The record is there, and is one block that starts with a coinbase.
    Structure,
    /// The block builds on the one below it, or is the network's genesis block.
    Link,
    /// The hash meets the header's target, which the network allows.
    ProofOfWork,
    /// The transactions give the header's merkle root.
    MerkleRoot,
    /// The witnesses, if there are any, give the coinbase's commitment.
    WitnessCommitment,
    /// The undo record has the right checksum, and a coin for each input.
    UndoRecord,
    /// The coinbase claims no more than the subsidy and the fees.
    Reward,
}

impl Check {
    /// Every check, so that `ALL[check as usize] == check`.
    pub const ALL: [Self; 7] = [
        Self::Structure,
        Self::Link,
        Self::ProofOfWork,
        Self::MerkleRoot,
        Self::WitnessCommitment,
        Self::UndoRecord,
        Self::Reward,
    ];

    /// The name for people to read.
    pub fn label(self) -> &'static str {
        match self {
            Self::Structure => "structure",
            Self::Link => "link",
            Self::ProofOfWork => "proof of work",
            Self::MerkleRoot => "merkle root",
            Self::WitnessCommitment => "witness commitment",
            Self::UndoRecord => "undo record",
            Self::Reward => "reward",
        }
    }
}

/// A check that failed, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The check.
    pub check: Check,
    /// The record at fault: a block's, or its undo record where that was found.
    #[serde(flatten)]
    pub location: Location,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.location, self.check.label(), self.cause)
    }
}

/// How the blocks fared in one check.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The blocks that passed.
    pub passed: u64,
    /// The faults.
    pub failed: u64,
    /// The blocks that could not be checked, by reason.
    pub unchecked: BTreeMap<&'static str, u64>,
}

/// The result of [`verify`](super::verify). It serialises as `blkdat verify --json` prints it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Whether there is no fault.
    pub ok: bool,
    /// The number of blocks that were read.
    pub blocks: u64,
    /// A tally for every check.
    pub checks: BTreeMap<Check, Tally>,
    /// Every fault, by height; those of unknown height follow.
    pub faults: Vec<Fault>,
    /// What was verified, and what was left out.
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// What one check says of one block.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Passed,
    Failed(String),
    Unchecked(&'static str),
}

impl<T, E: fmt::Display> From<Result<T, E>> for Verdict {
    fn from(result: Result<T, E>) -> Self {
        result.map_or_else(|cause| Self::Failed(cause.to_string()), |_| Self::Passed)
    }
}

/// The verdicts so far.
#[derive(Default)]
pub(super) struct Findings {
    tallies: [Tally; Check::ALL.len()],
    faults: Vec<Fault>,
}

impl Findings {
    pub fn note(&mut self, check: Check, verdict: Verdict, location: impl FnOnce() -> Location) {
        match verdict {
            Verdict::Passed => self.tallies[check as usize].passed += 1,
            Verdict::Unchecked(reason) => self.skip(check, reason, 1),
            Verdict::Failed(cause) => {
                self.tallies[check as usize].failed += 1;
                self.faults.push(Fault { check, location: location(), cause });
            }
        }
    }

    pub fn skip(&mut self, check: Check, reason: &'static str, blocks: u64) {
        *self.tallies[check as usize].unchecked.entry(reason).or_default() += blocks;
    }

    pub fn merged(mut self, other: Self) -> Self {
        for (check, tally) in Check::ALL.into_iter().zip(other.tallies) {
            self.tallies[check as usize].passed += tally.passed;
            self.tallies[check as usize].failed += tally.failed;
            tally.unchecked.into_iter().for_each(|(reason, count)| self.skip(check, reason, count));
        }
        self.faults.extend(other.faults);
        self
    }

    pub fn report(mut self, blocks: u64, coverage: Coverage) -> Verification {
        self.faults.sort_by_cached_key(|Fault { check, location, .. }| {
            let Location { file, offset, height, .. } = location.clone();
            (height.is_none(), height, file, offset, *check)
        });
        Verification {
            ok: self.faults.is_empty(),
            blocks,
            checks: Check::ALL.into_iter().zip(self.tallies).collect(),
            faults: self.faults,
            coverage,
        }
    }
}
