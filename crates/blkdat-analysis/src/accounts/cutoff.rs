//! The moments at which accounts are drawn up.

use std::str::FromStr;

use blkdat::{BlockHash, BlockInfo, Chain};
use chrono::{DateTime, Datelike, Months, NaiveDate};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A moment in a chain's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cutoff {
    /// After the block at this height.
    Height(u32),
    /// The end of this day in UTC: just before the first block whose header has a later date.
    ///
    /// Header times can run backwards, so a block of this day may follow that one. It is left out,
    /// which keeps the answer from changing as the chain grows.
    Date(NaiveDate),
    /// The end of each month that the chain has completed, in the sense of [`Date`](Self::Date).
    MonthEnds,
}

impl Cutoff {
    /// The end of a day that is written as `2021-12-31`.
    pub fn date(text: &str) -> Result<Self> {
        // Without four digits, 21-12-31 would be a day in the year 21.
        let date = NaiveDate::from_str(text.trim()).ok().filter(|date| date.year() >= 1000);
        date.map(Self::Date).ok_or_else(|| {
            blkdat::Error::invalid(
                "at_date",
                text,
                "a date is written as year-month-day, such as 2021-12-31",
            )
            .into()
        })
    }
}

/// A cut-off as it falls in one chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moment {
    /// The height of the last block that counts.
    pub height: u32,
    /// The hash of that block.
    pub block_hash: BlockHash,
    /// The day, as `2021-12-31`, if the cut-off is the end of one.
    pub date: Option<String>,
}

/// The moments in ascending order, the tip if there is no cut-off; and the whole history up to the
/// last of them.
pub(super) fn resolve(chain: &Chain, cutoffs: &[Cutoff]) -> Result<(Vec<Moment>, Chain)> {
    const WHOLE: &str = "this job reads the best chain from its genesis block";
    if let Some(height) = chain.options().from_height.filter(|&height| height > 0) {
        return Err(blkdat::Error::invalid("from_height", height, WHOLE).into());
    }
    if chain.options().all_blocks {
        return Err(blkdat::Error::invalid("all_blocks", true, WHOLE).into());
    }
    if cutoffs.is_empty() || cutoffs.contains(&Cutoff::MonthEnds) {
        chain.require_whole_history()?;
    }

    let (days, mut ends) = (Days::of(chain), Vec::new());
    for &cutoff in cutoffs {
        match cutoff {
            Cutoff::Height(height) => ends.push((height, None)),
            Cutoff::Date(date) => ends.push((days.last_height(date, chain)?, Some(date))),
            Cutoff::MonthEnds => {
                for date in days.month_ends() {
                    ends.push((days.last_height(date, chain)?, Some(date)));
                }
            }
        }
    }
    ends.sort_unstable();
    ends.dedup();

    let &(last, _) = match ends.last() {
        Some(end) => end,
        None if cutoffs.is_empty() => ends.push_mut((chain.len() as u32 - 1, None)),
        None => return Err(days.lack("the end of a month".into())),
    };
    if let Some(height) = chain.options().to_height.filter(|&height| height < last) {
        return Err(blkdat::Error::invalid(
            "to_height",
            height,
            format!("it is below the cut-off at {last}"),
        )
        .into());
    }
    let history = history_to(chain, last)?;
    let moment = |(height, date): (u32, Option<NaiveDate>)| Moment {
        height,
        block_hash: history.info(height as usize).expect("the history is whole").hash,
        date: date.map(|date| date.to_string()),
    };
    Ok((ends.into_iter().map(moment).collect(), history))
}

fn history_to(chain: &Chain, last: u32) -> Result<Chain> {
    let present = chain.coverage().ranges;
    let missing = present.missing(0..=last);
    if !missing.is_empty() {
        let missing = format!("{missing}, and this job needs the whole history");
        return Err(blkdat::Error::MissingHeights { missing, present }.into());
    }
    let history = chain.heights(..=last);
    history.require_whole_history()?;
    Ok(history)
}

/// Each height at which the headers, from genesis on, reach a later date than before.
struct Days(Vec<(NaiveDate, u32)>);

impl Days {
    fn of(chain: &Chain) -> Self {
        let is_unbroken = |(info, height): &(BlockInfo, u32)| info.height == Some(*height);
        let mut days = Vec::new();
        for (info, height) in chain.infos().zip(0..).take_while(is_unbroken) {
            let time = DateTime::from_timestamp(info.time.into(), 0).expect("32 bits of seconds");
            if days.last().is_none_or(|&(latest, _)| latest < time.date_naive()) {
                days.push((time.date_naive(), height));
            }
        }
        Self(days)
    }

    fn last_height(&self, date: NaiveDate, chain: &Chain) -> Result<u32> {
        let later = self.0.get(self.0.partition_point(|&(day, _)| day <= date));
        if later.is_none() {
            chain.require_whole_history()?;
        }
        let height = later.and_then(|(_, height)| height.checked_sub(1));
        height.ok_or_else(|| self.lack(format!("the end of {date}")))
    }

    fn month_ends(&self) -> impl Iterator<Item = NaiveDate> {
        let (first, last) = self.span();
        let start = move |months| first.with_day(1)?.checked_add_months(Months::new(months));
        (1..).map_while(move |months| start(months).filter(|&start| start <= last)?.pred_opt())
    }

    fn lack(&self, wanted: String) -> Error {
        let (first, last) = self.span();
        Error::DateNotCovered { wanted, first, last }
    }

    /// For a chain that has its genesis block.
    fn span(&self) -> (NaiveDate, NaiveDate) {
        (self.0[0].0, self.0[self.0.len() - 1].0)
    }
}
