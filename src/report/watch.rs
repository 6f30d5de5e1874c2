//! Lets several outputs, each of them optional, watch the same runs.

use std::sync::Mutex;

use crate::diagnostic::Problems;
use crate::experiment::{Monitor, RunInfo};
use crate::kernel::Time;
use crate::model::{Entry, Gauges, Observer};

/// Lends one observer to an experiment's only run.
pub struct Loan<O>(Mutex<Option<O>>);

impl<O> Loan<O> {
    pub fn new(observer: O) -> Loan<O> {
        Loan(Mutex::new(Some(observer)))
    }

    pub fn recall(self) -> O {
        self.0.into_inner().expect("no run panics").expect("the run has handed it back")
    }
}

impl<O: Observer + Send> Monitor for Loan<O> {
    type Observer = Option<O>;

    fn start(&self, _run: &RunInfo) -> Option<O> {
        self.0.lock().expect("no run panics").take()
    }

    fn finish(&self, _run: &RunInfo, observer: Option<O>) {
        *self.0.lock().expect("no run panics") = observer;
    }
}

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

/// Each also gets the entries and samples that only the other asked for.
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

    fn finish(&self, run: &RunInfo, observer: Self::Observer) {
        if let (Some(monitor), Some(observer)) = (self, observer) {
            monitor.finish(run, observer);
        }
    }

    fn fail(&self, problems: &Problems) {
        self.iter().for_each(|monitor| monitor.fail(problems));
    }
}

impl<A: Monitor, B: Monitor> Monitor for (&A, &B) {
    type Observer = (A::Observer, B::Observer);

    fn start(&self, run: &RunInfo) -> Self::Observer {
        (self.0.start(run), self.1.start(run))
    }

    fn finish(&self, run: &RunInfo, (first, second): Self::Observer) {
        self.0.finish(run, first);
        self.1.finish(run, second);
    }

    fn fail(&self, problems: &Problems) {
        self.0.fail(problems);
        self.1.fail(problems);
    }
}
