//! The chain's activity and the prices over time.

use blkdat_analysis::Period;
use serde::Serialize;

use super::{Amount, Answer, Failure, Request, Time, status::NO_PRICES};
use crate::{
    prices::{PriceHistory, extent},
    store::{State, timeline::Sums},
};

/// A range of time, and the resolution for it.
#[derive(Serialize)]
struct Window {
    #[serde(skip)]
    period: Period,
    by: &'static str,
    from: u32,
    to: u32,
}

impl Window {
    /// The bounds default to those of the data.
    fn new(request: &Request<'_>, (first, last): (u32, u32)) -> Answer<Self> {
        let time = |name| -> Answer<_> {
            Ok(request.number::<u64>(name)?.map(|time| u32::try_from(time).unwrap_or(u32::MAX)))
        };
        let (from, to) = (time("from")?, time("to")?);
        let from = from.unwrap_or(first.min(to.unwrap_or(first)));
        let to = to.unwrap_or(last.max(from));
        let length = to.checked_sub(from).ok_or_else(|| Failure::bad("from is after to"))?;
        let is_above = |days| usize::from(length > days * Period::Day.seconds());
        let finest = is_above(10) + is_above(60);
        let chosen = request.choice("by", &Period::ALL.map(Period::name))?.unwrap_or(finest);
        if chosen < finest {
            let finest = Period::ALL[finest];
            return Err(Failure::bad(format_args!(
                "a range so long is given by {finest} at the finest"
            )));
        }
        Ok(Self { period: Period::ALL[chosen], by: Period::ALL[chosen].name(), from, to })
    }

    fn select<'a, T>(&self, points: &'a [T], start: impl Fn(&T) -> u32) -> &'a [T] {
        let from = self.from - self.from % self.period.seconds();
        let first = points.partition_point(|point| start(point) < from);
        &points[first..points.partition_point(|point| start(point) <= self.to)]
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Figure {
    Count(i64),
    Sum(Option<Amount>),
}

#[derive(Serialize)]
struct Series<'a> {
    metric: &'a str,
    #[serde(flatten)]
    window: &'a Window,
    points: Vec<(u32, Figure)>,
    /// The starts of the periods that the source may not cover wholly.
    partial: Vec<u32>,
}

pub fn series(state: &State, metric: &str, request: &Request<'_>) -> Answer {
    let figure: fn(&Sums) -> Figure = match metric {
        "blocks" => |sums| Figure::Count(sums.blocks.into()),
        "transactions" => |sums| Figure::Count(sums.transactions),
        "new_coins" => |sums| Figure::Sum(sums.new_coins().map(Amount)),
        "volume" => |sums| Figure::Sum(Some(Amount(sums.volume))),
        "fees" => |sums| Figure::Sum(sums.fees().map(Amount)),
        _ => {
            return Err(Failure::bad(
                "the metrics are blocks, transactions, new_coins, volume and fees",
            ));
        }
    };
    let window = &Window::new(request, state.timeline.extent())?;
    let periods = window.select(state.timeline.by(window.period), |sums| sums.start);
    let mut partial = Vec::new();
    for (from, to) in state.gaps() {
        let touched = Window { from, to, ..*window }.select(periods, |sums| sums.start);
        partial.extend(touched.iter().map(|sums| sums.start));
    }
    partial.dedup();
    if request.is_csv {
        let is_partial = |sums: &Sums| partial.binary_search(&sums.start).is_ok();
        let rows =
            periods.iter().map(|sums| (Time::of(sums.start), figure(sums), is_partial(sums)));
        return request.csv(&["time", metric, "partial"], rows);
    }
    let points = periods.iter().map(|sums| (sums.start, figure(sums))).collect();
    request.json(&Series { metric, window, points, partial })
}

#[derive(Serialize)]
struct Line<'a> {
    currency: &'a str,
    points: &'a [(u32, f64)],
}

#[derive(Serialize)]
struct Prices<'a> {
    #[serde(flatten)]
    window: &'a Window,
    series: Vec<Line<'a>>,
}

pub fn prices(PriceHistory(history): &PriceHistory, request: &Request<'_>) -> Answer {
    if history.is_empty() {
        return Err(Failure::absent(NO_PRICES));
    }
    let currencies: Vec<_> = history.keys().map(String::as_str).collect();
    let chosen = request.choice("currency", &currencies)?.map(|at| currencies[at]);
    let wanted =
        history.iter().filter(|(currency, _)| chosen.is_none_or(|chosen| chosen == *currency));
    let extents = wanted.clone().filter_map(|(_, series)| extent(series));
    let whole = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let window = &Window::new(request, whole.unwrap_or_default())?;
    let series = wanted.map(|(currency, series)| Line {
        currency,
        points: window.select(&series[window.period as usize], |point| point.0),
    });
    if !request.is_csv {
        return request.json(&Prices { window, series: series.collect() });
    }
    let rows = series.flat_map(|Line { currency, points }| {
        let change = |price: f64| 100.0 * (price / points[0].1 - 1.0);
        points.iter().map(move |&(time, price)| (Time::of(time), currency, price, change(price)))
    });
    request.csv(&["time", "currency", "price", "percent_change"], rows)
}
