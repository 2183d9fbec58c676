//! Keeps what a job writes out of what it reads.

use std::path::{self, Component, Path, PathBuf};

use super::{resolve, url_scheme};
use crate::{Error, Result, Store};

/// Fails if `out`, the value of the option `name`, is one of the sources or lies inside one,
/// whatever links and dots lead there. Nothing is opened, and `out` need not exist.
///
/// ```
/// use blkdat::{LocalStore, require_outside};
///
/// assert!(require_outside(&LocalStore, "out", "node/../balances.csv", ["node"]).is_ok());
/// assert!(require_outside(&LocalStore, "out", "node/balances.csv", ["node"]).is_err());
/// ```
pub fn require_outside(
    store: &dyn Store,
    name: &'static str,
    out: impl AsRef<Path>,
    sources: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let out = match as_url(out.as_ref()) {
        Some(url) => resolve(store, url)?.into(),
        None => out.as_ref().to_owned(),
    };
    let real = real_path(&out);
    for source in sources {
        let source = match source.as_ref().to_str().map(|text| store.resolve(text)) {
            Some(Ok(resolved)) => resolved.into(),
            // It is reported when it is opened.
            Some(Err(_)) => continue,
            None => source.as_ref().to_owned(),
        };
        // A node's blocks directory is often a link to another disk.
        let places = [real_path(&source), real_path(&source.join("blocks"))];
        let Some(place) = places.iter().find(|place| real.starts_with(place)) else { continue };
        let reason = match place.is_file() {
            true => "it is one of the files to read".into(),
            false => {
                format!("it is inside the source {}, which is only ever read", place.display())
            }
        };
        return Err(Error::invalid(name, out.display(), reason));
    }
    Ok(())
}

/// A path without links and dots, although its end may not exist yet. A URL stays as it is.
pub fn real_path(path: &Path) -> PathBuf {
    let (None, Ok(absolute)) = (as_url(path), path::absolute(path)) else { return path.into() };
    let mut real = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

fn as_url(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| url_scheme(text).is_some())
}
