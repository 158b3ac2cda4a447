use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// A length of time as people write it: `500ms`, `30m`, `1h 30m`, `2 days`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(pub Duration);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a length of time up to a year, with its unit, such as 500ms, 30s, 15m or 24h")]
pub struct PeriodError;

const UNITS: [(&str, u128); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
const LONGEST: Duration = Duration::from_secs(366 * 86_400);

impl Period {
    /// The largest whole unit alone, for "3h ago".
    pub fn roughly(self) -> String {
        let ms = self.0.as_millis();
        let (unit, size) = UNITS.into_iter().find(|(_, size)| ms >= *size && *size > 1).unwrap_or(("s", 1000));
        format!("{}{unit}", ms / size)
    }
}

impl FromStr for Period {
    type Err = PeriodError;

    fn from_str(text: &str) -> Result<Self, PeriodError> {
        if text.trim() == "0" {
            return Ok(Self(Duration::ZERO));
        }
        let span: jiff::Span = text.trim().parse().map_err(|_| PeriodError)?;
        let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).map_err(|_| PeriodError)?;
        Duration::try_from(signed).ok().filter(|length| *length <= LONGEST).map(Self).ok_or(PeriodError)
    }
}

impl fmt::Display for Period {
    /// The largest unit that divides the length; a single day reads better as 24h.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = self.0.as_millis();
        let fits =
            |(unit, size): &(&str, u128)| ms >= *size && ms.is_multiple_of(*size) && (*unit != "d" || ms > *size);
        let (unit, size) = UNITS.into_iter().find(fits).unwrap_or(("s", 1000));
        write!(f, "{}{unit}", ms / size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_lengths_of_time() {
        for (typed, shown) in
            [("30m", "30m"), ("1h 30m", "90m"), ("1 day", "24h"), ("2d", "2d"), ("1.5s", "1500ms"), ("0", "0s")]
        {
            assert_eq!(typed.parse::<Period>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn refuses_what_would_be_a_guess() {
        for typed in ["30", "", "-5s", "soon", "1 month", "9999d"] {
            assert_eq!(typed.parse::<Period>(), Err(PeriodError), "{typed}");
        }
    }
}
