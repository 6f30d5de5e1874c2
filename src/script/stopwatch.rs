//! Stops a call that takes too long. The budget of operations cannot, since one may copy, sort or measure
//! a long list, and since the interpreter takes tens of times as long over each as lowered code does.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rhai::{Dynamic, Engine};

use super::load::Options;
use super::runtime::with_host;
use crate::model::World;

/// For the default budget and any smaller one.
const SECONDS: u64 = 4;
/// A call has a second more for this many workers and open workunits, since it may have to visit each.
const ITEMS_A_SECOND: usize = 100_000;
const INTERPRETED_OPERATIONS_A_GLANCE: u64 = 64;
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

/// Times what the engine runs, to which the host must be lent.
pub(super) fn attach(engine: &mut Engine, budget: u64) {
    engine.on_progress(move |operations| {
        if operations < NEXT_GLANCE.get() {
            return None;
        }
        NEXT_GLANCE.set(operations + INTERPRETED_OPERATIONS_A_GLANCE);
        with_host(|host| Ok(overrun(&host.world, budget))).ok()?
    });
}

/// The seconds that the call was allowed, if it has taken longer. They go in Rhai's `ErrorTerminated`.
pub(super) fn overrun(world: &World, budget: u64) -> Option<Dynamic> {
    let (mut stopwatch, now) = (STOPWATCH.get(), Instant::now());
    if stopwatch.next_reading.is_some_and(|next| now < next) {
        return None;
    }
    let gauges = world.gauges();
    let is_running = stopwatch.next_reading.replace(now + BETWEEN_READINGS).is_some();
    let used = is_running.then(|| stopwatch.read(ThreadTime::now().as_duration(), gauges.tasks.sent()));
    STOPWATCH.set(stopwatch);
    let open = gauges.workunits_created - gauges.workunits_finished;
    let allowed = allowed_seconds(budget, world.workers.len() + open as usize);
    (used?.as_secs() >= allowed).then(|| allowed.to_string().into())
}

fn allowed_seconds(budget: u64, items: usize) -> u64 {
    (SECONDS + (items / ITEMS_A_SECOND) as u64).saturating_mul(budget.div_ceil(Options::DEFAULT_BUDGET))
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
        assert_eq!(cases.map(|(budget, items)| allowed_seconds(budget, items)), [4, 4, 12, 24, 10]);
    }
}
