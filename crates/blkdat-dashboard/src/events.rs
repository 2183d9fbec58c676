//! Server-sent events.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures_util::stream;
use serde::Serialize;
use tokio::{
    sync::broadcast::error::RecvError,
    task::spawn_blocking,
    time::{Duration, timeout},
};

use crate::{
    api::{Amounts, rows::Rows, status::Tip},
    app::App,
    live::views::{LiveTransaction, Tick},
};

/// A comment is sent after this much silence, which shows whether the client is still there.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub const MOST_STREAMS: usize = 256;

/// The events that wait for a slow client before it is given a fresh start instead.
pub const BACKLOG: usize = 64;

pub enum Event {
    NewTip,
    Transactions(Rows<LiveTransaction>),
    Tick(Box<Tick>),
}

impl App {
    pub fn publish(&self, event: Event) {
        // It fails only when nobody listens.
        self.events.send(Arc::new(event)).ok();
    }
}

/// JSON has no line breaks, so no text in it can start another field or event.
fn frame(name: &str, data: &impl Serialize, amounts: Amounts) -> Vec<u8> {
    [b"event: ", name.as_bytes(), b"\ndata: ", &amounts.json(data), b"\n\n"].concat()
}

fn tip(app: &App, amounts: Amounts) -> Option<Vec<u8>> {
    Some(frame("tip", &Tip::of(&app.store.read()).ok()?, amounts))
}

fn opening(app: &App, amounts: Amounts) -> Option<Vec<u8>> {
    let snapshot = app.live.as_ref().map(|live| frame("snapshot", &live.snapshot(), amounts));
    Some([b"retry: 1000\n".into(), tip(app, amounts)?, snapshot.unwrap_or_default()].concat())
}

/// A client is sent events only as fast as it reads, and costs no memory for those that it misses.
pub fn stream(app: Arc<App>, amounts: Amounts) -> Body {
    let start = (app.events.subscribe(), app, true);
    Body::from_stream(stream::unfold(start, move |(mut events, app, is_new)| async move {
        // Locks can be long in coming, which must not hold up other connections.
        let read = |frames: fn(&App, Amounts) -> Option<Vec<u8>>| {
            let app = app.clone();
            spawn_blocking(move || frames(&app, amounts))
        };
        let bytes = match is_new {
            true => read(opening).await.ok()??,
            false => match timeout(KEEP_ALIVE, events.recv()).await {
                Ok(Ok(event)) => match &*event {
                    Event::NewTip => read(tip).await.ok()??,
                    Event::Transactions(rows) => frame("transactions", rows, amounts),
                    Event::Tick(tick) => frame("tick", tick, amounts),
                },
                Ok(Err(RecvError::Lagged(_))) => {
                    events = events.resubscribe();
                    read(opening).await.ok()??
                }
                Ok(Err(RecvError::Closed)) => return None,
                Err(_) => b":\n\n".into(),
            },
        };
        Some((Ok::<_, !>(Bytes::from(bytes)), (events, app, false)))
    }))
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        net::TcpStream,
        thread,
    };

    use blkdat::Options;
    use blkdat_live::Rolling;
    use blkdat_testkit::{Chain, Layout};

    use super::*;
    use crate::{Dashboard, live::views::Node};

    /// Together several times what the system buffers for a socket.
    const EVENTS: usize = 500;
    const EVENT_SIZE: usize = 64 << 10;

    /// The lines after the first opening.
    fn subscribe(url: &str) -> impl Iterator<Item = String> + use<> {
        let address = url.trim_start_matches("http://").trim_end_matches('/');
        let mut socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        write!(socket, "GET /api/events HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
        let mut lines = BufReader::new(socket).lines().map(Result::unwrap);
        assert!(lines.any(|line| line == "event: tip"));
        lines
    }

    #[test]
    fn a_stalled_client_holds_up_nobody_and_nothing_is_kept_for_it() {
        let home = tempfile::tempdir().unwrap();
        let source =
            Layout::default().write(home.path().join("node"), Chain::sample(1, 1).blocks());
        let options = Options::new().cache_dir(home.path().join("cache")).threads(1);
        let server = Dashboard::new([source.path()], options.clone()).port(0).open().unwrap();
        let (app, url) = (server.app.clone(), server.url());
        let serving = thread::spawn(|| server.run());

        let (stalled, mut prompt) = (subscribe(&url), subscribe(&url));
        for _ in 0..EVENTS {
            let node = Node { connected: false, message: Some("a".repeat(EVENT_SIZE)) };
            let statistics = Rolling::default().statistics(0).into();
            let tick = Tick { node, statistics, activity: Default::default() };
            app.publish(Event::Tick(Box::new(tick)));
            assert_eq!(prompt.find(|line| line.starts_with("event:")).unwrap(), "event: tick");
        }
        let mut names = stalled.filter(|line| line.starts_with("event:"));
        let before_fresh_start = names.position(|name| name == "event: tip").unwrap();
        assert!(before_fresh_start < EVENTS / 2, "{before_fresh_start}");
        options.progress.cancel();
        serving.join().unwrap().unwrap();
    }
}
