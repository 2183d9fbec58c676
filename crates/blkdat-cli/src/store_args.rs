//! `--store-option`, and the store that URLs go through.

use std::sync::Arc;

use blkdat::Store;
use clap::{Arg, ArgAction, ArgMatches, error::ErrorKind};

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
        #[cfg(feature = "remote")]
        return Arc::new(self.remote.clone().progress(crate::watch::progress()));
        #[cfg(not(feature = "remote"))]
        Arc::new(blkdat::LocalStore)
    }
}
