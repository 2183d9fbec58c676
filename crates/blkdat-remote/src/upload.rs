//! Writing a remote file that appears whole or not at all.

use std::{io, mem, time::Duration};

use blkdat::{Progress, Upload};

use crate::{
    backend::Writer,
    runtime::{wait, within},
};

/// Small writes are gathered to this size before a client sees them.
const CHUNK: usize = 1 << 20;

/// Cleaning up is worth only a short wait: what it leaves behind is hidden.
const ABORT_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct RemoteUpload {
    /// `None` once the upload has failed or ended.
    writer: Option<Box<dyn Writer>>,
    chunk: Vec<u8>,
    progress: Progress,
}

impl RemoteUpload {
    pub fn new(writer: Box<dyn Writer>, progress: Progress) -> Self {
        Self { writer: Some(writer), chunk: Vec::new(), progress }
    }

    fn send(&mut self, is_last: bool) -> io::Result<()> {
        let writer =
            self.writer.as_mut().ok_or_else(|| io::Error::other("the upload has failed"))?;
        let chunk = mem::take(&mut self.chunk);
        let sent = wait(&self.progress, async {
            writer.write(chunk.into()).await?;
            if is_last { writer.finish().await } else { Ok(()) }
        });
        sent.inspect_err(|_| self.abort())
    }

    fn abort(&mut self) {
        if let Some(mut writer) = self.writer.take() {
            wait(&Progress::default(), within(ABORT_TIMEOUT, writer.abort())).ok();
        }
    }
}

impl Upload for RemoteUpload {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.send(true)?;
        self.writer = None;
        Ok(())
    }
}

impl io::Write for RemoteUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.len() == CHUNK {
            self.send(false)?;
        }
        let count = bytes.len().min(CHUNK - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    /// Does nothing, since nobody can see the file before it is finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for RemoteUpload {
    fn drop(&mut self) {
        self.abort();
    }
}
