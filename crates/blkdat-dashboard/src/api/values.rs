//! How amounts, times and bytes are written.

use std::{
    cell::Cell,
    io::{self, Write},
};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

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
        let mut json = serde_json::Serializer::with_formatter(Vec::new(), BytesAsHex);
        value.serialize(&mut json).expect("the API's types serialise");
        json.into_inner()
    }

    /// Its amounts are strings, since a `Value` has no 128-bit numbers.
    pub fn tree(value: &impl Serialize) -> serde_json::Value {
        serde_json::from_slice(&Self::Strings.json(value)).expect("it was written as JSON")
    }
}

/// Written as hex. Unlike a string, that is not searched for what to escape, which for signatures
/// would be most of an answer's time.
pub struct Hex<'a>(pub &'a [u8]);

impl Serialize for Hex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

struct BytesAsHex;

impl Formatter for BytesAsHex {
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        let mut digits = [0; 256];
        out.write_all(b"\"")?;
        for part in bytes.chunks(digits.len() / 2) {
            let digits = &mut digits[..2 * part.len()];
            const_hex::encode_to_slice(part, digits).expect("two digits for each byte");
            out.write_all(digits)?;
        }
        out.write_all(b"\"")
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
