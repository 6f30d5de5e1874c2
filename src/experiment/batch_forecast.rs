//! When the batches that were open at time zero will finish, from the spread between a cell's runs.

use serde::Serialize;

use super::Cell;
use super::statistics::{quantile, sorted};

/// With fewer runs than this, one more run is over 10% likely to be later than them all.
pub const LEAST_RUNS_FOR_A_BOUND: usize = 9;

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
}

impl Cell {
    /// One for each batch that was open at time zero.
    pub fn forecasts(&self) -> Vec<BatchForecast> {
        let forecast = |(name, metric, _): (&str, &super::Metric, _)| {
            let [_, workload, kind, batch, _] = &metric.path[..] else { return None };
            (metric.path[0] == "workloads" && kind == "open_batches").then(|| {
                let times =
                    sorted(self.runs.iter().map(|run| run.metrics.get(name).unwrap_or(f64::INFINITY)));
                // One more run is equally likely to fall in each of the gaps between these, or at either end.
                let rank = (9 * (times.len() + 1)).div_ceil(10);
                BatchForecast {
                    workload: workload.clone(),
                    batch: batch.clone(),
                    median: Some(quantile(&times, 0.5)).filter(|time| time.is_finite()),
                    bound: times.get(rank - 1).copied().filter(|time| time.is_finite()),
                }
            })
        };
        self.runs.first().into_iter().flat_map(|run| run.metrics.iter()).filter_map(forecast).collect()
    }
}
