//! A node's `sequence` topic, over as much of ZMTP 3.0 (ZeroMQ RFC 23) as one subscriber needs.
//!
//! Nothing here is trusted for more than a hint: every frame has a bound, and whatever is missed
//! is found by listing the mempool.

mod frames;

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    time::{Duration, Instant},
};

use blkdat::{Progress, Txid};

use self::frames::{COMMAND, Change, MORE, Notification, TOPIC, frame, notification};
use crate::{
    Error, Result,
    outbox::{Outbox, TICK},
};

const TIMEOUT: Duration = Duration::from_secs(1);

/// Notifications beyond these are dropped, which their counter then shows.
const CAPACITY: usize = 100_000;

/// After this long without a message, silence may be a fault, so the node is polled.
const TRUST: Duration = Duration::from_secs(5);

/// A node announces what it removes just before the replacement.
const REPLACEMENT_DELAY: Duration = Duration::from_millis(50);

/// What was announced between two rounds.
#[derive(Default)]
pub(crate) struct Changes {
    pub has_lost_some: bool,
    pub needs_listing: bool,
    changes: Vec<Change>,
}

impl Changes {
    /// The transactions that came and those that went, from a mempool sequence number on.
    pub fn since(&self, sequence: u64) -> (Vec<Txid>, Vec<Txid>) {
        let later = || self.changes.iter().filter(|change| change.sequence >= sequence);
        let mut last: HashMap<_, _> =
            later().map(|change| (change.txid, change.is_added)).collect();
        let (mut new, mut gone) = (Vec::new(), Vec::new());
        for change in later() {
            match last.remove(&change.txid) {
                Some(true) => new.push(change.txid),
                Some(false) => gone.push(change.txid),
                None => {}
            }
        }
        (new, gone)
    }
}

pub(crate) struct Subscription {
    receiver: Receiver<Notification>,
    /// The counter and the time of the last message.
    last: Option<(u32, Instant)>,
}

impl Subscription {
    pub fn start(address: &str, outbox: &Outbox) -> Result<Self> {
        let has_port = |place: &&str| {
            place.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
        };
        let wrong = || Error::Usage("zmq must be an address such as tcp://127.0.0.1:28332".into());
        let place = address.strip_prefix("tcp://").filter(has_port).ok_or_else(wrong)?.to_owned();
        let (sender, receiver) = sync_channel(CAPACITY);
        outbox.spawn("blkdat-zmq", move |outbox| {
            let mut has_noted = false;
            loop {
                let listened = subscribe(&place).and_then(|stream| {
                    has_noted = false;
                    listen(stream, &sender, &outbox.stop)
                });
                outbox.stop.check()?;
                if let (Err(error), false) = (listened, std::mem::replace(&mut has_noted, true)) {
                    outbox.notes.add(format_args!("ZMQ at {place}: {error}; polling meanwhile"));
                }
                outbox.sleep(TIMEOUT)?;
            }
        })?;
        Ok(Self { receiver, last: None })
    }

    /// Waits for news, or for `limit`. `None` means that the node must be polled.
    pub fn wait(&mut self, limit: Duration, stop: &Progress) -> Result<Option<Changes>> {
        let (start, mut changes) = (Instant::now(), Changes::default());
        let mut next = None;
        while next.is_none() && start.elapsed() < limit {
            stop.check()?;
            next = self.receiver.recv_timeout(limit.saturating_sub(start.elapsed()).min(TICK)).ok();
        }
        while let Some(Notification { counter, change }) = next {
            let expected =
                self.last.replace((counter, Instant::now())).map(|last| last.0.wrapping_add(1));
            changes.has_lost_some |= expected.is_some_and(|expected| expected != counter);
            changes.needs_listing |= expected != Some(counter) || change.is_none();
            changes.changes.extend(change);
            let is_removal = change.is_some_and(|change| !change.is_added);
            let patience = if is_removal { REPLACEMENT_DELAY } else { Duration::ZERO };
            let has_room = changes.changes.len() < CAPACITY;
            next = has_room.then(|| self.receiver.recv_timeout(patience).ok()).flatten();
        }
        Ok(self.last.is_some_and(|(_, time)| time.elapsed() < TRUST).then_some(changes))
    }
}

fn subscribe(place: &str) -> io::Result<BufReader<TcpStream>> {
    let mut connected = Err(io::ErrorKind::NotFound.into());
    for address in place.to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let mut stream = BufReader::new(connected?);
    stream.get_ref().set_read_timeout(Some(TIMEOUT))?;

    let mut greeting = [0; 64];
    greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL");
    stream.get_ref().write_all(&greeting)?;
    stream.read_exact(&mut greeting)?;
    if greeting[0] != 0xff || greeting[10] < 3 || !greeting[12..].starts_with(b"NULL\0") {
        return Err(io::Error::other("it is not a ZMQ publisher"));
    }
    let send = |stream: &BufReader<TcpStream>, flags: u8, body: &[u8]| {
        stream.get_ref().write_all(&[&[flags, body.len() as u8], body].concat())
    };
    send(&stream, COMMAND, b"\x05READY\x0bSocket-Type\0\0\0\x03SUB")?;
    if !frame(&mut stream)?.1.starts_with(b"\x05READY") {
        return Err(io::Error::other("it refused a subscriber"));
    }
    send(&stream, 0, &[&[1], TOPIC].concat())?;
    Ok(stream)
}

fn listen(
    mut stream: BufReader<TcpStream>,
    sender: &SyncSender<Notification>,
    stop: &Progress,
) -> io::Result<()> {
    let mut parts = Vec::new();
    while stop.check().is_ok() {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        match stream.fill_buf() {
            Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => continue,
            Ok([]) => return Err(io::Error::other("the connection was closed")),
            filled => filled?,
        };
        let (flags, body) = frame(&mut stream)?;
        if flags & COMMAND != 0 {
            continue;
        }
        parts.push(body);
        if flags & MORE == 0 || parts.len() > 3 {
            let wrong = || io::Error::other("a message is not of a node's sequence topic");
            sender.try_send(notification(&std::mem::take(&mut parts)).ok_or_else(wrong)?).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_word_on_a_transaction_counts() {
        let id = |byte| Txid::from_bytes([byte; 32]);
        let story = [(1, true), (2, true), (3, false), (2, false), (4, true), (3, true)];
        let change = |((byte, is_added), sequence)| Change { txid: id(byte), is_added, sequence };
        let changes = story.into_iter().zip(7..).map(change).collect();
        assert_eq!(
            Changes { changes, ..Changes::default() }.since(8),
            (vec![id(3), id(4)], vec![id(2)])
        );
    }
}
