//! A single run that its caller moves forward.
//!
//! Scripts need a larger stack than callers have, and cannot move between threads. So the run is an ordinary
//! experiment on threads of its own, with a monitor that pauses it between instants.

use std::ops::ControlFlow;
use std::panic;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::{Experiment, Monitor, Options, Results, RunInfo, Study};
use crate::diagnostic::{Problem, Problems};
use crate::kernel::Time;
use crate::model::{Gauges, Observer, TaskState, World};

/// One run, which goes forward only when it is told to. It ends with the same results as [`run`](super::run)
/// gives for one replication. Dropping it abandons the run.
///
/// ```
/// use std::time::Duration;
/// use simdsl::{Options, SteppedRun, Study};
///
/// let study = Study::from_text(
///     r#"Scenario(
///         workers: { "lab": (count: 2, speed: "1 GFLOPS") },
///         workloads: { "search": (initial: 10, size: "3.6 TFLOP") },
///     )"#,
/// );
/// let mut run = SteppedRun::start(study, Options::default())?;
///
/// run.run_until(Duration::from_mins(150))?;
/// assert_eq!(run.counts().workunits_finished, 4);
///
/// run.step()?;
/// assert_eq!((run.time(), run.counts().workunits_finished), (Duration::from_hours(3), 6));
///
/// let results = run.finish()?;
/// assert_eq!(results.cells[0].metrics.get("makespan"), Some(5.0 * 3600.0));
/// # Ok::<(), simdsl::Problems>(())
/// ```
#[derive(Debug)]
pub struct SteppedRun {
    latest: Position,
    /// Each order is a time to play up to. `None` once the run is over.
    orders: Option<Sender<Time>>,
    positions: Receiver<Position>,
    thread: Option<JoinHandle<Result<Results, Problems>>>,
    outcome: Option<Result<Results, Problems>>,
}

/// The gauges of a run at one time. Unlike its metrics, they include the warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Tasks in the server's queue.
    pub tasks_unsent: u32,
    /// Tasks that have been sent, and have neither come back nor timed out.
    pub tasks_in_progress: u32,
    /// All the tasks sent so far.
    pub tasks_sent: u32,
    /// All the workunits created so far.
    pub workunits_created: u32,
    /// Those of them that are done or have failed.
    pub workunits_finished: u32,
    /// Workers that are neither off nor busy with their owner.
    pub workers_available: u32,
    /// Available workers that are running a task.
    pub workers_computing: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Position {
    gauges: Gauges,
    /// `None` once the run is over.
    next: Option<Time>,
}

impl SteppedRun {
    /// Checks the study and starts its first replication, which waits before the events of time zero.
    /// For another replication, give its [`Run::seed`](super::Run::seed) as the seed.
    ///
    /// # Errors
    ///
    /// Those of [`run`](super::run), and a scenario of several cells if [`Options::cell`] chooses none.
    pub fn start(study: impl Into<Study>, options: Options) -> Result<SteppedRun, Problems> {
        let experiment = Experiment::prepare(study, options.replications(1))?;
        experiment.require_one_cell("stepped")?;
        let ((orders, received), (sent, positions)) = (channel(), channel());
        let pacer = Pacer { orders: Mutex::new((received, None)), positions: sent };
        let thread = thread::Builder::new()
            .spawn(move || match experiment.complete(&pacer)? {
                results if results.not_run > 0 => Err(Problem::new(super::run::CANCELLED).into()),
                results => Ok(results),
            })
            .map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        let (orders, thread) = (Some(orders), Some(thread));
        let mut run = SteppedRun { latest: Position::default(), orders, positions, thread, outcome: None };
        run.wait();
        run.failure().map(|()| run)
    }

    /// The simulated time that the run has reached.
    ///
    /// A run without a `duration` can tell that it is stuck only by waiting. When it ends, its time goes back to
    /// when it last made progress, which is the `end` of its results.
    pub fn time(&self) -> Duration {
        duration(self.latest.gauges.time)
    }

    /// The time that [`SteppedRun::step`] goes to, or `None` if the run is over.
    pub fn next_time(&self) -> Option<Duration> {
        self.latest.next.map(duration)
    }

    /// How many tasks, workunits and workers there are in each state at [`SteppedRun::time`].
    pub fn counts(&self) -> Counts {
        let gauges = &self.latest.gauges;
        Counts {
            tasks_unsent: gauges.tasks[TaskState::Unsent],
            tasks_in_progress: gauges.tasks[TaskState::InProgress],
            tasks_sent: gauges.tasks.sent(),
            workunits_created: gauges.workunits_created,
            workunits_finished: gauges.workunits_finished,
            workers_available: gauges.workers_available,
            workers_computing: gauges.workers_computing,
        }
    }

    /// Plays all the events of the next instant that has any, or goes to the end of the run. An event need not
    /// change the counts. Returns `false`, and does nothing, if the run was already over.
    ///
    /// # Errors
    ///
    /// A script's error, or cancelling. Either ends the run: the time and the counts stay as they were before
    /// the call, and every later call gives the same error.
    pub fn step(&mut self) -> Result<bool, Problems> {
        let next = self.latest.next;
        self.play_until(next.unwrap_or(Time::NEVER)).map(|()| next.is_some())
    }

    /// Plays every event up to and including `time`, or to the end of the run if that comes first.
    /// A time that has passed changes nothing.
    ///
    /// # Errors
    ///
    /// As for [`SteppedRun::step`].
    pub fn run_until(&mut self, time: Duration) -> Result<(), Problems> {
        self.play_until(Time::from_micros(time.as_micros().try_into().unwrap_or(u64::MAX)))
    }

    /// Plays the rest of the run, and gives its results.
    ///
    /// # Errors
    ///
    /// As for [`SteppedRun::step`].
    pub fn finish(mut self) -> Result<Results, Problems> {
        self.play_until(Time::NEVER)?;
        self.outcome.take().expect("no event comes after the last time")
    }

    fn play_until(&mut self, time: Time) -> Result<(), Problems> {
        if let Some(orders) = self.orders.as_ref().filter(|_| time >= self.latest.gauges.time) {
            // If the run's thread has gone, `wait` finds out why.
            let _ = orders.send(time);
            self.wait();
        }
        self.failure()
    }

    /// Waits for the run to pause or to end.
    fn wait(&mut self) {
        let position = self.positions.recv().unwrap_or_default();
        if position.next.is_some() {
            self.latest = position;
            return;
        }
        (self.latest.next, self.orders) = (None, None);
        let joined = self.thread.take().map(JoinHandle::join);
        self.outcome = joined.map(|joined| joined.unwrap_or_else(|panic| panic::resume_unwind(panic)));
        if matches!(self.outcome, Some(Ok(_))) {
            self.latest = position;
        }
    }

    fn failure(&self) -> Result<(), Problems> {
        match &self.outcome {
            Some(Err(problems)) => Err(problems.clone()),
            _ => Ok(()),
        }
    }
}

impl Drop for SteppedRun {
    fn drop(&mut self) {
        // Closing the channel ends the run. Waiting for that frees its memory before this returns.
        self.orders = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

fn duration(time: Time) -> Duration {
    Duration::from_micros(time.micros())
}

/// Holds the run back until its [`SteppedRun`] orders it on.
struct Pacer {
    /// The orders to come, and the latest one.
    orders: Mutex<(Receiver<Time>, Option<Time>)>,
    positions: Sender<Position>,
}

/// Keeps the last sample, which is taken as the run ends.
struct FinalGauges(Gauges);

impl Observer for FinalGauges {
    fn sample(&mut self, gauges: &Gauges) -> Time {
        self.0 = *gauges;
        Time::NEVER
    }
}

impl Monitor for Pacer {
    type Observer = FinalGauges;

    fn start(&self, _run: &RunInfo) -> FinalGauges {
        FinalGauges(Gauges::default())
    }

    fn before_instant(&self, next: Time, world: &World) -> ControlFlow<()> {
        let (orders, until) = &mut *self.orders.lock().expect("there is only one run");
        while Some(next) > *until {
            let gauges = Gauges { time: until.unwrap_or(Time::ZERO), ..world.gauges() };
            let _ = self.positions.send(Position { gauges, next: Some(next) });
            let Ok(order) = orders.recv() else { return ControlFlow::Break(()) };
            *until = Some(order);
        }
        ControlFlow::Continue(())
    }

    fn finish(&self, _run: &RunInfo, FinalGauges(gauges): FinalGauges) {
        // Nobody listens if the run was abandoned.
        let _ = self.positions.send(Position { gauges, next: None });
    }
}
