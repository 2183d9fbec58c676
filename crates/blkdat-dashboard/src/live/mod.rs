//! The node's mempool, and word of its blocks.

mod pending;
pub mod views;

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use arrow_array::cast::AsArray;
use blkdat::{BlockHash, Chain, Network, Options, Txid};
use blkdat_live::{EventKind, Events, Follow, Follower, Rolling, now};

pub use self::pending::Pending;
use self::views::{Activity, LiveTransaction, Node, Snapshot, Statistics, Tick};
use crate::{Result, api::rows::Rows, app::App, events::Event, locks::Shared, watch::TICK};

const SECOND: i64 = 1_000_000;
const ACTIVITY_SECONDS: usize = 120;
pub const FEED_LENGTH: usize = 50;

/// What the node had for longer than this is no arrival, but the mempool being listed.
const FRESH: i64 = 10 * SECOND;

/// A mined transaction stays this long, so that it can be found until the store has its block.
const MINED_GRACE: Duration = Duration::from_secs(60);

const RECONNECT: Duration = Duration::from_secs(1);

const NO_ANSWER_YET: &str = "the node has not answered yet";

pub struct Live {
    node: Follow,
    network: Option<Network>,
    state: Shared<State>,
    /// It is asked for all the time, so it is outside the lock that requests wait for.
    has_news: AtomicBool,
}

struct State {
    outage: Option<String>,
    mempool: BTreeMap<Txid, (Arc<Pending>, Option<Instant>)>,
    rolling: Rolling,
    /// As of the last tick.
    statistics: Statistics,
    activity: VecDeque<Activity>,
    this_second: Activity,
    /// Files do not show that a node was told to drop a block.
    disconnected: HashSet<BlockHash>,
}

impl State {
    fn node(&self) -> Node {
        Node { connected: self.outage.is_none(), message: self.outage.clone() }
    }

    fn recent(&self, limit: usize, is_wanted: impl Fn(&Txid) -> bool) -> Vec<LiveTransaction> {
        let wanted = self.rolling.recent(now()).filter(|recent| is_wanted(&recent.txid));
        wanted.take(limit).map(Into::into).collect()
    }
}

impl Live {
    /// Fails on wrong settings. A node that is down is waited for later.
    pub fn new(node: Follow, chain: &Chain) -> Result<Self> {
        let mut options = Options::new().progress(chain.options().progress.clone());
        options.network = chain.network();
        let node = node.options(options);
        if let Some(error) = node.clone().start().err().filter(blkdat_live::Error::is_usage) {
            return Err(error.into());
        }
        let state = State {
            outage: Some(NO_ANSWER_YET.into()),
            mempool: BTreeMap::new(),
            rolling: Rolling::default(),
            statistics: Rolling::default().statistics(now()).into(),
            activity: VecDeque::new(),
            this_second: Activity { time: now() / SECOND, ..Activity::default() },
            disconnected: HashSet::new(),
        };
        let has_news = AtomicBool::new(false);
        Ok(Self { node, network: chain.network(), state: Shared::new(state), has_news })
    }

    pub fn snapshot(&self) -> Snapshot {
        let state = self.state.read();
        Snapshot {
            node: state.node(),
            statistics: state.statistics.clone(),
            activity: state.activity.iter().copied().collect(),
            transactions: state.recent(FEED_LENGTH, |_| true),
        }
    }

    pub fn recent(&self, limit: usize) -> Vec<LiveTransaction> {
        self.state.read().recent(limit, |_| true)
    }

    pub fn pending(&self, txid: Txid) -> Option<Arc<Pending>> {
        self.state.read().mempool.get(&txid).map(|(pending, _)| pending.clone())
    }

    /// Whether the node's tip has changed since the last call.
    pub fn take_news(&self) -> bool {
        self.has_news.swap(false, Relaxed)
    }

    /// The chain up to the first block that the node has dropped.
    pub fn without_disconnected(&self, chain: &Chain) -> Chain {
        let disconnected = self.state.read().disconnected.clone();
        let first = chain.infos().position(|info| disconnected.contains(&info.hash));
        chain.slice(0..first.filter(|&first| first > 0).unwrap_or(chain.len()))
    }

    /// Follows the node until the server ends, and starts again after any failure.
    pub fn run(&self, app: &App) {
        let (mut follower, mut next_try) = (None::<Follower>, Instant::now());
        while app.source.options.progress.check().is_ok() {
            let stepped = match &mut follower {
                Some(follower) => self.step(app, follower),
                None if Instant::now() < next_try => {
                    thread::sleep(TICK);
                    Ok(())
                }
                None => self.node.clone().start().map(|started| follower = Some(started)),
            };
            if let Err(error) = stepped {
                (follower, next_try) = (None, Instant::now() + RECONNECT);
                self.set_outage(app, Some(&error.to_string()));
                // The next follower reports the whole mempool again.
                let mut state = self.state.write();
                state.mempool.clear();
                state.disconnected.clear();
            }
            self.tick(app);
        }
    }

    fn step(&self, app: &App, follower: &mut Follower) -> blkdat_live::Result<()> {
        if let Poll::Ready(Some(events)) = follower.poll() {
            self.take_in(app, &events?);
        }
        // The first cause of an outage stays, as each new attempt starts by knowing none.
        let known = self.state.read().outage.clone().filter(|cause| cause != NO_ANSWER_YET);
        if known.is_none() || follower.outage().is_none() {
            self.set_outage(app, follower.outage());
        }
        Ok(())
    }

    fn set_outage(&self, app: &App, cause: Option<&str>) {
        if self.state.read().outage.as_deref() != cause {
            app.notes.add(cause.unwrap_or("following the node"));
            self.state.write().outage = cause.map(String::from);
        }
    }

    fn take_in(&self, app: &App, events: &Events) {
        let (rows, state) = (events.rows(), &mut *self.state.write());
        let txids = || (0..rows.num_rows()).map(|row| (row, pending::txid(&rows["txid"], row)));
        let hashes = || {
            let hashes = rows["block_hash"].as_string::<i32>().iter();
            hashes.filter_map(|hash| hash?.parse::<BlockHash>().ok())
        };
        match events.kind() {
            EventKind::MempoolAdded => {
                let mut arrivals = HashSet::new();
                for (row, txid) in txids() {
                    let pending = Pending::of(rows, row, self.network);
                    if pending.first_seen > now() - FRESH {
                        state.this_second.count += 1;
                        state.this_second.volume.0 +=
                            i128::from(pending::number(&rows["output_value"], row));
                    }
                    state.mempool.insert(txid, (Arc::new(pending), None));
                    arrivals.insert(txid);
                }
                state.rolling.record(events);
                let limit = FEED_LENGTH.min(arrivals.len());
                let rows = state.recent(limit, |txid| arrivals.contains(txid));
                if !rows.is_empty() {
                    app.publish(Event::Transactions(Rows { rows }));
                }
            }
            EventKind::MempoolRemoved => {
                for (row, txid) in txids() {
                    let is_mined = rows["reason"].as_string::<i32>().value(row) == "mined";
                    if let Some((pending, _)) = state.mempool.remove(&txid).filter(|_| is_mined) {
                        state.mempool.insert(txid, (pending, Some(Instant::now())));
                    }
                }
            }
            EventKind::Block => {
                hashes().for_each(|hash| _ = state.disconnected.remove(&hash));
                let is_kept =
                    |mined: Option<Instant>| mined.is_none_or(|at| at.elapsed() < MINED_GRACE);
                state.mempool.retain(|_, (_, mined)| is_kept(*mined));
                self.has_news.store(true, Relaxed);
            }
            EventKind::BlockDisconnected => {
                state.disconnected.extend(hashes());
                self.has_news.store(true, Relaxed);
            }
            _ => {}
        }
    }

    fn tick(&self, app: &App) {
        // Only this thread writes. A writer holds up requests, so it takes its turn last.
        let time = now();
        if time / SECOND == self.state.read().this_second.time {
            return;
        }
        let statistics = self.state.read().rolling.statistics(time);
        let mut state = self.state.write();
        let next = Activity { time: time / SECOND, ..Activity::default() };
        let activity = mem::replace(&mut state.this_second, next);
        if state.activity.len() == ACTIVITY_SECONDS {
            state.activity.pop_front();
        }
        state.activity.push_back(activity);
        state.statistics = statistics.into();
        let (node, statistics) = (state.node(), state.statistics.clone());
        app.publish(Event::Tick(Box::new(Tick { node, statistics, activity })));
    }
}
