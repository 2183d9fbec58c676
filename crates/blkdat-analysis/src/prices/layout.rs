//! Finds the table in the start of a file: its separator, its first row and its columns.

use std::io::Read;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::{
    currency::Currency,
    header::{DATES, Header, MOMENTS, PAIRS, PriceColumn, is_topic},
    values::{Notation, Unread},
};

/// A comma comes last, since it also stands inside numbers.
const SEPARATORS: [u8; 4] = *b"\t;|,";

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
    pub prices: Vec<PriceColumn>,
    pub volume: Option<usize>,
    pub currency: Option<usize>,
    /// What is traded, such as BTC/USD.
    pub pair: Option<usize>,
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

    /// Keeps one column of prices for each currency. `usual` is that of a column that names none.
    pub fn choose_prices(&mut self, usual: Option<Currency>) -> Result<(), String> {
        let is_by_row = self.currency.is_some();
        let currency_of = |column: &PriceColumn| column.currency.or(usual.filter(|_| !is_by_row));
        let mut chosen = Vec::<PriceColumn>::new();
        for column in self.prices.drain(..) {
            let (name, currency) = (&column.name, currency_of(&column));
            if currency.is_none() && !is_by_row {
                return Err("neither a column nor its name gives its currency; set the currency \
                            option (--currency), or name it like bitstampUSD.csv"
                    .into());
            }
            if let Some(currency) = currency.filter(|currency| currency.is_contradicted_by(name)) {
                return Err(format!("the column {name:?} {}", other_sign(currency)));
            }
            match chosen.iter().find(|other| currency_of(other) == currency) {
                Some(other) if other.rank == column.rank => {
                    return Err(format!(
                        "the columns {:?} and {name:?} are not known to differ in currency; \
                         name them like Price (USD) and Price (EUR), or rename one",
                        other.name
                    ));
                }
                Some(_) => {}
                None => chosen.push(column),
            }
        }
        self.prices = chosen;
        Ok(())
    }

    /// The second row among the lines of one record. A note can have line breaks, but a quote that
    /// holds rows lacks its end.
    pub fn swallowed_row(&self, record: &StringRecord) -> Option<String> {
        let separator = char::from(self.separator);
        let is_row = |line: &&str| {
            let cell = |index| line.split(separator).nth(index).map(str::trim);
            [Some(self.time), self.date].into_iter().flatten().filter_map(cell).any(is_time)
                && self.prices.iter().filter_map(|column| cell(column.index)).any(is_number)
        };
        let text = Vec::from_iter(record).join(&separator.to_string());
        text.lines().filter(is_row).nth(1).map(String::from)
    }

    fn find_with(head: &[u8], separator: u8) -> Option<(usize, Result<Self, String>)> {
        let mut above = StringRecord::new();
        for (index, record) in reader(head, separator).into_byte_records().enumerate() {
            let record = record.ok()?;
            // The reader passes over empty lines, but a record's position is before them.
            let follows_gap = head.get(record.position()?.byte() as usize) == Some(&b'\n');
            let record = StringRecord::from_byte_record_lossy(record);
            let headerless = Self {
                separator,
                preamble: index,
                has_header: false,
                width: width(&record),
                time: 0,
                date: None,
                prices: vec![PriceColumn { index: 1, ..PriceColumn::default() }],
                volume: None,
                currency: None,
                pair: None,
            };
            if let Some(layout) = headerless.named_by(&record) {
                return Some((index, Ok(layout)));
            }
            if looks_like_data(&record) {
                if is_title(&above, &record, follows_gap) {
                    above.clear();
                }
                return Some((index, headerless.by_position(&record, &above)));
            }
            above = record;
        }
        None
    }

    fn named_by(&self, record: &StringRecord) -> Option<Self> {
        let header = Header::new(record);
        let (moment, date) = (header.find(MOMENTS), header.find(DATES));
        Some(Self {
            preamble: self.preamble + 1,
            has_header: true,
            width: record.len(),
            time: moment.or(date)?,
            date: moment.and(date),
            prices: Some(header.prices()).filter(|prices| !prices.is_empty())?,
            volume: header.volume(),
            currency: header.find(&["currency"]),
            pair: header.find(PAIRS),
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
        if self.width == 3 && is_bare_date(first[0].trim()) {
            return Err(format!(
                "the row of {:?} has three fields and no header, so the third can be a volume or \
                 the rest of a price with a comma; add the header date,price,volume, or put such \
                 prices in quotes",
                first[0].trim()
            ));
        }
        // Empty cells in the first row are reported when it is read.
        let has_volume =
            self.width == 3 || (first.len() == 3 && first[0].trim().parse::<u64>().is_ok());
        Ok(Self { width: 2 + usize::from(has_volume), volume: has_volume.then_some(2), ..self })
    }
}

/// The rest of a sentence that starts with a price, or its column.
pub(super) fn other_sign(currency: Currency) -> String {
    format!(
        "has the sign of another currency than {currency}; set the currency option (--currency), \
         or correct the header or the currency column if there is one"
    )
}

/// Tells a title with separators in it from a header of unknown names, by its words or by spaces
/// after its commas that the data do not have.
fn is_title(row: &StringRecord, data: &StringRecord, is_set_apart: bool) -> bool {
    let is_spaced = |record: &StringRecord| record.get(1).is_some_and(|it| it.starts_with(' '));
    let first = row.get(0).unwrap_or_default().trim();
    let is_prose = is_spaced(row) && !is_spaced(data) && (is_set_apart || first.contains(' '));
    (is_topic(first) || is_prose) && !Header::new(row).has_known_name()
}

fn is_time(text: &str) -> bool {
    !matches!(Notation::default().time(text), Err(Unread::Invalid(_)))
}

fn is_number(text: &str) -> bool {
    !matches!(Notation::default().number(text), Err(Unread::Invalid(_)))
}

/// A Unix time has ten digits or more.
fn is_bare_date(text: &str) -> bool {
    is_time(text) && !text.contains(':') && text.bytes().filter(u8::is_ascii_digit).count() < 10
}

/// A damaged first row must not pass for a title, so either its time or its numbers will do.
fn looks_like_data(record: &StringRecord) -> bool {
    let cell = |index| record.get(index).map(str::trim);
    let has_number = |index| cell(index).is_some_and(is_number);
    let has_time = cell(0).is_some_and(is_time);
    let starts_with_digit =
        cell(0).is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
    let has_numbers = has_number(1) && (has_number(2) || starts_with_digit);
    (has_time && record.len() > 1) || (has_numbers && !cell(0).is_some_and(is_topic))
}
