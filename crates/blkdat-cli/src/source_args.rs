//! The arguments of every command that reads blocks: the sources, and a flag for each option.

use std::path::{Path, PathBuf};

use anyhow::Context;
use blkdat::{Chain, Network, Options, require_outside};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, error::ErrorKind, value_parser,
};

use crate::store_args::StoreArgs;

pub const SOURCES: &str = "sources";

pub struct SourceArgs {
    sources: Vec<PathBuf>,
    options: Options,
    stores: StoreArgs,
}

impl SourceArgs {
    /// The options, reporting to this process's progress bar.
    pub fn options(&self) -> Options {
        if self.options.direct_buffer {
            crate::watch::explain_lost_maps();
        }
        self.options.clone().progress(crate::watch::progress()).store(self.stores.store())
    }

    /// The sources that were named, or else the node's default data directory.
    pub fn sources(&self) -> anyhow::Result<Vec<PathBuf>> {
        if !self.sources.is_empty() {
            return Ok(self.sources.clone());
        }
        let dir = blkdat::default_data_dir(self.options.network.unwrap_or(Network::Bitcoin));
        let dir = dir.context("no source is named, and there is no home directory to look in")?;
        anyhow::ensure!(
            dir.exists(),
            "no source is named, and the default data directory {} does not exist",
            dir.display()
        );
        Ok(vec![dir])
    }

    /// Refuses a value of the option `name` that would have the job write into its sources.
    pub fn require_outside(&self, name: &'static str, out: &Path) -> anyhow::Result<()> {
        Ok(require_outside(&*self.stores.store(), name, out, self.sources()?)?)
    }

    pub fn open(&self) -> anyhow::Result<Chain> {
        Ok(self.options().open(self.sources()?)?)
    }
}

/// The flag of an option that is set from text. One without a name for its value is a switch.
pub fn flag(name: &'static str, value_name: Option<&'static str>, help: &'static str) -> Arg {
    let flag = Arg::new(name).long(name.replace('_', "-")).help(help);
    match value_name {
        // So that -1 is a wrong value, not an unknown flag.
        Some(name) => flag.value_name(name).allow_negative_numbers(true),
        None => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL"),
    }
}

impl Args for SourceArgs {
    fn augment_args(command: Command) -> Command {
        let sources = Arg::new(SOURCES)
            .value_name("SOURCE")
            .num_args(0..)
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf))
            .help("A data directory, a directory of block files, a file, a glob or a URL (default: the node's data directory)");
        let flags = Options::SPECS.iter();
        let flags = flags.map(|spec| flag(spec.name, spec.value_name, spec.help));
        let flags = flags.map(|flag| flag.help_heading("Reading"));
        command.arg(sources).args(flags).arg(StoreArgs::flag())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SourceArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Options::new();
        for spec in Options::SPECS {
            if let Some(value) = matches.get_one::<String>(spec.name) {
                let invalid = |error| clap::Error::raw(ErrorKind::InvalidValue, error);
                options.set(spec.name, value).map_err(invalid)?;
            }
        }
        let sources = matches.get_many(SOURCES).into_iter().flatten().cloned().collect();
        Ok(Self { sources, options, stores: StoreArgs::new(matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|args| *self = args)
    }
}
