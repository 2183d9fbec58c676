//! The `blkdat` command as a library, so that the Python package can offer it too.

mod account_args;
mod commands;
mod exit;
mod print;
mod source_args;
mod store_args;
mod watch;

use std::ffi::OsString;

use clap::Parser;

/// Reads a Bitcoin node's block files, exactly and fast.
#[derive(Parser)]
#[command(name = "blkdat", bin_name = "blkdat", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs a command line, program name first, and returns its exit code: 0 for success, 1 for a
/// problem with the data or a service, 2 for wrong usage.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(cli) => exit::report(cli.command.run()),
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            usage.print().ok();
            usage.exit_code() as u8
        }
    }
}
