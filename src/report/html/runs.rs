//! The leading metrics in single runs, as cumulative distributions.

use super::axis::Axis;
use super::chart::{Chart, PALETTE, Point};
use super::{Labels, Section, in_words, spread, titled, varies};
use crate::experiment::{Cell, LEAST_RUNS_FOR_A_BOUND, Results, Unit};
use crate::report::findings::unit;

/// The most runs of a cell that are drawn.
const MAX_STEPS: usize = 200;

pub fn section(results: &Results) -> Section {
    let labels = Labels::new(results);
    let cells: Vec<&Cell> =
        results.cells.iter().filter(|it| it.runs.len() >= LEAST_RUNS_FOR_A_BOUND).collect();
    let shown = spread(&cells, PALETTE.len());
    let chart = |metric: &str| {
        let lines: Vec<_> = shown.iter().map(|cell| (labels.cell(cell), cumulative(cell, metric))).collect();
        let values = |line: &(String, Vec<Point>)| Vec::from_iter(line.1.iter().map(|point| point.0));
        lines.iter().find(|line| varies(values(line)))?;
        let name = in_words(results, metric);
        let x = Axis::around(&name, unit(results, metric), lines.iter().flat_map(values));
        let y = Axis::linear("runs at or below", Unit::Share, [0.0, 1.02]);
        Some(Chart::new(titled("Single runs", &name), x, y).with_lines(lines))
    };
    let mut note =
        "A real project is a single run, and may fall anywhere on its curve. A curve that stops short of \
                    100% has runs without the figure, as when the work did not finish."
            .to_owned();
    if shown.len() < results.cells.len() {
        note += &format!(" Shown for {} of the {} cells.", shown.len(), results.cells.len());
    }
    Section {
        title: "Spread between runs",
        note,
        charts: results.leading_metrics().into_iter().filter_map(chart).collect(),
    }
}

fn cumulative(cell: &Cell, metric: &str) -> Vec<Point> {
    let mut values: Vec<f64> = cell.runs.iter().filter_map(|run| run.metrics.get(metric)).collect();
    values.sort_by(f64::total_cmp);
    let share = |rank: usize| rank as f64 / cell.runs.len() as f64;
    let ranked = spread(&Vec::from_iter(values.into_iter().enumerate()), MAX_STEPS);
    ranked.into_iter().flat_map(|(rank, value)| [(value, share(rank)), (value, share(rank + 1))]).collect()
}
