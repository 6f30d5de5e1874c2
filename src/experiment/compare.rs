//! Each variant against the first. Cells share their seeds, so differences are paired.

use indexmap::IndexSet;

use super::left_out::PartialMetric;
use super::statistics::{Estimate, Estimator, RISK};
use super::{Cell, Comparison, Difference, Unit, Verdict, headline_times};

/// These follow `best`'s metric and the headline times. Verdicts are about the first of them all.
const COMPARED: [&str; 6] =
    ["throughput", "waste", "workunits.unfinished", "workunits.failed", "workunits.wrong", "makespan"];

/// `points` is how many cells each variant has.
pub(super) fn compare(
    cells: &[Cell],
    points: usize,
    replications: usize,
    goal: Option<&str>,
) -> Vec<Comparison> {
    let estimator = Estimator::new(replications, RISK);
    let metrics: IndexSet<&str> = goal.into_iter().chain(headline_times(cells)).chain(COMPARED).collect();
    let comparison = |index: usize| {
        let (cell, baseline) = (&cells[index], &cells[index % points]);
        let estimate = |metric: &str| estimator.difference(cell, baseline, |run| run.get(metric));
        let differences = metrics.iter().map(|&metric| {
            let estimate = estimate(metric);
            Difference {
                metric: metric.to_owned(),
                unit: cell.metrics.unit(metric).unwrap_or(Unit::Number),
                mean: estimate.map(|estimate| estimate.mean),
                ci95: estimate.and_then(|estimate| estimate.half_width),
            }
        });
        let partial = PartialMetric::new(metrics[0], &cell.metrics);
        let flatters = |one, other| partial.as_ref().is_some_and(|it| it.flatters(one, other, &estimator));
        Comparison {
            cell: index,
            baseline: index % points,
            differences: differences.collect(),
            verdict: verdict(estimate(metrics[0]), flatters(cell, baseline), flatters(baseline, cell)),
        }
    };
    (points..cells.len()).map(comparison).collect()
}

/// A cell that is clearly slower although left-out work flatters it is slower all the more.
fn verdict(difference: Option<Estimate>, cell_is_flattered: bool, baseline_is_flattered: bool) -> Verdict {
    match difference {
        Some(it) if it.excludes_zero() && it.mean < 0.0 && !cell_is_flattered => Verdict::Lower,
        Some(it) if it.is_clearly_positive() && !baseline_is_flattered => Verdict::Higher,
        _ if cell_is_flattered || baseline_is_flattered => Verdict::CannotBeRanked,
        Some(Estimate { half_width: Some(_), .. }) => Verdict::NoClearDifference,
        _ => Verdict::Unknown,
    }
}
