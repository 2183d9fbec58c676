//! Currency codes, and finding one in a name.

use std::fmt;

/// Codes that count as a currency wherever they stand in a name.
const WELL_KNOWN: [&str; 36] = [
    "ARS", "AUD", "BRL", "CAD", "CHF", "CLP", "CNH", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD",
    "HUF", "IDR", "ILS", "INR", "JPY", "KRW", "MXN", "MYR", "NGN", "NOK", "NZD", "PLN", "RUB",
    "RUR", "SEK", "SGD", "THB", "TRY", "UAH", "USD", "USDC", "USDT", "ZAR",
];

/// ISO 4217 since 2009, without the codes of funds.
const ISO_CODES: &str = "\
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP \
    BYN BYR BZD CAD CDF CHF CLP CNY COP CRC CUC CUP CVE CZK DJF DKK DOP DZD EEK EGP ERN ETB EUR \
    FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD \
    JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD MDL MGA MKD MMK \
    MNT MOP MRO MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN \
    PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STD STN SVC SYP SZL \
    THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VEF VES VND VUV WST XAF XAG XAU \
    XCD XCG XDR XOF XPD XPF XPT YER ZAR ZMK ZMW ZWG ZWL";

/// Codes that are far more often words.
const WORDS: [&str; 2] = ["ALL", "TOP"];

/// Each sign, and the currencies that are written with it.
const SIGNS: [(char, &str); 4] = [
    ('€', "EUR"),
    ('£', "EGP FKP GBP GIP LBP SDG SHP SSP SYP"),
    ('¥', "CNH CNY JPY"),
    (
        '$',
        "USD ARS AUD BBD BMD BND BRL BSD BZD CAD CLP COP CUC CUP CVE DAI DOP FJD GYD HKD JMD KYD \
         LRD MOP MXN NAD NIO NZD SBD SGD SRD TOP TTD TWD UYU WST XCD ZWL",
    ),
];

pub(super) fn is_sign(c: char) -> bool {
    SIGNS.iter().any(|&(sign, _)| sign == c)
}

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

    /// The one currency in a file's name, such as `bitstampUSD.csv` or `btc-eur.csv`.
    pub fn in_name(name: &str) -> Option<Self> {
        Self::only(name, Self::in_word)
    }

    /// The one currency in a column's name, such as `Price (VND)`, `close_usd` or `Price (€)`.
    pub fn in_header(name: &str) -> Option<Self> {
        let in_word = |word: &str| {
            let upper = word.to_ascii_uppercase();
            let is_code = word == upper || !WORDS.contains(&upper.as_str());
            Self::in_word(word).or_else(|| Self::listed(&upper).filter(|_| is_code))
        };
        Self::only(&name.replace('€', " EUR "), in_word)
    }

    /// Whether `text` has a sign that this currency is not written with.
    pub fn is_contradicted_by(&self, text: &str) -> bool {
        // USDT and the like take the sign of the currency that they track.
        let fits = |codes: &str| codes.split(' ').any(|code| self.as_str().contains(code));
        SIGNS.iter().any(|&(sign, codes)| text.contains(sign) && !fits(codes))
    }

    fn only(name: &str, in_word: impl Fn(&str) -> Option<Self>) -> Option<Self> {
        let mut found = name.split(|c: char| !c.is_ascii_alphabetic()).filter_map(in_word);
        let first = found.next()?;
        found.all(|other| other == first).then_some(first)
    }

    fn listed(code: &str) -> Option<Self> {
        // Three letters in a row can only be a whole code.
        Self::parse(code).filter(|_| ISO_CODES.contains(code) || WELL_KNOWN.contains(&code))
    }

    fn in_word(word: &str) -> Option<Self> {
        let upper = word.to_ascii_uppercase();
        let quote = ["BTC", "XBT"].iter().find_map(|base| upper.strip_prefix(base));
        if let Some(code) = WELL_KNOWN.into_iter().find(|&code| code == quote.unwrap_or(&upper)) {
            return Self::parse(code);
        }
        // bitcoincharts puts the code after the exchange's name.
        let code = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
        Self::listed(code).filter(|_| code != word && !WORDS.contains(&code))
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
            ("pricesNEW.csv", None),
            ("pricesALL.csv", None),
            ("pricesOLD-usd.csv", Some("USD")),
            ("trades.CSV", None),
        ] {
            assert_eq!(Currency::in_name(name), expected.and_then(Currency::parse), "{name}");
        }
    }
}
