//! The report that a person reads in a terminal.

mod cell;
mod members;

use self::cell::Report;
pub(super) use self::cell::was_sent;
use super::findings::{
    best, cells, expectations, forecasts, lines, observed, precision, search, spread, verdicts,
};
use crate::experiment::Results;

/// One cell in full, or several side by side.
pub fn render(results: &Results) -> String {
    let is_tuned = results.search.is_some() && results.fit().is_none();
    let mut sections = match &results.cells[..] {
        [cell] if !cell.runs.is_empty() => {
            let label =
                if is_tuned { "The best settings found, on fresh seeds".to_owned() } else { cell.label() };
            Report(cell).sections(&label, results.seed, &results.show)
        }
        [first, _, ..] if !is_tuned && (results.search.is_none() || !first.runs.is_empty()) => {
            vec![cells::table(results)]
        }
        _ => Vec::new(),
    };
    let of_sweep = results.best.iter().filter(|_| results.search.is_none());
    sections.insert(0, lines(results.title.clone()));
    sections.extend([
        lines(precision(results)),
        lines(verdicts::sentences(results, verdicts::Naming::AsTyped)),
        lines(verdicts::identical_cells(results)),
        spread::render(results),
        forecasts::render(results),
        observed::render(results),
        search::render(results),
        lines(of_sweep.flat_map(|it| best::sentences(results, it))),
        lines(expectations::lines(results)),
        lines(results.notes.iter().map(|note| format!("Note: {note}"))),
    ]);
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}
