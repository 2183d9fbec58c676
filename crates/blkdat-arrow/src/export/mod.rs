//! Exports tables to a directory, and keeps it in step with a node.
//!
//! An export can be killed at any moment and run again. A run appends new blocks, replaces what a
//! reorganisation undid, and keeps what the source no longer has.
//!
//! ```
//! use blkdat_arrow::{Table, export::Export};
//!
//! # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");
//! # let folder = tempfile::tempdir()?;
//! # let chain = blkdat::Options::new().cache_dir(folder.path().into()).open([source])?;
//! # let out = folder.path().join("out");
//! let export = Export::new(out).tables([Table::Outputs]).columns(["address", "value"]);
//! assert_eq!(export.run(&chain)?.tables[0].rows, chain.count()?.outputs);
//! assert_eq!(export.run(&chain)?.files_written, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block_list;
mod changes;
mod destination;
mod directory;
mod error;
mod forks;
mod layout;
mod manifest;
mod remote;
mod state;
mod summary;
mod units;
mod write;

use std::path::PathBuf;

use blkdat::{Chain, Options};
use directory::Directory;
pub use error::ExportError;
use layout::Plan;
pub use manifest::Held;
use manifest::{Manifest, Settings};
use remote::Remote;
use state::{Exported, Source};
pub use summary::{ColumnSummary, RangeSummary, Summary, TableSummary};

use crate::{
    Dialect, Projection, Result, Table,
    file::{FileFormat, Place},
};

/// What to export, and where to.
#[derive(Debug, Clone)]
#[must_use]
pub struct Export {
    directory: PathBuf,
    tables: Vec<Table>,
    columns: Option<Vec<String>>,
    format: FileFormat,
    dry_run: bool,
}

impl Export {
    /// The tables that are exported unless others are chosen.
    pub const DEFAULT_TABLES: [Table; 4] =
        [Table::Blocks, Table::Transactions, Table::Inputs, Table::Outputs];

    /// The default tables and columns, as Parquet files under `directory/<table>/`.
    ///
    /// The directory may be a URL of the chain's store. An export there is written once, and cannot
    /// be resumed or brought up to date.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            tables: Self::DEFAULT_TABLES.into(),
            columns: None,
            format: FileFormat::default(),
            dry_run: false,
        }
    }

    /// Chooses the tables. They are all written in one pass over the source.
    pub fn tables(self, tables: impl IntoIterator<Item = Table>) -> Self {
        Self { tables: tables.into_iter().collect(), ..self }
    }

    /// Keeps, in each table, those of the named columns that it has.
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Chooses the format of the files.
    pub fn format(self, format: FileFormat) -> Self {
        Self { format, ..self }
    }

    /// Plans the export and writes nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Fails if the tables and columns do not fit together. This needs no source, which can take
    /// long to open.
    pub fn validate(&self) -> Result<()> {
        self.projections(Dialect::default()).map(drop)
    }

    /// Fails if the directory is a URL that the store cannot reach, or that is taken. Like
    /// [`validate`](Self::validate), this needs no source.
    pub fn check_url(&self, options: &Options) -> Result<()> {
        if let Place::Remote(url) = Place::of(&self.directory, options)? {
            let tables = self.projections(Dialect::default())?;
            Remote::new(&*options.store, &url, self.format).require_unused(&tables)?;
        }
        Ok(())
    }

    /// Brings the directory up to date with a chain.
    pub fn run(&self, chain: &Chain) -> Result<Summary> {
        let tables = self.projections(chain.into())?;
        let place = Place::of(&self.directory, chain.options())?;
        place.require_outside(chain, tables.iter().map(|table| table.table().name()))?;
        let directory = match place {
            Place::Local(path) => Directory::new(&path, self.format),
            Place::Remote(url) => return self.run_to_url(&url, chain, &tables),
        };
        let _lock = (!self.dry_run).then(|| directory.lock()).transpose()?;

        let settings = Settings::new(self.format, &tables, chain);
        let mut manifest = match directory.read_manifest()? {
            Some(manifest) => manifest.options.require_same(&settings).map(|()| manifest)?,
            None => Manifest::new(settings),
        };
        if !self.dry_run {
            directory.complete(&mut manifest)?;
        }
        let foreign_files = directory.foreign_files(&manifest)?;
        let exported = Exported::read(&directory, &manifest, &tables)?;
        let plan = Plan::new(exported, Source::new(chain), &tables, self.format)?;
        if !self.dry_run {
            directory.tidy()?;
            let written = write::run(&plan, &tables, &directory, &mut manifest);
            written.and(directory.tidy())?;
        }
        Ok(Summary::new(&plan, &manifest, &tables, chain.coverage(), foreign_files, self.dry_run))
    }

    fn run_to_url(&self, url: &str, chain: &Chain, tables: &[Projection]) -> Result<Summary> {
        let remote = Remote::new(&*chain.options().store, url, self.format);
        let foreign_files = remote.require_unused(tables)?;
        let mut manifest = Manifest::new(Settings::new(self.format, tables, chain));
        let plan = Plan::new(Exported::default(), Source::new(chain), tables, self.format)?;
        if !self.dry_run {
            let written = write::run(&plan, tables, &remote, &mut manifest);
            remote.conclude(written, &manifest)?;
        }
        Ok(Summary::new(&plan, &manifest, tables, chain.coverage(), foreign_files, self.dry_run))
    }

    fn projections(&self, dialect: Dialect) -> Result<Vec<Projection>> {
        let invalid = |name, value: &str, reason: String| {
            Err(blkdat::Error::invalid(name, value, reason).into())
        };
        if self.directory.is_empty() {
            return invalid("out", "", "the path is empty".into());
        }
        let tables =
            Vec::from_iter(Table::ALL.into_iter().filter(|table| self.tables.contains(table)));
        if tables.is_empty() {
            return invalid("tables", "", "name at least one".into());
        }
        let Some(columns) = &self.columns else {
            return tables.iter().map(|&table| Projection::new(table, None, dialect)).collect();
        };

        let names = |table: &Table| table.columns().iter().map(|column| column.name());
        let has = |table: &Table, name: &str| names(table).any(|known| known == name);
        if let Some(name) = columns.iter().find(|name| !tables.iter().any(|table| has(table, name)))
        {
            let nearest = blkdat::nearest_name(name, tables.iter().flat_map(names));
            return invalid(
                "columns",
                name,
                format!("no chosen table has it; the nearest is {nearest}"),
            );
        }
        let mut projections = Vec::new();
        for table in &tables {
            let kept: Vec<_> = columns.iter().filter(|name| has(table, name)).cloned().collect();
            // A table with none of the columns has nothing to write.
            if !kept.is_empty() {
                projections.push(Projection::new(*table, Some(&kept), dialect)?);
            }
        }
        if projections.is_empty() {
            invalid("columns", "", "name at least one".into())
        } else {
            Ok(projections)
        }
    }
}
