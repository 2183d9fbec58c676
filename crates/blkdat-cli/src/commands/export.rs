use std::{io, path::PathBuf};

use blkdat_analysis::AnalysisTable;
use blkdat_arrow::{
    Table,
    export::{Export, Summary},
    file::FileFormat,
};
use indicatif::{BinaryBytes, HumanCount};

use crate::{
    print::{self, Report},
    source_args::SourceArgs,
    values,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct Args {
    /// The directory to write or to bring up to date, or a new URL: DIR/<table>/*.parquet
    #[arg(long, value_name = "DIR", value_parser = values::path())]
    out: PathBuf,
    /// Of blocks, transactions, inputs, outputs and raw_blocks (default: the first four)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = table)]
    tables: Vec<Table>,
    /// Keep, in each table, those of these columns that it has (see `blkdat schema`)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = values::name)]
    columns: Vec<String>,
    /// The format of the files
    #[arg(long, value_name = "parquet|csv|jsonl", default_value_t)]
    #[arg(value_parser = values::parsed::<FileFormat>)]
    format: FileFormat,
    /// Show the schemas and the ranges, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut export = Export::new(&args.out).format(args.format).dry_run(args.dry_run);
    if !args.tables.is_empty() {
        export = export.tables(args.tables.iter().copied());
    }
    if !args.columns.is_empty() {
        export = export.columns(args.columns.iter().map(String::as_str));
    }
    export.validate()?;
    args.source.require_outside("out", &args.out)?;
    export.check_url(&args.source.options())?;
    let summary = with_bar(|| anyhow::Ok(export.run(&args.source.open()?)?))?;

    for table in &args.tables {
        if summary.tables.iter().all(|written| written.name != table.name()) {
            print::note(format_args!("{} has none of the columns, and is left out", table.name()));
        }
    }
    for file in &summary.foreign_files {
        print::note(format_args!("{file} is not part of the export, but a glob will read it"));
    }
    Ok(if args.json { print::json(&summary) } else { report(&summary) }?)
}

fn table(text: &str) -> Result<Table, String> {
    let name = text.trim();
    let is_analysis = name == "graph" || AnalysisTable::ALL.iter().any(|table| table.name == name);
    if !is_analysis {
        return values::parsed(name);
    }
    let command = if ["vertices", "edges"].contains(&name) { "graph" } else { name };
    Err(format!("that is no part of an export; `blkdat {command}` writes it"))
}

fn report(summary: &Summary) -> io::Result<()> {
    let mut report = Report::default();
    for table in &summary.tables {
        if summary.dry_run {
            let width = table.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
            for (index, column) in table.columns.iter().enumerate() {
                let label = if index == 0 { table.name } else { "" };
                report.line(label, format_args!("{:width$}  {}", column.name, column.data_type));
            }
        } else {
            let (rows, bytes) = (HumanCount(table.rows), BinaryBytes(table.bytes));
            report.line(table.name, format_args!("{rows} rows, {bytes}"));
        }
    }
    for range in summary.file_ranges.iter().filter(|_| summary.dry_run) {
        let blocks = HumanCount(range.held.blocks);
        report
            .line(range.action, format_args!("{}.{}, {blocks} blocks", range.name, summary.format));
    }

    let Summary { files_written, files_replaced, files_kept, files_removed, .. } = summary;
    let files = format!(
        "{files_written} written, {files_replaced} replaced, {files_kept} kept, {files_removed} removed"
    );
    report.line(if summary.dry_run { "files would be" } else { "files" }, files);
    if summary.blocks_undone > 0 {
        report.line("reorganised", format_args!("{} blocks", HumanCount(summary.blocks_undone)));
    }
    report.unknown_spent_outputs(summary.unknown_spent_outputs).coverage(&summary.coverage);
    if summary.exported.ranges != summary.coverage.ranges {
        report.line("export holds", &summary.exported.ranges);
    }
    if !summary.given_up.is_empty() {
        report.line("given up", format_args!("{}, whose files were deleted", summary.given_up));
    }
    report.print()
}
