//! Writing a remote file that appears whole or not at all.

use std::{fmt, io, mem, time::Duration};

use blkdat::Progress;

use crate::{
    backend::Writer,
    runtime::{wait, within},
};

/// Small writes are gathered to this size before a client sees them.
const CHUNK: usize = 1 << 20;

/// Cleaning up is worth only a short wait: what it leaves behind is hidden.
const ABORT_TIMEOUT: Duration = Duration::from_secs(3);

/// A file on its way to a store. Dropping it without [`finish`](Self::finish) discards it.
pub struct Upload {
    /// `None` once the upload has failed or ended.
    writer: Option<Box<dyn Writer>>,
    chunk: Vec<u8>,
    progress: Progress,
}

impl Upload {
    pub(crate) fn new(writer: Box<dyn Writer>, progress: Progress) -> Self {
        Self { writer: Some(writer), chunk: Vec::new(), progress }
    }

    /// Sends the rest, and makes the file visible.
    pub fn finish(mut self) -> io::Result<()> {
        self.send(true)?;
        self.writer = None;
        Ok(())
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

impl io::Write for Upload {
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

impl Drop for Upload {
    fn drop(&mut self) {
        self.abort();
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").finish_non_exhaustive()
    }
}
