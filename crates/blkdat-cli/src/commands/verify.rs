use blkdat_analysis::{Verification, verify};
use indicatif::HumanCount;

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
    let survey = || anyhow::Ok(args.source.options().survey(args.source.sources()?)?);
    let verification = with_bar(|| anyhow::Ok(verify(&survey()?)?))?;
    let printed =
        if args.json { print::json(&verification) } else { report(&verification).print() };
    // A closed pipe must not turn faults into success.
    match verification.faults.len() {
        0 => Ok(printed?),
        1 => anyhow::bail!("found 1 fault"),
        count => anyhow::bail!("found {} faults", HumanCount(count as u64)),
    }
}

fn report(verification: &Verification) -> Report {
    let mut report = Report::default();
    report.count("blocks", verification.blocks).coverage(&verification.coverage);
    for (check, tally) in &verification.checks {
        let failed = match tally.failed {
            0 => String::new(),
            failed => format!(", {} FAILED", HumanCount(failed)),
        };
        report.line(check.label(), format_args!("{} passed{failed}", HumanCount(tally.passed)));
        for (reason, &blocks) in &tally.unchecked {
            report.line("", format_args!("{} not checked: {reason}", HumanCount(blocks)));
        }
    }
    if verification.ok {
        report.line("faults", "none");
    }
    for fault in &verification.faults {
        report.line("fault", fault);
    }
    report
}
