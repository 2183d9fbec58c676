//! The one search box.

use axum::http::StatusCode;
use serde::Serialize;

use super::{Answer, Failure, Request, addresses, blocks, rows::ScriptColumns, transactions};
use crate::app::App;

#[derive(Serialize)]
struct Match {
    kind: &'static str,
    id: String,
}

#[derive(Serialize)]
struct Search {
    matches: Vec<Match>,
    message: Option<String>,
}

pub fn search(app: &App, request: &Request<'_>) -> Answer {
    let text = request.text("q").map(str::trim).filter(|text| !text.is_empty());
    let text = text.ok_or_else(|| Failure::bad("q must be the text to look up"))?;
    request.json(&match identify(app, text) {
        Ok(found) => Search { matches: vec![found], message: None },
        Err(Failure(status, reason)) if status.is_client_error() => {
            Search { matches: Vec::new(), message: Some(reason) }
        }
        Err(failure) => return Err(failure),
    })
}

fn identify(app: &App, text: &str) -> Answer<Match> {
    let block = |id: &str| {
        let found = blocks::find(&app.store.read(), id)?;
        Ok(Match { kind: "block", id: found.height.to_string() })
    };
    let height = text.replace(',', "");
    if height.parse::<u32>().is_ok() {
        return block(&height);
    }
    if text.parse::<blkdat::Txid>().is_ok() {
        return match transactions::find(app, text) {
            Ok((txid, _)) => Ok(Match { kind: "transaction", id: txid.to_string() }),
            Err(Failure(StatusCode::NOT_FOUND, reason)) => {
                block(text).map_err(|failure: Failure| {
                    if failure.0 != StatusCode::NOT_FOUND {
                        return failure;
                    }
                    Failure::absent(format_args!(
                        "no block of the best chain has this hash, and {reason}"
                    ))
                })
            }
            Err(failure) => Err(failure),
        };
    }
    let state = app.store.read();
    let script = addresses::script_of(&state, text).map_err(|Failure(_, reason)| {
        Failure::bad(format_args!("this is no height, hash or txid, and {reason}"))
    })?;
    let id = ScriptColumns::of(&script, state.about.network).account.unwrap_or_default();
    Ok(Match { kind: "address", id })
}
