//! The JSON API, as `openapi.json` describes it.

mod addresses;
mod blocks;
mod charts;
mod counterparties;
mod csv;
mod live;
mod request;
pub mod rows;
mod search;
pub mod status;
mod transactions;
mod values;
mod wallets;

use std::{fmt::Display, io::ErrorKind, sync::Arc};

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use percent_encoding::percent_decode_str;
pub use values::{Amount, Amounts, Time};

use self::request::Request;
use crate::{Error, OPENAPI, app::App, events};

/// A status, and a sentence that names the cause.
pub struct Failure(pub StatusCode, pub String);

type Answer<T = Response> = Result<T, Failure>;

impl Failure {
    fn bad(reason: impl Display) -> Self {
        Self(StatusCode::BAD_REQUEST, reason.to_string())
    }

    fn absent(reason: impl Display) -> Self {
        Self(StatusCode::NOT_FOUND, reason.to_string())
    }

    pub fn internal(reason: impl Display) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, reason.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Source(blkdat::Error::Io { path, cause })
                if cause.kind() == ErrorKind::NotFound =>
            {
                Self::absent(format_args!("{path} is gone; the node may have pruned it"))
            }
            error => Self::internal(error),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, json(serde_json::json!({ "error": self.1 }).to_string())).into_response()
    }
}

fn json(body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

/// `path` is what follows `/api/`. This blocks on the disk.
pub fn answer(app: &Arc<App>, path: &str, query: &str) -> Answer {
    let parts: Vec<_> =
        path.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    let request = |operation| Request::new(operation, query);
    let state = || app.store.read();
    match parts[..] {
        ["openapi.json"] => request("openapi").map(|_| json(OPENAPI)),
        ["status"] => status::status(app, &request("status")?),
        ["series", metric] => charts::series(&state(), metric, &request("series")?),
        ["prices"] => charts::prices(&app.prices, &request("prices")?),
        ["buckets"] => wallets::buckets(&state(), &request("buckets")?),
        ["balances"] => wallets::balances(&state(), &request("balances")?),
        ["search"] => search::search(app, &request("search")?),
        ["blocks"] => blocks::list(&state(), &request("blocks")?),
        ["block", id] => blocks::block(&state(), id, &request("block")?),
        ["block", id, "transactions"] => {
            blocks::transactions(&state(), id, &request("blockTransactions")?)
        }
        ["transaction", id] => transactions::transaction(app, id, &request("transaction")?),
        ["transaction", id, "inputs"] => transactions::inputs(app, id, &request("inputs")?),
        ["transaction", id, "outputs"] => transactions::outputs(app, id, &request("outputs")?),
        ["address", id] => addresses::address(&state(), id, &request("address")?),
        ["address", id, "history"] => addresses::history(&state(), id, &request("history")?),
        ["address", id, "counterparties"] => {
            counterparties::counterparties(&state(), id, &request("counterparties")?)
        }
        ["live"] => live::snapshot(app, &request("live")?),
        ["live", "statistics"] => live::statistics(app, &request("liveStatistics")?),
        ["live", "activity"] => live::activity(app, &request("liveActivity")?),
        ["live", "transactions"] => live::transactions(app, &request("liveTransactions")?),
        ["events"] if app.events.receiver_count() >= events::MOST_STREAMS => {
            Err(Failure(StatusCode::SERVICE_UNAVAILABLE, "too many event streams are open".into()))
        }
        ["events"] => {
            let stream = events::stream(app.clone(), request("events")?.amounts);
            Ok(([(header::CONTENT_TYPE, "text/event-stream")], stream).into_response())
        }
        _ => Err(Failure::absent("there is no such endpoint; /api/openapi.json lists them")),
    }
}
