//! Finds the table in the start of a file: its separator, its first row and its columns.

use std::io::Read;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::{
    currency::Currency,
    values::{Notation, Unread},
};

/// A comma comes last, since it also stands inside numbers.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];

// Of several names in one header, the earlier counts.
const MOMENTS: [&str; 7] =
    ["timestamp", "unixtimestamp", "unixtime", "unix", "datetime", "snappedat", "time"];
const DATES: [&str; 2] = ["date", "day"];
const PRICES: [&str; 6] = ["price", "close", "closingprice", "closeprice", "last", "rate"];
const VOLUMES: [&str; 6] = ["volume", "volumebtc", "amount", "quantity", "qty", "size"];

const EXPECTED: &str = "a header must name a time (timestamp, time or date) and a price (price or \
                        close), and rows without one must be time,price,volume or time,price";

/// Where the values are. Columns count from 0.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub separator: u8,
    /// The records above the first that can hold data.
    pub preamble: usize,
    pub has_header: bool,
    pub width: usize,
    pub time: usize,
    /// Beside a time, which may then be only a time of day.
    pub date: Option<usize>,
    pub price: usize,
    pub volume: Option<usize>,
    pub currency: Option<usize>,
    /// From the name of the price column.
    pub named_currency: Option<Currency>,
}

pub(super) fn reader<R: Read>(input: R, separator: u8) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    builder.from_reader(input)
}

/// The number of fields up to the last that is not empty.
pub(super) fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|field| field.trim().is_empty()).count()
}

impl Layout {
    /// Takes the separator with which a table starts soonest.
    pub fn find(head: &[u8]) -> Result<Self, String> {
        let starts =
            SEPARATORS.into_iter().filter_map(|separator| Self::find_with(head, separator));
        let (_, layout) = starts
            .min_by_key(|&(index, _)| index)
            .ok_or_else(|| format!("found no table of prices in UTF-8: {EXPECTED}"))?;
        layout
    }

    fn find_with(head: &[u8], separator: u8) -> Option<(usize, Result<Self, String>)> {
        let mut above = StringRecord::new();
        for (index, record) in reader(head, separator).into_byte_records().enumerate() {
            let record = StringRecord::from_byte_record_lossy(record.ok()?);
            let headerless = Self {
                separator,
                preamble: index,
                has_header: false,
                width: width(&record),
                time: 0,
                date: None,
                price: 1,
                volume: None,
                currency: None,
                named_currency: None,
            };
            if let Some(layout) = headerless.named_by(&record) {
                return Some((index, Ok(layout)));
            }
            if looks_like_data(&record) {
                return Some((index, headerless.by_position(&record, &above)));
            }
            above = record;
        }
        None
    }

    fn named_by(&self, header: &StringRecord) -> Option<Self> {
        let names: Vec<_> = header.iter().map(plain_name).collect();
        let find = |known: &[&str]| {
            known.iter().find_map(|known| names.iter().position(|name| name == known))
        };
        let (moment, date, price) = (find(&MOMENTS), find(&DATES), find(&PRICES)?);
        Some(Self {
            preamble: self.preamble + 1,
            has_header: true,
            width: header.len(),
            time: moment.or(date)?,
            date: moment.and(date),
            price,
            // A volume in the quoted currency would give the wrong weights.
            volume: VOLUMES.iter().find_map(|known| {
                (0..names.len())
                    .find(|&at| names[at] == *known && Currency::in_name(&header[at]).is_none())
            }),
            currency: find(&["currency"]),
            named_currency: Currency::in_name(&header[price]),
            ..*self
        })
    }

    fn by_position(self, first: &StringRecord, above: &StringRecord) -> Result<Self, String> {
        // Columns with unknown names could be anything.
        if width(above) >= self.width.max(2) {
            let names: Vec<_> = above.iter().map(str::trim).take(10).collect();
            return Err(format!("the columns {names:?} are not understood: {EXPECTED}"));
        }
        if self.width > 3 {
            return Err(format!("the rows have {} columns and no header: {EXPECTED}", self.width));
        }
        // Empty cells in the first row are reported when it is read.
        let has_volume =
            self.width == 3 || (first.len() == 3 && first[0].trim().parse::<u64>().is_ok());
        Ok(Self { width: 2 + usize::from(has_volume), volume: has_volume.then_some(2), ..self })
    }
}

/// In lower case, without punctuation, a currency, or a unit in brackets.
fn plain_name(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    let words = name.split(|c: char| !c.is_alphanumeric());
    let is_price = name.to_lowercase().contains("price") || name.to_lowercase().contains("close");
    words
        .filter(|word| !is_price || Currency::in_name(word).is_none())
        .collect::<String>()
        .to_lowercase()
}

/// A damaged first row must not pass for a title, so either its time or its numbers will do.
fn looks_like_data(record: &StringRecord) -> bool {
    let cell = |index| record.get(index).map(str::trim);
    let is_number = |index| {
        cell(index).is_some_and(|text| {
            !matches!(Notation::default().number(text), Err(Unread::Invalid(_)))
        })
    };
    let has_time = cell(0)
        .is_some_and(|text| !matches!(Notation::default().time(text), Err(Unread::Invalid(_))));
    let starts_with_digit =
        cell(0).is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
    (has_time && record.len() > 1) || (is_number(1) && (is_number(2) || starts_with_digit))
}
