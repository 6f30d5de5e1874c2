//! How a caller watches the runs of an experiment.

use std::ops::ControlFlow;

use super::{Cell, Run};
use crate::diagnostic::Problems;
use crate::kernel::Time;
use crate::model::{Entry, Gauges, Observer, World};
use crate::scenario::Scenario;

/// Watches an experiment's runs, each on the thread that does it. `()` watches nothing.
pub trait Monitor: Sync {
    type Observer: Observer;

    fn start(&self, run: &RunInfo) -> Self::Observer;

    /// Called before each instant is played, and before the run ends, with the time of that. The run waits for
    /// it to return, and `Break` cancels the run.
    fn before_instant(&self, _time: Time, _world: &World) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Follows every `start`, even if the run failed.
    fn finish(&self, _run: &RunInfo, _observer: Self::Observer) {}

    /// Called as soon as a run has failed, while the others go on.
    fn fail(&self, _problems: &Problems) {}

    /// Called with each run that a cell reports, in order. It may take the run's ledger, to free the memory.
    fn report(&self, _cell: &Cell, _run: &mut Run) {}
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
    /// How many runs a precision has added so far to those that the experiment began with.
    pub added_runs: usize,
    pub scenario: &'a Scenario,
}

// Several monitors, each of them optional, can watch the same runs.

impl<O: Observer> Observer for Option<O> {
    fn wants_journal(&self) -> bool {
        self.as_ref().is_some_and(O::wants_journal)
    }

    fn entry(&mut self, entry: &Entry) {
        self.iter_mut().for_each(|observer| observer.entry(entry));
    }

    fn sample(&mut self, gauges: &Gauges) -> Time {
        self.as_mut().map_or(Time::NEVER, |observer| observer.sample(gauges))
    }

    fn progress(&mut self, gauges: &Gauges) {
        self.iter_mut().for_each(|observer| observer.progress(gauges));
    }
}

/// Both observers get every entry and sample that either of them asked for.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn wants_journal(&self) -> bool {
        self.0.wants_journal() || self.1.wants_journal()
    }

    fn entry(&mut self, entry: &Entry) {
        self.0.entry(entry);
        self.1.entry(entry);
    }

    fn sample(&mut self, gauges: &Gauges) -> Time {
        self.0.sample(gauges).min(self.1.sample(gauges))
    }

    fn progress(&mut self, gauges: &Gauges) {
        self.0.progress(gauges);
        self.1.progress(gauges);
    }
}

impl<M: Monitor> Monitor for Option<M> {
    type Observer = Option<M::Observer>;

    fn start(&self, run: &RunInfo) -> Self::Observer {
        self.as_ref().map(|monitor| monitor.start(run))
    }

    fn before_instant(&self, time: Time, world: &World) -> ControlFlow<()> {
        self.iter().try_for_each(|monitor| monitor.before_instant(time, world))
    }

    fn finish(&self, run: &RunInfo, observer: Self::Observer) {
        if let (Some(monitor), Some(observer)) = (self, observer) {
            monitor.finish(run, observer);
        }
    }

    fn fail(&self, problems: &Problems) {
        self.iter().for_each(|monitor| monitor.fail(problems));
    }

    fn report(&self, cell: &Cell, run: &mut Run) {
        self.iter().for_each(|monitor| monitor.report(cell, run));
    }
}

impl<A: Monitor, B: Monitor> Monitor for (&A, &B) {
    type Observer = (A::Observer, B::Observer);

    fn start(&self, run: &RunInfo) -> Self::Observer {
        (self.0.start(run), self.1.start(run))
    }

    fn before_instant(&self, time: Time, world: &World) -> ControlFlow<()> {
        self.0.before_instant(time, world)?;
        self.1.before_instant(time, world)
    }

    fn finish(&self, run: &RunInfo, (first, second): Self::Observer) {
        self.0.finish(run, first);
        self.1.finish(run, second);
    }

    fn fail(&self, problems: &Problems) {
        self.0.fail(problems);
        self.1.fail(problems);
    }

    fn report(&self, cell: &Cell, run: &mut Run) {
        self.0.report(cell, run);
        self.1.report(cell, run);
    }
}
