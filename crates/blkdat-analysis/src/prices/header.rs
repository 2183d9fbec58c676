//! What the names in a header mean.

use csv::StringRecord;

use super::currency::{Currency, is_sign};

// Of several names in one header, the earlier counts.
pub(super) const MOMENTS: &[&str] =
    &["timestamp", "unixtimestamp", "unixtime", "unix", "datetime", "snappedat", "time"];
pub(super) const DATES: &[&str] = &["date", "day"];
pub(super) const PAIRS: &[&str] = &["symbol", "pair", "ticker", "instrument"];
const PRICES: &[&str] = &["price", "close", "closingprice", "closeprice", "last", "rate"];
const VOLUMES: &[&str] = &["volume", "volumebtc", "amount", "quantity", "qty", "size"];

/// Sites that list these give a plain `Volume` in money.
const MARKET_LISTINGS: &[&str] = &["adjclose", "marketcap"];

const COINS: &[&str] = &["btc", "xbt", "bitcoin", "coins"];

/// A column of prices.
#[derive(Debug, Clone, Default)]
pub(super) struct PriceColumn {
    pub index: usize,
    pub name: String,
    /// The place of its name among the known ones.
    pub rank: usize,
    pub currency: Option<Currency>,
}

pub(super) struct Header<'a> {
    record: &'a StringRecord,
    plain_names: Vec<String>,
}

impl<'a> Header<'a> {
    pub fn new(record: &'a StringRecord) -> Self {
        Self { record, plain_names: record.iter().map(plain_name).collect() }
    }

    pub fn find(&self, known: &[&str]) -> Option<usize> {
        self.columns(known).first().map(|&(_, index)| index)
    }

    pub fn has_known_name(&self) -> bool {
        [MOMENTS, DATES, PRICES, VOLUMES].iter().any(|known| self.find(known).is_some())
    }

    /// The best first.
    pub fn prices(&self) -> Vec<PriceColumn> {
        let column = |(rank, index): (usize, usize)| {
            let name = self.record[index].trim().to_owned();
            PriceColumn { index, rank, currency: Currency::in_header(&spaced(&name)), name }
        };
        let mut columns: Vec<_> = self.columns(PRICES).into_iter().map(column).collect();
        // A plain `Close` beside `Price (USD)` is no further currency.
        if let Some(best) = columns.iter().find(|it| it.currency.is_some()).map(|it| it.rank) {
            columns.retain(|column| column.currency.is_some() || column.rank <= best);
        }
        columns
    }

    /// The volume in coins. One in money would weigh the prices wrongly.
    pub fn volume(&self) -> Option<usize> {
        let columns = || self.columns(VOLUMES).into_iter().map(|(_, index)| index);
        let is_money = |name: &str| {
            self.find(MARKET_LISTINGS).is_some()
                || name.contains(is_sign)
                || Currency::in_header(name).is_some()
                || has_word(name, &["currency", "quote", "fiat", "dollars", "euros"])
        };
        let in_coins = columns().find(|&index| has_word(&self.record[index], COINS));
        in_coins.or_else(|| columns().find(|&index| !is_money(&self.record[index])))
    }

    /// The rank and the index of each column with one of these names, in that order.
    fn columns(&self, known: &[&str]) -> Vec<(usize, usize)> {
        let ranked = |(index, name): (usize, &String)| {
            Some((known.iter().position(|known| known == name)?, index))
        };
        let mut columns: Vec<_> = self.plain_names.iter().enumerate().filter_map(ranked).collect();
        columns.sort_unstable();
        columns
    }
}

/// Whether this says what a file is about, as neither a time nor the name of its column does.
pub(super) fn is_topic(text: &str) -> bool {
    has_word(text, COINS) || has_word(text, &["prices", "trades", "closes"])
}

fn has_word(text: &str, words: &[&str]) -> bool {
    spaced(text).to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|it| words.contains(&it))
}

/// `PriceEUR` as `Price EUR`.
fn spaced(name: &str) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
}

/// In lower case, without punctuation, a price's currency, or a unit in brackets.
fn plain_name(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    let plain = |name: &str, keep: fn(&str) -> bool| {
        let words = name.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| keep(word)).collect::<String>().to_lowercase()
    };
    let without_currency = plain(&spaced(name), |word| Currency::in_header(word).is_none());
    if PRICES.contains(&without_currency.as_str()) {
        without_currency
    } else {
        plain(name, |_| true)
    }
}
