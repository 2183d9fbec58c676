//! The binary form of splits and saved scans. Only the version that wrote it reads it.

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

/// Raise the last number with any change to what is encoded, or to what a scan finds.
const VERSION: &str = concat!("blkdat ", env!("CARGO_PKG_VERSION"), " format 2\n");

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(value, Vec::from(VERSION))
        .expect("paths from text and lists of known length always serialise");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], what: &'static str) -> Result<T> {
    let decoded = || {
        let (bytes, checksum) = bytes.split_last_chunk()?;
        let body = bytes.strip_prefix(VERSION.as_bytes())?;
        (crc32fast::hash(bytes).to_le_bytes() == *checksum).then_some(())?;
        postcard::from_bytes(body).ok()
    };
    decoded().ok_or(Error::BadEncoding { what })
}
