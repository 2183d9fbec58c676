//! From the paths that users name to the files that are read.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use blkdat::{Error, Result, local_path, real_path};

use super::input::is_gzip;

pub(super) fn distinct_files(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let reason = "prices are read from local paths; download the file first";
        let path = &local_path("file", path, reason)?;
        files.extend(files_at(path).map_err(Error::io(path.display()))?);
    }
    // A file that is missing is reported when it is opened.
    files.retain(|file| seen.insert(real_path(file)));
    let has_plain_twin =
        |file: &&PathBuf| is_gzip(file) && seen.contains(&real_path(&file.with_extension("")));
    if let Some(twin) = files.iter().find(has_plain_twin) {
        let cause = "it is also there without .gz, so its rows would count twice; name only one";
        return Err(Error::BadSource { path: twin.display().to_string(), cause: cause.into() });
    }
    Ok(files)
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let files = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        // On other file systems than its own, macOS leaves a `._name.csv` beside each file.
        !name.starts_with('.') && (name.ends_with(".csv") || name.ends_with(".csv.gz"))
    });
    files.sort();
    if files.is_empty() { Err(io::Error::other("it holds no .csv file")) } else { Ok(files) }
}
