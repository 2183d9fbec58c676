//! Reads the rows of one file of prices.

use std::{collections::VecDeque, io::Read, path::Path};

use csv::StringRecord;

use super::{
    PriceFile, Prices,
    candle::Candle,
    currency::{Currency, is_sign},
    input::open,
    layout::{self, Layout},
    pairs::Pairs,
    values::{Notation, Unread, clock},
};
use crate::{Error, Result};

/// The table must start within this many bytes.
const HEAD_SIZE: u64 = 16 << 10;

/// Rows that may wait for a later one to show how they are meant.
const MOST_WAITING_ROWS: usize = 100_000;
const MOST_WAITING_BYTES: usize = 64 << 20;

/// Far above any row of prices. It keeps an unclosed quote from filling memory.
const LONGEST_ROW: u64 = 1 << 20;

const SKIP: &str = "correct the row, or set the lenient option (--lenient) to skip it";

const MONEY_VOLUME: &str = "is money, not coins; name its column like Volume (USD) to leave it out";

/// A value that was not read.
#[derive(Clone)]
struct Problem {
    column: &'static str,
    value: String,
    why: Unread,
}

/// Hands each row to `sink`, as a candle of its own.
pub(super) fn read(
    path: &Path,
    job: &Prices,
    sink: impl FnMut(Currency, Candle) -> blkdat::Result<()>,
) -> Result<(PriceFile, Pairs)> {
    let (name, progress) = (path.display().to_string(), &job.options.progress);
    let unreadable = |error| progress.check().err().unwrap_or(blkdat::Error::io(&name)(error));
    let (mut input, mut head) = (open(path, progress).map_err(unreadable)?, Vec::new());
    input.by_ref().take(HEAD_SIZE).read_to_end(&mut head).map_err(unreadable)?;
    let mut layout = Layout::find(&head).map_err(|cause| bad(&name, cause))?;

    let named = || Currency::in_name(&path.file_name()?.to_string_lossy());
    let currency = job.chosen_currency()?.or_else(named);
    layout.choose_prices(currency).map_err(|cause| bad(&name, cause))?;

    let mut reader = layout::reader(head.chain(input).take(LONGEST_ROW), layout.separator);
    let mut rows = Rows {
        summary: PriceFile { path: name.clone(), rows: 0, skipped_rows: 0 },
        layout,
        currency,
        notation: job.notation,
        lenient: job.options.lenient,
        waiting: VecDeque::new(),
        waiting_bytes: 0,
        parsed: Vec::new(),
        pairs: Pairs::default(),
        sink,
    };
    let mut record = StringRecord::new();
    for index in 0.. {
        let line = reader.position().line();
        reader.get_mut().set_limit(LONGEST_ROW);
        let read = reader.read_record(&mut record).map_err(csv::Error::into_kind);
        let last_line = reader.position().line() - 1;
        if last_line > line
            && let Some(row) = rows.layout.swallowed_row(&record)
        {
            let row = excerpt(&row);
            let cause = format!("line {line}: a quote is unclosed, and takes in the row {row:?}");
            return Err(bad(&name, cause));
        }
        match read {
            _ if reader.get_ref().limit() == 0 => {
                return Err(bad(
                    &name,
                    format!("line {line}: the row is over 1 MiB; is a quote unclosed?"),
                ));
            }
            Ok(false) => break,
            Ok(true) if index >= rows.layout.preamble => rows.push(&record, last_line)?,
            Ok(true) => {
                let is_header = rows.layout.has_header && index + 1 == rows.layout.preamble;
                rows.summary.skipped_rows += u64::from(!is_header && layout::width(&record) > 0);
            }
            Err(csv::ErrorKind::Io(error)) => return Err(unreadable(error).into()),
            Err(_) => {
                return Err(bad(&name, format!("line {line}: the text is not UTF-8; save it so")));
            }
        }
    }
    rows.retry(false)?;
    if rows.summary.rows == 0 {
        return Err(bad(&name, "it has no row with a time and a price".into()));
    }
    Ok((rows.summary, rows.pairs))
}

pub(super) fn bad(path: &str, cause: String) -> Error {
    blkdat::Error::BadSource { path: path.into(), cause }.into()
}

/// As much of a text as a message quotes.
pub(super) fn excerpt(text: &str) -> String {
    text.chars().take(60).collect()
}

fn size_of_row(record: &StringRecord) -> usize {
    record.as_slice().len() + record.len() * size_of::<usize>()
}

fn has_sign(number: &str) -> bool {
    number.starts_with(is_sign) || number.ends_with(is_sign)
}

struct Rows<S> {
    summary: PriceFile,
    layout: Layout,
    /// For rows that name none.
    currency: Option<Currency>,
    notation: Notation,
    lenient: bool,
    /// An ambiguous row, and those after it, each with its line.
    waiting: VecDeque<(StringRecord, u64)>,
    waiting_bytes: usize,
    /// What the last row gave, for each currency.
    parsed: Vec<(Currency, Candle)>,
    pairs: Pairs,
    sink: S,
}

impl<S: FnMut(Currency, Candle) -> blkdat::Result<()>> Rows<S> {
    fn push(&mut self, record: &StringRecord, line: u64) -> Result<()> {
        if !self.waiting.is_empty() {
            // For what it shows of the notation; it is judged when its turn comes.
            self.parse(record).ok();
        } else if self.take(record, line, true)? {
            return Ok(());
        }
        // A clone would be as large as the longest row so far.
        let mut copy = StringRecord::with_capacity(record.as_slice().len(), record.len());
        copy.extend(record);
        self.waiting_bytes += size_of_row(record);
        self.waiting.push_back((copy, line));
        self.retry(true)
    }

    /// Takes the waiting rows that have become clear. One that can wait no longer is an error.
    fn retry(&mut self, has_more_rows: bool) -> Result<()> {
        while let Some((record, line)) = self.waiting.pop_front() {
            let has_room =
                self.waiting.len() < MOST_WAITING_ROWS && self.waiting_bytes < MOST_WAITING_BYTES;
            if !self.take(&record, line, has_more_rows && has_room)? {
                self.waiting.push_front((record, line));
                break;
            }
            self.waiting_bytes -= size_of_row(&record);
        }
        Ok(())
    }

    /// Returns false if the row has to wait.
    fn take(&mut self, record: &StringRecord, line: u64, may_wait: bool) -> Result<bool> {
        let Problem { column, value, why } = match self.parse(record) {
            Ok(()) => {
                self.require_one_pair(record, line)?;
                self.summary.rows += self.parsed.len() as u64;
                for &(currency, candle) in &self.parsed {
                    (self.sink)(currency, candle)?;
                }
                return Ok(true);
            }
            Err(problem) => problem,
        };
        // Units, repeated headers and rules have no digit, and so hold no price.
        let has_digit = record.as_slice().contains(char::is_numeric);
        let why = match why {
            Unread::Ambiguous(_) if may_wait => return Ok(false),
            Unread::Ambiguous(why) => why.into(),
            Unread::OtherSign(currency) => layout::other_sign(currency),
            Unread::Invalid(why) if has_digit && !self.lenient => format!("{why}; {SKIP}"),
            Unread::Invalid(_) => {
                self.summary.skipped_rows += u64::from(layout::width(record) > 0);
                return Ok(true);
            }
        };
        Err(bad(&self.summary.path, format!("line {line}: the {column} {value:?} {why}")))
    }

    fn require_one_pair(&mut self, record: &StringRecord, line: u64) -> Result<()> {
        let pair = self.layout.pair.and_then(|index| record.get(index)).map(str::trim);
        let Some(pair) = pair.filter(|pair| !pair.is_empty()) else { return Ok(()) };
        let noted =
            self.parsed.iter().try_for_each(|&(currency, _)| self.pairs.note(currency, pair));
        noted.map_err(|cause| bad(&self.summary.path, format!("line {line}: {cause}")))
    }

    fn parse(&mut self, record: &StringRecord) -> Result<(), Problem> {
        let Self { layout, notation, parsed, currency: usual, .. } = self;
        let cell = |index| record.get(index).unwrap_or_default().trim();
        let problem = |column, value: &str, why| Problem { column, value: excerpt(value), why };
        let number = |notation: &mut Notation, column, index| {
            notation.number(cell(index)).map_err(|why| problem(column, cell(index), why))
        };
        if record.len() > layout.width && layout::width(record) > layout.width {
            let why = "lies beyond the last column; a number with a comma may lack its quotes";
            return Err(problem("value", cell(layout::width(record) - 1), Unread::Invalid(why)));
        }

        // All are read before one fails, since each can settle the notation.
        let first_price = number(notation, "price", layout.prices[0].index);
        for column in &layout.prices[1..] {
            notation.number(cell(column.index)).ok();
        }
        let volume = layout.volume.map(|index| number(notation, "volume", index)).transpose();
        let mut time = |text: &str| notation.time(text).map_err(|why| problem("time", text, why));
        let time = match (layout.date, cell(layout.time)) {
            (Some(date), text) if text.contains(':') && clock(text).is_some() => {
                time(&format!("{} {text}", cell(date)))
            }
            (_, text) => time(text),
        };
        let time = time?;

        let has_several = layout.prices.len() > 1;
        // One currency's history can be shorter than another's.
        let allows_gaps = has_several && layout.prices.iter().any(|it| !cell(it.index).is_empty());
        let named = layout.currency.map(cell).unwrap_or_default();
        let mut first_price = Some(first_price);
        parsed.clear();
        for column in &layout.prices {
            let text = cell(column.index);
            let price =
                first_price.take().unwrap_or_else(|| number(notation, "price", column.index));
            if allows_gaps && text.is_empty() {
                continue;
            }
            let candle = Candle::new(time, price?, volume.clone()?);
            let currency = match column.currency {
                Some(own) if has_several => Some(own),
                own if named.is_empty() => own.or(*usual),
                _ => Currency::parse(named),
            };
            let currency = currency
                .ok_or_else(|| problem("currency", named, Unread::Invalid(Currency::FORM)))?;
            if has_sign(text) && currency.is_contradicted_by(text) {
                return Err(problem("price", text, Unread::OtherSign(currency)));
            }
            if parsed.iter().all(|&(other, _)| other != currency) {
                parsed.push((currency, candle));
            }
        }
        match layout.volume.map(cell).filter(|text| has_sign(text)) {
            Some(text) => Err(problem("volume", text, Unread::Invalid(MONEY_VOLUME))),
            None => Ok(()),
        }
    }
}
