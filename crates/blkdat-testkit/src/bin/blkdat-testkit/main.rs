//! Writes blocks directories for tests and benchmarks.

mod crawl;
#[cfg(feature = "index")]
mod index;
mod large;
mod plain;
mod testdata;
mod trades;

use std::{env, error::Error, fs, iter, path::Path, process::ExitCode};

use blkdat_testkit::{Chain, Layout, Mix};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
usage: blkdat-testkit testdata OUT
           the repository's testdata: OUT/blocks, OUT/expected.json and OUT/crawl/sample.warc
       blkdat-testkit large OUT MEGABYTES SEED [TEMPLATE.blk...] [--shuffle-window BLOCKS]
           full blocks, whose transactions are shaped like the templates' if any are given
       blkdat-testkit tiny OUT BLOCKS
           coinbase-only blocks
       blkdat-testkit plain IN OUT
           a copy without obfuscation";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let done = match args[..] {
        ["testdata", out] => testdata::write(out.as_ref()),
        ["large", out, megabytes, seed, ref rest @ ..] => {
            large::write(out.as_ref(), megabytes, seed, rest)
        }
        ["tiny", out, blocks] => tiny(out.as_ref(), blocks),
        ["plain", source, out] => plain::copy(source.as_ref(), out.as_ref()),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    done.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn tiny(out: &Path, blocks: &str) -> Result {
    let blocks = number(blocks)?;
    create_empty(out)?;
    let mut chain = Chain::new(1).with_mix(Mix::Realistic);
    let genesis = chain.take_blocks();
    let mined = iter::repeat_with(|| {
        chain.mine_empty(1);
        chain.take_blocks()
    });
    let layout = Layout { shuffle_window: 1024, ..Layout::default() };
    layout.write(out, iter::once(genesis).chain(mined).flatten().take(blocks));
    write_expected(out, &chain)
}

fn number(text: &str) -> Result<usize> {
    let number = text.parse().ok().filter(|&number| number > 0);
    Ok(number.ok_or_else(|| format!("`{text}` is not a number above zero"))?)
}

/// Refuses to mix new files with old ones, which may be a node's.
fn create_empty(dir: &Path) -> Result {
    fs::create_dir_all(dir).map_err(|error| format!("{}: {error}", dir.display()))?;
    match fs::read_dir(dir)?.next() {
        Some(_) => Err(format!("{} is not empty", dir.display()).into()),
        None => Ok(()),
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn write_expected(dir: &Path, chain: &Chain) -> Result {
    Ok(fs::write(dir.join("expected.json"), chain.totals().to_json())?)
}
