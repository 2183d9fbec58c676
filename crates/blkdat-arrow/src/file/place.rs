//! Tells a local path from a URL.

use std::path::{Path, PathBuf};

use blkdat::{Options, Result, resolve, url_scheme};

/// Where a result goes.
pub(crate) enum Place {
    Local(PathBuf),
    /// A URL without credentials, for the store of the options.
    Remote(String),
}

impl Place {
    /// A URL that the store does not know is an error, never a local directory named `s3:`.
    pub fn of(path: &Path, options: &Options) -> Result<Self> {
        let Some(url) = path.to_str().filter(|text| url_scheme(text).is_some()) else {
            return Ok(Self::Local(path.into()));
        };
        let resolved = resolve(&*options.store, url)?;
        Ok(match url_scheme(&resolved) {
            Some(_) => Self::Remote(resolved),
            None => Self::Local(resolved.into()),
        })
    }
}
