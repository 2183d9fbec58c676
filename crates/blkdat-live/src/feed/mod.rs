//! The thread that watches the node. JSON-RPC is the source of truth; ZMQ only says where to look.

mod blocks;
mod mempool;
mod retry;
mod rows;
mod start;
mod unconfirmed;
mod undo_files;

use std::{
    collections::HashMap,
    mem,
    time::{Duration, Instant},
};

use blkdat::{BlockHash, Network, Txid};
use serde_json::json;

use self::{
    mempool::Mempool, retry::Retry, start::find_start, unconfirmed::Aside, undo_files::UndoFiles,
};
use crate::{
    Error, EventKind, Events, Follow, Result,
    events::{now, texts, times},
    node::{
        Rpc,
        replies::{MempoolInfo, NetworkInfo},
    },
    outbox::{Message, Outbox},
    position::{Position, Tip},
    zmq::{Changes, Subscription},
};

/// Not to have looked at the mempool for this long, besides the poll interval, is a gap.
const LONGEST_LAG: Duration = Duration::from_secs(10);

/// A mempool is listed this often even if its totals stay the same.
const LISTING_INTERVAL: Duration = Duration::from_secs(5);

/// The longest pause that a slow look at the node adds.
const LONGEST_REST: Duration = Duration::from_secs(2);

/// The versions of Bitcoin Core that have `getblock` verbosity 3. Dogecoin's numbers are higher.
const WITH_PREVOUTS: std::ops::Range<u32> = 230_000..1_000_000;

pub(crate) struct Feed {
    follow: Follow,
    outbox: Outbox,
    rpc: Rpc,
    network: Network,
    has_prevouts: bool,
    undo_files: Option<UndoFiles>,
    has_advised_source: bool,
    tip: Tip,
    /// The node's uptime when last asked. It falls at a restart, however quick.
    uptime: u64,

    mempool: Mempool,
    set_aside: HashMap<Txid, Aside>,
    /// The node's totals before the last listing, and its time.
    listed: Option<(MempoolInfo, Instant)>,
    /// Notifications with a lower number were about what the last listing showed.
    listed_sequence: u64,
    needs_listing: bool,
    /// At the start and after a gap, the node knows better when a transaction came.
    is_catching_up: bool,
    watched_until: Option<i64>,
    /// The reason of a gap that is reported when it ends.
    open_gap: Option<&'static str>,
}

impl Feed {
    pub fn run(
        follow: Follow,
        mut rpc: Rpc,
        mut zmq: Option<Subscription>,
        saved: Position,
        outbox: Outbox,
    ) -> Result<()> {
        let mut retry = Retry::default();
        let (network, tip) = loop {
            match find_start(&follow, &mut rpc, saved.tip.clone()) {
                // An address where nothing has ever answered is more likely wrong than down.
                Err(error @ Error::Unavailable { .. }) if rpc.has_answered => {
                    retry.wait(&error, &outbox)?
                }
                result => break result?,
            }
        };
        outbox.send(Message::Tip(tip.clone()))?;
        outbox.send(Message::Outage(None))?;
        let open = |source: &String| UndoFiles::open(source, &follow.options);
        let mut feed = Self {
            undo_files: follow.source.as_ref().map(open).transpose()?,
            follow,
            outbox,
            rpc,
            network,
            has_prevouts: false,
            has_advised_source: false,
            tip,
            uptime: u64::MAX,
            mempool: Mempool::new(network.format()),
            set_aside: HashMap::new(),
            listed: None,
            listed_sequence: 0,
            needs_listing: true,
            is_catching_up: true,
            watched_until: saved.watched_until,
            open_gap: Some("stopped"),
        };
        let (name, height) = (feed.rpc.name(), feed.tip.next_height);
        feed.outbox.notes.add(format_args!("following {network} at {name} from height {height}"));

        let mut changes = None;
        while !feed.is_done() {
            let start = Instant::now();
            match feed.round(changes.take()) {
                Err(error @ Error::Unavailable { .. }) => {
                    feed.needs_listing = true;
                    retry.wait(&error, &feed.outbox)?;
                }
                result => {
                    result?;
                    retry.end(&feed.outbox)?;
                    // Listing a large mempool is work for the node too, so it gets as long a rest.
                    let rest = feed.follow.poll_interval.max(start.elapsed().min(LONGEST_REST));
                    match &mut zmq {
                        Some(zmq) => changes = zmq.wait(rest, &feed.outbox.stop)?,
                        None if feed.is_done() => {}
                        None => feed.outbox.sleep(rest)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.follow.options.to_height.is_some_and(|last| self.tip.next_height > last)
    }

    /// `changes` is what ZMQ has told since the last round, if it can be relied on.
    fn round(&mut self, changes: Option<Changes>) -> Result<()> {
        let methods = ["getbestblockhash", "getmempoolinfo", "uptime"];
        let [best, totals, uptime] = self.rpc.call(methods.map(|method| (method, json!([]))))?;
        let (best, totals, uptime): (BlockHash, MempoolInfo, u64) =
            (best.value()?, totals.value()?, uptime.value()?);
        if uptime < self.uptime || self.rpc.was_down {
            self.open_gap.get_or_insert("node_unavailable");
            self.recognise_node()?;
        }
        self.uptime = uptime;
        if changes.as_ref().is_some_and(|changes| changes.has_lost_some) {
            self.open_gap.get_or_insert("zmq_messages_lost");
        }
        if self.tip.hash() != Some(best) {
            self.needs_listing = true;
            self.sync_blocks()?;
        }
        // A node that is still loading its mempool would seem to have dropped the rest.
        if self.follow.mempool && totals.loaded && !self.is_done() {
            self.watch_mempool(totals, changes)?;
        }
        Ok(())
    }

    /// What answers after an outage may be another version, or even another network.
    fn recognise_node(&mut self) -> Result<()> {
        let [genesis, info] =
            self.rpc.call([("getblockhash", json!([0])), ("getnetworkinfo", json!([]))])?;
        if genesis.value::<BlockHash>()? != self.tip.genesis {
            return Err(Error::OtherChain);
        }
        self.has_prevouts = WITH_PREVOUTS.contains(&info.value::<NetworkInfo>()?.version);
        self.rpc.was_down = false;
        Ok(())
    }

    fn watch_mempool(&mut self, totals: MempoolInfo, changes: Option<Changes>) -> Result<()> {
        let (time, longest_lag) = (now(), LONGEST_LAG.saturating_add(self.follow.poll_interval));
        let lag = self.watched_until.map_or(0, |watched| time.abs_diff(watched));
        let lagged = (Duration::from_micros(lag) > longest_lag).then_some("lagging");
        if let Some(reason) = self.open_gap.take().or(lagged) {
            self.watched_until.map_or(Ok(()), |since| self.report_gap(reason, since))?;
            (self.needs_listing, self.is_catching_up) = (true, true);
        }
        let earlier = self.watched_until.replace(time);

        let is_unchanged =
            self.listed.is_some_and(|(then, at)| then == totals && at.elapsed() < LISTING_INTERVAL);
        let needs_listing = mem::take(&mut self.needs_listing);
        match changes {
            Some(changes) if !needs_listing && !changes.needs_listing => {
                let (new, gone) = changes.since(self.listed_sequence);
                self.apply(&new, &gone)?;
            }
            None if !needs_listing && is_unchanged => {}
            _ if self.sync_with_listing()? => {
                (self.listed, self.is_catching_up) = (Some((totals, Instant::now())), false);
            }
            _ => self.needs_listing = true,
        }
        match earlier.is_some_and(|earlier| earlier / 1_000_000 == time / 1_000_000) {
            true => Ok(()),
            false => self.outbox.send(Message::Watched(time)),
        }
    }

    fn report_gap(&self, reason: &str, since: i64) -> Result<()> {
        let own = [("since", times([Some(since)])), ("reason", texts([Some(reason)]))];
        self.outbox.emit(Events::new(EventKind::Gap, None, &own)?)
    }
}
