//! From a stored file to its records and their payloads (ISO 28500).

mod fields;
mod http;
mod records;
mod stored;
mod stream;

pub(crate) use fields::Header;
pub(crate) use http::{Body, Response};
pub(crate) use records::{Record, Records, Start};
pub(crate) use stored::Stored;

/// What every record starts with.
const MAGIC: &[u8] = b"WARC/";
