//! The signals that give a page a country.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A signal that gives a page a country. It prints and parses as its name.
///
/// A hit keeps the answer of every signal in a [column](Self::column) of its own, so a report can
/// trust other signals than the scan did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CountrySource {
    /// The ending of the page's domain.
    Domain,
    /// The region of a locale that the page declares, such as `pt-BR`.
    Locale,
    /// A language that is spoken mainly in one country.
    Language,
    /// The server's address, in the user's MaxMind database.
    Ip,
}

impl CountrySource {
    /// Every signal, the most trusted first. This is the default choice.
    pub const ALL: [Self; 4] = [Self::Domain, Self::Locale, Self::Language, Self::Ip];

    /// The name in options and in the `country_source` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Domain => "domain",
            Self::Locale => "locale",
            Self::Language => "language",
            Self::Ip => "ip",
        }
    }

    /// The column of the hits table that has this signal's answer.
    pub const fn column(self) -> &'static str {
        match self {
            Self::Domain => "domain_country",
            Self::Locale => "locale_country",
            Self::Language => "language_country",
            Self::Ip => "ip_country",
        }
    }

    /// A page's country: the answer of the first trusted signal that has one.
    pub fn choose<T>(trusted: &[Self], answer: impl Fn(Self) -> Option<T>) -> Option<(T, Self)> {
        trusted.iter().find_map(|&source| Some((answer(source)?, source)))
    }
}

impl FromStr for CountrySource {
    type Err = blkdat::Error;

    fn from_str(name: &str) -> blkdat::Result<Self> {
        let source = Self::ALL.into_iter().find(|s| s.name().eq_ignore_ascii_case(name.trim()));
        source.ok_or_else(|| {
            blkdat::Error::invalid(
                "country_sources",
                name,
                "the signals are domain, locale, language and ip",
            )
        })
    }
}

impl fmt::Display for CountrySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
