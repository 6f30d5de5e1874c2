//! Deciding when a run without a duration is over, and stopping one that would never end.

use std::collections::BTreeSet;

use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::{Decided, TaskState, World};

/// Steps allowed at one instant, besides `STEPS_PER_ITEM` for each worker and for each task at its start.
const STEPS_PER_INSTANT: u64 = 10_000_000;
const STEPS_PER_ITEM: u64 = 20;
/// A run is stalled after this many instants without progress in sight, if they also cover enough time.
const STALLED_INSTANTS: u64 = 1_000_000;

/// Counts what may still bring progress. The rest of the model tells it of each change to those.
#[derive(Default)]
pub(in crate::model) struct Watchdog {
    steps_left: u64,
    tasks_on_workers: u32,
    /// Tasks in progress that will time out unless they are reported.
    pending_deadlines: u32,
    /// The times and numbers of the pending timers that may bring work.
    awaited_timers: BTreeSet<(Time, u64)>,
    /// Interruptions that have undone work since a task last ended.
    setbacks: u64,
    /// Since when there has been no work left, though the run may wait for deadlines and timers.
    workless_since: Option<Time>,
    lull: Option<Lull>,
}

/// A stretch with no computing, arrival, deadline or transfer in sight. One that lasts is a stall.
#[derive(Clone, Copy)]
struct Lull {
    since: Time,
    instants: u64,
    /// When the last timer goes off that was awaited as the lull began.
    timers_end: Time,
    /// The length of the outages during it, and the end of the last.
    outages: Time,
    outages_end: Time,
}

impl Watchdog {
    pub fn task_handed_over(&mut self) {
        self.tasks_on_workers += 1;
    }

    pub fn task_released(&mut self) {
        self.tasks_on_workers -= 1;
    }

    pub fn has_tasks_on_workers(&self) -> bool {
        self.tasks_on_workers > 0
    }

    pub fn deadline_set(&mut self) {
        self.pending_deadlines += 1;
    }

    pub fn deadline_lifted(&mut self) {
        self.pending_deadlines -= 1;
    }

    pub fn await_timer(&mut self, at: Time, number: u64) {
        self.awaited_timers.insert((at, number));
    }

    pub fn timer_fired(&mut self, at: Time, number: u64) {
        self.awaited_timers.remove(&(at, number));
    }

    pub fn timer_cancelled(&mut self, at: Time, number: u64) {
        self.awaited_timers.remove(&(at, number));
        let last = self.last_awaited_timer();
        self.lull.iter_mut().for_each(|lull| lull.timers_end = lull.timers_end.min(last));
    }

    fn last_awaited_timer(&self) -> Time {
        self.awaited_timers.last().map_or(Time::ZERO, |&(at, _)| at)
    }

    pub fn work_undone(&mut self) {
        self.setbacks += 1;
    }

    pub fn task_finished(&mut self) {
        self.setbacks = 0;
    }

    pub fn workless_since(&self) -> Option<Time> {
        self.workless_since
    }

    /// Whether the run may turn out to have ended already, since no progress is in sight.
    pub fn is_in_lull(&self) -> bool {
        self.lull.is_some()
    }

    fn has_stalled(&self, now: Time) -> bool {
        // A worker that holds a task may be away for a long time and still finish it, so the run waits longer
        // in that case than when no task has been sent.
        let patience =
            Time::from_micros(Time::DAY.micros() * if self.has_tasks_on_workers() { 365 } else { 30 });
        self.lull.is_some_and(|Lull { since, instants, timers_end, outages, .. }| {
            instants > STALLED_INSTANTS && now > timers_end.max(since + outages + patience)
        })
    }
}

impl World {
    /// Time zero also brings in the initial work.
    pub(super) fn begin_run(&mut self) {
        self.begin_instant(Time::ZERO);
        self.watchdog.steps_left += STEPS_PER_ITEM * self.spec.listed_workunits() as u64;
    }

    pub(super) fn begin_instant(&mut self, now: Time) {
        self.events.advance(now);
        let tasks = self.tasks.len().max(self.meters.gauges().tasks[TaskState::Unsent] as usize);
        self.watchdog.steps_left = STEPS_PER_INSTANT + STEPS_PER_ITEM * (self.workers.len() + tasks) as u64;
    }

    pub(super) fn count_step(&mut self) -> Decided<()> {
        self.watchdog.steps_left -= 1;
        if self.watchdog.steps_left > 0 { Ok(()) } else { Err(self.endless_instant()) }
    }

    fn endless_instant(&self) -> Problem {
        let now = self.now();
        Problem::new(format!("more than {STEPS_PER_INSTANT} events happened at {now} without time passing"))
            .hint("look for a timer of no length, or for hooks that keep waking workers or submitting work")
    }

    /// Whether a run without a duration has nothing left to wait for. Call at the end of each instant.
    pub(super) fn has_run_its_course(&mut self) -> bool {
        let (now, is_work_finished) = (self.now(), self.is_work_finished());
        let is_progress_in_sight = self.meters.gauges().workers_computing > 0
            || self.watchdog.pending_deadlines > 0
            || self.is_arrival_due()
            || self.is_data_moving();
        self.bill_idle_workers(!is_work_finished);
        let watchdog = &mut self.watchdog;
        let is_workless = is_work_finished && !watchdog.has_tasks_on_workers();
        watchdog.workless_since = is_workless.then(|| watchdog.workless_since.unwrap_or(now));
        if watchdog.setbacks > STALLED_INSTANTS + STEPS_PER_ITEM * self.workers.len() as u64 {
            return true;
        }
        if is_progress_in_sight {
            watchdog.lull = None;
            return false;
        }
        let timers_end = watchdog.last_awaited_timer();
        let lull = watchdog.lull.get_or_insert(Lull {
            since: now,
            instants: 0,
            timers_end,
            outages: Time::ZERO,
            outages_end: now,
        });
        lull.instants += 1;
        // An outage only lengthens the wait before the run counts as stalled. If it reset the lull, regular
        // outages would keep a stalled run going for ever.
        let (counted_until, server_back) = (lull.outages_end.max(now), self.dispatch.server_back());
        if counted_until < server_back && server_back != Time::NEVER && !is_work_finished {
            lull.outages += server_back - counted_until;
            lull.outages_end = server_back;
        }
        (is_workless && watchdog.awaited_timers.is_empty()) || watchdog.has_stalled(now)
    }

    /// The time at which a finished run stopped making progress. This leaves out the time that was simulated
    /// afterwards to confirm that it had.
    pub(super) fn end_of_progress(&self) -> Time {
        let is_final = |_: &Lull| self.watchdog.has_stalled(self.now()) || self.is_work_finished();
        let Some(lull) = self.watchdog.lull.filter(is_final) else { return self.now() };
        let created = self.workunits.iter().map(|(_, workunit)| workunit.created);
        created.fold(lull.since.max(self.meters.last_finish()), Time::max)
    }

    pub(in crate::model) fn is_work_finished(&self) -> bool {
        let gauges = self.meters.gauges();
        gauges.workunits_finished == gauges.workunits_created && !self.is_arrival_due()
    }
}
