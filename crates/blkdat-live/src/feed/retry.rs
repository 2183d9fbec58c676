//! Waiting out a node that is unavailable.

use std::{mem, time::Duration};

use crate::{
    Error, Result,
    outbox::{Message, Outbox},
};

const FIRST_DELAY: Duration = Duration::from_millis(50);
const LONGEST_DELAY: Duration = Duration::from_secs(2);

/// Waits longer after each failure in a row, and notes each new cause.
#[derive(Default)]
pub(super) struct Retry {
    delay: Duration,
    noted: Option<String>,
}

impl Retry {
    pub fn wait(&mut self, error: &Error, outbox: &Outbox) -> Result<()> {
        let cause = Some(error.to_string());
        if mem::replace(&mut self.noted, cause) != self.noted {
            outbox.notes.add(format_args!("{error}; waiting"));
            outbox.send(Message::Outage(self.noted.clone()))?;
        }
        self.delay = (2 * self.delay).clamp(FIRST_DELAY, LONGEST_DELAY);
        outbox.sleep(self.delay)
    }

    pub fn end(&mut self, outbox: &Outbox) -> Result<()> {
        if mem::take(self).noted.is_some() {
            outbox.notes.add("the node answers again");
            outbox.send(Message::Outage(None))?;
        }
        Ok(())
    }
}
