//! The database and its keyspaces.

use std::{collections::HashMap, path::Path, sync::Arc};

use blkdat::{Options, SourceFile};
use blkdat_spill::memory_budget;
use fjall::{
    Database, Keyspace, KeyspaceCreateOptions, OwnedWriteBatch,
    config::{PartitioningPolicy, PinningPolicy},
};
use serde::Serialize;

use crate::{Error, Result, locks::Shared};

pub struct Tables {
    /// Height to `BlockEntry`.
    pub blocks: Keyspace,
    /// The position of the first of some transactions to their `Spans`.
    pub spans: Keyspace,
    /// Keys alone: a hash's prefix and a position.
    pub hashes: Keyspace,
    /// Script to `Account`, followed by the chunks of its history.
    pub accounts: Keyspace,
    /// Keys alone: the funded accounts, richest first.
    pub ranks: Keyspace,
    /// Whole coins to `Counts`.
    pub buckets: Keyspace,
    /// Height to `Changes`, for the last blocks.
    pub changes: Keyspace,
    /// `About`, and the files by number.
    pub meta: Keyspace,
    pub database: Database,
    files: Shared<Files>,
}

/// The files that the store points into, numbered as they are met.
#[derive(Default)]
struct Files {
    list: Vec<Arc<SourceFile>>,
    numbers: HashMap<Arc<SourceFile>, u32>,
    saved: usize,
}

const FILE: &[u8] = b"file";

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("values of known length serialise")
}

impl Tables {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let budget = memory_budget(options);
        let database = Database::builder(path)
            .cache_size((budget / 8).min(256 << 20))
            .max_journaling_size(64 << 20)
            .max_cached_files(Some(128))
            .worker_threads(1)
            .open()?;
        // Whole indexes and filters would take gigabytes of memory on mainnet.
        let settings = || {
            KeyspaceCreateOptions::default()
                .max_memtable_size((budget / 64).clamp(1 << 20, 32 << 20))
                .index_block_partitioning_policy(PartitioningPolicy::all(true))
                .filter_block_partitioning_policy(PartitioningPolicy::all(true))
                .index_block_pinning_policy(PinningPolicy::all(false))
                .expect_point_read_hits(true)
        };
        let keyspace = |name| database.keyspace(name, settings);
        let tables = Self {
            blocks: keyspace("blocks")?,
            spans: keyspace("spans")?,
            hashes: keyspace("hashes")?,
            accounts: keyspace("accounts")?,
            ranks: keyspace("ranks")?,
            buckets: keyspace("buckets")?,
            changes: keyspace("changes")?,
            meta: keyspace("meta")?,
            database,
            files: Shared::default(),
        };
        for file in tables.meta.prefix(FILE) {
            let number = tables.file_number(postcard::from_bytes(&file.value()?)?);
            tables.files.write().saved = number as usize + 1;
        }
        Ok(tables)
    }

    pub fn file_number(&self, file: SourceFile) -> u32 {
        let Files { list, numbers, .. } = &mut *self.files.write();
        *numbers.entry(Arc::new(file)).or_insert_with_key(|file| {
            list.push(file.clone());
            list.len() as u32 - 1
        })
    }

    pub fn file(&self, number: u32) -> Result<Arc<SourceFile>> {
        self.files.read().list.get(number as usize).cloned().ok_or(Error::Damaged)
    }

    /// Writes all of a batch or none of it, with the files that were met since the last.
    pub fn commit(&self, mut batch: OwnedWriteBatch) -> Result<()> {
        let files = self.files.read();
        for (number, file) in (0u32..).zip(&files.list).skip(files.saved) {
            batch.insert(&self.meta, [FILE, &number.to_be_bytes()].concat(), encode(file));
        }
        let saved = files.list.len();
        drop(files);
        batch.commit()?;
        self.files.write().saved = saved;
        Ok(())
    }
}
