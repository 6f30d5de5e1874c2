//! The scenario's `expect`, each beside the values that it read.

use super::figure;
use crate::experiment::{Cell, Expectation, Results, Unit};
use crate::report::format::number;

pub fn lines(results: &Results) -> Vec<String> {
    let line = |cell: &Cell, expectation: &Expectation| {
        let outcome = if expectation.passed { "ok    " } else { "FAILED" };
        let place = if results.cells.len() > 1 { format!("  in {}", cell.title()) } else { String::new() };
        format!("{outcome}  {}  [{}]{place}", expectation.expression, values_read(results, cell, expectation))
    };
    let all = results.cells.iter().flat_map(|cell| cell.expectations.iter().map(move |it| (cell, it)));
    let mut lines: Vec<String> = all.clone().map(|(cell, expectation)| line(cell, expectation)).collect();
    if !lines.is_empty() {
        let met = all.filter(|(_, expectation)| expectation.passed).count();
        lines.insert(0, format!("Expectations: {met} of {} met", lines.len()));
    }
    lines
}

/// The values that an expectation read. A failure has them exactly, so that rounding cannot hide its cause.
pub fn values_read(results: &Results, cell: &Cell, expectation: &Expectation) -> String {
    let values = expectation.observed.iter().filter_map(|(name, value)| {
        let Some(value) = *value else {
            return expectation.error.is_none().then(|| format!("`{name}` has no data"));
        };
        let (cell, metric) = match expectation.read_from.get(name) {
            Some((index, metric)) => (&results.cells[*index], metric),
            None => (cell, name),
        };
        let rounded = figure(cell, metric);
        // A rate is shown by the hour or the day, which a limit in the expression is not.
        if cell.metrics.unit(metric) == Some(Unit::PerSecond) {
            return Some(format!(
                "{name} = {} a second ({rounded})",
                if expectation.passed { number(value) } else { value.to_string() }
            ));
        }
        let is_exact_enough =
            expectation.passed || value == 0.0 || rounded.replace(',', "") == value.to_string();
        Some(if is_exact_enough {
            format!("{name} = {rounded}")
        } else {
            format!("{name} = {value} ({rounded})")
        })
    });
    let broken = (expectation.passed && expectation.runs_broken > 0).then(|| {
        format!("true of the means, but not in {} of {} runs", expectation.runs_broken, cell.runs.len())
    });
    values.chain(expectation.error.clone()).chain(broken).collect::<Vec<_>>().join(", ")
}
