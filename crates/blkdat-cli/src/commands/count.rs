use crate::{
    print::{self, Report},
    source_args::SourceArgs,
    watch::with_bar,
};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let count = with_bar(|| anyhow::Ok(args.source.open()?.count()?))?;
    if args.json {
        return Ok(print::json(&count)?);
    }
    Ok(Report::default()
        .count("blocks", count.blocks)
        .count("transactions", count.transactions)
        .count("inputs", count.inputs)
        .count("outputs", count.outputs)
        .coverage(&count.coverage)
        .print()?)
}
