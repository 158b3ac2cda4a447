//! Exact decimals. Published scores round half up, and binary floats misround some of them.

use std::fmt;

use rust_decimal::prelude::{FromPrimitive, ToPrimitive};
use rust_decimal::{Decimal, RoundingStrategy};
use serde::Deserialize;

/// A number in a definition, bounded so that no arithmetic on it can overflow.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Constant(pub Decimal);

impl Constant {
    pub fn float(self) -> f64 {
        float(self.0)
    }
}

impl TryFrom<f64> for Constant {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let in_range = number == 0.0 || (1e-6..=1e12).contains(&number.abs());
        in_range.then(|| Self(exact(number))).ok_or_else(|| format!("{number} is too large or too small to score with"))
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalize().fmt(f)
    }
}

/// The decimal that `number` was written as, held within what a decimal can carry.
pub(crate) fn exact(number: f64) -> Decimal {
    if f64::from(number as i32) == number {
        return (number as i32).into();
    }
    Decimal::from_f64(number.clamp(-1e24, 1e24)).unwrap_or_default()
}

pub(crate) fn float(number: Decimal) -> f64 {
    // Both of these are exact as floats, so their quotient is the nearest.
    if let (Ok(digits), ..=15) = (u32::try_from(number.mantissa()), number.scale()) {
        return f64::from(digits) / 10_u64.pow(number.scale()) as f64;
    }
    // Through text, because a direct conversion can land a bit away from the nearest float.
    number.to_string().parse().ok().or(number.to_f64()).unwrap_or_default()
}

pub(crate) fn round_half_up(number: Decimal, decimals: u32) -> Decimal {
    number.round_dp_with_strategy(decimals, RoundingStrategy::MidpointAwayFromZero)
}
