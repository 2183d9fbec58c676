//! `blkdat export`. Its rows are compared with those of the table readers on an untouched source.

mod kills;
mod refusals;
mod reruns;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

use blkdat::Options;
use blkdat_arrow::{
    Projection, Table,
    export::Export,
    file::{FileFormat, write_stream},
};
use blkdat_testkit::{BlocksDir, Chain, Layout, MinedBlock, testdata};
use parquet::{arrow::arrow_reader::ParquetRecordBatchReaderBuilder, file::statistics::Statistics};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Ranges of about twenty blocks of the sample chains.
const SMALL_RANGES: [&str; 2] = ["--split-size", "4K"];

/// A place for sources, and one export directory.
struct Scene {
    folder: TempDir,
    format: FileFormat,
}

impl Scene {
    fn new(format: FileFormat) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), format }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn source<'a>(&self, blocks: impl IntoIterator<Item = &'a MinedBlock>) -> BlocksDir {
        self.source_as(Layout { max_file_size: 20_000, ..Layout::default() }, blocks)
    }

    fn source_as<'a>(
        &self,
        layout: Layout,
        blocks: impl IntoIterator<Item = &'a MinedBlock>,
    ) -> BlocksDir {
        layout.write(tempfile::tempdir_in(self.folder.path()).unwrap().keep(), blocks)
    }

    fn command(&self, source: &Path, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
        command.arg("export").arg(source).args(flags).arg("--cache-dir").arg(self.path("cache"));
        let defaults =
            [["--out", self.path("out").to_str().unwrap()], ["--format", self.format.name()]]
                .map(|flag| flag.map(String::from));
        command.args(defaults.iter().filter(|[name, _]| !flags.contains(&name.as_str())).flatten());
        command
    }

    /// Runs an export that succeeds, and gives its summary.
    fn export(&self, source: &Path, flags: &[&str]) -> Value {
        let output = self.command(source, flags).arg("--json").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The files of a table that a glob finds, in the order of their names.
    fn files(&self, table: Table) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("out").join(table.name())).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().unwrap() == self.format.name());
        files.sort();
        files
    }

    /// Parquet's rows are given as JSON Lines.
    fn rows(&self, table: Table) -> Vec<String> {
        let rows_of = |file: PathBuf| match self.format {
            FileFormat::Parquet => {
                let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(file).unwrap());
                self.lines_of(reader.unwrap().build().unwrap())
            }
            _ => self.lines(&fs::read_to_string(file).unwrap()),
        };
        self.files(table).into_iter().flat_map(rows_of).collect()
    }

    fn lines(&self, text: &str) -> Vec<String> {
        text.lines().skip(usize::from(self.format == FileFormat::Csv)).map(String::from).collect()
    }

    fn lines_of(&self, reader: impl arrow_array::RecordBatchReader) -> Vec<String> {
        let format = if self.format == FileFormat::Csv { self.format } else { FileFormat::Jsonl };
        let mut text = Vec::new();
        write_stream(&mut text, "text", format, reader, &Options::new()).unwrap();
        self.lines(str::from_utf8(&text).unwrap())
    }

    fn expected(&self, source: &Path, options: &Options, table: Table) -> Vec<String> {
        let chain = options.clone().cache_dir(self.path("cache")).open([source]).unwrap();
        self.lines_of(Projection::new(table, None, &chain).unwrap().read(&chain).unwrap())
    }

    #[track_caller]
    fn assert_holds_source(&self, source: &Path, options: &Options) {
        for table in Export::DEFAULT_TABLES {
            let (found, expected) = (self.rows(table), self.expected(source, options, table));
            let difference =
                found.iter().zip(&expected).find(|(found, expected)| found != expected);
            assert_eq!(difference, None, "in {}", table.name());
            assert_eq!(found.len(), expected.len(), "rows of {}", table.name());
        }
    }

    #[track_caller]
    fn assert_holds(&self, blocks: &[MinedBlock]) {
        self.assert_holds_source(self.source(blocks).path(), &Options::new());
    }

    /// Every file under the export directory, with its contents and time.
    fn snapshot(&self) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
        let (mut files, mut directories) = (BTreeMap::new(), vec![self.path("out")]);
        while let Some(directory) = directories.pop() {
            for entry in fs::read_dir(directory).into_iter().flatten() {
                let path = entry.unwrap().path();
                match fs::read(&path) {
                    Ok(contents) => {
                        let time = path.metadata().unwrap().modified().unwrap();
                        files.insert(path, (contents, time));
                    }
                    Err(_) => directories.push(path),
                }
            }
        }
        files
    }
}

/// Deletes the files before the one that holds a block, as a pruning node does.
fn prune_below(source: &BlocksDir, block: &MinedBlock) {
    let kept = source.record(block).block.file;
    for record in source.records().iter().filter(|record| record.block.file < kept) {
        for location in [&record.block].into_iter().chain(&record.undo) {
            fs::remove_file(&location.path).ok();
        }
    }
}

fn grow(chain: &mut Chain, blocks: usize) -> Vec<MinedBlock> {
    (0..blocks).map(|_| chain.mine_spends(3).clone()).collect()
}

fn file_counts(summary: &Value) -> [u64; 4] {
    ["written", "replaced", "kept", "removed"]
        .map(|what| summary[format!("files_{what}")].as_u64().unwrap())
}

#[test]
fn every_format_holds_the_rows_of_the_tables() {
    let chain = Chain::sample(1, 70);
    for format in FileFormat::ALL {
        let scene = Scene::new(format);
        let summary = scene.export(scene.source(chain.blocks()).path(), &SMALL_RANGES);
        scene.assert_holds(chain.blocks());

        let totals = chain.totals();
        let rows: Vec<_> = (0..4).map(|table| summary["tables"][table]["rows"].clone()).collect();
        assert_eq!(rows, [totals.blocks, totals.transactions, totals.inputs, totals.outputs]);
        assert_eq!(summary["exported"]["ranges"], json!([[0, 70]]));
        let files = scene.files(Table::Outputs).len();
        assert!(files > 2);
        assert_eq!(fs::read_dir(scene.path("out/outputs")).unwrap().count(), files);
        assert_eq!(file_counts(&summary), [4 * files as u64, 0, 0, 0]);
    }
}

#[test]
fn names_and_statistics_give_the_heights_of_a_file() {
    let scene = Scene::new(FileFormat::Parquet);
    scene.export(scene.source(Chain::sample(2, 60).blocks()).path(), &SMALL_RANGES);
    let mut next = 0;
    for file in scene.files(Table::Inputs) {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(&file).unwrap()).unwrap();
        let heights = reader.metadata().row_group(0).column(0).statistics();
        let Some(Statistics::Int32(heights)) = heights else { panic!("no statistics") };
        let (first, last) = (*heights.min_opt().unwrap(), *heights.max_opt().unwrap());
        assert_eq!(file.file_name().unwrap(), &*format!("{first:010}-{last:010}.parquet"));
        assert_eq!(std::mem::replace(&mut next, last + 1), first);
    }
    assert_eq!(next, 61);
}

#[test]
fn each_table_keeps_the_named_columns_that_it_has() {
    let scene = Scene::new(FileFormat::Csv);
    scene.export(&testdata(), &["--columns", "value,fees,output_index"]);
    let header = |table| {
        let text = fs::read_to_string(scene.files(table).first()?).unwrap();
        text.lines().next().map(String::from)
    };
    let headers = Export::DEFAULT_TABLES.map(header);
    let expected = [Some("fees"), None, Some("value"), Some("value,output_index")];
    assert_eq!(headers.each_ref().map(Option::as_deref), expected);
}

#[test]
fn a_dry_run_shows_schemas_and_ranges_and_writes_nothing() {
    let (scene, mut chain) = (Scene::new(FileFormat::Parquet), Chain::sample(3, 10));
    let mut source = scene.source(chain.blocks());
    let printed = scene.command(source.path(), &["--dry-run"]).output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains("script_pubkey") && printed.contains("0000000000-0000000010.parquet"));
    assert!(!scene.path("out").exists());

    scene.export(source.path(), &[]);
    source.append(grow(&mut chain, 2));
    let before = scene.snapshot();
    let planned = scene.export(source.path(), &["--dry-run"]);
    assert_eq!(scene.snapshot(), before);
    assert_eq!(planned["file_ranges"][0]["action"], "replace");
    assert_eq!(planned["file_ranges"], scene.export(source.path(), &[])["file_ranges"]);
}

/// The fixture is never written again: it stands for the directories that users have.
#[test]
fn an_export_of_format_version_1_is_continued() {
    let scene = Scene::new(FileFormat::Csv);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/export/version-1");
    for directory in ["", "blocks", "_blkdat"] {
        fs::create_dir(scene.path("out").join(directory)).unwrap();
        let files = fs::read_dir(fixture.join(directory)).unwrap().map(Result::unwrap);
        for file in files.filter(|file| file.path().is_file()) {
            fs::copy(file.path(), scene.path("out").join(directory).join(file.file_name()))
                .unwrap();
        }
    }
    let flags = ["--tables", "blocks", "--columns", "height,block_hash,fees"];
    let (summary, clean) = (scene.export(&testdata(), &flags), Scene::new(FileFormat::Csv));
    let blocks = clean.export(&testdata(), &flags)["blocks_added"].as_u64().unwrap();
    assert_eq!(summary["blocks_added"], blocks - 5);
    assert_eq!(scene.rows(Table::Blocks), clean.rows(Table::Blocks));
}
