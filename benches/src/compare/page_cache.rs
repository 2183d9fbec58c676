//! Puts a chain's files into the system's page cache, or takes them out.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

fn each_file(chain: &Path, mut treat: impl FnMut(File) -> io::Result<()>) -> io::Result<()> {
    for entry in fs::read_dir(chain)? {
        let path = entry?.path();
        if path.is_file() {
            treat(File::open(path)?)?;
        }
    }
    Ok(())
}

/// Some systems evict idle pages within a minute, so this is needed before every run.
pub fn warm(chain: &Path) -> io::Result<()> {
    let reader = |file| io::BufReader::with_capacity(256 << 10, file);
    each_file(chain, |file| io::copy(&mut reader(file), &mut io::sink()).map(drop))
}

#[cfg(target_os = "linux")]
pub fn evict(chain: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    each_file(chain, |file| {
        // SAFETY: the descriptor is open, and the call touches no memory of ours.
        match unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    })
}

#[cfg(not(target_os = "linux"))]
pub fn evict(_: &Path) -> io::Result<()> {
    Err(io::Error::other("only Linux can drop a file from the page cache"))
}
