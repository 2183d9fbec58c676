//! Times whole processes side by side, checks their answers and judges the ratios.

mod measure;
mod page_cache;
mod report;
mod suite;
mod suites;
mod workshop;

use std::{env, error::Error, path::PathBuf, process::ExitCode};

use suite::Suite;
use workshop::Workshop;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
usage: benches/compare [SUITE...] [OPTION...]

Builds the programs, generates the chains that target/compare lacks, and runs the suites (by
default all). Exits with 1 if a target is missed or an answer is wrong.

  --chain DIR           the large chain: a regtest blocks directory with an expected.json
  --shuffled-chain DIR  the widely shuffled chain, likewise
  --huge-chain DIR      the 10 GB chain, likewise
  --template FILE       a plain block file whose transactions the generated chains imitate
  --runs N              timed runs of each contender (default 7)
  --blkdat PATH         use this blkdat binary instead of building one
  --peers PATH          use this peers binary instead of building one";

#[derive(Default)]
struct Options {
    suites: Vec<&'static Suite>,
    runs: usize,
    chain: Option<PathBuf>,
    shuffled_chain: Option<PathBuf>,
    huge_chain: Option<PathBuf>,
    template: Option<PathBuf>,
    blkdat: Option<PathBuf>,
    peers: Option<PathBuf>,
}

impl Options {
    fn parse(mut args: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self { runs: 7, ..Self::default() };
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or_else(|| format!("{arg} needs a value"));
            match arg.as_str() {
                "--chain" => options.chain = Some(value()?.into()),
                "--shuffled-chain" => options.shuffled_chain = Some(value()?.into()),
                "--huge-chain" => options.huge_chain = Some(value()?.into()),
                "--template" => options.template = Some(value()?.into()),
                "--blkdat" => options.blkdat = Some(value()?.into()),
                "--peers" => options.peers = Some(value()?.into()),
                "--runs" => {
                    let runs = value()?.parse().ok().filter(|&runs| runs > 0);
                    options.runs = runs.ok_or("--runs needs a number above zero")?;
                }
                name => {
                    let suite = suites::ALL.iter().find(|suite| suite.name == name);
                    options
                        .suites
                        .push(suite.ok_or_else(|| format!("no suite or option `{name}`"))?);
                }
            }
        }
        if options.suites.is_empty() {
            options.suites.extend(suites::ALL);
        }
        Ok(options)
    }
}

fn main() -> ExitCode {
    let names: Vec<_> = suites::ALL.iter().map(|suite| suite.name).collect();
    let usage = format!("{USAGE}\n\nSuites: {}", names.join(", "));
    if env::args().any(|arg| arg == "--help" || arg == "-h") {
        println!("{usage}");
        return ExitCode::SUCCESS;
    }
    match Options::parse(env::args().skip(1)).map(|options| compare(&options)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {error}\n\n{usage}");
            ExitCode::from(2)
        }
    }
}

fn compare(options: &Options) -> Result {
    let mut workshop = Workshop::new(options)?;
    let mut missed = 0;
    for suite in &options.suites {
        let results = measure::suite(suite, &mut workshop, options.runs)?;
        let report = report::table(&results);
        let cores = std::thread::available_parallelism()?;
        println!("## {}\n", suite.name);
        println!("Median of {} runs on {cores} cores.\n", options.runs);
        println!("{}", report.markdown);
        missed += report.missed;
    }
    if missed > 0 { Err(format!("targets missed: {missed}").into()) } else { Ok(()) }
}
