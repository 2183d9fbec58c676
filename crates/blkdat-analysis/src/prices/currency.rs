//! Currency codes, and finding one in a name.

use std::fmt;

/// Codes that count as a currency wherever they stand in a name.
const WELL_KNOWN: [&str; 36] = [
    "ARS", "AUD", "BRL", "CAD", "CHF", "CLP", "CNH", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD",
    "HUF", "IDR", "ILS", "INR", "JPY", "KRW", "MXN", "MYR", "NGN", "NOK", "NZD", "PLN", "RUB",
    "RUR", "SEK", "SGD", "THB", "TRY", "UAH", "USD", "USDC", "USDT", "ZAR",
];

/// Three to five capital letters, padded with zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Currency(pub [u8; 5]);

impl Currency {
    pub const FORM: &str = "is not a currency code of 3 to 5 letters, such as USD";

    pub fn parse(text: &str) -> Option<Self> {
        let mut code = [0; 5];
        code.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        code.make_ascii_uppercase();
        (text.len() >= 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic()))
            .then_some(Self(code))
    }

    /// The one currency in a name such as `bitstampUSD.csv`, `btc-eur.csv` or `Price (USD)`.
    pub fn in_name(name: &str) -> Option<Self> {
        let mut found = name.split(|c: char| !c.is_ascii_alphabetic()).filter_map(Self::in_word);
        let first = found.next()?;
        found.all(|other| other == first).then_some(first)
    }

    fn in_word(word: &str) -> Option<Self> {
        let upper = word.to_ascii_uppercase();
        let quote = ["BTC", "XBT"].iter().find_map(|base| upper.strip_prefix(base));
        if let Some(code) = WELL_KNOWN.into_iter().find(|&code| code == quote.unwrap_or(&upper)) {
            return Self::parse(code);
        }
        // bitcoincharts puts the code after the exchange's name.
        let code = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
        let is_code = code.len() == 3 && upper.ends_with(code) && !["BTC", "XBT"].contains(&code);
        (is_code && code != word).then(|| Self::parse(code))?
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a code is ASCII").trim_end_matches('\0')
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_a_currency_only_if_it_has_exactly_one() {
        for (name, expected) in [
            ("bitstampUSD.csv.gz", Some("USD")),
            ("localbtcVEF.CSV", Some("VEF")),
            ("daily-usd.csv", Some("USD")),
            ("BTCUSDT-trades.csv", Some("USDT")),
            ("Price (EUR)", Some("EUR")),
            ("usd-and-eur.csv", None),
            ("pricesBTC.csv", None),
            ("trades.CSV", None),
        ] {
            assert_eq!(Currency::in_name(name), expected.and_then(Currency::parse), "{name}");
        }
    }
}
