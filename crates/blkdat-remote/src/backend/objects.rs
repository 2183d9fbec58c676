//! Files and directories in a store of objects.

use std::{io, sync::Arc};

use async_trait::async_trait;
use blkdat::StoreEntry;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::{
    GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, buffered::BufWriter, path::Path,
};
use tokio::io::AsyncWriteExt;

use super::{Backend, Reader, Writer, directory_entry, failure::Secrets, receive};
use crate::address::{Address, invalid};

/// With at most 10,000 parts, a file can have 160 GB.
const PART_SIZE: usize = 16 << 20;
const PARTS_AT_ONCE: usize = 2;

#[derive(Clone)]
pub(super) struct Objects {
    pub store: Arc<dyn ObjectStore>,
    pub secrets: Secrets,
}

impl Objects {
    pub fn reader(&self, path: Path) -> Box<dyn Reader> {
        Box::new(Object { objects: self.clone(), path })
    }

    async fn file(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        match self.store.head(&path_of(address)?).await {
            Ok(meta) => Ok(Some(file_entry(address, &meta))),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.secrets.explain(&error)),
        }
    }

    /// A directory is there if some object lies below it.
    async fn directory(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        let first = self.store.list(Some(&path_of(address)?)).next().await.transpose();
        let first = first.map_err(|error| self.secrets.explain(&error))?;
        Ok((first.is_some() || address.path.is_empty()).then(|| directory_entry(address)))
    }
}

#[async_trait]
impl Backend for Objects {
    /// Asks first for what the name suggests. The right to list and the right to read are granted
    /// apart, so one refusal does not end the search.
    async fn entry(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        let is_open = |found: &io::Result<Option<StoreEntry>>| match found {
            Ok(entry) => entry.is_none(),
            Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
        };
        let seems_file = address.name().find('.').is_some_and(|dot| dot > 0);
        let ask = async |for_file| match for_file {
            true => self.file(address).await,
            false => self.directory(address).await,
        };
        let first = ask(seems_file).await;
        if !is_open(&first) || address.path.is_empty() {
            return first;
        }
        let second = ask(!seems_file).await;
        if !is_open(&second) {
            return second;
        }
        // Of two refusals, only the listing's has a body that says why.
        let (file, directory) = if seems_file { (first, second) } else { (second, first) };
        directory.and(file)
    }

    async fn list(&self, directory: &Address) -> io::Result<Vec<StoreEntry>> {
        let prefix = path_of(directory)?;
        let listed = self.store.list_with_delimiter(Some(&prefix)).await;
        let listed = listed.map_err(|error| self.secrets.explain(&error))?;
        // Some tools mark a directory with an empty object of its own name.
        let child =
            |path: &Path| Some(directory.child(path.filename().filter(|_| *path != prefix)?));
        let directories = listed.common_prefixes.iter().filter_map(child);
        let files = listed
            .objects
            .iter()
            .filter_map(|meta| Some(file_entry(&child(&meta.location)?, meta)));
        Ok(directories.map(|address| directory_entry(&address)).chain(files).collect())
    }

    fn open(&self, file: &Address) -> io::Result<Box<dyn Reader>> {
        Ok(self.reader(path_of(file)?))
    }

    async fn create(&self, file: &Address) -> io::Result<Box<dyn Writer>> {
        let writer = BufWriter::with_capacity(self.store.clone(), path_of(file)?, PART_SIZE);
        let writer = writer.with_max_concurrency(PARTS_AT_ONCE);
        Ok(Box::new(NewObject { writer, secrets: self.secrets.clone() }))
    }

    async fn remove(&self, file: &Address) -> io::Result<()> {
        self.store.delete(&path_of(file)?).await.map_err(|error| self.secrets.explain(&error))
    }
}

struct Object {
    objects: Objects,
    path: Path,
}

#[async_trait]
impl Reader for Object {
    async fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let explain = |error| self.objects.secrets.explain(&error);
        let options = GetOptions::new().with_range(Some(offset..offset + buffer.len() as u64));
        let response = self.objects.store.get_opts(&self.path, options).await.map_err(explain)?;
        receive(response.into_stream().map_err(explain), buffer).await
    }
}

/// One request for a small file, and a multipart upload for a large one.
struct NewObject {
    writer: BufWriter,
    secrets: Secrets,
}

#[async_trait]
impl Writer for NewObject {
    async fn write(&mut self, bytes: Bytes) -> io::Result<()> {
        self.writer.put(bytes).await.map_err(|error| self.secrets.explain(&error))
    }

    async fn finish(&mut self) -> io::Result<()> {
        self.writer.shutdown().await.map_err(|error| match error.downcast() {
            Ok(error) => self.secrets.explain(&error),
            Err(error) => error.kind().into(),
        })
    }

    async fn abort(&mut self) -> io::Result<()> {
        self.writer.abort().await.map_err(|error| self.secrets.explain(&error))
    }
}

fn path_of(address: &Address) -> io::Result<Path> {
    Path::parse(&address.path).map_err(|_| invalid("the path has a control character"))
}

pub(super) fn file_entry(address: &Address, meta: &ObjectMeta) -> StoreEntry {
    // A listing and a response differ in their quotes and in the precision of their times.
    let tag = meta.e_tag.as_ref().map(|tag| tag.replace('"', ""));
    let modified = Some(meta.last_modified.timestamp()).filter(|&seconds| seconds != 0);
    let version = tag.or(modified.map(|seconds| seconds.to_string()));
    StoreEntry { path: address.to_string(), is_dir: false, size: meta.size, version }
}
