//! Work is counted at three levels, each with its own turnaround.

use indexmap::IndexSet;

use super::Metrics;
use crate::experiment::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Workunits,
    Chains,
    Batches,
}

impl Level {
    pub const ALL: [Level; 3] = [Level::Workunits, Level::Chains, Level::Batches];

    /// The family of its counts, as in `chains.done`.
    pub const fn name(self) -> &'static str {
        match self {
            Level::Workunits => "workunits",
            Level::Chains => "chains",
            Level::Batches => "batches",
        }
    }

    pub const fn turnaround(self) -> &'static str {
        match self {
            Level::Workunits => "turnaround",
            Level::Chains => "chain_turnaround",
            Level::Batches => "batch_turnaround",
        }
    }

    /// How many were created, or are in a state. `scope` is `workloads.<name>.` or empty.
    pub fn count(self, metrics: &Metrics, scope: &str, state: &str) -> f64 {
        metrics.get(&format!("{scope}{}.{state}", self.name())).unwrap_or(0.0)
    }

    /// Whether it has anything of its own to say. A lone workunit is a chain of one, which does not count.
    pub fn applies(self, cell: &Cell) -> bool {
        let created = |level: Level| level.count(&cell.metrics, "", "created");
        match self {
            Level::Workunits => true,
            Level::Chains => created(Level::Chains) != created(Level::Workunits),
            Level::Batches => created(Level::Batches) > 0.0,
        }
    }

    pub fn applies_to_any(self, cells: &[Cell]) -> bool {
        cells.iter().any(|cell| self.applies(cell))
    }
}

/// The times to compare cells by, the most telling first. Cutting work into links shortens every
/// workunit, so where there are chains only theirs are comparable.
pub fn headline_times(cells: &[Cell]) -> Vec<&'static str> {
    let mut times = match Level::Chains.applies_to_any(cells) {
        true => vec!["chain_turnaround.mean", "chain_turnaround.p99"],
        false => vec!["turnaround.mean", "turnaround.p99"],
    };
    if Level::Batches.applies_to_any(cells) {
        // Whoever submits a batch waits for all of it. Its time is known only where every batch ended.
        let is_known = cells.iter().all(|cell| cell.metrics.get("batches.t100").is_some());
        times.insert(if is_known { 0 } else { times.len() }, "batches.t100");
    }
    times
}

/// The metrics that get a verdict, and that reports lead with: those of `show`, or else the `goal` of `best`, or
/// else the first of the headline times.
pub fn leading<'a>(show: &'a [String], goal: Option<&'a str>, cells: &[Cell]) -> Vec<&'a str> {
    if !show.is_empty() || goal.is_some() {
        return IndexSet::<_>::from_iter(show.iter().map(String::as_str).chain(goal)).into_iter().collect();
    }
    // If the last to finish was there from the start, the work is in effect one batch.
    let is_one_lot = |cell: &Cell| {
        let [makespan, longest] = ["makespan", "chain_turnaround.max"].map(|name| cell.metrics.get(name));
        makespan.is_some() && makespan == longest && !Level::Batches.applies(cell)
    };
    [headline_times(cells)[0]].into_iter().chain(cells.iter().all(is_one_lot).then_some("makespan")).collect()
}
