//! The arguments of an export.

use blkdat::expand_home;
use blkdat_arrow::export::Export;
use pyo3::prelude::*;

use crate::failure::Result;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ExportRequest {
    out: String,
    tables: Option<Vec<String>>,
    columns: Option<Vec<String>>,
    format: String,
    dry_run: bool,
}

impl ExportRequest {
    pub fn into_export(self) -> Result<Export> {
        let export = Export::new(expand_home(&self.out)).format(self.format.parse()?);
        let mut export = export.dry_run(self.dry_run);
        if let Some(tables) = self.tables {
            let tables = tables.iter().map(|name| name.parse());
            export = export.tables(tables.collect::<Result<Vec<_>, _>>()?);
        }
        if let Some(columns) = self.columns {
            export = export.columns(columns);
        }
        Ok(export)
    }
}
