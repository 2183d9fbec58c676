//! The prices of one period in one currency.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Candle {
    /// Each with its time in microseconds.
    pub open: (i64, f64),
    pub close: (i64, f64),
    pub high: f64,
    pub low: f64,
    /// `None` for prices that came without volumes.
    pub volume: Option<f64>,
    pub count: i64,
    turnover: f64,
    price_sum: f64,
}

impl Candle {
    pub fn new(time: i64, price: f64, volume: Option<f64>) -> Self {
        Self {
            open: (time, price),
            close: (time, price),
            high: price,
            low: price,
            volume,
            count: 1,
            turnover: price * volume.unwrap_or(0.0),
            price_sum: price,
        }
    }

    /// Adds rows that were read later. Prices without volumes cannot be weighed against trades, so
    /// they count only where there is no trade.
    pub fn add(&mut self, later: &Self) {
        match (&mut self.volume, later.volume) {
            (Some(volume), Some(more)) => *volume += more,
            (Some(_), None) => return,
            (None, Some(_)) => return *self = *later,
            (None, None) => {}
        }
        if later.open.0 < self.open.0 {
            self.open = later.open;
        }
        if later.close.0 >= self.close.0 {
            self.close = later.close;
        }
        self.high = self.high.max(later.high);
        self.low = self.low.min(later.low);
        self.count += later.count;
        self.turnover += later.turnover;
        self.price_sum += later.price_sum;
    }

    /// The mean, weighted by volume if there is any.
    pub fn price(&self) -> f64 {
        let mean = match self.volume {
            Some(volume) if volume > 0.0 => self.turnover / volume,
            _ => self.price_sum / self.count as f64,
        };
        // Rounding must not move a single price.
        mean.clamp(self.low, self.high)
    }
}
