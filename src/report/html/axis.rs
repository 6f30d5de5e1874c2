//! Axes with labels that people read easily: round numbers, and times in one fitting unit.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

use super::fitting::fit_apart;
use crate::experiment::Unit;
use crate::kernel::Time;
use crate::report::format::Scale;

const LOG_TICKS: [(f64, &str); 14] = [
    (1e-6, "1 µs"),
    (1e-3, "1 ms"),
    (0.1, "0.1 s"),
    (1.0, "1 s"),
    (10.0, "10 s"),
    (60.0, "1 min"),
    (600.0, "10 min"),
    (3600.0, "1 h"),
    (21_600.0, "6 h"),
    (86_400.0, "1 d"),
    (259_200.0, "3 d"),
    (864_000.0, "10 d"),
    (2_592_000.0, "30 d"),
    (31_536_000.0, "365 d"),
];

#[derive(Clone, Debug)]
pub struct Axis {
    pub caption: String,
    pub span: Range<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Reaches from the least of `values` to the greatest.
    pub fn linear(what: &str, unit: Unit, values: impl IntoIterator<Item = f64>) -> Axis {
        let Range { start: low, end: mut high } = extent(values);
        let scale = Scale::covering(unit, [low, high]);
        let size = scale.apply(1.0).recip();
        if high - low <= low.abs().max(1e-3) * 1e-9 {
            high = low + if low == 0.0 { size } else { low.abs() };
        }
        // Plotters finds round numbers reliably only in ranges of ordinary size.
        let magnitude = 10f64.powf(((high - low) / size).log10().floor());
        let step = size * magnitude;
        let rounds = RangedCoordf64::from(low / step..high / step).key_points(7);
        let gap = rounds.get(1).map_or(1.0, |second| second - rounds[0]) * magnitude;
        let decimals = (-(gap * 1.001).log10().floor()).max(0.0) as usize;
        let ticks = rounds.iter().map(|round| (round * step, tick_label(round * magnitude, decimals)));
        Axis { caption: caption(what, scale), span: low..high, ticks: ticks.collect() }
    }

    /// Starts at zero, unless a value is negative, and leaves room above the greatest.
    pub fn from_zero(what: &str, unit: Unit, values: impl IntoIterator<Item = f64>) -> Axis {
        let Range { start, end } = extent(values);
        Axis::linear(what, unit, [0.0, start * 1.04, end * 1.04])
    }

    /// Leaves room on both sides of the values, which need not include zero.
    pub fn around(what: &str, unit: Unit, values: impl IntoIterator<Item = f64>) -> Axis {
        let Range { start, end } = extent(values);
        let room = (end - start).max(end.abs() * 0.02) * 0.08;
        let low = if start >= 0.0 { (start - room).max(0.0) } else { start - room };
        Axis::linear(what, unit, [low, end + room])
    }

    /// From the start of a run to `end`.
    pub fn clock(end: Time) -> Axis {
        Axis::linear("simulated time", Unit::Seconds, [0.0, end.seconds()])
    }

    /// For counts, which have no ticks between whole numbers.
    pub fn count(what: &str, values: impl IntoIterator<Item = f64>) -> Axis {
        let mut axis = Axis::from_zero(what, Unit::Number, values);
        axis.ticks.retain(|(at, _)| (at - at.round()).abs() < 1e-6);
        axis.ticks.iter_mut().for_each(|(at, label)| *label = tick_label(at.round(), 0));
        axis
    }

    /// Positions on it are base-ten logarithms of seconds.
    pub fn log_time(what: &str, span: Range<f64>) -> Axis {
        let mut ticks: Vec<(f64, String)> = Vec::new();
        for (seconds, label) in LOG_TICKS {
            let at = seconds.log10();
            let has_room = ticks.last().is_none_or(|(last, _)| at - last > (span.end - span.start) / 8.0);
            if span.contains(&at) && has_room {
                ticks.push((at, label.to_owned()));
            }
        }
        Axis { caption: format!("{what} (log scale)"), span, ticks }
    }

    /// Positions on it are base-ten logarithms.
    pub fn log_number(what: &str, span: Range<f64>) -> Axis {
        let step = ((span.end - span.start) / 7.0).ceil() as i32;
        let powers = (span.start.ceil() as i32..=span.end.floor() as i32).filter(|power| power % step == 0);
        let ticks =
            powers.map(|power| (power.into(), tick_label(10f64.powi(power), (-power).max(0) as usize)));
        Axis { caption: format!("{what} (log scale)"), ticks: ticks.collect(), span }
    }

    /// Name `i` is at position `i`. At most `room` names are shown, evenly spaced.
    pub fn names(what: &str, names: &[String], room: usize) -> Axis {
        let step = names.len().div_ceil(room.max(1)).max(1);
        let ticks = names.iter().enumerate().step_by(step).map(|(at, name)| (at as f64, name.clone()));
        Axis { caption: what.to_owned(), span: -0.5..names.len() as f64 - 0.5, ticks: ticks.collect() }
    }

    /// The same axis, running the other way.
    pub fn reversed(self) -> Axis {
        Axis { span: self.span.end..self.span.start, ..self }
    }

    /// The same with labels of at most this many characters.
    pub fn fitted(&self, columns: usize) -> Axis {
        let (places, labels): (Vec<f64>, Vec<&str>) =
            self.ticks.iter().map(|(at, it)| (*at, it.as_str())).unzip();
        Axis { ticks: places.into_iter().zip(fit_apart(&labels, columns)).collect(), ..self.clone() }
    }

    pub fn label_at(&self, position: f64) -> &str {
        self.ticks.iter().find(|(at, _)| *at == position).map_or("", |(_, label)| label)
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks.iter().map(|tick| tick.0).collect()
        }
    }

    fn range(&self) -> Range<f64> {
        self.span.clone()
    }
}

pub fn caption(what: &str, scale: Scale) -> String {
    if scale.symbol.is_empty() { what.to_owned() } else { format!("{what} ({})", scale.symbol) }
}

/// From the least to the greatest value; `0..0` without any.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    // A script may record anything, and the width of the range must not overflow.
    let spans = values.into_iter().map(|value| value.clamp(-1e300, 1e300)).map(|value| value..value);
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0.0..0.0)
}

fn tick_label(value: f64, decimals: usize) -> String {
    // Drops the noise of rounding from the last digits.
    let round = |value: f64| crate::quantity::rounded(value, 10);
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size >= 1e9 || decimals > 5 => format!("{:e}", round(value)),
        size if size >= 1e6 => format!("{}M", round(value / 1e6)),
        _ => format!("{value:.decimals$}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_in_the_unit_shown_and_placed_in_seconds() {
        let axis = Axis::linear("time", Unit::Seconds, [0.0, 36_000.0]);
        assert_eq!(axis.caption, "time (h)");
        assert_eq!(labels(&axis), ["0", "2", "4", "6", "8", "10"]);
        assert!((axis.ticks[1].0 - 7200.0).abs() < 1e-6);
        assert_eq!(labels(&Axis::count("tasks", [2.0])), ["0", "1", "2"]);
    }

    #[test]
    fn any_values_give_an_axis_with_room_and_distinct_ticks() {
        let cases: [&[f64]; 7] =
            [&[], &[0.0], &[-5.0], &[1e-20, 3e-20], &[-f64::MAX, f64::MAX], &[1e6, 1e6 + 1.0], &[0.1, 0.35]];
        for values in cases {
            let axis = Axis::linear("", Unit::Number, values.iter().copied());
            assert!(axis.span.start < axis.span.end && axis.ticks.len() >= 2, "{axis:?}");
            assert!(labels(&axis).windows(2).all(|pair| pair[0] != pair[1]), "{axis:?}");
        }
    }
}
