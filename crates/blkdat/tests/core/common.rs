use std::{
    fs,
    path::{Path, PathBuf},
};

use blkdat::{Chain, Count, Options, Result, Split};
use blkdat_testkit::{BlocksDir, Layout, MinedBlock, REGTEST_MAGIC, frame};
use tempfile::TempDir;

pub const PLAIN: Layout = Layout::PLAIN;

/// A folder for a source, with a cache beside it.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.source()).unwrap();
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn source(&self) -> PathBuf {
        self.path().join("blocks")
    }

    pub fn options(&self) -> Options {
        Options::new().cache_dir(self.path().join("cache")).threads(2)
    }

    pub fn write<'a>(
        &self,
        layout: Layout,
        blocks: impl IntoIterator<Item = &'a MinedBlock>,
    ) -> BlocksDir {
        layout.write(self.source(), blocks)
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.source().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn open(&self) -> Result<Chain> {
        self.options().open([self.source()])
    }

    pub fn count(&self) -> Result<Count> {
        self.open()?.count()
    }

    pub fn error(&self) -> String {
        self.count().unwrap_err().to_string()
    }
}

pub fn framed<'a>(blocks: impl IntoIterator<Item = &'a MinedBlock>) -> Vec<u8> {
    blocks.into_iter().flat_map(|block| frame(REGTEST_MAGIC, &block.bytes())).collect()
}

pub type Listed = Vec<(Option<u32>, String)>;

/// The height and hash of each block, after parsing it.
pub fn listed(blocks: impl Iterator<Item = Result<blkdat::BlockRecord>>) -> Listed {
    blocks.map(Result::unwrap).map(|block| (block.height(), block.hash().to_string())).collect()
}

pub fn expected<'a>(blocks: impl IntoIterator<Item = &'a MinedBlock>) -> Listed {
    blocks.into_iter().map(|block| (Some(block.height), block.hash().to_string())).collect()
}

/// The blocks of every split, each read as another process would.
pub fn through_splits(chain: &Chain) -> Listed {
    listed(chain.splits().flat_map(|split| Split::from_bytes(&split.to_bytes()).unwrap().blocks()))
}

#[track_caller]
pub fn assert_mentions(message: &str, words: &[&str]) {
    for word in words {
        assert!(message.contains(word), "{word:?} is not in {message:?}");
    }
}
