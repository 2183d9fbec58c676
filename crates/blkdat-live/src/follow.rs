//! What to follow, and from where.

use std::{path::PathBuf, time::Duration};

use blkdat::Options;

use crate::{
    Error, Follower, KRAKEN_URL, Notes, Result,
    exchange::Kraken,
    feed::Feed,
    http::Endpoint,
    node::{Login, Rpc},
    outbox::Outbox,
    position::{Position, PositionFile},
    zmq::Subscription,
};

/// The settings of a feed. It has no `Debug`, since its URL can hold a password.
#[derive(Clone)]
#[must_use]
pub struct Follow {
    rpc: String,
    cookie: Option<PathBuf>,
    zmq: Option<String>,
    position: Option<PathBuf>,
    restart: bool,
    pairs: Vec<String>,
    kraken_url: String,
    notes: Notes,
    pub(crate) source: Option<String>,
    pub(crate) poll_interval: Duration,
    pub(crate) mempool: bool,
    pub(crate) transactions: bool,
    pub(crate) options: Options,
}

impl Follow {
    /// The default of [`poll_interval`](Self::poll_interval).
    pub const POLL_INTERVAL: Duration = Duration::from_millis(100);

    /// Follows the node at a JSON-RPC URL, from its tip.
    pub fn new(rpc: impl Into<String>) -> Self {
        Self {
            rpc: rpc.into(),
            cookie: None,
            zmq: None,
            position: None,
            restart: false,
            pairs: Vec::new(),
            kraken_url: KRAKEN_URL.into(),
            notes: Notes::default(),
            source: None,
            poll_interval: Self::POLL_INTERVAL,
            mempool: true,
            transactions: false,
            options: Options::new(),
        }
    }

    /// The node's `.cookie` file. Without it, the login is that of the URL, or `BLKDAT_RPC_USER`
    /// and `BLKDAT_RPC_PASSWORD`, or for a node on this machine its default data directory's cookie.
    pub fn cookie(self, path: impl Into<Option<PathBuf>>) -> Self {
        Self { cookie: path.into(), ..self }
    }

    /// The address of the node's `zmqpubsequence`, such as `tcp://127.0.0.1:28332`.
    pub fn zmq(self, address: impl Into<Option<String>>) -> Self {
        Self { zmq: address.into(), ..self }
    }

    /// The node's data directory, for the spent outputs of blocks if `getblock` does not give them.
    pub fn source(self, source: impl Into<Option<String>>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// The file to resume from and to save to. It is passed over if `from_height` is set, and is
    /// not the one that the position began with.
    pub fn position(self, path: impl Into<Option<PathBuf>>) -> Self {
        Self { position: path.into(), ..self }
    }

    /// Passes over the saved position in any case.
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// The pause between two looks at the node.
    pub fn poll_interval(self, poll_interval: Duration) -> Self {
        Self { poll_interval, ..self }
    }

    /// Whether the mempool is followed, as it is by default.
    pub fn mempool(self, mempool: bool) -> Self {
        Self { mempool, ..self }
    }

    /// Whether each transaction of a block is an event, as by default it is not.
    pub fn transactions(self, transactions: bool) -> Self {
        Self { transactions, ..self }
    }

    /// Also polls Kraken for the trades of pairs such as `XBT/USD`. The URL is [`KRAKEN_URL`].
    pub fn kraken(self, pairs: Vec<String>, url: impl Into<String>) -> Self {
        Self { pairs, kraken_url: url.into(), ..self }
    }

    /// Where remarks go.
    pub fn notes(self, notes: Notes) -> Self {
        Self { notes, ..self }
    }

    /// Of these, `network`, `from_height` and `to_height` apply to the node, and the others to the
    /// source. Cancelling their progress handle ends the feed.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Checks the settings, takes the position and starts to watch. The node's errors come from
    /// the follower.
    pub fn start(self) -> Result<Follower> {
        let Options { from_height, to_height, network, .. } = self.options;
        if from_height.zip(to_height).is_some_and(|(from, to)| from > to) {
            return Err(Error::Usage("from_height is above to_height".into()));
        }
        let endpoint = Endpoint::parse("rpc", &self.rpc)?;
        let login = Login::choose(&endpoint, self.cookie.clone(), network)?;
        let kraken = (!self.pairs.is_empty()).then(|| Kraken::new(&self.kraken_url, &self.pairs));
        let kraken = kraken.transpose()?;

        let file = self.position.as_deref().map(PositionFile::open).transpose()?;
        let saved = file.as_ref().filter(|_| !self.restart).map(PositionFile::load).transpose()?;
        let saved = saved
            .flatten()
            .filter(|saved| from_height.is_none() || saved.from_height == from_height);
        if let Some(file) = &file {
            let verb = if saved.is_some() { "resuming from" } else { "saving the position in" };
            self.notes.add(format_args!("{verb} {}", file.path().display()));
        }
        let position = saved.unwrap_or(Position { from_height, ..Position::default() });

        let (outbox, receiver) = Outbox::new(self.notes.clone());
        let cancel = self.options.progress.clone();
        let follower = Follower::new(receiver, outbox.stop.clone(), cancel, position.clone(), file);
        let zmq =
            self.zmq.as_deref().map(|address| Subscription::start(address, &outbox)).transpose()?;
        if let Some(kraken) = kraken {
            let saved = position.clone();
            outbox.spawn("blkdat-kraken", move |outbox| kraken.run(saved, &outbox))?;
        }
        let rpc = Rpc::new(endpoint, login);
        outbox.spawn("blkdat-follow", move |outbox| Feed::run(self, rpc, zmq, position, outbox))?;
        Ok(follower)
    }
}
