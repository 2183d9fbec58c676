//! Scripts by balance.

use std::ops::Range;

use serde::Serialize;

use super::{
    Amount, Answer, Failure, Request, addresses::Balance, rows::Page, status::no_totals,
    values::hex,
};
use crate::{
    Error, Result,
    store::{
        State,
        buckets::{COIN, WIDTHS},
        keys,
    },
};

/// In satoshis.
fn range(state: &State, request: &Request<'_>) -> Answer<Range<u128>> {
    let (min, below) = (request.number("min")?.unwrap_or(0), request.number("below")?);
    let range = min..below.unwrap_or(u128::MAX);
    if range.start > range.end {
        return Err(Failure::bad("min is above below"));
    }
    no_totals(state).map_or(Ok(range), |reason| Err(Failure::absent(reason)))
}

#[derive(Serialize)]
struct Bucket {
    lower: Amount,
    upper: Amount,
    script_count: i64,
    address_count: i64,
    balance: Amount,
}

#[derive(Serialize)]
struct Buckets {
    width: u32,
    next_width: Option<u32>,
    #[serde(flatten)]
    page: Page<Bucket>,
}

pub fn buckets(state: &State, request: &Request<'_>) -> Answer {
    let scale = request.choice("width", &["1000", "100", "10", "1"])?.unwrap_or(0);
    let (offset, limit, width) = (request.offset()?, request.limit()?, WIDTHS[scale] * COIN);
    let Range { start, end } = range(state, request)?;
    if start % width != 0 || (end % width != 0 && end != u128::MAX) {
        return Err(Failure::bad(format_args!("min and below must be multiples of {width}")));
    }
    let all = state.buckets.range(scale, start / width..end / width);
    let rows = all.clone().skip(offset).take(limit).map(|(number, counts)| Bucket {
        lower: Amount((number * width) as i128),
        upper: Amount(((number + 1) * width) as i128),
        script_count: counts.scripts,
        address_count: counts.addresses,
        balance: Amount(counts.balance),
    });
    let page = Page { total: all.count() as u64, offset, rows: rows.collect() };
    let next_width = WIDTHS.get(scale + 1).map(|&next| next as u32);
    request.list("Bucket", &Buckets { width: WIDTHS[scale] as u32, next_width, page })
}

#[derive(Serialize)]
struct Balances {
    rows: Vec<Balance>,
    next: Option<String>,
}

pub fn balances(state: &State, request: &Request<'_>) -> Answer {
    let is_rank =
        |rank: &Vec<u8>| keys::ranked(rank).and_then(|(_, key)| keys::script_in(key)).is_some();
    let cursor = request.text("cursor").map(|cursor| {
        let rank = const_hex::decode(cursor).ok().filter(is_rank);
        rank.ok_or_else(|| Failure::bad("cursor must be the `next` of an earlier page"))
    });
    let (cursor, limit) = (cursor.transpose()?.unwrap_or_default(), request.limit()?);
    let ranks = state.ranks(range(state, request)?, &cursor, limit + 1)?;
    let row = |rank: &Vec<u8>| {
        let (_, key) = keys::ranked(rank).ok_or(Error::Damaged)?;
        Balance::new(state, keys::script_in(key).ok_or(Error::Damaged)?, &state.account(key)?)
    };
    let rows = ranks.iter().take(limit).map(row).collect::<Result<_>>()?;
    request.list("Balance", &Balances { rows, next: ranks.get(limit).map(|rank| hex(rank)) })
}
