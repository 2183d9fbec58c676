//! Where events go.

mod archive;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "kafka")]
mod protobuf;
mod settings;
mod spool;

use std::{
    io::Write,
    sync::{Arc, Mutex, PoisonError},
};

pub use archive::Archive;
pub use settings::{Encoding, Kafka};

use crate::{Events, Result, Rolling};

/// The definition of the messages that go to Kafka.
pub const PROTO: &str = include_str!("../../proto/blkdat.proto");

/// A destination for [`Follower::publish`](crate::Follower::publish).
pub trait Sink {
    /// Takes events. It may wait for room, which holds up the feed.
    fn write(&mut self, events: &Events) -> Result<()>;

    /// Returns once all that was written would survive the end of this process.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called once at the end, also after an error.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Writes one JSON object on a line for each event, without delay.
#[derive(Debug)]
pub struct JsonLines<W>(pub W);

impl<W: Write> Sink for JsonLines<W> {
    fn write(&mut self, events: &Events) -> Result<()> {
        let written = self.0.write_all(&events.json_lines()).and_then(|()| self.0.flush());
        Ok(written.map_err(blkdat::Error::io("writing events"))?)
    }
}

/// Keeps statistics that other threads read.
impl Sink for Arc<Mutex<Rolling>> {
    fn write(&mut self, events: &Events) -> Result<()> {
        self.lock().unwrap_or_else(PoisonError::into_inner).record(events);
        Ok(())
    }
}
