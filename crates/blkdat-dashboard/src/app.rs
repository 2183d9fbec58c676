//! What a running dashboard is made of.

use std::{path::PathBuf, sync::Arc};

use blkdat::{Chain, Options};
use blkdat_analysis::require_one_best_chain;
use blkdat_live::Notes;
use tokio::sync::broadcast;

use crate::{
    Error, Result, events::Event, live::Live, locks::Shared, prices::PriceHistory, store::Store,
};

/// The block files, which are opened anew for each update.
pub struct Source {
    pub paths: Vec<PathBuf>,
    pub options: Options,
}

impl Source {
    /// The blocks that have a height, and the number of the others.
    pub fn open(&self) -> Result<(Chain, usize)> {
        let all = self.options.open(&self.paths)?;
        require_one_best_chain(&all, "a dashboard")?;
        let chain = all.heights(..);
        let unplaced = all.len() - chain.len();
        if chain.is_empty() { Err(Error::NoHeights) } else { Ok((chain, unplaced)) }
    }
}

/// What the requests and the background threads share.
pub struct App {
    pub source: Source,
    pub store: Store,
    pub prices: PriceHistory,
    pub live: Option<Live>,
    pub atlas: Option<PathBuf>,
    pub allowed_hosts: Vec<String>,
    pub events: broadcast::Sender<Arc<Event>>,
    pub unplaced_blocks: Shared<usize>,
    /// Why the last update failed.
    pub trouble: Shared<Option<String>>,
    pub notes: Notes,
}
