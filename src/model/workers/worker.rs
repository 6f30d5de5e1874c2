//! One worker: its hardware, its clock, and the tasks that it holds.

use smallvec::SmallVec;

use super::Period;
use super::held::{RunningTasks, UnreportedTasks};
use crate::kernel::Time;
use crate::model::collections::ShortQueue;
use crate::model::dispatch::Demand;
use crate::model::{TaskCounts, TaskId};

/// Workers are numbered from zero, through the groups in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkerId(pub u32);

/// An index into [`Spec::classes`](crate::model::Spec::classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u32);

/// In order of how restrictive they are. Only an idle worker computes or calls the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Activity {
    /// On, and not in use by its owner.
    Idle,
    /// In use by its owner.
    Busy,
    Off,
}

impl Activity {
    pub const ALL: [Activity; 3] = [Activity::Idle, Activity::Busy, Activity::Off];

    pub const fn name(self) -> &'static str {
        match self {
            Activity::Idle => "idle",
            Activity::Busy => "busy",
            Activity::Off => "off",
        }
    }
}

/// It is aligned to the processor's cache, so that prefetching it takes four fetches and not five.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Worker {
    /// The time of its next event. Any other event for it in the queue is out of date, and is ignored.
    pub(in crate::model) alarm: Time,
    /// When the first of its availability layers changes.
    pub(in crate::model) next_change: Time,
    pub(in crate::model) running: RunningTasks,
    /// Its uptime and clock as of `since`, when `activity` and `share` began.
    past_uptime: Time,
    past_clock: Time,
    since: Time,

    /// The present period of each script's layer.
    pub(in crate::model) layers: SmallVec<[Option<Period>; 1]>,
    /// It is part of the project from the one time until the other.
    pub joins: Time,
    pub leaves: Time,
    /// Received and not running, in the order that they came.
    pub queued: ShortQueue<TaskId>,

    pub unreported: UnreportedTasks,
    /// A lower bound on those deadlines of its tasks for which no event has been scheduled yet.
    pub(in crate::model) first_due: Time,
    /// When a script wants it woken.
    pub(in crate::model) wake_at: Time,
    /// FLOPS a core.
    pub speed: f64,
    /// The cores of its running tasks and of the queued ones that do not wait for a resource, and those of the
    /// running ones alone. Only a time-shared worker runs more than it has.
    pub(in crate::model) cores_claimed: u64,
    pub(in crate::model) cores_running: u32,
    /// The cores that the meters count as computing.
    pub(in crate::model) cores_computing: u32,
    pub cores: u32,
    pub class: ClassId,
    /// The part of its speed that it gives while idle.
    pub share: f32,
    /// Requests in a row that brought nothing, since a task last came or ended.
    pub empty_replies: u32,

    pub(in crate::model) demand: Demand,
    /// Its tasks by state.
    pub record: TaskCounts,
    pub group: u32,
    pub activity: Activity,
    pub is_time_shared: bool,
    /// While it is on the waiting list, it should look again at the tasks that it passed over.
    pub(in crate::model) reconsider: bool,
    /// Something changed this instant, and the worker has yet to act on it.
    pub(in crate::model) has_turn: bool,
    /// With no task in hand, its last request was refused or found only tasks that it may not have.
    pub(in crate::model) starving: bool,
}

const _: () = assert!(size_of::<Worker>() <= 256);

impl Worker {
    /// A worker that is off until its availability is first read.
    pub(in crate::model) fn new(group: u32, class: ClassId, speed: f64, cores: u32, layers: usize) -> Worker {
        Worker {
            speed,
            cores,
            group,
            class,
            activity: Activity::Off,
            is_time_shared: false,
            share: 1.0,
            joins: Time::ZERO,
            leaves: Time::NEVER,
            layers: SmallVec::from_elem(None, layers),
            record: TaskCounts::default(),
            empty_replies: 0,
            queued: ShortQueue::default(),
            running: RunningTasks::default(),
            unreported: UnreportedTasks::default(),
            cores_running: 0,
            cores_claimed: 0,
            cores_computing: 0,
            past_uptime: Time::ZERO,
            past_clock: Time::ZERO,
            since: Time::ZERO,
            next_change: Time::ZERO,
            first_due: Time::NEVER,
            wake_at: Time::NEVER,
            alarm: Time::NEVER,
            demand: Demand::Ready,
            reconsider: false,
            has_turn: false,
            starving: false,
        }
    }

    /// Cores with no task running on them or queued for them.
    pub fn free_cores(&self) -> u32 {
        u64::from(self.cores).saturating_sub(self.cores_claimed) as u32
    }

    /// Cores with no task running on them, whatever is queued.
    pub fn unused_cores(&self) -> u32 {
        self.cores.saturating_sub(self.cores_running)
    }

    /// Whether it could start another task at once, resources aside.
    pub(in crate::model) fn has_room(&self) -> bool {
        self.free_cores() > 0 || self.is_time_shared
    }

    /// The widest task that it could start now.
    pub fn startable_cores(&self) -> u32 {
        (if self.is_time_shared { u32::MAX } else { self.cores }) - self.cores_running
    }

    /// Call as a task takes its cores or leaves them, since that may change the pace of the clock.
    pub(in crate::model) fn set_cores_running(&mut self, cores: u32, now: Time) {
        if self.is_time_shared {
            self.update_clocks(now);
        }
        self.cores_running = cores;
    }

    /// The tasks that it has yet to finish: the running ones, oldest first, and then its queue.
    pub fn tasks(&self) -> Vec<TaskId> {
        self.running.oldest_first().iter().chain(self.queued.iter()).copied().collect()
    }

    /// How long it has been idle since time zero.
    pub fn uptime(&self, now: Time) -> Time {
        self.past_uptime + self.idle_stretch(now)
    }

    /// The computing that a task could have had since time zero, as time at the worker's full speed.
    #[inline(always)]
    pub fn clock(&self, now: Time) -> Time {
        let stretch = self.idle_stretch(now);
        self.past_clock + if self.is_at_full_pace() { stretch } else { self.computing_in(stretch) }
    }

    fn is_at_full_pace(&self) -> bool {
        self.share == 1.0 && self.cores_running <= self.cores
    }

    fn computing_in(&self, stretch: Time) -> Time {
        let given = stretch.micros() as f64 * f64::from(self.share);
        let shared = if self.cores_running > self.cores {
            given * f64::from(self.cores) / f64::from(self.cores_running)
        } else {
            given
        };
        Time::from_micros(shared as u64)
    }

    /// The first of its running tasks to end, if it has had all its computing.
    pub(in crate::model) fn ended(&self, now: Time) -> Option<TaskId> {
        let (end, task) = self.running.first();
        (end <= self.clock(now)).then_some(task)
    }

    /// When its clock will have this reading, if the worker stays idle at the same pace.
    pub(in crate::model) fn when_clock_reads(&self, reading: Time, now: Time) -> Time {
        let left = reading - self.clock(now).min(reading);
        if self.is_at_full_pace() {
            return now + left;
        }
        let mut micros = left.micros() as f64 / f64::from(self.share);
        if self.cores_running > self.cores {
            micros = micros * f64::from(self.cores_running) / f64::from(self.cores);
        }
        now + Time::from_micros(micros.ceil() as u64)
    }

    /// Call before `activity` or `share` changes.
    pub(in crate::model) fn update_clocks(&mut self, now: Time) {
        (self.past_uptime, self.past_clock, self.since) = (self.uptime(now), self.clock(now), now);
    }

    fn idle_stretch(&self, now: Time) -> Time {
        if self.activity == Activity::Idle { now - self.since } else { Time::ZERO }
    }
}
