//! The spread between a cell's runs, and what it says of when the batches that were open at time zero will finish.

use serde::Serialize;

use super::Cell;
use super::metrics::Over;
use super::statistics::{quantile, sorted};

/// With fewer runs than this, one more run is over 10% likely to be later than them all.
pub const LEAST_RUNS_FOR_A_BOUND: usize = 9;

/// How a metric varies between single runs. A run that ended before the work did counts as later than all others,
/// and a figure that falls on such a run is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least value of any run.
    pub min: Option<f64>,
    /// One more run gives at least this with a chance of 90%. It needs nine runs.
    pub lower: Option<f64>,
    /// The value of the middle run.
    pub median: Option<f64>,
    /// One more run gives at most this with a chance of 90%. It needs nine runs.
    pub upper: Option<f64>,
    /// The greatest value of any run.
    pub max: Option<f64>,
}

/// When a batch of a workload's `in_progress` will be over, in seconds from time zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BatchForecast {
    /// The name of its workload.
    pub workload: String,
    /// Its name in the table.
    pub batch: String,
    /// `None` if it was over in less than half of the runs.
    pub median: Option<f64>,
    /// It is over by then with a chance of 90%. `None` if the runs are too few, or too many ended before it did.
    pub bound: Option<f64>,
    /// The mean number of its chains that failed, in the runs in which it was over.
    pub failed: Option<f64>,
}

impl Cell {
    /// `None` without runs, and if some run has no data for a metric other than a time of completion.
    pub fn spread(&self, metric: &str) -> Option<Spread> {
        let never =
            matches!(self.metrics.describe(metric)?.over(), Over::Completion(_)).then_some(f64::INFINITY);
        let values = self.runs.iter().map(|run| run.metrics.get(metric).or(never));
        let values = sorted(values.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?);
        let at = |index: usize| values.get(index).copied().filter(|value| value.is_finite());
        // One more run is equally likely to fall in each of the gaps between these, or at either end.
        let rank = (9 * (values.len() + 1)).div_ceil(10);
        Some(Spread {
            min: at(0),
            lower: values.len().checked_sub(rank).and_then(at),
            median: Some(quantile(&values, 0.5)).filter(|value| value.is_finite()),
            upper: at(rank - 1),
            max: at(values.len() - 1),
        })
    }

    /// One for each batch that was open at time zero.
    pub fn forecasts(&self) -> Vec<BatchForecast> {
        let forecast = |(name, metric, _): (&str, &super::Metric, _)| {
            let [_, workload, kind, batch, figure] = &metric.path[..] else { return None };
            let is_open_batch = metric.path[0] == "workloads" && kind == "open_batches" && figure == "finish";
            let Spread { median, upper: bound, .. } = is_open_batch.then(|| self.spread(name))??;
            let name = format!("workloads.{workload}.open_batches.{batch}.failed");
            let counts = Vec::from_iter(self.runs.iter().filter_map(|run| run.metrics.get(&name)));
            let failed = (!counts.is_empty()).then(|| counts.iter().sum::<f64>() / counts.len() as f64);
            Some(BatchForecast { workload: workload.clone(), batch: batch.clone(), median, bound, failed })
        };
        self.runs.first().into_iter().flat_map(|run| run.metrics.iter()).filter_map(forecast).collect()
    }
}
