//! Scripts' own counters, series and histograms.

use indexmap::IndexMap;

use super::code::Fault;
use super::host::{Host, not_a};
use super::value::Symbol;
use crate::kernel::Time;
use crate::model::CustomMetric;

const MAX_SERIES_POINTS: usize = 5_000_000;

/// Scripts that declare the same name share the metric.
#[derive(Default)]
pub struct Metrics {
    pub values: IndexMap<String, CustomMetric>,
    /// In the order of `values`, to find one without hashing its name.
    names: Vec<Symbol>,
}

fn kind(metric: &CustomMetric) -> &'static str {
    match metric {
        CustomMetric::Counter(_) => "counter",
        CustomMetric::Series(_) => "series",
        CustomMetric::Histogram(_) => "histogram",
    }
}

impl Host {
    pub fn declare_metric(&mut self, name: Symbol, empty: CustomMetric) -> Result<(), Fault> {
        self.loading(kind(&empty))?;
        let text = self.symbols.text(name);
        match self.metrics.values.get(text) {
            Some(known) if kind(known) == kind(&empty) => {}
            Some(known) => return Err(Fault::new(format!("`{text}` is already a {}", kind(known)))),
            None => {
                self.metrics.values.insert(text.to_owned(), empty);
                self.metrics.names.push(name);
            }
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
                    samples.record(Time::from_seconds(value));
                }
            }
            other => {
                let verb = if counting { "record" } else { "count" };
                return Err(
                    Fault::new(format!("`{}` is a {}", text(), kind(other))).hint(format!("use `{verb}`"))
                );
            }
        }
        Ok(())
    }
}
