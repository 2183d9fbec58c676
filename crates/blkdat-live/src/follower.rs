//! Hands out events, and saves the position behind them.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    task::Poll,
    time::{Duration, Instant},
};

use blkdat::Progress;

use crate::{
    Events, Result,
    outbox::{Message, TICK},
    position::{Position, PositionFile},
    sink::Sink,
};

/// The longest that a new block waits to be saved while events keep coming.
const BUSY_SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// How often the position is saved when no block has come.
const IDLE_SAVE_INTERVAL: Duration = Duration::from_secs(5);

/// A running feed. Dropping it stops it.
///
/// As an iterator it waits for events, and ends only after `to_height`, an error or a
/// cancellation. Events count as handled once later ones are asked for, and only then can the saved
/// position pass them: after a crash some are repeated, and no block is lost.
pub struct Follower {
    receiver: Receiver<Message>,
    /// Stops the threads.
    stop: Progress,
    /// The caller's way to stop.
    cancel: Progress,
    position: Position,
    file: Option<PositionFile>,
    saved_at: Instant,
    has_new_tip: bool,
    has_ended: bool,
    outage: Option<String>,
}

impl Follower {
    pub(crate) fn new(
        receiver: Receiver<Message>,
        stop: Progress,
        cancel: Progress,
        position: Position,
        file: Option<PositionFile>,
    ) -> Self {
        let saved_at = Instant::now();
        Self {
            receiver,
            stop,
            cancel,
            position,
            file,
            saved_at,
            has_new_tip: false,
            has_ended: false,
            outage: Some("the node has not answered yet".into()),
        }
    }

    /// As [`next`](Iterator::next), but waits no longer than about 50 ms.
    pub fn poll(&mut self) -> Poll<Option<Result<Events>>> {
        let polled = self.step(&mut []);
        self.has_ended |= polled.is_err();
        polled.map_or_else(
            |error| Poll::Ready(Some(Err(error))),
            |events| events.map(|events| events.map(Ok)),
        )
    }

    /// Why the node is not being watched, as of the last event or [`poll`](Self::poll).
    pub fn outage(&self) -> Option<&str> {
        self.outage.as_deref()
    }

    /// Gives every event to every sink until the feed ends or is cancelled. The position is saved
    /// only after all of them have made the events before it durable.
    pub fn publish(mut self, sinks: &mut [Box<dyn Sink>]) -> Result<()> {
        let mut run = || loop {
            match self.step(sinks)? {
                Poll::Ready(Some(events)) => {
                    sinks.iter_mut().try_for_each(|sink| sink.write(&events))?
                }
                Poll::Ready(None) => return Ok(()),
                Poll::Pending => {}
            }
        };
        let mut result: Result<()> = run();
        if result.as_ref().is_err_and(crate::Error::is_cancelled) {
            result = Ok(());
        }
        sinks.iter_mut().fold(result, |result, sink| result.and(sink.close()))
    }

    fn step(&mut self, sinks: &mut [Box<dyn Sink>]) -> Result<Poll<Option<Events>>> {
        while !self.has_ended {
            let interval = if self.has_new_tip { BUSY_SAVE_INTERVAL } else { IDLE_SAVE_INTERVAL };
            if self.saved_at.elapsed() >= interval {
                self.save(sinks)?;
            }
            let message = match self.cancel.check() {
                Ok(()) => self.receiver.recv_timeout(TICK),
                Err(_) => Err(RecvTimeoutError::Disconnected),
            };
            match message {
                Ok(Message::Events(events)) => return Ok(Poll::Ready(Some(events))),
                Ok(Message::Tip(tip)) => {
                    self.has_new_tip = true;
                    // Were the start lost, the next run would start at a later tip.
                    if self.position.tip.replace(tip).is_none() {
                        self.save(sinks)?;
                    }
                }
                Ok(Message::Watched(time)) => {
                    if self.position.watched_until.replace(time).is_none() {
                        self.save(sinks)?;
                    }
                }
                Ok(Message::Trades(pair, cursor)) => {
                    drop(self.position.trades.insert(pair, cursor))
                }
                Ok(Message::Outage(cause)) => self.outage = cause,
                Ok(Message::End(result)) => self.end(sinks, result)?,
                Err(RecvTimeoutError::Disconnected) => self.end(sinks, Ok(()))?,
                Err(RecvTimeoutError::Timeout) if self.has_new_tip => self.save(sinks)?,
                Err(RecvTimeoutError::Timeout) => return Ok(Poll::Pending),
            }
        }
        Ok(Poll::Ready(None))
    }

    fn end(&mut self, sinks: &mut [Box<dyn Sink>], result: Result<()>) -> Result<()> {
        self.has_ended = true;
        self.stop.cancel();
        result.and(self.save(sinks))
    }

    fn save(&mut self, sinks: &mut [Box<dyn Sink>]) -> Result<()> {
        sinks.iter_mut().try_for_each(|sink| sink.flush())?;
        // A run that never reached the node leaves an earlier position as it was.
        if let (Some(file), Some(_)) = (&self.file, &self.position.tip) {
            file.save(&self.position)?;
        }
        (self.saved_at, self.has_new_tip) = (Instant::now(), false);
        Ok(())
    }
}

impl Iterator for Follower {
    type Item = Result<Events>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Poll::Ready(item) = self.poll() {
                return item;
            }
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
