//! Lists every file under `web/static`, so that the server embeds it.

use std::{env, fs, io, path::Path};

/// Not an absolute path, so that the list stays right if the sources move.
const WEB: &str = r#"env!("CARGO_MANIFEST_DIR"), "/web""#;

fn list(directory: &Path, url: &str, lines: &mut Vec<String>) -> io::Result<()> {
    for entry in directory.read_dir()? {
        let entry = entry?;
        let (path, url) = (entry.path(), format!("{url}/{}", entry.file_name().display()));
        match path.is_dir() {
            true => list(&path, &url, lines)?,
            false => lines.push(format!("({url:?}, include_bytes!(concat!({WEB}, {url:?}))),")),
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=web/static");
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let mut lines = Vec::new();
    list(&Path::new(&variable("CARGO_MANIFEST_DIR")).join("web/static"), "/static", &mut lines)?;
    lines.sort();
    fs::write(Path::new(&variable("OUT_DIR")).join("assets.rs"), format!("&[{}]", lines.concat()))
}
