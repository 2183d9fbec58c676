//! A report as files in a directory.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufReader, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{RecordBatch, RecordBatchIterator};
use blkdat::Options;
use blkdat_arrow::file::write_file;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::{
    FORMAT, Findings, VERSION,
    account::Axis,
    page,
    tables::{self, json_rows},
};
use crate::{Error, Result};

/// It marks the other files as a report's, so it is the first to appear.
const MANIFEST: &str = "report.json";
const PAGE: &str = "index.html";
const ADDRESSES: [&str; 2] = ["addresses.parquet", "addresses.jsonl"];
const GROUPS: [&str; 2] = ["countries.parquet", "languages.parquet"];
const FLOWS: &str = "flows.parquet";
const FILES: [&str; 7] = [MANIFEST, ADDRESSES[0], ADDRESSES[1], GROUPS[0], GROUPS[1], FLOWS, PAGE];

const BATCH_ROWS: usize = 16_384;

#[derive(Deserialize)]
struct Manifest {
    format: String,
    version: u64,
}

/// Where a report goes. Dropped unfilled, it leaves nothing behind.
pub(super) struct Directory {
    unfinished: TempDir,
    // Dropped after `unfinished`, which is inside it.
    place: Place,
}

struct Place {
    path: PathBuf,
    is_new: bool,
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.is_new {
            // It fails, as it should, once there is a file.
            fs::remove_dir(&self.path).ok();
        }
    }
}

impl Directory {
    /// Fails now, not after hours of reading, if the report could not be put there.
    pub fn claim(path: &Path) -> Result<Self> {
        let path = blkdat::local_path("out", path, "a report goes to a local path")?;
        require_own(&path)?;
        let place = Place { is_new: !path.exists(), path };
        let unfinished = fs::create_dir_all(&place.path)
            .and_then(|()| tempfile::Builder::new().prefix(".blkdat-").tempdir_in(&place.path));
        Ok(Self { unfinished: unfinished.map_err(blkdat::Error::io(place.path.display()))?, place })
    }

    pub fn path(&self) -> &Path {
        &self.place.path
    }

    pub fn fill(self, findings: &Findings, options: &Options) -> Result<()> {
        let summary = &findings.summary;
        let metadata = HashMap::from([
            ("blkdat.atlas.report.version".to_owned(), VERSION.to_string()),
            ("network".into(), summary.network.clone()),
            ("height".into(), summary.height.to_string()),
            ("block_hash".into(), summary.block_hash.to_string()),
        ]);
        let table = |name: &str,
                     first: RecordBatch,
                     rest: &mut dyn Iterator<Item = RecordBatch>| {
            let schema = Arc::new(first.schema().as_ref().clone().with_metadata(metadata.clone()));
            let batches = [first].into_iter().chain(rest);
            let batches = batches.map(|batch| batch.with_schema(schema.clone()));
            let reader = RecordBatchIterator::new(batches, schema.clone());
            let written = write_file(self.unfinished.path().join(name), reader, options);
            written.map_err(|error| match error.into() {
                // The unfinished file is gone by the time that anybody reads of it.
                Error::Source(blkdat::Error::Io { cause, .. }) => {
                    blkdat::Error::io(self.path().join(name).display())(cause).into()
                }
                error => error,
            })
        };

        for name in ADDRESSES {
            let mut batches = findings.accounts.chunks(BATCH_ROWS).map(tables::addresses);
            table(name, batches.next().unwrap_or_else(|| tables::addresses(&[])), &mut batches)?;
        }
        let mut manifest = json!({
            "format": FORMAT,
            "version": VERSION,
            "summary": summary,
            "world": findings.world_row(),
        });
        let [countries, languages] = Axis::ALL.map(|axis| findings.group_table(axis));
        for (key, name, batch) in [
            ("countries", GROUPS[0], countries),
            ("languages", GROUPS[1], languages),
            ("flows", FLOWS, tables::flows(&findings.flows)),
        ] {
            manifest[key] = json_rows(&batch).into();
            table(name, batch, &mut [].into_iter())?;
        }
        self.write(MANIFEST, &format!("{manifest:#}\n"))?;
        self.write(PAGE, &page::render(findings, manifest)?)?;

        options.progress.check()?;
        require_own(&self.place.path)?;
        for name in FILES {
            let path = self.place.path.join(name);
            let moved = fs::rename(self.unfinished.path().join(name), &path);
            moved.map_err(blkdat::Error::io(path.display()))?;
        }
        Ok(())
    }

    fn write(&self, name: &str, text: &str) -> blkdat::Result<()> {
        let write = || -> io::Result<()> {
            let mut file = File::create_new(self.unfinished.path().join(name))?;
            file.write_all(text.as_bytes())?;
            file.sync_all()
        };
        write().map_err(blkdat::Error::io(self.place.path.join(name).display()))
    }
}

/// Fails if a report would replace anything but an earlier one of its own kind.
fn require_own(directory: &Path) -> Result<()> {
    let manifest = File::open(directory.join(MANIFEST)).map(BufReader::new).ok();
    let manifest = manifest.and_then(|file| serde_json::from_reader::<_, Manifest>(file).ok());
    let version = manifest.filter(|found| found.format == FORMAT).map(|found| found.version);
    for path in FILES.map(|name| directory.join(name)) {
        let Ok(found) = path.symlink_metadata() else { continue };
        let cause = match version {
            _ if found.is_dir() => "it is a directory",
            None => "it is not part of an earlier report",
            Some(version) if version > VERSION => "a newer blkdat wrote it",
            Some(_) => continue,
        };
        return Err(Error::InTheWay { file: path.display().to_string(), cause });
    }
    Ok(())
}
