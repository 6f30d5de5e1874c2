//! Means across replications, with Student's t intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Cell, Metrics};

/// The chance that an interval misses the true mean.
pub(super) const RISK: f64 = 0.05;

/// Above this the t quantile is within 0.01% of its limit, and computing it loses precision.
const MAX_DEGREES_OF_FREEDOM: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Estimate {
    pub mean: f64,
    /// None from a single value.
    pub half_width: Option<f64>,
}

impl Estimate {
    /// Whether the interval lies wholly above zero.
    pub fn is_clearly_positive(&self) -> bool {
        self.half_width.is_some_and(|half_width| self.mean > half_width)
    }

    pub fn excludes_zero(&self) -> bool {
        self.half_width.is_some_and(|half_width| self.mean.abs() > half_width)
    }
}

/// Makes two-sided intervals from samples of one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimator {
    size: usize,
    critical: Option<f64>,
}

impl Estimator {
    pub fn new(size: usize, risk: f64) -> Estimator {
        let freedom = size.saturating_sub(1).min(MAX_DEGREES_OF_FREEDOM);
        let critical = StudentsT::new(0.0, 1.0, freedom as f64).ok().map(|t| t.inverse_cdf(1.0 - risk / 2.0));
        Estimator { size, critical }
    }

    /// None unless every value is there: a mean of the rest, such as the makespan of only those
    /// runs that finished, would be biased.
    pub fn estimate(&self, values: impl IntoIterator<Item = Option<f64>>) -> Option<Estimate> {
        let values: Vec<f64> = values.into_iter().collect::<Option<_>>()?;
        let first = *values.first().filter(|_| values.len() == self.size)?;
        let size = self.size as f64;
        // Summing about the first value gives equal values exactly their own mean.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / size;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let half_width = self.critical.map(|critical| critical * (squares / (size - 1.0) / size).sqrt());
        Some(Estimate { mean, half_width })
    }

    /// A figure of `cell` less that of `baseline`, paired by replication. None if a run failed.
    pub fn difference(
        &self,
        cell: &Cell,
        baseline: &Cell,
        figure: impl Fn(&Metrics) -> Option<f64>,
    ) -> Option<Estimate> {
        let pairs = cell.runs.iter().zip(&baseline.runs);
        self.estimate(pairs.map(|(ours, theirs)| Some(figure(&ours.metrics)? - figure(&theirs.metrics)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_the_tables() {
        let table = [
            (2, 0.05, 12.7062),
            (10, 0.05, 2.2622),
            (31, 0.05, 2.0423),
            (10, 0.001, 4.7809),
            (1_000_000, 0.05, 1.9600),
            // With one degree of freedom the quantile is cot(π·risk/2).
            (2, 1e-6, 636_619.77),
        ];
        for (size, risk, expected) in table {
            let critical = Estimator::new(size, risk).critical.unwrap();
            assert!((critical / expected - 1.0).abs() < 1e-4, "{size} values at {risk}: {critical}");
        }
    }

    #[test]
    fn an_interval_is_t_standard_errors_wide() {
        let estimate = Estimator::new(3, RISK).estimate([Some(1.0), Some(2.0), Some(6.0)]).unwrap();
        assert_eq!(estimate.mean, 3.0);
        assert!((estimate.half_width.unwrap() - 4.302_653 * (7.0f64 / 3.0).sqrt()).abs() < 1e-5);
    }

    #[test]
    fn equal_single_and_missing_values_are_not_blurred() {
        let estimate = |values: &[Option<f64>]| Estimator::new(values.len(), RISK).estimate(values.to_vec());
        assert_eq!(estimate(&[Some(0.1); 7]), Some(Estimate { mean: 0.1, half_width: Some(0.0) }));
        assert_eq!(estimate(&[Some(0.1)]), Some(Estimate { mean: 0.1, half_width: None }));
        assert_eq!(estimate(&[Some(0.1), None]), None);
        assert_eq!(estimate(&[]), None);
    }
}
