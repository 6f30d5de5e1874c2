//! How the leading metrics vary between single runs. A real project is one run, and not the mean of many.

use super::cells::Labels;
use super::unit;
use crate::experiment::{Cell, LEAST_RUNS_FOR_A_BOUND, Level, Results, Spread, is_more_better};
use crate::report::format::{NO_DATA, Scale};
use crate::report::table::Table;
use crate::report::words;

/// With more cells than this, only the first and the best are shown.
const MAX_CELLS: usize = 12;

/// One metric that differs between runs, in the cells that are shown.
struct Varying<'a> {
    metric: &'a str,
    scale: Scale,
    cells: Vec<(&'a Cell, Spread)>,
}

impl Varying<'_> {
    /// What nine runs in ten keep to, on the side that would disappoint.
    fn bound(&self, spread: &Spread) -> Option<String> {
        let (side, bound) =
            if is_more_better(self.metric) { ("least", spread.lower) } else { ("most", spread.upper) };
        bound.map(|_| format!("at {side} {}", self.scale.value(bound)))
    }

    /// If so, a single batch may well pass the bound.
    fn is_mean_of_batches(&self) -> bool {
        let Some((scope, _)) = self.metric.rsplit_once("batches.t") else { return false };
        self.cells.iter().any(|(cell, _)| Level::Batches.count(&cell.metrics, scope, "created") > 1.0)
    }
}

fn varying(results: &Results) -> Vec<Varying<'_>> {
    let (cells, mut metrics) = (&results.cells, results.leading_metrics());
    // A lone cell has room to say when its runs end, too.
    if let [cell] = &cells[..]
        && results.show.is_empty()
        && !(metrics.contains(&"makespan") || Level::Batches.applies(cell))
    {
        metrics.push("makespan");
    }
    let winner = results.best.as_ref().and_then(|best| best.winner);
    let is_shown = |&(index, cell): &(usize, &Cell)| {
        let is_chosen = cells.len() <= MAX_CELLS || index == 0 || winner == Some(index);
        is_chosen && cell.runs.len() >= LEAST_RUNS_FOR_A_BOUND
    };
    let of_metric = |metric| {
        let shown = cells.iter().enumerate().filter(is_shown);
        let cells = Vec::from_iter(shown.filter_map(|(_, cell)| Some((cell, cell.spread(metric)?))));
        let scale =
            Scale::covering(unit(results, metric), cells.iter().filter_map(|(_, it)| it.median.or(it.min)));
        cells.iter().any(|(_, it)| it.min != it.max).then_some(Varying { metric, scale, cells })
    };
    metrics.into_iter().filter_map(of_metric).collect()
}

pub fn render(results: &Results) -> String {
    let (all, labels) = (varying(results), Labels::new(results));
    if all.is_empty() {
        return String::new();
    }
    let mut table = Table::new([0, 1]);
    table.row(["Single runs", "", "least", "median", "greatest", "nine in ten"]);
    for varying in &all {
        for (row, (cell, spread)) in varying.cells.iter().enumerate() {
            let name = if row == 0 { format!("  {}", varying.metric) } else { String::new() };
            let label = if results.cells.len() > 1 { labels.cell(cell) } else { String::new() };
            let figures = [spread.min, spread.median, spread.max].map(|it| varying.scale.value(it));
            table.row(
                [name, label]
                    .into_iter()
                    .chain(figures)
                    .chain([varying.bound(spread).unwrap_or(NO_DATA.into())]),
            );
        }
    }
    let has_gap = all.iter().flat_map(|it| &it.cells).any(|(_, spread)| spread.max.is_none());
    let note = has_gap.then(|| format!("Where there is {NO_DATA}, runs ended before the work did.\n"));
    let pooled = all.iter().any(Varying::is_mean_of_batches);
    let pooled = if pooled { "A run's figure is the mean over its batches, which vary more.\n" } else { "" };
    table.render_fitted(2) + &note.unwrap_or_default() + pooled
}

/// The bounds alone, in words.
pub fn sentences(results: &Results) -> Vec<String> {
    let labels = Labels::new(results);
    let sentence = |varying: &Varying| {
        let clause = |(cell, spread): &(&Cell, Spread)| {
            let bound = varying
                .bound(spread)
                .unwrap_or("unknown, since too many runs ended before the work did".into());
            if results.cells.len() > 1 { format!("{bound} for {}", labels.cell(cell)) } else { bound }
        };
        let (name, clauses) =
            (words::of(varying.cells[0].0, varying.metric), varying.cells.iter().map(clause));
        let mean = if varying.is_mean_of_batches() { "the mean " } else { "" };
        format!("In nine runs out of ten, {mean}{name} is {}.", Vec::from_iter(clauses).join("; "))
    };
    varying(results).iter().map(sentence).collect()
}
