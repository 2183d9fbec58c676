//! Where test data lies.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
};

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the kit is two levels down")
}

/// The repository's `testdata` folder.
pub fn testdata() -> PathBuf {
    workspace_root().join("testdata")
}

/// A path in the reference data that is kept outside the repository: under `BLKDAT_SHARED_DATA`,
/// or else `../shared/data`. If it is absent, says that the test is skipped.
///
/// # Panics
///
/// If it is absent and `CI` is set.
pub fn shared_data(relative: impl AsRef<Path>) -> Option<PathBuf> {
    let root = env::var_os("BLKDAT_SHARED_DATA")
        .map_or_else(|| workspace_root().with_file_name("shared").join("data"), PathBuf::from);
    let path = root.join(relative);
    if path.exists() {
        return Some(path);
    }
    skip(&format!("{} (see BLKDAT_SHARED_DATA)", path.display()));
    None
}

/// Says that the current test is skipped for want of something, or fails it if `CI` is set.
pub(crate) fn skip(wanted: &str) {
    let thread = thread::current();
    let why = format!("{} needs {wanted}", thread.name().unwrap_or("a test"));
    assert!(env::var_os("CI").is_none(), "{why}");
    // libtest captures `eprintln!`, but not the stream itself.
    writeln!(io::stderr(), "skipped: {why}").expect("standard error is open");
}
