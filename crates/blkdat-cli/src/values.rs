//! Parsers for the values of flags.

use std::{path::PathBuf, str::FromStr};

use blkdat::{Options, expand_home};
use blkdat_analysis::{Cutoff, Error};
use clap::builder::{PathBufValueParser, TypedValueParser};

/// A path with `~` expanded, as that of a source is. A shell leaves the one in `--out=~/x` alone.
pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    let expand = |path: PathBuf| path.to_str().map(expand_home).map_or(path, PathBuf::from);
    PathBufValueParser::new().map(expand)
}

/// One name of a list.
pub fn name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a name is missing"),
        name => Ok(name.into()),
    }
}

/// The end of a day.
pub fn date(text: &str) -> Result<Cutoff, String> {
    Cutoff::date(text).map_err(reason)
}

/// A value that a library parses, with the [`reason`] as its error.
pub fn parsed<T: FromStr<Err: Into<Error>>>(text: &str) -> Result<T, String> {
    text.parse().map_err(reason::<T::Err>)
}

/// An error without the option and the value, which clap has already named.
pub fn reason<E: Into<Error>>(error: E) -> String {
    match error.into() {
        Error::Chain(blkdat::Error::InvalidOption { reason, .. }) => reason,
        other => other.to_string(),
    }
}

/// The options of a command that takes only some of them.
pub fn options(given: &[(&str, &Option<String>)]) -> blkdat::Result<Options> {
    let mut options = Options::new();
    for (name, value) in given {
        value.iter().try_for_each(|value| options.set(name, value))?;
    }
    Ok(options)
}
