//! The arguments and the summary of every command that writes one table of a chain to a file.

use std::path::PathBuf;

use blkdat::{Chain, Coverage, require_outside};
use blkdat_analysis::{AnalysisReader, Moment, Totals};
use blkdat_arrow::file::{FileFormat, write_file};
use serde::Serialize;

use crate::{
    print::{self, Report},
    source_args::SourceArgs,
    values,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct TableArgs {
    /// The file to write: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    out: PathBuf,
    /// Write only these columns
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = values::name)]
    columns: Vec<String>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

/// What was written.
#[derive(Serialize)]
pub struct Summary {
    pub rows: u64,
    #[serde(flatten)]
    totals: Totals,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cutoffs: Vec<Moment>,
    #[serde(flatten)]
    coverage: Coverage,
}

impl TableArgs {
    pub fn columns(&self) -> Option<&[String]> {
        (!self.columns.is_empty()).then_some(&self.columns)
    }

    /// Refuses to write over another file that the job reads.
    pub fn require_apart_from(&self, input: Option<&PathBuf>) -> blkdat::Result<()> {
        require_outside(&*self.source.options().store, "out", &self.out, input)
    }

    /// Opens the source, has `job` [`write`](Self::write) a table of it, and prints the summary.
    pub fn run(&self, job: impl FnOnce(&Chain) -> anyhow::Result<Summary>) -> anyhow::Result<()> {
        FileFormat::from_path(&self.out)?;
        self.source.require_outside("out", &self.out)?;
        let summary = with_bar(|| job(&self.source.open()?))?;
        Ok(if self.json { print::json(&summary) } else { summary.report().print() }?)
    }

    pub fn write(
        &self,
        mut reader: AnalysisReader,
        chain: &Chain,
    ) -> blkdat_analysis::Result<Summary> {
        let rows = write_file(&self.out, &mut reader, chain.options())?;
        Ok(Summary {
            rows,
            totals: reader.totals(),
            cutoffs: Vec::new(),
            coverage: chain.coverage(),
        })
    }
}

impl Summary {
    fn report(&self) -> Report {
        let mut report = Report::default();
        report.count("rows", self.rows);
        if let Some((utxos, value)) = self.totals.utxos.zip(self.totals.utxo_value) {
            report.count("unspent outputs", utxos as u64).line("their satoshis", value);
        }
        report.unknown_spent_outputs(self.totals.unknown_spent_outputs.unwrap_or(0));
        let name = |moment: &Moment| match &moment.date {
            Some(date) => format!("height {} (the end of {date}, UTC)", moment.height),
            None => format!("height {}", moment.height),
        };
        match &self.cutoffs[..] {
            [] => &mut report,
            [only] => report.line("cut-off", name(only)),
            all @ [first, .., last] => report.line(
                "cut-offs",
                format_args!("{}, from {} to {}", all.len(), name(first), name(last)),
            ),
        }
        .coverage(&self.coverage);
        report
    }
}
