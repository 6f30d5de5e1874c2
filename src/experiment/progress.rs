//! Estimates how far an experiment has come, for the program's progress bar and for embedding programs.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Monitor, RunInfo};
use crate::kernel::Time;
use crate::model::{Gauges, Observer};

/// Progress is counted in whole steps, so that the shares of all runs add up to exactly 1.
const STEPS_PER_RUN: u64 = 1000;

/// How far an experiment has come. The extra runs that confirm a `best` come last, and are not counted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// An estimate of the share that is done, from 0 to 1. It falls only when a precision asks for more runs.
    pub share: f64,
    /// The runs that have finished, failed or been cancelled part of the way through.
    pub runs_ended: usize,
    /// The runs of all cells.
    pub runs: usize,
}

#[derive(Clone)]
pub struct ProgressCallback(Arc<dyn Fn(Progress) + Send + Sync>);

impl ProgressCallback {
    pub(crate) fn new(report: impl Fn(Progress) + Send + Sync + 'static) -> ProgressCallback {
        ProgressCallback(Arc::new(report))
    }
}

impl fmt::Debug for ProgressCallback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("ProgressCallback")
    }
}

/// Adds up the progress of all runs, and reports the total. Clones share the total.
#[derive(Clone)]
pub struct ProgressMonitor {
    runs: usize,
    total: Arc<Mutex<Total>>,
    report: ProgressCallback,
}

#[derive(Default)]
struct Total {
    steps: u64,
    runs_ended: usize,
    added_runs: usize,
}

impl ProgressMonitor {
    pub fn new(runs: usize, report: ProgressCallback) -> ProgressMonitor {
        ProgressMonitor { runs, total: Arc::default(), report }
    }

    fn add(&self, steps: u64, runs_ended: usize, added_runs: usize) {
        // The lock is held during the call, so that reports arrive in order.
        let mut total = self.total.lock().unwrap_or_else(PoisonError::into_inner);
        total.steps += steps;
        total.runs_ended += runs_ended;
        total.added_runs = total.added_runs.max(added_runs);
        let runs = self.runs + total.added_runs;
        let share = (total.steps as f64 / (runs as u64 * STEPS_PER_RUN) as f64).min(1.0);
        (self.report.0)(Progress { share, runs_ended: total.runs_ended, runs });
    }
}

impl Monitor for ProgressMonitor {
    type Observer = RunProgress;

    fn start(&self, run: &RunInfo) -> RunProgress {
        let model = &run.scenario.model;
        let workunits =
            model.workloads.iter().map(|workload| workload.count.unwrap_or(workload.listed_workunits()));
        RunProgress {
            monitor: self.clone(),
            steps: 0,
            end: model.duration.or(model.arrivals_until),
            workunits: workunits.fold(0, u64::saturating_add),
        }
    }

    fn finish(&self, run: &RunInfo, observer: RunProgress) {
        self.add(STEPS_PER_RUN - observer.steps, 1, run.added_runs);
    }
}

/// Measures one run by its clock if it has a known end, and otherwise by its finished workunits.
pub struct RunProgress {
    monitor: ProgressMonitor,
    steps: u64,
    end: Option<Time>,
    /// How many the scenario asks for. Scripts may add more.
    workunits: u64,
}

impl Observer for RunProgress {
    fn progress(&mut self, gauges: &Gauges) {
        let workunits = self.workunits.max(gauges.workunits_created.into()).max(1);
        let share = match self.end {
            Some(end) => gauges.time.seconds() / end.seconds(),
            None => f64::from(gauges.workunits_finished) / workunits as f64,
        };
        let gained = ((share.min(1.0) * STEPS_PER_RUN as f64) as u64).saturating_sub(self.steps);
        self.steps += gained;
        self.monitor.add(gained, 0, 0);
    }
}
