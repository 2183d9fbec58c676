//! Reads a table, drops its batches, and prints the number of rows.
//!
//! `read-table CHAIN TABLE [COLUMNS] [OPTION=VALUE...]`, with commas between the columns.

use std::{env, error::Error, process::ExitCode};

use blkdat::Options;
use blkdat_arrow::Projection;

const USAGE: &str = "usage: read-table CHAIN TABLE [COLUMNS] [OPTION=VALUE...]";

fn main() -> ExitCode {
    match count_rows(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(rows) => {
            println!("{rows}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn count_rows(args: &[String]) -> Result<usize, Box<dyn Error>> {
    let [source, table, rest @ ..] = args else { return Err(USAGE.into()) };
    let (mut options, mut columns) = (Options::new(), None::<Vec<String>>);
    for arg in rest {
        match arg.split_once('=') {
            Some((name, value)) => options.set(name, value)?,
            None => columns = Some(arg.split_terminator(',').map(String::from).collect()),
        }
    }
    let chain = options.open([source])?;
    let reader = Projection::new(table.parse()?, columns.as_deref(), &chain)?.read(&chain)?;
    reader.map(|batch| Ok(batch?.num_rows())).sum()
}
