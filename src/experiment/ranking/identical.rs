//! Cells whose runs gave the very same figures. Whatever tells them apart had no effect.

use std::collections::HashMap;

use crate::experiment::{Cell, Results, Setting};

/// Cells that differ in anything nearly always differ in one of these, so few need be compared in full.
const TELLING: [&str; 4] = ["tasks.created", "cpu.useful", "turnaround.mean", "utilisation"];
/// How many different cells with the same telling figures a further one is compared with.
const MOST_COMPARED: usize = 16;

/// Sets [`Cell::identical_to`].
pub fn mark_identical(cells: &mut [Cell], replications: usize) {
    let mut originals: HashMap<_, Vec<usize>> = HashMap::new();
    for index in 0..cells.len() {
        let cell = &cells[index];
        if cell.runs.len() < replications {
            continue;
        }
        let alike =
            originals.entry(TELLING.map(|name| cell.metrics.get(name).map(f64::to_bits))).or_default();
        let agrees = |&other: &usize| {
            cell.runs.iter().zip(&cells[other].runs).all(|(ours, theirs)| ours.metrics.agree(&theirs.metrics))
        };
        cells[index].identical_to = alike.iter().rev().take(MOST_COMPARED).copied().find(agrees);
        if cells[index].identical_to.is_none() {
            alike.push(index);
        }
    }
}

pub fn are_identical(cells: &[Cell], one: usize, other: usize) -> bool {
    cells[one].identical_to.unwrap_or(one) == cells[other].identical_to.unwrap_or(other)
}

/// The swept paths whose values changed nothing in any variant, at any value of the other paths.
pub fn idle_paths(results: &Results) -> Vec<&str> {
    let cells = &results.cells;
    let is_idle = |path: &&str| {
        let (mut firsts, mut has_several_values) = (HashMap::new(), false);
        cells.iter().enumerate().all(|(index, cell)| {
            let others = cell.settings.iter().filter(|other| other.path != *path);
            let others: Vec<String> = others.map(Setting::text).collect();
            let first = *firsts.entry((&cell.variant, others)).or_insert(index);
            has_several_values |= first != index;
            are_identical(cells, first, index)
        }) && has_several_values
    };
    results.swept_paths().into_iter().filter(is_idle).collect()
}
