//! Checks a row of hits, whichever format it came in.

use blkdat::{Address, Network, Progress};

use super::bad;
use crate::{
    CountrySource, Method, Result,
    report::{
        code::Code,
        mentions::{Collector, Placement, Sighting},
    },
};

/// The columns that a report reads.
pub(super) const COLUMNS: [&str; 12] = [
    "address",
    "url",
    "country",
    "language",
    "country_source",
    "method",
    "context",
    "page_addresses",
    CountrySource::ALL[0].column(),
    CountrySource::ALL[1].column(),
    CountrySource::ALL[2].column(),
    CountrySource::ALL[3].column(),
];
/// A table must have this many of them, from the first.
const REQUIRED: usize = 4;

/// A row's values, in the order of [`COLUMNS`]. A null or an absent column is empty.
pub(super) type Cells<'a> = [&'a str; COLUMNS.len()];

/// Where the rows of one file go.
pub(super) struct Rows<'a> {
    pub file: &'a str,
    pub trusted: Option<&'a [CountrySource]>,
    pub progress: &'a Progress,
    pub collector: &'a mut Collector,
}

impl Rows<'_> {
    /// Where each of the [`COLUMNS`] is among a table's.
    pub fn locate(&self, names: &[&str]) -> Result<[Option<usize>; COLUMNS.len()]> {
        let is = |name: &str, column: &str| name.trim().eq_ignore_ascii_case(column);
        let is_repeated = |column: &&&str| names.iter().filter(|name| is(name, column)).count() > 1;
        if let Some(column) = COLUMNS.iter().find(is_repeated) {
            return Err(bad(self.file, format!("two columns are named {column}")));
        }
        let places = COLUMNS.map(|column| names.iter().position(|name| is(name, column)));
        let Some(absent) = places[..REQUIRED].iter().position(Option::is_none) else {
            return Ok(places);
        };
        let cause = format!(
            "no column is named {}; hits have at least address, url, country and language, and \
             in CSV those names are the first line",
            COLUMNS[absent]
        );
        Err(bad(self.file, cause))
    }

    /// An error calls the row `unit` and `number`, such as line 7.
    pub fn push(&mut self, unit: &str, number: u64, cells: Cells<'_>) -> Result<()> {
        self.progress.check()?;
        let sighting = parse(cells.map(str::trim), self.trusted);
        self.collector.add(&sighting.map_err(|cause| self.fault(unit, number, cause))?)
    }

    pub fn fault(&self, unit: &str, number: u64, cause: impl ToString) -> crate::Error {
        bad(&format!("{}, {unit} {number}", self.file), cause)
    }
}

fn parse<'a>(cells: Cells<'a>, trusted: Option<&[CountrySource]>) -> Result<Sighting<'a>, String> {
    let [address, url, country, language, source, method, context, count, signals @ ..] = cells;
    let address = Address::parse(address, Network::Bitcoin)
        .map_err(|cause| format!("{}: {cause}", is_not(address, "a Bitcoin mainnet address")))?;
    if url.is_empty() {
        return Err("the url is empty".into());
    }
    let country_in = |text| optional(text, "a country's two-letter code", Code::country);
    let country = country_in(country)?;
    let source = optional(source, "domain, locale, language or ip", |text| text.parse().ok())?;
    let mut answers = [None; CountrySource::ALL.len()];
    for (answer, signal) in answers.iter_mut().zip(signals) {
        *answer = country_in(signal)?;
    }

    let answer = |signal| answers[signal as usize].or(country.filter(|_| source == Some(signal)));
    let chosen = match trusted {
        Some(trusted) => CountrySource::choose(trusted, answer).map(|(code, by)| (code, Some(by))),
        None => country.map(|country| (country, source)),
    };
    let order = trusted.unwrap_or(&CountrySource::ALL);
    let rank = |source| order.iter().take_while(|&&better| Some(better) != source).count() as u8;
    let methods = [Method::Link, Method::Text, Method::Qr];
    Ok(Sighting {
        address,
        url,
        placement: chosen.map(|(country, source)| Placement {
            rank: rank(source),
            country,
            source,
        }),
        language: optional(language, "a language's two- or three-letter code", Code::language)?,
        method: optional(method, "link, text or qr", |text| {
            methods.into_iter().find(|method| method.name().eq_ignore_ascii_case(text))
        })?,
        context,
        page_addresses: optional(count, "a count", whole_number)?.unwrap_or(0),
    })
}

fn optional<T>(
    text: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    (!text.is_empty()).then(|| parse(text).ok_or_else(|| is_not(text, expected))).transpose()
}

/// Data frames write a column with a gap in it as `1.0`.
fn whole_number(text: &str) -> Option<u32> {
    let number: f64 = text.parse().ok()?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

fn is_not(text: &str, expected: &str) -> String {
    format!("{:?} is not {expected}", text.chars().take(100).collect::<String>())
}
