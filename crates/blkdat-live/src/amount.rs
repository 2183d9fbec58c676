//! Decimal numbers as integers, without a float in between.

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

/// The places of a coin, and of prices.
pub(crate) const PLACES: usize = 8;

/// A plain decimal number times 10 to the power of `places`, if that is whole and fits.
pub(crate) fn scaled(text: &str, places: usize) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = std::iter::repeat_n('0', places.checked_sub(fraction.len())?);
    let mut digits = whole.chars().chain(fraction.chars()).chain(zeros);
    let push = |sum: i64, digit: char| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into());
    digits.try_fold(0, push).filter(|_| !whole.is_empty())
}

/// Reads a JSON number of coins as satoshis.
pub(crate) fn satoshis<'de, D: Deserializer<'de>>(json: D) -> Result<i64, D::Error> {
    let text = <&RawValue>::deserialize(json)?.get();
    scaled(text, PLACES).ok_or_else(|| de::Error::custom(format!("{text:.40} is not an amount")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_keep_every_digit() {
        assert_eq!(scaled("0.00000001", 8), Some(1));
        assert_eq!(scaled("50", 8), Some(5_000_000_000));
        assert_eq!(scaled("0.2900000000", 8), Some(29_000_000));
        assert_eq!(scaled("92233720368.54775807", 8), Some(i64::MAX));
        for wrong in ["92233720368.54775808", "0.000000001", "-1", "1e-8", ".5", "", "1.2.3"] {
            assert_eq!(scaled(wrong, 8), None, "{wrong}");
        }
    }
}
