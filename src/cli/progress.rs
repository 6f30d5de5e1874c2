//! A progress bar on standard error, drawn only on a terminal and only once the wait is felt.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::diagnostic::Problems;
use crate::experiment::{Monitor, RunInfo};
use crate::kernel::Time;
use crate::model::{Gauges, Observer};
use crate::report::format::printable;

const STEPS_A_RUN: u64 = 1000;
const PATIENCE: Duration = Duration::from_millis(400);

/// The bar is erased when the last clone is dropped.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    steps: Arc<AtomicU64>,
}

impl Progress {
    pub fn new(runs: usize) -> Progress {
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  about {eta} left  {wide_msg}");
        let bar = ProgressBar::new(runs as u64 * STEPS_A_RUN)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Progress { bar, steps: Arc::default() }
    }
}

impl Monitor for Progress {
    type Observer = RunProgress;

    fn start(&self, run: &RunInfo) -> RunProgress {
        let model = &run.scenario.model;
        let workunits =
            model.workloads.iter().map(|workload| workload.count.unwrap_or(workload.initial.into()));
        RunProgress {
            all: self.clone(),
            steps: 0,
            end: model.duration.or(model.arrivals_until),
            workunits: workunits.fold(0, u64::saturating_add),
        }
    }

    fn finish(&self, _run: &RunInfo, mut observer: RunProgress) {
        observer.reach(1.0);
    }

    /// Each run of a runaway script takes seconds to fail, so a sweep could go on for hours.
    fn fail(&self, problems: &Problems) {
        if let Some(problem) = problems.first().filter(|_| self.bar.elapsed() > PATIENCE) {
            self.bar.set_message(format!("a run failed: {}", printable(problem.message())));
        }
    }
}

pub struct RunProgress {
    all: Progress,
    steps: u64,
    end: Option<Time>,
    /// How many the scenario announces. Scripts may add more.
    workunits: u64,
}

impl RunProgress {
    fn reach(&mut self, share: f64) {
        let gained = ((share.min(1.0) * STEPS_A_RUN as f64) as u64).saturating_sub(self.steps);
        self.steps += gained;
        let position = self.all.steps.fetch_add(gained, Ordering::Relaxed) + gained;
        if self.all.bar.elapsed() > PATIENCE {
            self.all.bar.set_position(position);
        }
    }
}

impl Observer for RunProgress {
    fn progress(&mut self, gauges: &Gauges) {
        let workunits = self.workunits.max(gauges.workunits_created.into()).max(1);
        self.reach(match self.end {
            Some(end) => gauges.time.seconds() / end.seconds(),
            None => f64::from(gauges.workunits_finished) / workunits as f64,
        });
    }
}
