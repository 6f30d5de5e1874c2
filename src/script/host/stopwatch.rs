//! Limits the CPU time of one call of a hook. The budget of operations is not enough for that: one operation
//! may copy or sort a long list, and the interpreter takes tens of times as long over each as lowered code
//! does. It also renews the budget of a call that shows no sign of an endless loop.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rhai::Dynamic;

use super::run_scope;
use crate::model::{TaskState, World};
use crate::script::limits::DEFAULT_BUDGET;

/// The seconds that a call may take under the default budget or a smaller one.
const SECONDS: u64 = 4;
/// A call gets one more second for each so many workers and open workunits, since it may have to visit them
/// all.
const ITEMS_A_SECOND: usize = 100_000;
/// It gets its budget of operations once more for each so many pairs of them, since a plan may weigh each against
/// every other.
const PAIRS_A_BUDGET: usize = 10_000;
const INTERPRETED_OPERATIONS_A_GLANCE: u64 = 64;
/// Reading the CPU clock takes a system call, so it is done at most this often by the wall clock.
const BETWEEN_READINGS: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default)]
struct Stopwatch {
    next_reading: Option<Instant>,
    /// The first reading of the CPU clock since a task was last sent, and the number of tasks sent by then.
    start: Option<(Duration, u32)>,
}

/// What entitles a call to more operations. It is set at the first look, so that work which the call itself adds
/// earns it nothing.
#[derive(Clone, Copy)]
struct Credit {
    /// The shortest that the server's queue has been when the budget ran out. A call that has shortened it since
    /// is getting somewhere.
    unsent: u32,
    /// The renewals for the size of the run.
    spare: usize,
}

thread_local! {
    static CREDIT: Cell<Option<Credit>> = const { Cell::new(None) };
    static STOPWATCH: Cell<Stopwatch> = Cell::default();
    static NEXT_GLANCE: Cell<u64> = const { Cell::new(0) };
}

/// Resets the stopwatch at the start of a call.
pub fn restart() {
    STOPWATCH.take();
    CREDIT.take();
    NEXT_GLANCE.set(INTERPRETED_OPERATIONS_A_GLANCE);
}

fn items(world: &World) -> usize {
    let gauges = world.gauges();
    world.workers.len() + (gauges.workunits_created - gauges.workunits_finished) as usize
}

fn credit(world: &World) -> Credit {
    let unsent = || world.gauges().tasks[TaskState::Unsent];
    let credit = CREDIT.get().unwrap_or_else(|| Credit {
        unsent: unsent(),
        spare: items(world).saturating_pow(2) / PAIRS_A_BUDGET,
    });
    CREDIT.set(Some(credit));
    credit
}

/// Whether a call that has used up its budget of operations is given it again.
pub fn renews_budget(world: &World) -> bool {
    let (credit, unsent) = (credit(world), world.gauges().tasks[TaskState::Unsent]);
    let renewed = match unsent < credit.unsent {
        true => Some(Credit { unsent, ..credit }),
        false => credit.spare.checked_sub(1).map(|spare| Credit { spare, ..credit }),
    };
    CREDIT.set(renewed.or(Some(credit)));
    renewed.is_some()
}

/// Resets the stopwatch after slow work that is no sign of an endless loop, such as training a predictor.
pub fn note_progress() {
    STOPWATCH.take();
}

/// Whether the interpreter, which has taken this many operations in its call, should look at the stopwatch.
pub fn is_look_due(operations: u64) -> bool {
    let is_due = operations >= NEXT_GLANCE.get();
    if is_due {
        NEXT_GLANCE.set(operations + INTERPRETED_OPERATIONS_A_GLANCE);
    }
    is_due
}

/// If the call has run out of time, the seconds that it was allowed, as the value for Rhai's
/// `ErrorTerminated`. A run that has been cancelled is allowed none, and its error is never shown.
pub fn overrun(world: &World, scale: u32) -> Option<Dynamic> {
    if run_scope::is_stopped() {
        return Some("0".into());
    }
    let (mut stopwatch, now) = (STOPWATCH.get(), Instant::now());
    if stopwatch.next_reading.is_some_and(|next| now < next) {
        return None;
    }
    credit(world);
    let gauges = world.gauges();
    let is_running = stopwatch.next_reading.replace(now + BETWEEN_READINGS).is_some();
    let used = is_running.then(|| stopwatch.read(ThreadTime::now().as_duration(), gauges.tasks.sent()));
    STOPWATCH.set(stopwatch);
    let allowed = allowed_seconds(scale, items(world));
    (used?.as_secs() >= allowed).then(|| allowed.to_string().into())
}

/// The factor by which the time limit is multiplied for a scenario with this `budget` of operations.
pub fn scale(budget: u64) -> u32 {
    budget.div_ceil(DEFAULT_BUDGET).try_into().unwrap_or(u32::MAX)
}

fn allowed_seconds(scale: u32, items: usize) -> u64 {
    (SECONDS + (items / ITEMS_A_SECOND) as u64) * u64::from(scale)
}

impl Stopwatch {
    /// The CPU time since a task was last sent. A long `plan` that keeps sending tasks is not stuck.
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
