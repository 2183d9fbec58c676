//! What to serve, and where.

use std::{
    fs,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
};

use blkdat::{Chain, Options};
use blkdat_analysis::{Period, Prices};
use blkdat_live::{Follow, Notes};
use tokio::sync::broadcast;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Error, Result, Server,
    app::{App, Source},
    events,
    live::Live,
    locks::Shared,
    prices::PriceHistory,
    store::{Directory, Store},
};

/// The settings of a dashboard. It has no `Debug`, since the node's URL can hold a password.
///
/// ```
/// use blkdat_analysis::Prices;
/// use blkdat_dashboard::Dashboard;
///
/// # let data_dir = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
/// # let cache = tempfile::tempdir().unwrap();
/// let server = Dashboard::new([&data_dir], blkdat::Options::new().cache_dir(cache.path().into()))
///     .port(0)
///     .prices(vec![data_dir.join("prices")], Prices::new)
///     .notes(|note| eprintln!("{note}"))
///     .open()?;
/// assert!(server.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), blkdat_dashboard::Error>(())
/// ```
#[must_use]
pub struct Dashboard {
    source: Source,
    store: Option<PathBuf>,
    address: SocketAddr,
    allowed_hosts: Vec<String>,
    node: Option<Follow>,
    prices: (Vec<PathBuf>, Box<dyn Fn(Period) -> Prices + Send>),
    atlas: Option<PathBuf>,
    notes: Notes,
}

impl Dashboard {
    /// The default of [`port`](Self::port).
    pub const PORT: u16 = 8330;

    /// Serves some sources on 127.0.0.1. Cancelling the options' progress handle ends it.
    pub fn new(sources: impl IntoIterator<Item = impl Into<PathBuf>>, options: Options) -> Self {
        Self {
            source: Source { paths: sources.into_iter().map(Into::into).collect(), options },
            store: None,
            address: (Ipv4Addr::LOCALHOST, Self::PORT).into(),
            allowed_hosts: Vec::new(),
            node: None,
            prices: (Vec::new(), Box::new(Prices::new)),
            atlas: None,
            notes: Notes::default(),
        }
    }

    /// The store's directory. By default it is under `cache_dir`, and named after the sources.
    pub fn store(self, directory: impl Into<Option<PathBuf>>) -> Self {
        Self { store: directory.into(), ..self }
    }

    /// The address to listen on.
    pub fn host(mut self, host: IpAddr) -> Self {
        self.address.set_ip(host);
        self
    }

    /// The port to listen on; 0 picks a free one.
    pub fn port(mut self, port: u16) -> Self {
        self.address.set_port(port);
        self
    }

    /// The names that a request's Host header may have, besides `localhost` and IP addresses.
    pub fn allowed_hosts(self, allowed_hosts: Vec<String>) -> Self {
        Self { allowed_hosts, ..self }
    }

    /// The node whose mempool is shown. It must be the one that writes the source.
    pub fn node(self, node: impl Into<Option<Follow>>) -> Self {
        Self { node: node.into(), ..self }
    }

    /// Files of prices or directories of such, and their reader for each period.
    pub fn prices(
        self,
        paths: Vec<PathBuf>,
        reader: impl Fn(Period) -> Prices + Send + 'static,
    ) -> Self {
        Self { prices: (paths, Box::new(reader)), ..self }
    }

    /// A directory whose `index.html` is served at `/atlas`.
    pub fn atlas(self, directory: impl Into<Option<PathBuf>>) -> Self {
        Self { atlas: directory.into(), ..self }
    }

    /// Where remarks go. By default they are dropped.
    pub fn notes(self, take: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notes: Notes::new(take), ..self }
    }

    /// Checks the settings, takes the port, and then builds or updates the store.
    pub fn open(self) -> Result<Server> {
        let Self { source, address, allowed_hosts, notes, prices: (files, reader), .. } = self;
        let atlas = self.atlas.map(|directory| directory.join("index.html"));
        if let Some(page) = &atlas {
            fs::metadata(page).map_err(blkdat::Error::io(page.display()))?;
        }
        let cannot_listen = |cause| Error::Listen { address, cause };
        let listener = TcpListener::bind(address).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let (chain, unplaced) = source.open()?;
        let live = self.node.map(|node| Live::new(node, &chain)).transpose()?;
        let path = self.store.map_or_else(|| default_store(&chain), Ok)?;
        let directory = Directory::open(&path, &chain.coverage().network)?;
        let prices = PriceHistory::read(&files, reader, &path.join("prices"), &source.options)?;
        let app = App {
            store: Store::open(directory, &chain, notes.clone())?,
            events: broadcast::Sender::new(events::BACKLOG),
            unplaced_blocks: Shared::new(unplaced),
            trouble: Shared::default(),
            source,
            prices,
            live,
            atlas,
            allowed_hosts,
            notes,
        };
        Ok(Server::new(app, listener, address, &chain))
    }
}

fn default_store(chain: &Chain) -> Result<PathBuf> {
    let options = chain.options();
    let cache = options.cache_path().ok_or_else(|| Error::Store {
        path: "~".into(),
        cause: "there is no home directory to keep the store in".into(),
    })?;
    let selection = serde_json::json!([chain.sources(), options.from_height, options.to_height]);
    let hash = xxh3_64(selection.to_string().as_bytes());
    Ok(cache.join("dashboard").join(format!("{}-{hash:016x}", chain.coverage().network)))
}
