//! What moved between two results of a study that is being edited.

use std::collections::HashMap;

use super::cells;
use crate::experiment::{Cell, Results, Unit};
use crate::report::format::{Scale, counted, number, percent};
use crate::report::table::Table;

const MAX_ROWS: usize = 24;

/// Cells are matched by their variant and settings, and compared in the columns of the table of cells.
pub fn render(earlier: &Results, now: &Results) -> String {
    // The one cell of a search has other settings each time.
    let name =
        |results: &Results, cell: &Cell| if results.cells.len() > 1 { cell.label() } else { String::new() };
    let by_name: HashMap<String, &Cell> =
        earlier.cells.iter().map(|cell| (name(earlier, cell), cell)).collect();
    let pairs =
        Vec::from_iter(now.cells.iter().filter_map(|cell| Some((*by_name.get(&name(now, cell))?, cell))));
    let (labels, mut metrics) = (cells::Labels::new(now), cells::metrics(now));
    metrics.extend(cells::metrics(earlier));

    let has_moved = |[old, new]: [&Cell; 2], metric: &str| old.metrics.get(metric) != new.metrics.get(metric);
    let all = metrics.iter().flat_map(|&metric| pairs.iter().map(move |&(old, new)| (metric, [old, new])));
    let moved = Vec::from_iter(all.filter(|&(metric, pair)| has_moved(pair, metric)));
    let mut table = Table::new([0, 1, 5]);
    table.row(["What moved", "", "before", "now", "change", ""]);
    for &(metric, [old, new]) in moved.iter().take(MAX_ROWS) {
        let unit = new.metrics.unit(metric).or(old.metrics.unit(metric)).unwrap_or(Unit::Number);
        let [before, after] = [old, new].map(|cell| cell.metrics.get(metric));
        let scale = Scale::covering(unit, before.into_iter().chain(after));
        let label = if now.cells.len() > 1 { labels.cell(new) } else { String::new() };
        let change = before.zip(after).map(|(before, after)| change(unit, before, after)).unwrap_or_default();
        let remark = if new.could_match(old, metric) { "may be chance" } else { "" };
        table.row([
            &format!("  {metric}"),
            &label,
            &scale.value(before),
            &scale.value(after),
            &change,
            remark,
        ]);
    }

    let is_same =
        |&(old, new): &(&Cell, &Cell)| new.metrics.iter().all(|(name, ..)| !has_moved([old, new], name));
    let mut text = match moved.len() {
        _ if pairs.is_empty() => "No cell is as before, so there is nothing to compare.\n".to_owned(),
        0 if pairs.iter().all(is_same) => "Nothing moved.\n".to_owned(),
        0 => "None of the main figures moved, though others did.\n".to_owned(),
        1..=MAX_ROWS => table.render(),
        count => format!("{}  and {}\n", table.render(), counted(count - MAX_ROWS, "other")),
    };
    let (added, removed) = (now.cells.len() - pairs.len(), earlier.cells.len().saturating_sub(pairs.len()));
    if !pairs.is_empty() && added + removed > 0 {
        text += &format!("That leaves out {} and {removed} that went.\n", counted(added, "new cell"));
    }
    if !moved.is_empty() && now.replications.min(earlier.replications) == 1 {
        text += "One run cannot tell a change from chance; raise `replications`.\n";
    }
    text
}

fn change(unit: Unit, before: f64, after: f64) -> String {
    let (sign, size) = (if after > before { "+" } else { "-" }, (after - before).abs());
    match unit {
        Unit::Share => format!("{sign}{} points", number(100.0 * size)),
        _ if before == 0.0 => String::new(),
        _ => format!("{sign}{}", percent(size / before.abs())),
    }
}
