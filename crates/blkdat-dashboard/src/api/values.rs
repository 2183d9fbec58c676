//! How amounts, times and bytes are written.

use std::cell::Cell;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Serialize, Serializer};

/// JavaScript rounds numbers above 2^53, so it asks for strings.
#[derive(Clone, Copy, PartialEq)]
pub enum Amounts {
    Numbers,
    Strings,
}

thread_local! {
    /// Serde has no way to hand a setting down to a field.
    static AMOUNTS: Cell<Amounts> = const { Cell::new(Amounts::Numbers) };
}

impl Amounts {
    pub fn json(self, value: &impl Serialize) -> Vec<u8> {
        AMOUNTS.set(self);
        serde_json::to_vec(value).expect("the API's types serialise")
    }

    /// Its amounts are strings, since a `Value` has no 128-bit numbers.
    pub fn tree(value: &impl Serialize) -> serde_json::Value {
        AMOUNTS.set(Self::Strings);
        serde_json::to_value(value).expect("the API's types serialise")
    }
}

/// Satoshis.
#[derive(Clone, Copy, Default)]
pub struct Amount(pub i128);

impl From<i64> for Amount {
    fn from(satoshis: i64) -> Self {
        Self(satoshis.into())
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (AMOUNTS.get(), i64::try_from(self.0)) {
            (Amounts::Numbers, Ok(small)) => serializer.serialize_i64(small),
            (Amounts::Numbers, Err(_)) => serializer.serialize_i128(self.0),
            (Amounts::Strings, _) => serializer.collect_str(&self.0),
        }
    }
}

/// Written in ISO 8601, as the tables are.
#[derive(Clone, Copy)]
pub struct Time(DateTime<Utc>);

impl Time {
    pub fn of(seconds: u32) -> Self {
        Self::of_micros(i64::from(seconds) * 1_000_000)
    }

    pub fn of_micros(micros: i64) -> Self {
        Self(DateTime::from_timestamp_micros(micros).unwrap_or_default())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    const_hex::encode(bytes)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}
