//! The mempool's last minutes.

use super::{Answer, Failure, Request, Time, rows::Rows, status::NO_NODE};
use crate::{
    app::App,
    live::{Live, views::Summary},
};

fn live(app: &App) -> Answer<&Live> {
    app.live.as_ref().ok_or_else(|| Failure::absent(NO_NODE))
}

pub fn snapshot(app: &App, request: &Request<'_>) -> Answer {
    request.json(&live(app)?.snapshot())
}

pub fn statistics(app: &App, request: &Request<'_>) -> Answer {
    let figures = live(app)?.snapshot().statistics;
    if !request.is_csv {
        return request.json(&figures);
    }
    let row =
        |name, &Summary { total, mean, min, max }| (name, figures.count, total, mean, min, max);
    let rows = [row("volume", &figures.volume), row("fees", &figures.fees)];
    request.csv(&["measure", "count", "total", "mean", "min", "max"], rows)
}

pub fn activity(app: &App, request: &Request<'_>) -> Answer {
    let rows = live(app)?.snapshot().activity;
    if !request.is_csv {
        return request.json(&Rows { rows });
    }
    let rows =
        rows.iter().map(|second| (Time::of(second.time as u32), second.count, second.volume));
    request.csv(&["time", "count", "volume"], rows)
}

pub fn transactions(app: &App, request: &Request<'_>) -> Answer {
    let limit = request.limit()?;
    request.list("LiveTransaction", &Rows { rows: live(app)?.recent(limit) })
}
