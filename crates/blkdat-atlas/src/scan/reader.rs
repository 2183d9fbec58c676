//! The rows of a scan, as Arrow batches.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use blkdat::InOrder;

use super::{Scanner, findings::Findings};
use crate::{Hit, Result, Summary, hits};

const BATCH_ROWS: usize = 4096;

/// The [hits table](hits), in the order of the files. Files are scanned on all cores, a few ahead
/// of the reader. An error ends it.
pub struct HitReader {
    scanner: Arc<Scanner>,
    files: Option<InOrder<Result<(String, Findings)>>>,
    rows: Box<dyn Iterator<Item = Hit> + Send>,
    summary: Summary,
}

impl HitReader {
    pub(super) fn new(scanner: Arc<Scanner>, files: Vec<String>) -> Result<Self> {
        let shared = scanner.clone();
        let work = move |path: String| shared.open_and_scan(&path).map(|found| (path, found));
        let files = Some(InOrder::new(files.into_iter(), work, &scanner.scan.options)?);
        Ok(Self { scanner, files, rows: Box::new(std::iter::empty()), summary: Summary::default() })
    }

    /// Of the files whose rows have been reached, so of all once the reader has ended.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }
}

impl Iterator for HitReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let rows: Vec<_> = self.rows.by_ref().take(BATCH_ROWS).collect();
            if !rows.is_empty() {
                return Some(Ok(hits::batch(&rows)));
            }
            match self.files.as_mut()?.next()? {
                Ok((path, findings)) => {
                    self.summary.add(&findings.summary);
                    let trusted = self.scanner.scan.country_sources.clone();
                    self.rows = Box::new(findings.hits(path, trusted).fuse());
                }
                Err(error) => {
                    self.files = None;
                    return Some(Err(error.into()));
                }
            }
        }
    }
}

impl RecordBatchReader for HitReader {
    fn schema(&self) -> SchemaRef {
        hits::schema()
    }
}

impl Drop for HitReader {
    fn drop(&mut self) {
        self.scanner.is_abandoned.store(true, Relaxed);
    }
}
