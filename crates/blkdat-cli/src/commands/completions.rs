use clap::CommandFactory;
use clap_complete::Shell;

use crate::print;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // Given standard output, `generate` would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "blkdat", &mut script);
    Ok(print::text(String::from_utf8(script)?)?)
}
