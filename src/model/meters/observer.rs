//! Watching a run as it goes. Watching never changes it.

use super::{Entry, TaskCounts};
use crate::kernel::Time;
use crate::model::World;

const INSTANTS_PER_PROGRESS: u64 = 1 << 16;

/// Receives a run's journal entries and samples of its gauges. Use `()` to run without an observer.
pub trait Observer {
    /// Asked once, as the run starts. Entries are made only if it is true.
    fn wants_journal(&self) -> bool {
        false
    }

    fn entry(&mut self, _entry: &Entry) {}

    /// Called once every event up to `gauges.time` has happened: first at time zero, then at each
    /// later time that this returns, and at the end of the run.
    fn sample(&mut self, _gauges: &Gauges) -> Time {
        Time::NEVER
    }

    /// Called every 65,536 instants.
    fn progress(&mut self, _gauges: &Gauges) {}
}

impl Observer for () {}

/// The state of a run, warm-up included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gauges {
    pub time: Time,
    /// The unsent ones are the server's queue.
    pub tasks: TaskCounts,
    /// The answers that have come back, and the deadlines that have been missed.
    pub answers: u32,
    pub missed_deadlines: u32,
    pub workunits_created: u32,
    /// Done or failed.
    pub workunits_finished: u32,
    /// Workers that are neither off nor busy with their owner.
    pub workers_available: u32,
    /// Available workers that are running a task.
    pub workers_computing: u32,
}

/// Passes a run's journal entries and samples on to its observer. They are buffered while the run makes no progress,
/// because if it never resumes, the run is taken to have ended when progress stopped, and the later ones are discarded.
#[derive(Default)]
pub(in crate::model) struct Feed {
    next_sample: Time,
    /// The gauges that are held back, each with the time until which it was true.
    held: Vec<(Gauges, Time)>,
    instants: u64,
}

impl Feed {
    #[inline(always)]
    pub fn end_instant(&mut self, world: &mut World, observer: &mut dyn Observer, unchanged_until: Time) {
        self.instants += 1;
        if self.instants.is_multiple_of(INSTANTS_PER_PROGRESS) {
            observer.progress(&world.gauges());
        }
        if self.next_sample < unchanged_until {
            self.held.push((world.meters.gauges, unchanged_until));
        }
        if (world.meters.journal.is_some() || !self.held.is_empty()) && !world.watchdog.is_in_lull() {
            self.pass_on(world, observer, Time::NEVER);
        }
    }

    /// Passes on all that is held up to `end`, and discards the rest.
    pub fn pass_on(&mut self, world: &mut World, observer: &mut dyn Observer, end: Time) {
        let entries = world.meters.journal.iter_mut().flat_map(|journal| journal.entries.drain(..));
        entries.filter(|entry| entry.time <= end).for_each(|entry| observer.entry(&entry));
        for (gauges, until) in self.held.drain(..) {
            while self.next_sample < until.min(end) {
                self.next_sample = observer.sample(&Gauges { time: self.next_sample, ..gauges });
            }
        }
    }
}
