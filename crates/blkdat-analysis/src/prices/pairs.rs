//! Keeps different trading pairs apart: a mean over several coins would be no price at all.

use std::collections::BTreeMap;

use super::{currency::Currency, file::excerpt};

/// The first pair that each currency came with.
#[derive(Default)]
pub(super) struct Pairs(BTreeMap<Currency, String>);

impl Pairs {
    /// Fails, with the cause, if the currency has come with another pair.
    pub fn note(&mut self, currency: Currency, pair: &str) -> Result<(), String> {
        let first = self.0.entry(currency).or_insert_with(|| pair.into());
        if first == pair || plain(first) == plain(pair) {
            return Ok(());
        }
        Err(format!(
            "{:?} and {:?} would be pooled as one price in {currency}; keep the rows of one pair, \
             or rename the column if they are the same",
            excerpt(first),
            excerpt(pair)
        ))
    }

    pub fn note_all(&mut self, other: &Self) -> Result<(), String> {
        other.0.iter().try_for_each(|(&currency, pair)| self.note(currency, pair))
    }
}

/// `xbt-usd` as `BTCUSD`.
fn plain(pair: &str) -> String {
    pair.replace(|c: char| !c.is_alphanumeric(), "").to_uppercase().replace("XBT", "BTC")
}
