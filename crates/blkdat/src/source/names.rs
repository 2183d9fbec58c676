//! What a file's name says about it.

use super::file_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Bzip2,
    Zstd,
}

impl Compression {
    const EXTENSIONS: [(Self, &str); 3] =
        [(Self::Gzip, ".gz"), (Self::Bzip2, ".bz2"), (Self::Zstd, ".zst")];

    pub fn of(path: &str) -> Option<Self> {
        Name::of(path).compression
    }
}

/// A file's name in lower case, without the extension of its compression.
pub(super) struct Name {
    pub stem: String,
    pub compression: Option<Compression>,
}

impl Name {
    pub const KEY: &str = "xor.dat";

    pub fn of(path: &str) -> Self {
        let name = file_name(path).to_ascii_lowercase();
        for (compression, extension) in Compression::EXTENSIONS {
            if let Some(stem) = name.strip_suffix(extension) {
                return Self { stem: stem.into(), compression: Some(compression) };
            }
        }
        Self { stem: name, compression: None }
    }

    pub fn is_block_file(&self) -> bool {
        // Nodes before 0.8 kept a database called blkindex.dat beside their blocks.
        let is_node_file = self.label("blk").is_some_and(|label| label != "index");
        let is_sample = self.stem.ends_with(".blk") && !self.stem.starts_with('.');
        is_node_file || is_sample || self.stem == "bootstrap.dat"
    }

    /// Whether the file serves block files, and so is not read as one even if named.
    pub fn is_companion(&self) -> bool {
        self.stem == Self::KEY || self.label("rev").is_some_and(is_number)
    }

    /// The N of `blkN.dat`.
    pub fn number(&self) -> Option<u32> {
        self.label("blk").filter(|label| is_number(label))?.parse().ok()
    }

    /// The stem of the undo file that goes with a node's block file.
    pub fn undo_stem(&self) -> Option<String> {
        self.label("blk").map(|label| format!("rev{label}.dat"))
    }

    fn label(&self, prefix: &str) -> Option<&str> {
        self.stem.strip_prefix(prefix)?.strip_suffix(".dat")
    }
}

fn is_number(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_digit())
}
