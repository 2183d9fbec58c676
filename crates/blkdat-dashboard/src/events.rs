//! Server-sent events.

use std::{convert::Infallible, sync::Arc};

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
    dashboard::App,
    live::views::{LiveTransaction, Tick},
};

/// A comment is sent after this much silence, which shows whether the client is still there.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub const MOST_STREAMS: usize = 256;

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

/// The store's lock can be long in coming, which must not hold up other connections.
async fn tip(app: &Arc<App>, amounts: Amounts) -> Option<Vec<u8>> {
    let app = app.clone();
    let read = move || Some(frame("tip", &Tip::of(&app.store.read()).ok()?, amounts));
    spawn_blocking(read).await.ok()?
}

async fn opening(app: &Arc<App>, amounts: Amounts) -> Option<Vec<u8>> {
    let snapshot = app.live.as_ref().map(|live| frame("snapshot", &live.snapshot(), amounts));
    Some([b"retry: 1000\n".into(), tip(app, amounts).await?, snapshot.unwrap_or_default()].concat())
}

/// A client is sent events only as fast as it reads, and costs no memory for those that it misses.
pub fn stream(app: Arc<App>, amounts: Amounts) -> Body {
    let start = (app.events.subscribe(), app, true);
    Body::from_stream(stream::unfold(start, move |(mut events, app, is_new)| async move {
        let bytes = match is_new {
            true => opening(&app, amounts).await?,
            false => match timeout(KEEP_ALIVE, events.recv()).await {
                Ok(Ok(event)) => match &*event {
                    Event::NewTip => tip(&app, amounts).await?,
                    Event::Transactions(rows) => frame("transactions", rows, amounts),
                    Event::Tick(tick) => frame("tick", tick, amounts),
                },
                Ok(Err(RecvError::Lagged(_))) => {
                    events = events.resubscribe();
                    opening(&app, amounts).await?
                }
                Ok(Err(RecvError::Closed)) => return None,
                Err(_) => b":\n\n".into(),
            },
        };
        Some((Ok::<_, Infallible>(Bytes::from(bytes)), (events, app, false)))
    }))
}
