//! The resolutions of time series.

use std::{fmt, str::FromStr};

/// A length of time. Periods start at whole minutes, hours and days of UTC.
///
/// ```
/// let period: blkdat_analysis::Period = "hour".parse()?;
/// assert_eq!(period.seconds(), 3_600);
/// # Ok::<(), blkdat::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Period {
    /// 60 seconds.
    Minute,
    /// 3,600 seconds.
    Hour,
    /// 86,400 seconds.
    Day,
}

impl Period {
    /// Every period, from the shortest.
    pub const ALL: [Self; 3] = [Self::Minute, Self::Hour, Self::Day];

    /// `minute`, `hour` or `day`.
    pub fn name(self) -> &'static str {
        ["minute", "hour", "day"][self as usize]
    }

    /// The length in seconds.
    pub fn seconds(self) -> u32 {
        [60, 3_600, 86_400][self as usize]
    }

    /// When the period with this number since 1970 starts, in seconds.
    pub(crate) fn start(self, number: u32) -> u32 {
        number * self.seconds()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Period {
    type Err = blkdat::Error;

    fn from_str(text: &str) -> blkdat::Result<Self> {
        let known = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(text));
        known.ok_or_else(|| {
            blkdat::Error::invalid("by", text, "the periods are minute, hour and day")
        })
    }
}
