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
///
/// ```no_run
/// use blkdat_live::{
///     EventKind, Events, Follow, Result,
///     sink::{JsonLines, Sink},
/// };
///
/// /// Passes on only what happens to blocks.
/// struct OnlyBlocks<S>(S);
///
/// impl<S: Sink> Sink for OnlyBlocks<S> {
///     fn write(&mut self, events: &Events) -> Result<()> {
///         match events.kind() {
///             EventKind::Block | EventKind::BlockDisconnected => self.0.write(events),
///             _ => Ok(()),
///         }
///     }
///
///     fn flush(&mut self) -> Result<()> {
///         self.0.flush()
///     }
///
///     fn close(&mut self) -> Result<()> {
///         self.0.close()
///     }
/// }
///
/// let follow = Follow::new("http://127.0.0.1:8332").position(Some("feed.json".into()));
/// follow.start()?.publish(&mut [Box::new(OnlyBlocks(JsonLines(std::io::stdout())))])?;
/// # Ok::<(), blkdat_live::Error>(())
/// ```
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
