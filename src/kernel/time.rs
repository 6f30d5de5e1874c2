use std::fmt;
use std::ops::{Add, AddAssign, Sub};

/// An instant or a duration, in whole microseconds. Sums stop at [`Time::NEVER`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[repr(transparent)]
pub struct Time(u64);

impl Time {
    pub const ZERO: Time = Time(0);
    pub const TICK: Time = Time(1);
    pub const DAY: Time = Time::from_whole_seconds(86_400);
    /// About 146,000 years. The top two bits stay free, so a sum cannot overflow.
    pub const NEVER: Time = Time((1 << 62) - 1);

    pub fn from_micros(micros: u64) -> Time {
        Time(micros).min(Time::NEVER)
    }

    pub const fn from_whole_seconds(seconds: u32) -> Time {
        Time(seconds as u64 * 1_000_000)
    }

    /// Rounds to the nearest microsecond. Callers refuse negative values and NaN, which give zero.
    pub fn from_seconds(seconds: f64) -> Time {
        // Through a signed integer, which takes fewer instructions.
        Time(((seconds * 1e6 + 0.5) as i64).clamp(0, Time::NEVER.0 as i64) as u64)
    }

    pub fn micros(self) -> u64 {
        self.0
    }

    /// Infinite for [`Time::NEVER`].
    pub fn seconds(self) -> f64 {
        if self == Time::NEVER { f64::INFINITY } else { self.0 as i64 as f64 / 1e6 }
    }
}

impl Add for Time {
    type Output = Time;

    fn add(self, other: Time) -> Time {
        Time::from_micros(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Time) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Time;

    fn sub(self, earlier: Time) -> Time {
        Time(self.0 - earlier.0)
    }
}

/// As a scenario could write it, such as `2d 1h 30m`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const UNITS: [(u64, &str); 6] = [
            (Time::DAY.0, "d"),
            (3_600_000_000, "h"),
            (60_000_000, "m"),
            (1_000_000, "s"),
            (1000, "ms"),
            (1, "us"),
        ];
        let mut rest = self.0;
        let parts = UNITS.iter().filter_map(|&(micros, symbol)| {
            let count = rest / micros;
            rest %= micros;
            (count > 0).then(|| format!("{count}{symbol}"))
        });
        let text = parts.collect::<Vec<_>>().join(" ");
        f.write_str(if text.is_empty() { "0s" } else { &text })
    }
}
