//! What an experiment found beyond the figures of single cells, worded once for the terminal and the page.

pub mod best;
mod caveats;
pub mod cells;
pub mod changes;
pub mod expectations;
pub mod forecasts;
pub mod observed;
pub mod search;
pub mod spread;
pub mod verdicts;

use super::format;
use crate::experiment::{Cell, Results, Unit, settling_range};

/// How many cells a sentence names before it counts the rest.
const MAX_NAMED_CELLS: usize = 8;
/// A share of left-out work or unsettled computing that is mentioned even where it changes no verdict.
pub(super) const NOTABLE_SHARE: f64 = 0.01;

pub(super) fn unit(results: &Results, metric: &str) -> Unit {
    results.cells.iter().find_map(|cell| cell.metrics.unit(metric)).unwrap_or(Unit::Number)
}

/// What a metric could come to once the unsettled computing is known.
fn once_settled(cell: &Cell, metric: &str) -> String {
    let show = |value| format::value(cell.metrics.unit(metric).unwrap_or(Unit::Number), value);
    settling_range(metric, &cell.metrics).map_or(show(cell.metrics.get(metric)), |range| {
        format!("{} to {}", show(Some(*range.start())), show(Some(*range.end())))
    })
}

fn shortened(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let rest = items.len().checked_sub(MAX_NAMED_CELLS).filter(|&rest| rest > 0);
    let items = items.take(MAX_NAMED_CELLS).chain(rest.map(|rest| format!("and {rest} more")));
    items.collect::<Vec<_>>().join(separator)
}

/// A metric's mean and interval, with its bound if it was never seen or its range if it is not settled.
fn figure(cell: &Cell, metric: &str) -> String {
    let unit = cell.metrics.unit(metric).unwrap_or(Unit::Number);
    let mean = format::estimate(unit, cell.metrics.get(metric), cell.ci95.get(metric));
    let range = settling_range(metric, &cell.metrics).map(|range| range.end() - range.start());
    match cell.upper_bound(metric) {
        Some(bound) => format!("0 (none seen; under {} a run, if they come singly)", format::number(bound)),
        None if unit == Unit::Share && range >= Some(NOTABLE_SHARE) => {
            format!("{mean} ({} once settled)", once_settled(cell, metric))
        }
        None => mean,
    }
}

/// Each on a line of its own, and safe to print.
pub(super) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format::printable(&line) + "\n").collect()
}

/// Says that the precision was reached. If it was not, a warning says so.
pub(super) fn precision(results: &Results) -> Option<String> {
    let precision = results.precision.as_ref().filter(|_| results.not_run == 0)?;
    let reached = precision.reached.filter(|&reached| reached <= precision.wanted)?;
    Some(format!(
        "{} is known to within {} after {}.",
        precision.metric,
        format::value(Unit::Share, Some(reached)),
        format::counted(results.replications, "replication")
    ))
}
