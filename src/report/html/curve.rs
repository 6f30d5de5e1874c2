//! Scripts' curves: the mean and the spread of a value along an axis, with a line for each cell.

use indexmap::{IndexMap, IndexSet};

use super::axis::Axis;
use super::chart::{Chart, PALETTE};
use super::{Labels, Section, spread, varies};
use crate::experiment::{Cell, Results, Unit};
use crate::report::curves;

/// The most named points that are labelled.
const MAX_NAMES: usize = 24;

pub fn section(results: &Results) -> Section {
    let labels = Labels::new(results);
    let with_curves: Vec<&Cell> = results.cells.iter().filter(|cell| !curves::of(cell).is_empty()).collect();
    let cells = spread(&with_curves, PALETTE.len());
    let mut all: IndexMap<_, IndexSet<&str>> = IndexMap::new();
    for (curve, points) in cells.iter().flat_map(|cell| curves::of(cell)) {
        all.entry(curve).or_default().extend(points);
    }
    let charts = all.iter().flat_map(|(&curve, points)| {
        ["mean", "stddev"].map(|figure| chart(&cells, &labels, curve, points, figure))
    });

    let mut note = "The mean and the standard deviation of what scripts recorded at each point.".to_owned();
    if results.replications > 1 {
        note += " Both are averaged over the runs, with 95% intervals.";
    }
    if cells.len() < with_curves.len() {
        note += &format!(" Shown for {} of the {} cells.", cells.len(), results.cells.len());
    }
    Section { title: "Curves", note, charts: charts.flatten().collect() }
}

fn chart(
    cells: &[&Cell],
    labels: &Labels,
    curve: (&str, &str),
    points: &IndexSet<&str>,
    figure: &str,
) -> Option<Chart> {
    let (name, axis) = curve;
    let number = |point: &&str| point.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = points.iter().map(number).collect();
    let mut places: Vec<(f64, &str)> = (points.iter().enumerate())
        .map(|(at, &point)| (numbers.as_ref().map_or(at as f64, |numbers| numbers[at]), point))
        .collect();
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    let row = |cell: &&Cell| {
        let estimate = |&(x, point): &(f64, &str)| {
            let metric = curves::metric(curve, point, figure);
            Some((x, cell.metrics.get(&metric)?, cell.ci95.get(&metric)))
        };
        places.iter().map(estimate).collect::<Vec<_>>()
    };
    let rows: Vec<_> = cells.iter().map(row).collect();

    let ends = rows.iter().flatten().flatten();
    varies(ends.clone().map(|(_, y, _)| *y)).then_some(())?;
    let ends = ends.flat_map(|(_, y, half)| [-1.0, 1.0].map(|side| y + side * half.unwrap_or(0.0)));
    let values =
        Axis::from_zero(if figure == "mean" { figure } else { "standard deviation" }, Unit::Number, ends);
    let title = format!("{}: {name}", if figure == "mean" { "Mean" } else { "Spread" });
    let mut chart = match &numbers {
        Some(numbers) => Chart::new(title, Axis::around(axis, Unit::Number, numbers.iter().copied()), values),
        None => {
            let names: Vec<String> = points.iter().map(ToString::to_string).collect();
            let mut chart = Chart::new(title, values, Axis::names(axis, &names, MAX_NAMES).reversed());
            chart.size.1 = chart.size.1.max(Chart::height_for(names.len().min(MAX_NAMES)));
            chart
        }
    };
    for ((cell, row), colour) in cells.iter().zip(rows).zip(PALETTE) {
        if row.iter().any(Option::is_some) {
            chart.add_estimates(&labels.cell(cell), &row, numbers.is_some(), colour);
        }
    }
    (!chart.marks.is_empty()).then_some(chart)
}
