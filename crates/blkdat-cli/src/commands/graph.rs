use std::path::{Path, PathBuf};

use blkdat::require_outside;
use blkdat_analysis::{Graph, GraphTool};
use blkdat_arrow::file::FileFormat;

use crate::{
    account_args::read_addresses,
    print::{self, Report},
    source_args::SourceArgs,
    values,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct Args {
    /// The directory for the files of vertices and edges
    #[arg(long, value_name = "DIR", value_parser = values::path())]
    out: PathBuf,
    /// Name the columns as this program expects them
    #[arg(long = "for", value_name = "graphframes|neo4j|gephi", default_value_t)]
    tool: GraphTool,
    /// The format of the files (default: parquet, or csv for Neo4j and Gephi)
    #[arg(long, value_name = "parquet|csv|jsonl", value_parser = values::parsed::<FileFormat>)]
    format: Option<FileFormat>,
    /// Give each transaction edges of its own
    #[arg(long)]
    per_transaction: bool,
    /// Only the edges from or to the addresses in this text or CSV file
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    addresses: Option<PathBuf>,
    /// A transaction with more pairs of a sender and a receiver becomes a vertex
    #[arg(long, value_name = "N", default_value_t = Graph::MAX_PAIRS)]
    max_pairs: usize,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.require_outside(&Graph::directory(&args.out)?)?;
    let summary = with_bar(|| {
        let chain = args.source.open()?;
        let graph = Graph::new()
            .per_transaction(args.per_transaction)
            .addresses(read_addresses(args.addresses.as_deref(), &chain)?)
            .max_pairs(args.max_pairs);
        anyhow::Ok(graph.write(&chain, &args.out, args.tool, args.format)?)
    })?;
    if summary.edges == 0 && args.addresses.is_some() {
        print::note(
            "no edges for these addresses; coins paid to a bare public key belong to a vertex of their own",
        );
    }
    if args.json {
        return Ok(print::json(&summary)?);
    }
    let mut report = Report::default();
    report.count("vertices", summary.vertices).count("edges", summary.edges);
    report.unknown_spent_outputs(summary.unknown_spent_outputs);
    Ok(report.coverage(&summary.coverage).print()?)
}

impl Args {
    fn require_outside(&self, out: &Path) -> anyhow::Result<()> {
        self.source.require_outside("out", out)?;
        let store = self.source.options().store;
        for name in Graph::file_names(self.tool, self.format) {
            require_outside(&*store, "out", out.join(name), &self.addresses)?;
        }
        Ok(())
    }
}
