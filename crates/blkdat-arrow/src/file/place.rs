//! Tells a local path from a URL.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use blkdat::{Chain, Options, Result, real_path, require_outside, resolve, url_scheme};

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

    /// Fails if this directory, or one of its `folders`, is inside the chain's source. A folder can
    /// also be where the files of a glob lie: a node's directory is called `blocks`, like a table.
    pub fn require_outside<'a>(
        &self,
        chain: &Chain,
        folders: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let (store, sources) = (&*chain.options().store, chain.sources());
        let parents: HashSet<_> =
            chain.files().filter_map(|file| Path::new(file).parent()).collect();
        let parents: HashSet<_> = parents.into_iter().map(real_path).collect();

        require_outside(store, "out", self.join(""), sources)?;
        for folder in folders.map(|name| self.join(name)) {
            require_outside(store, "out", &folder, sources)?;
            require_outside(store, "out", &folder, parents.get(&real_path(&folder)))?;
        }
        Ok(())
    }

    fn join(&self, name: &str) -> PathBuf {
        match self {
            Self::Local(path) => path.join(name),
            Self::Remote(url) => format!("{}/{name}", url.trim_end_matches('/')).into(),
        }
    }
}
