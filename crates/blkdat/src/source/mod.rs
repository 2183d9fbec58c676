//! From what a user names to open, decoded files.

mod inflate;
mod listing;
mod names;
mod open_files;
mod outside;
mod paths;
mod xor;

pub(crate) use listing::{SourceFile, list_sources};
pub(crate) use names::Compression;
pub(crate) use open_files::{OpenFile, OpenFiles};
pub use outside::{real_path, require_outside};
pub use paths::{
    default_data_dir, expand_glob, expand_home, local_path, quotable, resolve, url_scheme,
};
pub(crate) use paths::{file_name, parent};
pub(crate) use xor::XorKey;
