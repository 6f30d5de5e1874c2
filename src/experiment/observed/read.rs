//! Checking `observed` against the metrics, and reading each figure in its metric's unit.

use indexmap::IndexSet;

use super::{Figure, Observations, ObservedTimes, Sample};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::expectations::check_metric;
use crate::experiment::statistics::{moments, quantile};
use crate::experiment::{Metrics, Unit};
use crate::quantity::{self, Dimension};
use crate::scenario::{Observed, ObservedValue};

/// How many steps the curve of a table has.
const STEPS: usize = 200;
const RATE: &str = r#"a rate is written like "400/d" or "12/h""#;
/// Units that only an observed figure has. Elsewhere, text such as a trait of `"4g"` must stay text.
const ENERGIES: &[(&str, f64)] = &[("J", 1.0), ("Wh", 3.6e3), ("kWh", 3.6e6), ("MWh", 3.6e9)];
const MASSES: &[(&str, f64)] = &[("g", 1e-3), ("kg", 1.0), ("t", 1e3)];

impl Observations {
    /// `metrics` are those of the first cell.
    pub fn read(written: &[Observed], metrics: &Metrics, problems: &mut Problems) -> Observations {
        let known: IndexSet<&str> = metrics.iter().map(|(name, ..)| name).collect();
        let mut observations = Observations::default();
        for Observed { metric, value, span } in written {
            let name = &metric.text;
            let read = match (value, metrics.unit(name)) {
                (ObservedValue::Times(times), _)
                    if metrics.unit(&format!("{name}.p50")) == Some(Unit::Seconds) =>
                {
                    observations.add_table(name, &times.seconds);
                    Ok(())
                }
                (ObservedValue::Times(_), _) => {
                    Err(Problem::new(format!("`{name}` is not a histogram of times"))
                        .at(metric.span.clone())
                        .hint("a table goes under a name such as `turnaround` or `chain_turnaround`"))
                }
                (_, None) => check_metric(name, &known).map_err(|problem| problem.at(metric.span.clone())),
                (_, Some(unit)) => in_base_units(value, unit)
                    .map(|value| {
                        observations.figures.push(Figure { metric: name.clone(), value, sample: None })
                    })
                    .map_err(|problem| problem.at(span.clone())),
            };
            problems.extend(read.err());
        }
        // A figure that is written out takes the place of the one from a table.
        let is_written = |name: &str| written.iter().any(|it| it.metric.text == name);
        observations.figures.retain(|figure| figure.sample.is_none() || !is_written(&figure.metric));
        observations
    }

    fn add_table(&mut self, histogram: &str, times: &[f64]) {
        let rows = times.len() as f64;
        let (mean, variance) = moments(times).expect("a table has rows");
        let percentile = |share: f64| {
            // The rank of a percentile varies as a binomial count does.
            let reach = (share * (1.0 - share) / rows).sqrt();
            (quantile(times, share), (quantile(times, share + reach) - quantile(times, share - reach)) / 2.0)
        };
        let figures =
            [("mean", (mean, (variance / rows).sqrt())), ("p50", percentile(0.5)), ("p90", percentile(0.9))];
        self.figures.extend(figures.map(|(name, (value, standard_error))| Figure {
            metric: format!("{histogram}.{name}"),
            value,
            sample: Some(Sample {
                population: format!("{histogram}.count"),
                rows: times.len(),
                standard_error,
            }),
        }));
        let quantiles = (0..=STEPS).map(|step| quantile(times, step as f64 / STEPS as f64)).collect();
        self.times.push(ObservedTimes { histogram: histogram.to_owned(), count: times.len(), quantiles });
    }
}

fn in_base_units(value: &ObservedValue, unit: Unit) -> Result<f64, Problem> {
    let dimension = match unit {
        Unit::Seconds | Unit::CoreSeconds => Some(Dimension::Time),
        Unit::Flops => Some(Dimension::Speed),
        Unit::Bytes => Some(Dimension::Data),
        _ => None,
    };
    let refuse = |message: String, hint: &str| Err(Problem::new(message).hint(hint));
    let number = match (value, dimension) {
        (ObservedValue::Times(_), _) => unreachable!("a table is not a figure"),
        (ObservedValue::Number(0.0), _) => 0.0,
        _ if unit == Unit::Joules => in_one_of(ENERGIES, value, "an energy", "12 kWh")?,
        _ if unit == Unit::Kilograms => in_one_of(MASSES, value, "a mass", "40 kg")?,
        (ObservedValue::Number(number), Some(dimension)) => {
            return refuse(format!("`{number}` needs a unit"), dimension.advice());
        }
        (ObservedValue::Number(number), None) if unit == Unit::PerSecond => {
            return refuse(format!("`{number}` needs a unit"), RATE);
        }
        (ObservedValue::Number(number), None) => *number,
        (ObservedValue::Text(text), Some(dimension)) => quantity::parse_as(text, dimension)?,
        (ObservedValue::Text(text), None) => match (unit, percentage(text), rate(text)) {
            (Unit::Share, Some(number), _) | (Unit::PerSecond, _, Some(number)) => number,
            (Unit::Share, ..) => {
                return refuse(format!("`{text}` is not a share"), r#"write it like 0.09 or "9%""#);
            }
            (Unit::PerSecond, ..) => return refuse(format!("`{text}` is not a rate"), RATE),
            _ => {
                return refuse(format!("expected a plain number, found `{text}`"), "write it without quotes");
            }
        },
    };
    match unit {
        Unit::Share if !(0.0..=1.0).contains(&number) => {
            refuse("a share must be from 0 to 1".to_owned(), r#"write a percentage like "9%""#)
        }
        Unit::Number => Ok(number),
        _ if number < 0.0 => refuse("this metric is never negative".to_owned(), "check the figure's sign"),
        _ => Ok(number),
    }
}

fn in_one_of(
    units: &[(&str, f64)],
    value: &ObservedValue,
    kind: &str,
    example: &str,
) -> Result<f64, Problem> {
    let text = if let ObservedValue::Text(text) = value { text.trim() } else { "" };
    let read = units.iter().find_map(|(symbol, size)| Some(finite(text.strip_suffix(symbol)?)? * size));
    read.ok_or_else(|| {
        Problem::new(format!("expected {kind} with its unit")).hint(format!(r#"write it like "{example}""#))
    })
}

fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn percentage(text: &str) -> Option<f64> {
    Some(finite(text.trim().strip_suffix('%')?)? / 100.0)
}

/// Reads `400/d`, and `400 a day` as the reports write it.
fn rate(text: &str) -> Option<f64> {
    let (count, period) = ["/", " an ", " a ", " per "].iter().find_map(|word| text.split_once(word))?;
    Some(finite(count)? / quantity::parse_as(&format!("1 {}", period.trim()), Dimension::Time).ok()?)
}
