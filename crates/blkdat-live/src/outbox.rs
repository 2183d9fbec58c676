//! The bounded queue from the threads that watch to whoever takes the events.

use std::{
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
    time::{Duration, Instant},
};

use blkdat::Progress;

use crate::{
    Error, Events, Notes, Result,
    position::{Tip, TradeCursor},
};

/// A message holds at most the rows of one block.
const CAPACITY: usize = 16;

/// How soon a waiting thread sees that it should stop.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// Events, and marks that say what the events before them add up to.
pub(crate) enum Message {
    Events(Events),
    Tip(Tip),
    /// The mempool was watched until this time.
    Watched(i64),
    Trades(String, TradeCursor),
    /// Why the node does not answer, or `None` once it does.
    Outage(Option<String>),
    End(Result<()>),
}

#[derive(Clone)]
pub(crate) struct Outbox {
    sender: SyncSender<Message>,
    pub stop: Progress,
    pub notes: Notes,
}

impl Outbox {
    pub fn new(notes: Notes) -> (Self, Receiver<Message>) {
        let (sender, receiver) = sync_channel(CAPACITY);
        (Self { sender, stop: Progress::default(), notes }, receiver)
    }

    /// Waits for room, and fails if the follower is gone.
    pub fn send(&self, message: Message) -> Result<()> {
        Ok(self.sender.send(message).map_err(|_| blkdat::Error::Cancelled)?)
    }

    pub fn emit(&self, events: Events) -> Result<()> {
        if events.rows().num_rows() == 0 { Ok(()) } else { self.send(Message::Events(events)) }
    }

    pub fn sleep(&self, time: Duration) -> Result<()> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()) {
            self.stop.check()?;
            thread::sleep(left.min(TICK));
        }
        Ok(self.stop.check()?)
    }

    /// Runs `work` on a thread. Its end, by whatever cause, ends the feed.
    pub fn spawn(
        &self,
        name: &'static str,
        work: impl FnOnce(Self) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let outbox = self.clone();
        let run = move || {
            let work = std::panic::AssertUnwindSafe(|| work(outbox.clone()));
            let result = std::panic::catch_unwind(work).unwrap_or_else(|_| {
                Err(blkdat::Error::io(name)(std::io::Error::other("a bug ended the thread")).into())
            });
            outbox.send(Message::End(result)).ok();
        };
        let spawned = thread::Builder::new().name(name.into()).spawn(run);
        spawned.map(drop).map_err(|error| Error::from(blkdat::Error::io(name)(error)))
    }
}
