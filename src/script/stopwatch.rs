//! Stops a call that takes too long. The budget of operations cannot, since one may copy, sort or measure
//! a long list, and since the interpreter takes tens of times as long over each as lowered code does.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rhai::{Dynamic, Engine, EvalAltResult, Position};

use super::code::Cx;
use super::load::Options;
use super::runtime::{RhaiResult, with_host};
use crate::model::World;

/// For the default budget and any smaller one.
const SECONDS: u64 = 4;
/// A call has a second more for this many workers and open workunits, since it may have to visit each.
const ITEMS_A_SECOND: usize = 100_000;
const INTERPRETED_OPERATIONS_A_GLANCE: u64 = 64;
const LOWERED_OPERATIONS_A_GLANCE: u64 = 2048;
/// Reading the CPU's clock takes a system call, so the wall clock says when it is worth it.
const BETWEEN_READINGS: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default)]
struct Stopwatch {
    next_reading: Option<Instant>,
    /// The first reading since a task was last sent, and how many had been.
    start: Option<(Duration, u32)>,
}

thread_local! {
    static STOPWATCH: Cell<Stopwatch> = Cell::default();
    static NEXT_GLANCE: Cell<u64> = const { Cell::new(0) };
}

/// For the start of a call.
pub(super) fn restart() {
    STOPWATCH.take();
    NEXT_GLANCE.set(INTERPRETED_OPERATIONS_A_GLANCE);
}

/// For work that a run does once and keeps, such as training a predictor, which a stuck call cannot repeat.
pub(super) fn note_progress() {
    STOPWATCH.take();
}

/// Times what the engine runs, to which the host must be lent.
pub(super) fn attach(engine: &mut Engine, budget: u64) {
    engine.on_progress(move |operations| {
        if operations < NEXT_GLANCE.get() {
            return None;
        }
        NEXT_GLANCE.set(operations + INTERPRETED_OPERATIONS_A_GLANCE);
        with_host(|host| Ok(overrun(&host.world, scale(budget)))).ok()?
    });
}

/// The part of a call's operations that lowered code has not been handed. It gets a portion at a time, and so
/// comes by the stopwatch without a test of its own.
#[derive(Clone, Copy, Default)]
pub struct Reserve {
    operations: u64,
    scale: u32,
    is_drawn: bool,
}

impl Reserve {
    /// The first portion of a call's `operations`, and the rest. `budget` is the scenario's.
    pub(super) fn split(operations: u64, budget: u64) -> (u64, Reserve) {
        let portion = operations.min(LOWERED_OPERATIONS_A_GLANCE);
        (portion, Reserve { operations: operations - portion, scale: scale(budget), is_drawn: false })
    }
}

impl Cx {
    /// Takes operations that may be more than a portion. The next loop or call notices if none are left.
    #[inline]
    pub(super) fn spend(&mut self, operations: u64) {
        self.reserve.operations =
            self.reserve.operations.saturating_sub(operations.saturating_sub(self.fuel));
        self.fuel = self.fuel.saturating_sub(operations);
    }

    /// Takes a branch's operations from the present portion alone, which is cheaper and errs on the lenient side.
    #[inline(always)]
    pub(super) fn spend_roughly(&mut self, operations: u64) {
        self.fuel = self.fuel.saturating_sub(operations);
    }

    /// After something that may have been slow, has the next loop or call come by the stopwatch.
    pub(super) fn glance_soon(&mut self) {
        self.reserve.operations += std::mem::take(&mut self.fuel);
    }

    /// Pays for `operations` that the fuel does not cover, and draws another portion.
    pub(super) fn refuel(&mut self, operations: u64) -> RhaiResult<()> {
        let left = (self.reserve.operations + self.fuel).checked_sub(operations);
        let left = left.ok_or(EvalAltResult::ErrorTooManyOperations(Position::NONE))?;
        self.fuel = left.min(LOWERED_OPERATIONS_A_GLANCE);
        self.reserve.operations = left - self.fuel;
        if !std::mem::replace(&mut self.reserve.is_drawn, true) {
            restart();
        }
        match overrun(&self.host.world, self.reserve.scale) {
            Some(seconds) => Err(EvalAltResult::ErrorTerminated(seconds, Position::NONE).into()),
            None => Ok(()),
        }
    }
}

/// The seconds that the call was allowed, if it has taken longer. They go in Rhai's `ErrorTerminated`.
fn overrun(world: &World, scale: u32) -> Option<Dynamic> {
    let (mut stopwatch, now) = (STOPWATCH.get(), Instant::now());
    if stopwatch.next_reading.is_some_and(|next| now < next) {
        return None;
    }
    let gauges = world.gauges();
    let is_running = stopwatch.next_reading.replace(now + BETWEEN_READINGS).is_some();
    let used = is_running.then(|| stopwatch.read(ThreadTime::now().as_duration(), gauges.tasks.sent()));
    STOPWATCH.set(stopwatch);
    let open = gauges.workunits_created - gauges.workunits_finished;
    let allowed = allowed_seconds(scale, world.workers.len() + open as usize);
    (used?.as_secs() >= allowed).then(|| allowed.to_string().into())
}

/// How many times the usual time a budget allows.
fn scale(budget: u64) -> u32 {
    budget.div_ceil(Options::DEFAULT_BUDGET).try_into().unwrap_or(u32::MAX)
}

fn allowed_seconds(scale: u32, items: usize) -> u64 {
    (SECONDS + (items / ITEMS_A_SECOND) as u64) * u64::from(scale)
}

impl Stopwatch {
    /// The time without a task sent. A long `plan` that keeps sending is not stuck.
    fn read(&mut self, cpu: Duration, sent: u32) -> Duration {
        self.start.take_if(|&mut (_, earlier)| earlier != sent);
        cpu - self.start.get_or_insert((cpu, sent)).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sending_a_task_starts_the_time_again() {
        let mut stopwatch = Stopwatch::default();
        let readings = [(100, 0), (103, 0), (104, 7), (106, 7), (110, 7)];
        let used = readings.map(|(cpu, sent)| stopwatch.read(Duration::from_secs(cpu), sent).as_secs());
        assert_eq!(used, [0, 3, 0, 2, 6]);
    }

    #[test]
    fn a_larger_budget_or_run_has_more_time() {
        let cases =
            [(1, 10), (1_000_000, 99_999), (3_000_000, 0), (1_000_000, 2_000_000), (2_000_000, 100_000)];
        assert_eq!(cases.map(|(budget, items)| allowed_seconds(scale(budget), items)), [4, 4, 12, 24, 10]);
    }
}
