//! Where a follower stands, and the file that keeps it.

use std::{
    collections::{BTreeMap, VecDeque},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use blkdat::{BlockHash, sha256d};
use blkdat_arrow::file::durable;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, http::Endpoint};

const VERSION: u32 = 1;

/// Needed only for blocks that a node has lost; it knows the parents of all others.
const REMEMBERED_BLOCKS: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    /// The `from_height` of the run that began it.
    pub from_height: Option<u32>,
    /// `None` until the node has answered.
    pub tip: Option<Tip>,
    pub watched_until: Option<i64>,
    pub trades: BTreeMap<String, TradeCursor>,
}

/// The last blocks that were reported as connected.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tip {
    pub genesis: BlockHash,
    pub next_height: u32,
    /// The newest is last. Empty before the genesis block.
    pub hashes: VecDeque<BlockHash>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TradeCursor {
    /// What the exchange wants back for the next page.
    pub since: String,
    pub last_id: Option<i64>,
}

impl Tip {
    pub fn hash(&self) -> Option<BlockHash> {
        self.hashes.back().copied()
    }

    pub fn push(&mut self, hash: BlockHash) {
        self.hashes.drain(..self.hashes.len().saturating_sub(REMEMBERED_BLOCKS - 1));
        self.hashes.push_back(hash);
        self.next_height += 1;
    }

    pub fn pop(&mut self, parent: Option<BlockHash>) {
        self.hashes.pop_back();
        self.hashes.extend(parent.filter(|_| self.hashes.is_empty()));
        self.next_height = self.next_height.saturating_sub(1);
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

/// The file in the user's state directory for a node and a description of where its events go.
pub fn default_position(rpc: &str, destination: &str) -> Result<PathBuf> {
    let node = Endpoint::parse("rpc", rpc)?.name;
    let id = const_hex::encode(&sha256d(&[node.as_bytes(), b"\n", destination.as_bytes()])[..8]);
    let homeless =
        || Error::Usage("there is no home directory; name a position (--position)".into());
    let state = dirs::state_dir().or_else(dirs::data_local_dir).ok_or_else(homeless)?;
    Ok(state.join("blkdat").join(format!("follow-{id}.json")))
}

/// A position's file, which no other follower can open while this lives.
pub(crate) struct PositionFile {
    path: PathBuf,
    _lock: File,
}

impl PositionFile {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause: &dyn ToString| unusable(path, cause);
        let path = std::path::absolute(path).map_err(|error| failed(&error))?;
        let lock = fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| durable::try_lock(&path.with_added_extension("lock")))
            .map_err(|error| failed(&error))?;
        let taken =
            "another follower is using this position; stop it, or name another (--position)";
        Ok(Self { path, _lock: lock.ok_or_else(|| failed(&taken))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn load(&self) -> Result<Option<Position>> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| unusable(&self.path, &error))?,
        };
        let damaged = |error| unusable(&self.path, &format!("it is not a position: {error}"));
        let Versioned::<()> { version, .. } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version != VERSION {
            let cause = format!("it has format version {version}, and this build reads {VERSION}");
            return Err(unusable(&self.path, &cause));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    pub fn save(&self, position: &Position) -> Result<()> {
        let versioned = Versioned { version: VERSION, contents: position };
        let json = serde_json::to_vec_pretty(&versioned).expect("every key is text");
        durable::replace(&self.path, &self.path.with_added_extension("tmp"), &json)
            .map_err(|error| unusable(&self.path, &error))
    }
}

fn unusable(path: &Path, cause: &dyn ToString) -> Error {
    Error::Position { path: path.into(), cause: cause.to_string() }
}
