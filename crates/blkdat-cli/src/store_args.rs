//! `--store-option`, and the store that URLs go through.

use std::sync::Arc;

use blkdat::{Progress, Store};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, error::ErrorKind};

const FLAG: &str = "store-option";

pub struct StoreArgs {
    #[cfg(feature = "remote")]
    remote: blkdat_remote::RemoteStore,
}

impl StoreArgs {
    /// A build without remote stores takes the flag too, so that its error is about the URL.
    pub fn flag() -> Arg {
        Arg::new(FLAG)
            .long(FLAG)
            .value_name("KEY=VALUE")
            .action(ArgAction::Append)
            .hide(cfg!(not(feature = "remote")))
            .help_heading("Reading")
            .help(
                "A setting for URLs, such as region=eu-west-1 or skip_signature=true; may be \
                 repeated. Other users can see arguments, so keep credentials in the environment",
            )
    }

    #[cfg_attr(not(feature = "remote"), expect(unused_variables))]
    pub fn new(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let invalid = |message: String| clap::Error::raw(ErrorKind::InvalidValue, message);
        let texts = matches.get_many::<String>(FLAG).into_iter().flatten();
        let settings: Option<Vec<_>> = texts.map(|text| text.split_once('=')).collect();
        // clap's own message would quote the value, which may be a credential.
        let settings = settings.ok_or_else(|| invalid(format!("--{FLAG} takes KEY=VALUE")))?;
        Ok(Self {
            #[cfg(feature = "remote")]
            remote: blkdat_remote::RemoteStore::new(settings)
                .map_err(|error| invalid(error.to_string()))?,
        })
    }

    pub fn store(&self) -> Arc<dyn Store> {
        self.store_for(crate::watch::progress())
    }

    /// A store that stops waiting for servers when `progress` is cancelled.
    #[cfg_attr(not(feature = "remote"), expect(unused_variables))]
    pub fn store_for(&self, progress: Progress) -> Arc<dyn Store> {
        #[cfg(feature = "remote")]
        return Arc::new(self.remote.clone().progress(progress));
        #[cfg(not(feature = "remote"))]
        Arc::new(blkdat::LocalStore)
    }
}

impl Args for StoreArgs {
    fn augment_args(command: Command) -> Command {
        command.arg(Self::flag())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for StoreArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Self::new(matches)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::new(matches).map(|args| *self = args)
    }
}
