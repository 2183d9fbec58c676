//! Ranged reads of a remote file, several at a time.

use std::io;

use blkdat::{ReadSizes, StoreFile};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    RemoteStore,
    address::{Address, Service},
    backend::{Purpose, Reader},
    runtime::{PerProcess, wait},
};

/// One connection to a cloud store carries about this much in the time that a request takes to be
/// answered, so longer reads go faster in pieces.
const PIECE: usize = 2 << 20;

/// For each calling thread.
const REQUESTS_AT_ONCE: usize = 16;

pub(crate) struct RemoteFile {
    store: RemoteStore,
    address: Address,
    size: u64,
    reader: PerProcess<Box<dyn Reader>>,
}

impl RemoteFile {
    pub fn new(store: RemoteStore, address: Address, size: u64) -> Self {
        Self { store, address, size, reader: PerProcess::new() }
    }
}

impl StoreFile for RemoteFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        self.read_all_at(&mut [(offset, &mut buffer[..count])]).map(|()| count)
    }

    fn read_all_at(&self, reads: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        wait(&self.store.progress, async {
            let open = || self.store.client(&self.address, Purpose::Read)?.open(&self.address);
            let reader = self.reader.get_or_make(open)?;
            let pieces = reads.iter_mut().flat_map(|(offset, buffer)| {
                (*offset..).step_by(PIECE).zip(buffer.chunks_mut(PIECE))
            });
            stream::iter(pieces)
                .map(|(offset, piece)| reader.fill(offset, piece))
                .buffer_unordered(REQUESTS_AT_ONCE)
                .try_collect()
                .await
        })
    }

    /// The gaps are well below what a request's delay is worth, so that a header scan hops over
    /// full blocks instead of downloading them.
    fn read_sizes(&self) -> ReadSizes {
        let gap = if self.address.service == Service::Hdfs { 128 << 10 } else { 256 << 10 };
        ReadSizes { gap, buffer: 8 << 20 }
    }
}
