//! How many replications a precision needs. All cells get the same number, so that their runs stay paired.

use crate::experiment::metrics::leading;
use crate::experiment::plan::Plan;
use crate::experiment::{Cell, PrecisionReached};
use crate::scenario::{MAX_RUNS, Precision};

/// The most rounds of runs, with the first. Slurm needs to be told of them all in advance.
pub const ROUNDS: usize = 6;
/// Each round asks for this many times the runs that seem to be needed, so that it is usually the last.
const RESERVE: f64 = 1.15;
/// The spread of the runs so far is not trusted for more than this many times their number.
const MAX_GROWTH: f64 = 10.0;

pub fn reached(wanted: &Precision, plan: &Plan, cells: &[Cell]) -> PrecisionReached {
    let goal = plan.goal.as_ref().map(|goal| goal.first.metric.as_str());
    let metric = wanted.metric.clone().unwrap_or_else(|| leading(&plan.show, goal, cells)[0].to_owned());
    let share = |cell: &Cell| match cell.ci95.get(&metric)? {
        // What no run has seen may only be rare, and has no precision as a share of itself.
        0.0 => (cell.metrics.get(&metric)? != 0.0).then_some(0.0),
        half_width => Some((half_width / cell.metrics.get(&metric)?.abs()).min(f64::MAX)),
    };
    PrecisionReached {
        reached: cells.iter().filter_map(share).reduce(f64::max),
        metric,
        wanted: wanted.within,
    }
}

/// `None` if there are enough, or there may be no more.
pub fn next_count(
    wanted: &Precision,
    reached: &PrecisionReached,
    count: usize,
    cells: usize,
) -> Option<usize> {
    let excess = reached.reached.map(|share| share / wanted.within).filter(|&excess| excess > 1.0)?;
    let needed = (count as f64 * (RESERVE * excess * excess).min(MAX_GROWTH)).ceil() as usize;
    Some(needed.min(wanted.max).min(MAX_RUNS / cells)).filter(|&next| next > count)
}
