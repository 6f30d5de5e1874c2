use crate::diagnostic::Problems;
use crate::model::Observer;
use crate::scenario::Scenario;

/// Watches an experiment's runs, each on the thread that does it. `()` watches nothing.
pub trait Monitor: Sync {
    type Observer: Observer;

    fn start(&self, run: &RunInfo) -> Self::Observer;

    /// Follows every `start`, even if the run failed.
    fn finish(&self, _run: &RunInfo, _observer: Self::Observer) {}

    /// Hears of a failed run long before the results do.
    fn fail(&self, _problems: &Problems) {}
}

impl Monitor for () {
    type Observer = ();

    fn start(&self, _run: &RunInfo) {}
}

#[derive(Clone, Copy, Debug)]
pub struct RunInfo<'a> {
    /// An index into [`Results::cells`](super::Results).
    pub cell: usize,
    pub replication: usize,
    pub seed: u64,
    /// Whether the cell keeps its [`Detail`](super::Detail).
    pub detailed: bool,
    pub scenario: &'a Scenario,
}
