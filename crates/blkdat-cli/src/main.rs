//! The `blkdat` command.

fn main() -> std::process::ExitCode {
    blkdat_cli::run(std::env::args_os()).into()
}
