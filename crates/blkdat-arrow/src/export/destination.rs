//! What writing needs of the place that an export goes to.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
};

use super::manifest::{Manifest, RangeEntry, Swap};
use crate::Result;

pub(super) trait Destination: Sync {
    /// A file that no reader sees until it is committed.
    type Staged: Write + Send;

    fn file_path(&self, table: &str, range: &str) -> PathBuf;

    /// Opens the file of an earlier run.
    fn open(&self, table: &str, range: &str) -> Result<File>;

    fn stage(&self, table: &str, range: &str) -> Result<Self::Staged>;

    fn size(file: &Self::Staged) -> io::Result<u64>;

    /// Makes staged files, one for each table of the swap, part of the export.
    fn commit(
        &self,
        manifest: &mut Manifest,
        swap: Swap,
        new: Option<(RangeEntry, Vec<u8>)>,
        staged: Vec<Self::Staged>,
    ) -> Result<()>;
}
