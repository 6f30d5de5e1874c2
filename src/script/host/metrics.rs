//! Scripts' own counters, series and histograms.

use indexmap::IndexMap;

use super::{Host, not_a};
use crate::kernel::Time;
use crate::model::{Curve, CustomMetric, Moments};
use crate::script::values::Symbol;
use crate::script::values::fault::Fault;

const MAX_SERIES_POINTS: usize = 5_000_000;
const MAX_CURVE_POINTS: usize = 1000;

/// Scripts that declare the same name share the metric.
#[derive(Clone, Default)]
pub struct Metrics {
    pub values: IndexMap<String, CustomMetric>,
    /// In the order of `values`, to find one without hashing its name.
    names: Vec<Symbol>,
}

fn noun(metric: &CustomMetric) -> &'static str {
    match metric {
        CustomMetric::Counter(_) => "counter",
        CustomMetric::Series(_) => "series",
        CustomMetric::Histogram(_) => "histogram",
        CustomMetric::Curve(_) => "curve",
    }
}

impl Host {
    pub fn declare_metric(&mut self, name: Symbol, empty: CustomMetric) -> Result<(), Fault> {
        self.loading(noun(&empty))?;
        let text = self.symbols.text(name);
        match self.metrics.values.get(text) {
            Some(CustomMetric::Curve(known)) if matches!(&empty, CustomMetric::Curve(new) if new != known) => {
                return Err(Fault::new(format!(
                    "`{text}` is already a curve, with another axis or other points"
                )));
            }
            Some(known) if noun(known) == noun(&empty) => {}
            Some(known) => return Err(Fault::new(format!("`{text}` is already a {}", noun(known)))),
            None => {
                self.metrics.values.insert(text.to_owned(), empty);
                self.metrics.names.push(name);
            }
        }
        Ok(())
    }

    pub fn declare_curve(&mut self, name: Symbol, axis: Symbol, points: Vec<String>) -> Result<(), Fault> {
        let count = points.len();
        let points: IndexMap<_, _> = points.into_iter().map(|point| (point, Moments::default())).collect();
        if points.len() != count || !(1..=MAX_CURVE_POINTS).contains(&count) {
            return Err(Fault::new(format!(
                "a curve needs from 1 to {MAX_CURVE_POINTS} points, all different"
            )));
        }
        self.declare_metric(
            name,
            CustomMetric::Curve(Curve { axis: self.symbols.text(axis).to_owned(), points }),
        )
    }

    pub fn measure_at(&mut self, name: Symbol, point: &str, value: f64) -> Result<(), Fault> {
        let measured = self.running("record")?.now() >= self.world.spec.warmup;
        let (index, name) = (self.find("metric", &self.metrics.names, name)?, self.symbols.text(name));
        let CustomMetric::Curve(curve) = &mut self.metrics.values[index] else {
            return Err(Fault::new(format!("`{name}` is not a curve, so it has no points")));
        };
        let Some(values) = curve.points.get_mut(point) else {
            let known = curve.points.keys().map(String::as_str);
            return Err(
                Fault::new(format!("the curve `{name}` has no point `{point}`")).suggest(point, known)
            );
        };
        if !value.is_finite() {
            return Err(not_a("value for a metric", value));
        } else if measured {
            values.record(value);
        }
        Ok(())
    }

    /// Adds to a counter, series or histogram. Only a series keeps what comes during the warm-up.
    pub fn measure(&mut self, name: Symbol, value: f64, counting: bool) -> Result<(), Fault> {
        let now = self.running(if counting { "count" } else { "record" })?.now();
        let index = self.find("metric", &self.metrics.names, name)?;
        let measured = now >= self.world.spec.warmup;
        let text = || self.symbols.text(name);
        match &mut self.metrics.values[index] {
            _ if !value.is_finite() => return Err(not_a("value for a metric", value)),
            CustomMetric::Counter(sum) if counting => *sum += if measured { value } else { 0.0 },
            CustomMetric::Series(points) if !counting => {
                if points.len() >= MAX_SERIES_POINTS {
                    let message =
                        format!("the series `{}` has {MAX_SERIES_POINTS} points, which is the limit", text());
                    return Err(Fault::new(message).hint("record it from a timer, or use a histogram"));
                }
                points.push((now, value));
            }
            CustomMetric::Histogram(samples) if !counting => {
                if value < 0.0 || Time::from_seconds(value) == Time::NEVER {
                    return Err(
                        not_a("value for a histogram", value).hint("a histogram holds values from 0 to 4e12")
                    );
                }
                if measured {
                    samples.record_number(value);
                }
            }
            other => {
                let verb = match other {
                    CustomMetric::Counter(_) => "count",
                    CustomMetric::Curve(_) => "record(name, point, value)",
                    _ => "record",
                };
                return Err(
                    Fault::new(format!("`{}` is a {}", text(), noun(other))).hint(format!("use `{verb}`"))
                );
            }
        }
        Ok(())
    }
}
