//! Workunits and their tasks.

use smallvec::SmallVec;

use super::slab::Id;
use super::{ClassId, Outcome, WorkerId};
use crate::kernel::Time;

pub type TaskId = Id<Task>;
pub type WorkunitId = Id<Workunit>;

/// A task as the server sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskState {
    Unsent,
    /// No longer needed, and never sent.
    Cancelled,
    Valid,
    Invalid,
    Error,
    /// A late report still replaces this state.
    TimedOut,
    /// Stopped by a script, or answered for a workunit that failed.
    Aborted,
    /// Answered, and not yet judged.
    Pending,
    InProgress,
}

impl TaskState {
    pub const ALL: [TaskState; 9] = {
        use TaskState::*;
        [Unsent, Cancelled, Valid, Invalid, Error, TimedOut, Aborted, Pending, InProgress]
    };

    pub const fn name(self) -> &'static str {
        match self {
            TaskState::Unsent => "unsent",
            TaskState::Cancelled => "cancelled",
            TaskState::Valid => "valid",
            TaskState::Invalid => "invalid",
            TaskState::Error => "error",
            TaskState::TimedOut => "timed_out",
            TaskState::Aborted => "aborted",
            TaskState::Pending => "pending",
            TaskState::InProgress => "in_progress",
        }
    }

    pub fn is_answer(self) -> bool {
        matches!(self, TaskState::Pending | TaskState::Valid | TaskState::Invalid)
    }

    /// Whether the server still expects an answer.
    pub fn is_outstanding(self) -> bool {
        matches!(self, TaskState::Unsent | TaskState::InProgress)
    }
}

/// Where a task is on its worker, which the server does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Not sent yet, or over.
    Nowhere,
    Queued,
    Running,
}

#[derive(Debug)]
pub struct Task {
    pub workunit: WorkunitId,
    pub worker: Option<WorkerId>,
    pub state: TaskState,
    pub place: Place,
    /// Whether its verdict came from a comparison with another answer.
    pub compared: bool,
    pub sent: Time,
    /// The last instant at which a report is on time.
    pub due: Time,
    /// Known from its start.
    pub outcome: Outcome,
    /// The core time that it takes, or took until it was aborted.
    pub run_time: Time,
}

/// What a script may change, and what the next link of a chain inherits.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub size: f64,
    pub estimate: f64,
    pub deadline: Time,
    pub quorum: u32,
    pub replicas: u32,
    pub priority: i32,
    /// Only workers of this class get its tasks.
    pub class: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Open,
    /// With its canonical task.
    Done(TaskId),
    Failed,
}

#[derive(Debug)]
pub struct Workunit {
    pub workload: usize,
    pub created: Time,
    pub settings: Settings,
    pub status: Status,
    /// In order of creation.
    pub tasks: SmallVec<[TaskId; 4]>,
    /// Tasks unsent or in progress.
    pub outstanding: u32,
    /// Answers that have come back.
    pub returned: u32,
    /// Copies asked for beyond `replicas`.
    pub(super) extra: u32,
    /// Its place in its chain, from zero.
    pub link: u32,
    pub(super) chain_created: Time,
    pub(super) followed: bool,
    pub(super) started: bool,
    /// Created after the warm-up.
    pub(super) measured: bool,
}

impl Workunit {
    /// How many tasks it starts with.
    pub fn first_tasks(&self) -> u32 {
        self.settings.replicas.max(self.settings.quorum)
    }

    pub(super) fn lacks_tasks(&self) -> bool {
        self.status == Status::Open
            && self.outstanding + self.returned < self.first_tasks().saturating_add(self.extra)
    }
}
