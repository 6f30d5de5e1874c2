use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::{TaskCounts, TaskId};
use crate::kernel::Time;

/// Workers are numbered from zero, through the groups in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkerId(pub u32);

/// An index into [`Spec::classes`](super::Spec::classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassId(pub u32);

/// In order of how restrictive they are. Only an idle worker computes or calls the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// Where a worker stands in getting work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Demand {
    /// Asks as soon as it is idle.
    Ready,
    /// Asks at this time, or when it is next idle after it.
    Polling(Time),
    /// In line for the next task, with this ticket.
    Waiting(u64),
    /// Asks again when its record changes.
    Refused,
    /// Has all that it asked for.
    Satisfied,
}

#[derive(Debug)]
pub struct Worker {
    /// FLOPS a core.
    pub speed: f64,
    pub cores: u32,
    pub group: u32,
    pub class: ClassId,
    pub activity: Activity,
    /// Its tasks by state, for each workload.
    pub records: SmallVec<[TaskCounts; 1]>,
    /// Received and not started, in the order that they came.
    pub queued: VecDeque<TaskId>,
    /// Each with the reading of [`Worker::uptime`] at which it ends, the soonest last. That clock
    /// stops with the worker, so an interruption costs the same for any number of cores.
    pub(super) running: SmallVec<[(Time, TaskId); 1]>,
    /// The time spent idle before `since`, when `activity` began.
    pub(super) past_uptime: Time,
    pub(super) since: Time,
    /// When the first of its availability layers changes.
    pub(super) next_change: Time,
    /// The time of its one live event. Any other event for it is stale.
    pub(super) alarm: Time,
    pub(super) demand: Demand,
    /// While in line, it should look again at the tasks that it passed over.
    pub(super) reconsider: bool,
    /// Something changed this instant, and the worker has yet to act on it.
    pub(super) stirred: bool,
    /// Whether the gauges count it as computing.
    pub(super) computing: bool,
}

impl Worker {
    /// A worker that is off until its availability is first read.
    pub(super) fn new(group: u32, class: ClassId, speed: f64, cores: u32, workloads: usize) -> Worker {
        Worker {
            speed,
            cores,
            group,
            class,
            activity: Activity::Off,
            records: SmallVec::from_elem(TaskCounts::default(), workloads),
            queued: VecDeque::new(),
            running: SmallVec::new(),
            past_uptime: Time::ZERO,
            since: Time::ZERO,
            next_change: Time::ZERO,
            alarm: Time::NEVER,
            demand: Demand::Ready,
            reconsider: false,
            stirred: false,
            computing: false,
        }
    }

    /// Cores with no task running on them or queued for them.
    pub fn free_cores(&self) -> u32 {
        self.cores.saturating_sub((self.running.len() + self.queued.len()) as u32)
    }

    /// Every task that it has: the running ones, oldest first, and then its queue.
    pub fn tasks(&self) -> Vec<TaskId> {
        let mut tasks: Vec<TaskId> = self.running.iter().map(|&(_, task)| task).collect();
        // The order in which they end would give their true sizes away.
        tasks.sort_by_key(|task| task.number());
        tasks.extend(&self.queued);
        tasks
    }

    /// How long it has been able to compute since time zero.
    pub fn uptime(&self, now: Time) -> Time {
        self.past_uptime + if self.activity == Activity::Idle { now - self.since } else { Time::ZERO }
    }
}

impl Index<WorkerId> for Vec<Worker> {
    type Output = Worker;

    fn index(&self, id: WorkerId) -> &Worker {
        &self[id.0 as usize]
    }
}

impl IndexMut<WorkerId> for Vec<Worker> {
    fn index_mut(&mut self, id: WorkerId) -> &mut Worker {
        &mut self[id.0 as usize]
    }
}
