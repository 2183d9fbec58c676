//! The clients of the stores, behind one async interface.

#[cfg(feature = "objects")]
mod clouds;
#[cfg(feature = "objects")]
mod failure;
#[cfg(feature = "hdfs")]
mod hdfs;
#[cfg(feature = "objects")]
mod objects;
#[cfg(feature = "http")]
mod web;

use std::{io, pin::pin, sync::Arc};

use async_trait::async_trait;
use blkdat::StoreEntry;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};

use crate::{
    address::{Access, Address, Service},
    settings::Settings,
};

/// The client for one bucket, server or name service.
#[async_trait]
pub(crate) trait Backend: Send + Sync {
    async fn entry(&self, address: &Address) -> io::Result<Option<StoreEntry>>;

    async fn list(&self, directory: &Address) -> io::Result<Vec<StoreEntry>>;

    /// Makes no request.
    fn open(&self, file: &Address) -> io::Result<Box<dyn Reader>>;

    async fn create(&self, file: &Address) -> io::Result<Box<dyn Writer>>;

    async fn remove(&self, file: &Address) -> io::Result<()>;
}

#[async_trait]
pub(crate) trait Reader: Send + Sync {
    /// Fills the whole of a buffer that is not empty.
    async fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

#[async_trait]
pub(crate) trait Writer: Send {
    async fn write(&mut self, bytes: Bytes) -> io::Result<()>;

    async fn finish(&mut self) -> io::Result<()>;

    async fn abort(&mut self) -> io::Result<()>;
}

/// A server is silent while it receives an upload, so writing needs more patience than reading.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Read,
    Write,
}

pub(crate) fn connect(
    address: &Address,
    access: &Access,
    purpose: Purpose,
    settings: &Settings,
) -> io::Result<Arc<dyn Backend>> {
    let root = &address.root;
    match address.service {
        #[cfg(feature = "s3")]
        Service::S3 => Ok(Arc::new(clouds::s3(root, purpose, settings)?)),
        #[cfg(feature = "gcs")]
        Service::Gcs => Ok(Arc::new(clouds::gcs(root, purpose, settings)?)),
        #[cfg(feature = "azure")]
        Service::Azure => Ok(Arc::new(clouds::azure(root, purpose, settings)?)),
        #[cfg(feature = "http")]
        Service::Web => Ok(Arc::new(web::Web::new(root, access, settings)?)),
        #[cfg(feature = "hdfs")]
        Service::Hdfs => Ok(Arc::new(hdfs::Hdfs::new(root, settings)?)),
        #[allow(unreachable_patterns, reason = "depends on the features")]
        service => {
            let feature = format!("{service:?}").to_lowercase().replace("web", "http");
            let message = format!("this build lacks blkdat-remote's cargo feature {feature}");
            Err(io::Error::new(io::ErrorKind::Unsupported, message))
        }
    }
}

/// Whether one of object_store's clients has a setting of this name.
pub(crate) fn takes_setting(name: &str) -> bool {
    [
        #[cfg(feature = "s3")]
        name.parse::<object_store::aws::AmazonS3ConfigKey>().is_ok(),
        #[cfg(feature = "gcs")]
        name.parse::<object_store::gcp::GoogleConfigKey>().is_ok(),
        #[cfg(feature = "azure")]
        name.parse::<object_store::azure::AzureConfigKey>().is_ok(),
        #[cfg(feature = "objects")]
        name.parse::<object_store::ClientConfigKey>().is_ok(),
    ]
    .contains(&true)
}

fn directory_entry(address: &Address) -> StoreEntry {
    StoreEntry { path: address.to_string(), is_dir: true, size: 0, version: None }
}

/// Copies a response into the buffer that it must fill exactly.
async fn receive(
    chunks: impl Stream<Item = io::Result<Bytes>>,
    mut buffer: &mut [u8],
) -> io::Result<()> {
    let mut chunks = pin!(chunks);
    while let Some(chunk) = chunks.try_next().await? {
        let Some(part) = buffer.split_off_mut(..chunk.len()) else {
            return Err(io::Error::other("the server sent more bytes than were asked for"));
        };
        part.copy_from_slice(&chunk);
    }
    if buffer.is_empty() { Ok(()) } else { Err(shrunk()) }
}

fn shrunk() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file is shorter than when it was listed")
}
