//! The vocabulary that suites are written in.

use std::path::Path;

use serde_json::Value;

use crate::Result;

/// Contenders that are timed in turn, so that their times can be compared.
pub struct Suite {
    pub name: &'static str,
    pub contenders: &'static [Contender],
}

/// One command on one chain.
pub struct Contender {
    /// Unique in its suite.
    pub name: &'static str,
    pub program: Program,
    /// Split at spaces. `{chain}` is the blocks directory, `{empty}` a directory that is emptied
    /// before each run, and `{kept}` one that holds what the warm-up run left in it. `{out}` is
    /// like `{empty}`, but in memory where the system has `/dev/shm`, so that no disk is timed.
    /// `{tip}` is the last height, and `{middle}` the one after half of the full blocks.
    /// `{gzip}` puts first the chain's compressed files.
    pub args: &'static str,
    pub chain: Chain,
    /// Called after every run.
    pub check: fn(&Answer) -> Result,
    pub targets: &'static [Target],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Blkdat,
    Inflate,
    Peers,
    ReadTable,
    Testkit,
}

#[derive(Clone, Copy)]
pub enum Chain {
    /// 1 GB of full blocks, obfuscated.
    Large,
    /// The same without obfuscation.
    Plain,
    /// 1 GB of full blocks, stored up to 1,024 heights out of order.
    Shuffled,
    /// The large one without its undo files.
    NoUndo,
    /// The large one with its block files compressed.
    Gzip,
    /// The large one, dropped from the page cache before each run.
    Cold,
    /// 1 MB of full blocks.
    Small,
    /// 10 GB of full blocks.
    Huge,
    /// So many coinbase-only blocks.
    Tiny(u32),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At least so many times as fast as another contender.
    Speed(f64, &'static str),
    /// At most so many times another contender's time.
    Time(f64, &'static str),
    /// No target: the ratio to another contender is shown for scale.
    Beside(&'static str),
    /// At most so many seconds.
    Seconds(f64),
    /// It leaves no more bytes in `{out}` than another contender.
    NoLarger(&'static str),
    /// At most so many times another contender's resident memory.
    MemoryBeside(f64, &'static str),
    /// The most resident memory.
    Memory { megabytes: u64, bytes_per_block: u64 },
}

/// What a run printed and left in `{out}`, and the chain's `expected.json`.
pub struct Answer<'a> {
    pub printed: &'a str,
    pub out: &'a Path,
    pub expected: &'a Value,
}

impl Answer<'_> {
    /// A JSON object was printed, and these fields are right.
    pub fn has_fields(&self, fields: &[&str]) -> Result {
        let printed: Value = serde_json::from_str(self.printed)?;
        fields.iter().try_for_each(|field| self.compare(field, &printed[field]))
    }

    /// This one figure was printed.
    pub fn is(&self, field: &str) -> Result {
        self.compare(field, &serde_json::from_str(self.printed)?)
    }

    /// A figure that was found in some other way is right.
    pub fn compare(&self, field: &str, found: &Value) -> Result {
        match self.expected.get(field) {
            None => Err(format!("expected.json has no `{field}`").into()),
            Some(expected) if expected == found => Ok(()),
            Some(expected) => Err(format!("`{field}` is {found}, and should be {expected}").into()),
        }
    }
}
