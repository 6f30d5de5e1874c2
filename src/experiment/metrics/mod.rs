//! A run's figures, by dotted name. Each is declared once, in `catalogue.rs`.

mod catalogue;
mod declaration;
mod derived;
mod level;
mod meter;
mod percentile;
#[cfg(test)]
mod reference;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use self::declaration::Declaration;
pub(super) use self::declaration::Over;
pub(super) use self::level::leading;
pub use self::level::{Level, headline_times};
pub(super) use self::meter::{Meter, Shape};
pub use self::percentile::Percentile;

/// What a metric is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// A whole number in each run.
    Count,
    /// Simulated time.
    Seconds,
    /// Simulated time, summed over cores.
    CoreSeconds,
    /// From zero to one.
    Share,
    /// A count for each simulated second.
    PerSecond,
    /// Floating-point operations a second.
    Flops,
    /// An amount of data.
    Bytes,
    /// Energy.
    Joules,
    /// A mass, of carbon dioxide.
    Kilograms,
    /// A plain number, such as a script's own figure.
    Number,
}

/// What a metric is, apart from its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredMetric")]
pub struct Metric {
    /// The parts of the dotted name. A user's name is one part, even if it holds dots.
    pub path: Vec<String>,
    /// What its values are measured in.
    pub unit: Unit,
    #[serde(skip)]
    declaration: &'static Declaration,
}

#[derive(Deserialize)]
struct StoredMetric {
    path: Vec<String>,
    unit: Unit,
}

impl From<StoredMetric> for Metric {
    fn from(StoredMetric { path, unit }: StoredMetric) -> Metric {
        Metric { declaration: catalogue::declaration_of(&path), path, unit }
    }
}

impl Metric {
    /// What the manual says of it, or of the histogram of which it is a figure.
    pub fn meaning(&self) -> &'static str {
        self.declaration.meaning
    }

    /// What reports call it, if it is a figure of the whole run that they show whenever it is not zero.
    pub(crate) fn label(&self) -> Option<&'static str> {
        self.declaration.label.filter(|_| self.scope().is_empty())
    }

    pub(super) fn over(&self) -> Over {
        match self.declaration.over {
            // How many values a histogram holds is a total like any other.
            Over::Finished(_) | Over::Completion(_) if self.unit == Unit::Count => Over::Work,
            over => over,
        }
    }

    /// `workloads.<name>.`, `workers.<name>.`, or empty for the whole run.
    pub(super) fn scope(&self) -> String {
        match &self.path[..] {
            [kind, name, _, ..] if kind == "workloads" || kind == "workers" => format!("{kind}.{name}."),
            _ => String::new(),
        }
    }
}

/// Whether a user who has not said so wants this built-in metric to be high.
pub fn is_more_better(metric: &str) -> bool {
    ["throughput", ".done", ".valid", ".useful", ".count", "credit", "utilisation"]
        .iter()
        .any(|end| metric.ends_with(end))
}

/// Which metrics a cell has. Cells with the same workloads, groups and custom metrics share one.
type Schema = IndexMap<String, Metric>;

/// Figures by dotted name, such as `turnaround.p90`. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    schema: Arc<Schema>,
    /// In the schema's order. NaN stands for no data, which halves a large experiment's memory.
    values: Arc<[f64]>,
}

impl Metrics {
    fn without_data(schema: Schema) -> Metrics {
        Metrics { values: vec![f64::NAN; schema.len()].into(), schema: Arc::new(schema) }
    }

    /// The same metrics with other values.
    pub(super) fn with_values(&self, values: impl IntoIterator<Item = Option<f64>>) -> Metrics {
        let values: Arc<[f64]> = values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        assert_eq!(values.len(), self.schema.len(), "each metric has one value");
        Metrics { schema: Arc::clone(&self.schema), values }
    }

    /// `None` for a metric without data, and for an unknown name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.at(self.schema.get_index_of(name)?)
    }

    /// `None` for an unknown name.
    pub fn unit(&self, name: &str) -> Option<Unit> {
        self.describe(name).map(|metric| metric.unit)
    }

    pub(crate) fn describe(&self, name: &str) -> Option<&Metric> {
        self.schema.get(name)
    }

    /// Each metric's name, description and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Metric, Option<f64>)> {
        self.schema.iter().enumerate().map(|(index, (name, metric))| (name.as_str(), metric, self.at(index)))
    }

    /// Whether the metrics that both have are all the same. Those that only repeat the scenario show no effect.
    pub(super) fn agree(&self, other: &Metrics) -> bool {
        let mut outcomes = self.iter().filter(|(_, metric, _)| metric.over() != Over::Scenario);
        outcomes.all(|(name, _, value)| !other.schema.contains_key(name) || value == other.get(name))
    }

    pub(super) fn at(&self, index: usize) -> Option<f64> {
        Some(self.values[index]).filter(|value| value.is_finite())
    }
}

/// Stores which metrics there are, and none of their values.
pub(super) mod schema {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Metric, Metrics};

    pub fn serialize<S: Serializer>(metrics: &Metrics, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(metrics.schema.values())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Metrics, D::Error> {
        let metrics = Vec::<Metric>::deserialize(deserializer)?;
        Ok(Metrics::without_data(metrics.into_iter().map(|metric| (metric.path.join("."), metric)).collect()))
    }
}
