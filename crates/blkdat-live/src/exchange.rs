//! Trades from Kraken's public `Trades` endpoint.

use std::{collections::HashMap, iter, sync::Arc, time::Duration};

use arrow_array::{ArrayRef, Decimal128Array, Int64Array};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use ureq::Agent;

use crate::{
    Error, EventKind, Events, Result,
    amount::{PLACES, scaled},
    events::{DECIMAL, texts, times},
    http::{self, Endpoint},
    outbox::{Message, Outbox},
    position::{Position, TradeCursor},
};

/// Where Kraken's API is.
pub const KRAKEN_URL: &str = "https://api.kraken.com";

/// Kraken allows an address about one public call a second.
const PACE: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TIMEOUT: Duration = Duration::from_secs(30);

/// No retry mends these. Others, such as `EService:Unavailable` and rate limits, pass.
const LASTING: [&str; 3] = ["EQuery:", "EGeneral:Invalid arguments", "EGeneral:Unknown method"];

pub(crate) struct Kraken {
    endpoint: Endpoint,
    agent: Agent,
    /// Each a coin and a currency.
    pairs: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    error: Vec<String>,
    /// `last`, and the trades under Kraken's own name of the pair.
    #[serde(borrow, default)]
    result: HashMap<&'a str, &'a RawValue>,
}

/// Price, volume, time, side, order type, remarks and id.
type Row<'a> = (&'a str, &'a str, &'a RawValue, &'a str, IgnoredAny, IgnoredAny, i64);

struct Trade {
    id: i64,
    time: i64,
    price: i64,
    volume: i64,
    side: &'static str,
}

/// A request that failed, with the wait that the server asked for.
struct Failure(String, Duration);

impl<E: ToString> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self(cause.to_string(), Duration::ZERO)
    }
}

impl Kraken {
    pub fn new(url: &str, names: &[String]) -> Result<Self> {
        let is_code =
            |code: &str| !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let mut pairs = Vec::<(String, String)>::new();
        for name in names {
            let pair =
                name.split_once('/').filter(|(coin, currency)| is_code(coin) && is_code(currency));
            let wrong = || Error::Usage(format!("{name:?} is not a pair such as XBT/USD"));
            let (coin, currency) = pair.ok_or_else(wrong)?;
            let pair = (coin.to_ascii_uppercase(), currency.to_ascii_uppercase());
            // A price series tells trades apart only by their currency.
            if pairs.iter().any(|earlier| earlier.0 != pair.0 || earlier.1 == pair.1) {
                return Err(Error::Usage(
                    "the pairs must be of one coin, each in another currency".into(),
                ));
            }
            pairs.push(pair);
        }
        let endpoint = Endpoint::parse("kraken_url", url)?;
        Ok(Self { agent: http::agent(TIMEOUT, !endpoint.is_loopback), endpoint, pairs })
    }

    pub fn run(self, mut saved: Position, outbox: &Outbox) -> Result<()> {
        let mut wait = PACE;
        for (coin, currency) in self.pairs.iter().cycle() {
            let pair = format!("{coin}/{currency}");
            let cursor = saved.trades.get(&pair);
            match self.page(&format!("{coin}{currency}"), cursor) {
                Ok((mut trades, since)) => {
                    let last_id = cursor.and_then(|cursor| cursor.last_id);
                    // A page can start with the last trade of the one before.
                    trades.retain(|trade| Some(trade.id) > last_id);
                    let last_id = trades.iter().map(|trade| trade.id).max().or(last_id);
                    let cursor = TradeCursor { since, last_id };
                    outbox.emit(events(&pair, currency, &trades)?)?;
                    outbox.send(Message::Trades(pair.clone(), cursor.clone()))?;
                    saved.trades.insert(pair, cursor);
                    wait = PACE;
                }
                Err(Failure(cause, _)) if LASTING.iter().any(|start| cause.starts_with(start)) => {
                    return Err(Error::Exchange { pair, cause });
                }
                Err(Failure(cause, asked)) => {
                    wait = (2 * wait).max(asked).min(LONGEST_WAIT);
                    outbox.notes.add(format_args!("Kraken, {pair}: {cause}; waiting {wait:?}"));
                }
            }
            outbox.sleep(wait)?;
        }
        Ok(())
    }

    /// Up to 1,000 trades, and where the next page starts. Without a cursor they are the latest.
    fn page(
        &self,
        pair: &str,
        cursor: Option<&TradeCursor>,
    ) -> Result<(Vec<Trade>, String), Failure> {
        let url = format!("{}/0/public/Trades", self.endpoint.url.trim_end_matches('/'));
        let since = cursor.map(|cursor| ("since", &cursor.since));
        let mut response = self.agent.get(url).query("pair", pair).query_pairs(since).call()?;
        if response.status() != 200 {
            let asked = response
                .headers()
                .get("retry-after")
                .and_then(|text| text.to_str().ok()?.parse().ok());
            return Err(Failure(
                format!("HTTP {}", response.status()),
                Duration::from_secs(asked.unwrap_or(0)),
            ));
        }
        let body = response.body_mut().read_to_vec()?;
        let Envelope { error, mut result } = serde_json::from_slice(&body)?;
        // Warnings start with a W.
        if let Some(error) = error.iter().find(|error| error.starts_with('E')) {
            return Err(error.escape_debug().into());
        }
        let last = result.remove("last").ok_or("the answer has no cursor")?;
        let rows: Vec<Row<'_>> =
            serde_json::from_str(result.values().next().ok_or("the answer has no pair")?.get())?;
        let trades = rows.into_iter().map(trade).collect::<Option<_>>();
        Ok((trades.ok_or("a trade is malformed")?, serde_json::from_str(last.get())?))
    }
}

fn trade((price, volume, time, side, _, _, id): Row<'_>) -> Option<Trade> {
    let (seconds, fraction) = time.get().split_once('.').unwrap_or((time.get(), ""));
    Some(Trade {
        id,
        time: scaled(&format!("{seconds}.{fraction:.6}"), 6)?,
        price: scaled(price, PLACES)?,
        volume: scaled(volume, PLACES)?,
        side: ["buy", "sell"].into_iter().find(|name| name[..1] == *side)?,
    })
}

fn events(pair: &str, currency: &str, trades: &[Trade]) -> Result<Events> {
    let same = |text: &str| texts(iter::repeat_n(Some(text), trades.len()));
    let decimals = |of: fn(&Trade) -> i64| -> ArrayRef {
        let values = trades.iter().map(|trade| i128::from(of(trade)));
        Arc::new(Decimal128Array::from_iter_values(values).with_data_type(DECIMAL))
    };
    let own = [
        ("exchange", same("kraken")),
        ("pair", same(pair)),
        ("trade_id", Arc::new(Int64Array::from_iter_values(trades.iter().map(|trade| trade.id)))),
        ("time", times(trades.iter().map(|trade| Some(trade.time)))),
        ("price", decimals(|trade| trade.price)),
        ("volume", decimals(|trade| trade.volume)),
        ("currency", same(currency)),
        ("side", texts(trades.iter().map(|trade| Some(trade.side)))),
    ];
    Events::new(EventKind::Trade, None, &own)
}
