//! Numbers and units as every report shows them to people.

use crate::experiment::Unit;

/// Stands for a metric without data.
pub const NO_DATA: &str = "–";
const SIGNIFICANT_DIGITS: i32 = 3;
/// Outside this range of magnitudes a number is written with an exponent.
const PLAIN_RANGE: std::ops::Range<f64> = 1e-6..1e15;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

/// A unit to show values in, such as hours. Use one for a whole column or axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// Empty for plain numbers.
    pub symbol: &'static str,
    /// In base units.
    size: f64,
    /// Whether whole numbers are exact, and so shown without decimals.
    pub counts: bool,
}

impl Scale {
    /// The scale that suits values of about `magnitude`.
    pub fn fitting(unit: Unit, magnitude: f64) -> Scale {
        // Each is a symbol, its size, and how many of it a value must reach.
        let steps: &[(&str, f64, f64)] = match unit {
            Unit::Count | Unit::Number => &[("", 1.0, 0.0)],
            Unit::Share => &[("%", 0.01, 0.0)],
            Unit::Seconds => &[("s", 1.0, 0.0), ("min", 60.0, 2.0), ("h", HOUR, 1.0), ("d", DAY, 3.0)],
            Unit::CoreSeconds => &[("core-s", 1.0, 0.0), ("core-h", HOUR, 1.0), ("core-d", DAY, 100.0)],
            Unit::PerSecond => {
                &[("a day", 1.0 / DAY, 0.0), ("an hour", 1.0 / HOUR, 1.0), ("a second", 1.0, 1.0)]
            }
            Unit::Bytes => {
                &[("B", 1.0, 0.0), ("kB", 1e3, 1.0), ("MB", 1e6, 1.0), ("GB", 1e9, 1.0), ("TB", 1e12, 1.0)]
            }
            Unit::Joules => {
                &[("J", 1.0, 0.0), ("Wh", HOUR, 1.0), ("kWh", 1e3 * HOUR, 1.0), ("MWh", 1e6 * HOUR, 1.0)]
            }
            Unit::Kilograms => &[("g", 1e-3, 0.0), ("kg", 1.0, 1.0), ("t", 1e3, 1.0)],
            Unit::Flops => &[
                ("FLOPS", 1.0, 0.0),
                ("MFLOPS", 1e6, 1.0),
                ("GFLOPS", 1e9, 1.0),
                ("TFLOPS", 1e12, 1.0),
                ("PFLOPS", 1e15, 1.0),
            ],
        };
        let reached = steps.iter().rfind(|(_, size, least)| magnitude.abs() >= size * least);
        let &(symbol, size, _) = reached.unwrap_or(&steps[0]);
        Scale { symbol, size, counts: matches!(unit, Unit::Count | Unit::Number) }
    }

    /// The scale that suits the largest of `values`.
    pub fn covering(unit: Unit, values: impl IntoIterator<Item = f64>) -> Scale {
        Scale::fitting(unit, values.into_iter().map(f64::abs).fold(0.0, f64::max))
    }

    /// A value in base units, as a number of this scale's units.
    pub fn apply(self, value: f64) -> f64 {
        value / self.size
    }

    /// As in `41.2 h`.
    pub fn value(self, value: Option<f64>) -> String {
        self.estimate(value, None)
    }

    /// As in `41.2 ± 0.8 h`.
    pub fn estimate(self, mean: Option<f64>, ci95: Option<f64>) -> String {
        let digits = self.digits(mean, ci95);
        match self.symbol {
            _ if mean.is_none() => digits,
            "" | "%" => digits + self.symbol,
            symbol => format!("{digits} {symbol}"),
        }
    }

    /// As in `41.2 ± 0.8`, for a column whose heading has the symbol.
    pub fn digits(self, mean: Option<f64>, ci95: Option<f64>) -> String {
        let Some(mean) = mean.map(|mean| self.apply(mean)) else { return NO_DATA.to_owned() };
        match ci95
            .map(|half_width| self.apply(half_width))
            .filter(|&half_width| half_width > mean.abs() * 1e-9)
        {
            None if self.counts && mean.fract() == 0.0 => fixed(mean, 0),
            None => number(mean),
            Some(half_width) => {
                // Enough decimals that the interval never rounds to nothing, and few beyond it.
                let decimals = decimals(mean, SIGNIFICANT_DIGITS)
                    .clamp(decimals(half_width, 1), decimals(half_width, 2));
                let half_width = if mean.abs() < PLAIN_RANGE.end {
                    fixed(half_width, decimals)
                } else {
                    format!("{half_width:.1e}")
                };
                format!("{} ± {half_width}", fixed(mean, decimals))
            }
        }
    }
}

/// One value, in the scale that suits it.
pub fn value(unit: Unit, value: Option<f64>) -> String {
    estimate(unit, value, None)
}

/// A mean and the half-width of its interval, in the scale that suits them.
pub fn estimate(unit: Unit, mean: Option<f64>, ci95: Option<f64>) -> String {
    Scale::covering(unit, mean.into_iter().chain(ci95)).estimate(mean, ci95)
}

/// Three significant digits, or all those before the point: `0.0123`, `4.50`, `417,795`.
pub fn number(value: f64) -> String {
    fixed(value, decimals(value, SIGNIFICANT_DIGITS))
}

/// A share to a tenth of a per cent. Only none shows as `0%`, and only all as `100%`.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".to_owned(),
        1.0 => "100%".to_owned(),
        0.0..0.0005 => "<0.1%".to_owned(),
        0.9995..1.0 => ">99.9%".to_owned(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// As in `1 run` and `2,000 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", fixed(count as f64, 0), if count == 1 { "" } else { "s" })
}

/// A user's text, with whatever a terminal would obey written as an escape.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

fn decimals(value: f64, significant: i32) -> usize {
    if value == 0.0 {
        return 0;
    }
    // The nudge gives 9.9996 the decimals of the 10.0 that it rounds to.
    let nudged = value.abs() * (1.0 + 0.5 * 10f64.powi(-significant));
    (significant - 1).saturating_sub(nudged.log10().floor() as i32).max(0) as usize
}

fn fixed(value: f64, decimals: usize) -> String {
    if value != 0.0 && !PLAIN_RANGE.contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let mut text = format!("{:.decimals$}", value.abs());
    let whole = text.find('.').unwrap_or(text.len());
    for at in (1..whole).rev().filter(|at| (whole - at) % 3 == 0) {
        text.insert(at, ',');
    }
    if value < 0.0 && text.contains(|c| ('1'..='9').contains(&c)) {
        text.insert(0, '-');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_take_the_unit_that_suits_them() {
        for (unit, mean, ci95, expected) in [
            (Unit::Count, 417_795.0, None, "417,795"),
            (Unit::Count, 7.0, Some(0.0), "7"),
            (Unit::Count, 12.34, Some(3.21), "12.3 ± 3.2"),
            (Unit::Count, 135_057.4, Some(22.0), "135,057 ± 22"),
            (Unit::Seconds, 41.2 * HOUR, Some(0.8 * HOUR), "41.2 ± 0.8 h"),
            (Unit::Seconds, 5.0 * HOUR, Some(7.2), "5.000 ± 0.002 h"),
            (Unit::Seconds, -1.0, Some(2.0 * HOUR), "0.0 ± 2.0 h"),
            (Unit::Seconds, -90.0, None, "-90.0 s"),
            (Unit::Seconds, 9.9996, None, "10.0 s"),
            (Unit::Share, 0.1234, None, "12.3%"),
            (Unit::PerSecond, 0.11, None, "396 an hour"),
            (Unit::Flops, 1.69e13, None, "16.9 TFLOPS"),
            (Unit::Number, 1.5e-9, None, "1.50e-9"),
            (Unit::Number, -1234.6, None, "-1,235"),
        ] {
            assert_eq!(estimate(unit, Some(mean), ci95), expected);
        }
        assert_eq!(value(Unit::Seconds, None), NO_DATA);
    }

    #[test]
    fn a_few_never_round_to_none_nor_most_to_all() {
        assert_eq!([0.0, 1e-5, 0.5, 0.99999, 1.0].map(percent), ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]);
    }
}
