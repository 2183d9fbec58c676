//! Paths and URLs as text.

use std::path::{Path, PathBuf, is_separator};

use glob::{MatchOptions, Pattern};

use crate::{Error, LocalStore, Network, Result, Store, StoreEntry, network::Family};

/// Replaces a leading `~` with the user's home directory.
pub fn expand_home(path: &str) -> String {
    match (path.strip_prefix('~'), dirs::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(is_separator) => {
            format!("{}{rest}", home.display())
        }
        _ => path.into(),
    }
}

/// The scheme of a URL, or `None` for a path. Hadoop's forms with one slash count as URLs.
pub fn url_scheme(path: &str) -> Option<&str> {
    let (scheme, _) = path.split_once(":/")?;
    // One letter is a Windows drive.
    (scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(scheme)
}

/// A user's path as an error may quote it. Of a URL that is only the scheme: the rest may hold a
/// credential until it is resolved.
pub fn quotable(path: &str) -> String {
    url_scheme(path).map_or(path.into(), |scheme| format!("{scheme}://..."))
}

/// [`Store::resolve`], with an error that is [`quotable`].
pub fn resolve(store: &dyn Store, path: &str) -> Result<String> {
    store.resolve(path).map_err(Error::io(quotable(path)))
}

/// The path that the option `name` gives, for a job that cannot use a [`Store`]. `~` is expanded and
/// a `file:` URL is read; any other URL is refused for `reason`.
///
/// ```
/// assert_eq!(blkdat::local_path("out", "graph", "")?.to_str(), Some("graph"));
/// assert!(blkdat::local_path("out", "s3://bucket/graph", "it must be local").is_err());
/// # Ok::<(), blkdat::Error>(())
/// ```
pub fn local_path(name: &'static str, path: impl AsRef<Path>, reason: &str) -> Result<PathBuf> {
    let Some(text) = path.as_ref().to_str() else { return Ok(path.as_ref().into()) };
    match url_scheme(text) {
        None => Ok(expand_home(text).into()),
        Some("file") => Ok(resolve(&LocalStore, text)?.into()),
        Some(_) => Err(Error::invalid(name, quotable(text), reason)),
    }
}

/// Where the node of a network keeps its data unless told otherwise.
pub fn default_data_dir(network: Network) -> Option<PathBuf> {
    let name = match network.params().family {
        Family::Bitcoin => "Bitcoin",
        Family::Namecoin => "Namecoin",
        Family::Litecoin => "Litecoin",
        Family::Dogecoin => "Dogecoin",
    };
    if cfg!(any(windows, target_os = "macos")) {
        // On Windows, nodes use the roaming directory if an older version made one there.
        let roaming = Some(dirs::data_dir()?.join(name)).filter(|dir| dir.exists());
        roaming.or_else(|| Some(dirs::data_local_dir()?.join(name)))
    } else {
        Some(dirs::home_dir()?.join(format!(".{}", name.to_lowercase())))
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(is_separator).next().unwrap_or(path)
}

/// The directory of a path, with its last separator.
pub(crate) fn parent(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

pub(crate) fn join(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches(is_separator))
}

/// What a resolved path with `*`, `?`, `[..]` or `**` matches in a store, sorted by path. Hidden
/// names match only a pattern that starts with their dot.
pub fn expand_glob(store: &dyn Store, pattern: &str) -> Result<Vec<StoreEntry>> {
    let Some(wildcard) = pattern.find(['*', '?', '[']) else { return Ok(Vec::new()) };
    let base = parent(&pattern[..wildcard]);
    let mut matches = Vec::from_iter(store.entry(base).map_err(Error::io(base))?);
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };

    for part in pattern[base.len()..].split(is_separator) {
        let recursive = part == "**";
        let part = Pattern::new(if recursive { "*" } else { part })
            .map_err(|error| Error::BadSource { path: pattern.into(), cause: error.msg.into() })?;
        let mut directories: Vec<_> = matches.drain(..).filter(|entry| entry.is_dir).collect();
        while let Some(directory) = directories.pop() {
            let entries = store.list(&directory.path).map_err(Error::io(&directory.path))?;
            let entries = entries.into_iter();
            let entries =
                entries.filter(|entry| part.matches_with(file_name(&entry.path), options));
            if recursive {
                directories.extend(entries.filter(|entry| entry.is_dir));
                matches.push(directory);
            } else {
                matches.extend(entries);
            }
        }
    }
    matches.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(matches)
}
