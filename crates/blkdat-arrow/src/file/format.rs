//! The formats of files, and their names.

use std::{fmt, path::Path, str::FromStr};

use blkdat::{Error, Result};
use serde::{Deserialize, Serialize};

/// A format that tables are written in. It prints and parses as its extension.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    /// Parquet, compressed with zstd.
    #[default]
    Parquet,
    /// Comma-separated values under a line of names.
    Csv,
    /// One JSON object to a line.
    Jsonl,
}

impl FileFormat {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Parquet, Self::Csv, Self::Jsonl];

    /// The name, which is also the extension of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
        }
    }

    /// The format that a path's extension names. Call it before a long job, to fail early.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = path.extension().and_then(|extension| extension.to_str()?.parse().ok());
        format.ok_or_else(|| {
            Error::invalid(
                "out",
                blkdat::quotable(&path.to_string_lossy()),
                "the name must end in .parquet, .csv or .jsonl",
            )
        })
    }
}

impl FromStr for FileFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let format = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        format
            .ok_or_else(|| Error::invalid("format", name, "the formats are parquet, csv and jsonl"))
    }
}

impl fmt::Display for FileFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
