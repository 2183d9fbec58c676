//! What an export did, or in a dry run would do.

use blkdat::{Coverage, HeightRanges};
use serde::Serialize;

use super::{
    layout::{Job, Plan},
    manifest::{Held, Manifest},
};
use crate::{Projection, file::FileFormat};

/// The outcome of [`Export::run`](super::Export::run).
///
/// After a dry run, rows, bytes and unknown spent outputs are those that the directory holds now.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The format of the files.
    pub format: FileFormat,
    /// The selected blocks of the source, and what was left out of it.
    #[serde(flatten)]
    pub coverage: Coverage,
    /// The blocks in the directory, which can be more than the source still has.
    pub exported: Held,
    /// Each table.
    pub tables: Vec<TableSummary>,
    /// Each range, in the order of their names. A range has one file in each table.
    pub file_ranges: Vec<RangeSummary>,
    /// Files that are new.
    pub files_written: u64,
    /// Files that took the place of an earlier one.
    pub files_replaced: u64,
    /// Files that were not touched.
    pub files_kept: u64,
    /// Files that were deleted because none of their rows is left.
    pub files_removed: u64,
    /// Blocks that the directory did not hold before.
    pub blocks_added: u64,
    /// Exported blocks that have since left the best chain.
    pub blocks_undone: u64,
    /// Inputs of the whole export whose spent output was outside the source, and so is null.
    pub unknown_spent_outputs: u64,
    /// Heights whose files were deleted by hand, and which this run could not or was not asked to
    /// write again.
    pub given_up: HeightRanges,
    /// Files of other origin that a glob over a table would read.
    pub foreign_files: Vec<String>,
}

/// One table of an export.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TableSummary {
    /// The name of the table and of its directory.
    pub name: &'static str,
    /// The rows in all its files.
    pub rows: u64,
    /// The size of all its files.
    pub bytes: u64,
    /// Its schema.
    pub columns: Vec<ColumnSummary>,
}

/// One column of a table.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub data_type: String,
}

/// One range of an export.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RangeSummary {
    /// The name of its files, without the extension.
    pub name: String,
    /// What happens to it: `write`, `replace`, `keep` or `remove`.
    pub action: &'static str,
    /// Its blocks.
    #[serde(flatten)]
    pub held: Held,
}

impl Summary {
    pub(super) fn new(
        plan: &Plan,
        manifest: &Manifest,
        tables: &[Projection],
        coverage: Coverage,
        foreign_files: Vec<String>,
        dry_run: bool,
    ) -> Self {
        let earlier_files = |job: &Job| {
            let old = job.old.map(|old| &plan.exported.ranges[old]);
            job.tables.iter().filter(|&&table| old.is_some_and(|old| old.has_file[table])).count()
        };
        let (mut written, mut replaced, mut kept, mut removed) = (0, 0, 0, 0);
        let mut file_ranges = Vec::new();
        for job in &plan.jobs {
            let earlier = earlier_files(job);
            let action = match (job.blocks.len(), job.tables.len(), earlier) {
                (0, _, 0) => continue,
                (0, ..) => "remove",
                (_, 0, _) => "keep",
                (.., 0) => "write",
                _ => "replace",
            };
            if job.blocks.is_empty() {
                removed += earlier;
            } else {
                written += job.tables.len() - earlier;
                replaced += earlier;
                kept += tables.len() - job.tables.len();
            }
            file_ranges.push(RangeSummary { name: job.name.clone(), action, held: plan.held(job) });
        }
        file_ranges.sort_by(|a, b| a.name.cmp(&b.name));

        let exported = Held::sum(file_ranges.iter().map(|range| &range.held));
        let deleted = plan.exported.ranges.iter().filter(|range| range.blocks.is_empty());
        let deleted = deleted.flat_map(|range| range.entry.held.ranges.iter());
        let given_up =
            deleted.flat_map(|heights| Vec::from_iter(exported.ranges.missing(heights).iter()));
        Self {
            dry_run,
            format: manifest.options.format,
            coverage,
            given_up: given_up.collect(),
            exported,
            tables: tables.iter().map(|table| TableSummary::new(table, manifest)).collect(),
            file_ranges,
            files_written: written as u64,
            files_replaced: replaced as u64,
            files_kept: kept as u64,
            files_removed: removed as u64,
            blocks_added: plan.changes.added.len() as u64,
            blocks_undone: plan.changes.undone,
            unknown_spent_outputs: manifest
                .ranges
                .iter()
                .map(|range| range.unknown_spent_outputs)
                .sum(),
            foreign_files,
        }
    }
}

impl TableSummary {
    fn new(table: &Projection, manifest: &Manifest) -> Self {
        let name = table.table().name();
        let files = || manifest.ranges.iter().map(|range| range.files[name]);
        let columns = table.columns().iter().map(|column| ColumnSummary {
            name: column.name().into(),
            data_type: column.type_name(table.dialect()),
        });
        Self {
            name,
            rows: files().map(|file| file.rows).sum(),
            bytes: files().map(|file| file.bytes).sum(),
            columns: columns.collect(),
        }
    }
}
