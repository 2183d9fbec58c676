//! HDFS, through its own protocol.

use std::{
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use blkdat::StoreEntry;
use bytes::Bytes;
use futures_util::TryStreamExt;
use hdfs_native::{
    Client, ClientBuilder, HdfsError, WriteOptions,
    client::FileStatus,
    file::{FileReader, FileWriter},
};
use tokio::runtime::Handle;

use super::{Backend, Reader, Writer, directory_entry, receive, shrunk};
use crate::{
    address::{Address, last_part},
    runtime::{lock, within},
    settings::{Settings, is_hadoop_property},
};

#[derive(Clone)]
pub(super) struct Hdfs {
    client: Client,
    /// For one call to the name nodes, with all its failovers.
    deadline: Duration,
}

impl Hdfs {
    pub fn new(root: &str, settings: &Settings) -> io::Result<Self> {
        // Hadoop's own limits add up to many minutes for a cluster that is down.
        let millis = |time: Duration| time.as_millis().to_string();
        let mut properties = vec![
            ("dfs.client.failover.max.attempts", settings.max_retries.to_string()),
            ("dfs.client.failover.sleep.max.millis", "4000".into()),
            ("dfs.client.socket-timeout", millis(settings.read_timeout)),
            ("ipc.client.rpc-timeout.ms", millis(settings.read_timeout)),
            ("ipc.client.connect.timeout", millis(settings.connect_timeout)),
        ];
        properties.extend(settings.get("fs.defaultFS").map(|url| ("fs.defaultFS", url.into())));
        let given = settings.given.iter().filter(|(name, _)| is_hadoop_property(name));
        properties.extend(given.map(|(name, value)| (name.as_str(), value.clone())));

        let mut builder = ClientBuilder::new()
            .with_url(format!("{root}/"))
            .with_config(properties)
            .with_io_runtime(Handle::current());
        if let Some(directory) = settings.get("hadoop_conf_dir") {
            builder = builder.with_config_dir(blkdat::expand_home(directory));
        }
        if let Some(user) = settings.get("hadoop_user_name") {
            builder = builder.with_user(user);
        }
        let client = builder.build().map_err(|error| {
            let advice = "name the name node, as in hdfs://host:8020/path, or set HADOOP_CONF_DIR \
                          to the cluster's configuration";
            io::Error::other(format!("{}; {advice}", explain(error)))
        })?;
        Ok(Self { client, deadline: settings.retry_timeout + settings.read_timeout })
    }

    async fn ask<T>(&self, call: impl Future<Output = hdfs_native::Result<T>>) -> io::Result<T> {
        within(self.deadline, async { call.await.map_err(explain) }).await
    }
}

#[async_trait]
impl Backend for Hdfs {
    async fn entry(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match self.ask(self.client.get_file_info(&path_of(address))).await {
            Ok(status) => Ok(Some(entry(address, &status))),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn list(&self, directory: &Address) -> io::Result<Vec<StoreEntry>> {
        let listed = self.ask(self.client.list_status(&path_of(directory), false)).await?;
        let entry = |status: &FileStatus| entry(&directory.child(last_part(&status.path)), status);
        Ok(listed.iter().map(entry).collect())
    }

    fn open(&self, file: &Address) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(File { hdfs: self.clone(), path: path_of(file), located: Mutex::default() }))
    }

    async fn create(&self, file: &Address) -> io::Result<Box<dyn Writer>> {
        // Hadoop's readers skip names that start with a dot.
        let name = format!(".{}.{:016x}.tmp", file.name(), fastrand::u64(..));
        let hidden = path_of(&file.parent().child(&name));
        let writer = self.ask(self.client.create(&hidden, WriteOptions::default())).await?;
        Ok(Box::new(NewFile { hdfs: self.clone(), writer, hidden, path: path_of(file) }))
    }

    async fn remove(&self, file: &Address) -> io::Result<()> {
        self.ask(self.client.delete(&path_of(file), false)).await.map(drop)
    }
}

struct File {
    hdfs: Hdfs,
    path: String,
    /// Where the file's blocks are, so that reads go straight to the data nodes.
    located: Mutex<Option<Arc<FileReader>>>,
}

impl File {
    async fn locate(&self) -> io::Result<Arc<FileReader>> {
        let reader = Arc::new(self.hdfs.ask(self.hdfs.client.read(&self.path)).await?);
        Ok(lock(&self.located).insert(reader).clone())
    }
}

#[async_trait]
impl Reader for File {
    /// The client tries every replica. If all fail, the blocks may have moved or their tokens
    /// expired, so the name node is asked once more.
    async fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let known = lock(&self.located).clone();
        let reader = match known {
            Some(reader) => reader,
            None => self.locate().await?,
        };
        match read(&reader, offset, buffer).await {
            Ok(()) => Ok(()),
            Err(_) => read(&*self.locate().await?, offset, buffer).await,
        }
    }
}

async fn read(reader: &FileReader, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    if offset + buffer.len() as u64 > reader.file_length() as u64 {
        return Err(shrunk());
    }
    receive(reader.read_range_stream(offset as usize, buffer.len()).map_err(explain), buffer).await
}

struct NewFile {
    hdfs: Hdfs,
    writer: FileWriter,
    hidden: String,
    path: String,
}

#[async_trait]
impl Writer for NewFile {
    async fn write(&mut self, bytes: Bytes) -> io::Result<()> {
        self.writer.write_bytes(bytes).await.map(drop).map_err(explain)
    }

    async fn finish(&mut self) -> io::Result<()> {
        self.writer.close().await.map_err(explain)?;
        self.hdfs.ask(self.hdfs.client.rename(&self.hidden, &self.path, true)).await
    }

    async fn abort(&mut self) -> io::Result<()> {
        self.hdfs.ask(self.hdfs.client.delete(&self.hidden, false)).await.map(drop)
    }
}

fn path_of(address: &Address) -> String {
    format!("/{}", address.path)
}

fn entry(address: &Address, status: &FileStatus) -> StoreEntry {
    if status.isdir {
        return directory_entry(address);
    }
    let version = Some(status.modification_time.to_string());
    StoreEntry { path: address.to_string(), is_dir: false, size: status.length as u64, version }
}

/// Keeps the first line, without the server's stack trace or the description of every data node.
fn explain(error: HdfsError) -> io::Error {
    let text = error.to_string();
    let line = text.lines().next().unwrap_or_default();
    let line = line.split(": [").next().unwrap_or(line);
    let kind = match &error {
        HdfsError::FileNotFound(_) => io::ErrorKind::NotFound,
        _ if line.contains("is not a directory") => io::ErrorKind::NotADirectory,
        HdfsError::PermissionDenied(_) => io::ErrorKind::PermissionDenied,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, line)
}
