//! The `blkdat` command as a library, so that the Python package can offer it too.

mod account_args;
mod commands;
mod exit;
mod print;
mod source_args;
mod store_args;
mod table_args;
mod values;
mod watch;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Reads a Bitcoin node's block files, exactly and fast.
#[derive(Parser)]
#[command(name = "blkdat", bin_name = "blkdat", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs a command line, program name first, and returns its exit code: 0 for success, 1 for a
/// problem with the data or a service, 2 for wrong usage, 130 after Ctrl-C.
///
/// ```
/// assert_eq!(blkdat_cli::run(["blkdat", "schema", "blocks"].map(Into::into)), 0);
/// assert_eq!(blkdat_cli::run(["blkdat", "schema", "bricks"].map(Into::into)), 2);
/// ```
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match parse(args) {
        Ok(cli) => exit::report(cli.command.run()),
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            usage.print().ok();
            usage.exit_code() as u8
        }
    }
}

/// As `Cli::try_parse_from`, which would give errors in options the usage of the whole program.
fn parse(args: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    let mut program = Cli::command();
    let matches = program.try_get_matches_from_mut(args)?;
    Cli::from_arg_matches(&matches).map_err(|error| {
        let (mut command, mut matches) = (&mut program, &matches);
        while let Some((name, inner)) = matches.subcommand() {
            command = command.find_subcommand_mut(name).expect("it has just been matched");
            matches = inner;
        }
        error.format(command)
    })
}
