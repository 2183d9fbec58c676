//! From the paths that users name to the files that are read.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use blkdat::{Error, Result};

pub(super) fn distinct_files(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let path = path.as_ref();
        if let Some(url) = path.to_str().filter(|path| blkdat::url_scheme(path).is_some()) {
            let reason = "prices are read from local paths; download the file first".into();
            return Err(Error::InvalidOption {
                name: "file",
                value: blkdat::quotable(url),
                reason,
            });
        }
        files.extend(files_at(path).map_err(Error::io(path.display()))?);
    }
    // A file that is missing is reported when it is opened.
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let files = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file.to_string_lossy().to_ascii_lowercase();
        name.ends_with(".csv") || name.ends_with(".csv.gz")
    });
    files.sort();
    if files.is_empty() { Err(io::Error::other("it holds no .csv file")) } else { Ok(files) }
}
