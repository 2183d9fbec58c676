//! A copy of a blocks directory as a node with `-blocksxor=0` would have written it.

use std::{fs, path::Path};

use blkdat_testkit::xor;

use crate::{Result, create_empty, read};

/// Copies the files, and no subfolder.
pub fn copy(source: &Path, out: &Path) -> Result {
    let key = read(&source.join("xor.dat"))?.try_into().map_err(|_| "xor.dat is not 8 bytes")?;
    create_empty(out)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        if !entry.path().is_file() {
            continue;
        }
        let name = entry.file_name();
        let mut bytes = read(&entry.path())?;
        let name_text = name.to_string_lossy();
        match name_text.strip_suffix(".dat") {
            Some("xor") => bytes.fill(0),
            Some(stem) if stem.starts_with("blk") || stem.starts_with("rev") => {
                let checksum = if stem.starts_with("rev") { 32 } else { 0 };
                let end = end_of_records(&bytes, key, checksum)
                    .ok_or_else(|| format!("{} is damaged", entry.path().display()))?;
                xor(&mut bytes[..end], key, 0);
            }
            _ => {}
        }
        fs::write(out.join(name), bytes)?;
    }
    Ok(())
}

/// Where the preallocated tail starts, which was never obfuscated.
fn end_of_records(bytes: &[u8], key: [u8; 8], checksum: usize) -> Option<usize> {
    let mut at = 0;
    while bytes.get(at..)?.iter().any(|&byte| byte != 0) {
        let mut length = *bytes.get(at + 4..)?.first_chunk()?;
        xor(&mut length, key, at as u64 + 4);
        at += 8 + u32::from_le_bytes(length) as usize + checksum;
    }
    Some(at)
}
