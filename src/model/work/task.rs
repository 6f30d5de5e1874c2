//! A task: one copy of a workunit, for one worker.

use crate::kernel::Time;
use crate::model::{Id, Outcome, WorkerId, WorkunitId};

pub type TaskId = Id<Task>;

/// A task as the server sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum TaskState {
    Unsent,
    /// No longer needed, and never sent.
    Cancelled,
    Valid,
    Invalid,
    Error,
    /// A late report still replaces this state.
    TimedOut,
    /// Stopped by a script or its volunteer, or answered for a workunit that failed.
    Aborted,
    /// Answered, and not yet judged.
    Pending,
    InProgress,
}

impl TaskState {
    pub const ALL: [TaskState; 9] = {
        use TaskState::{Aborted, Cancelled, Error, InProgress, Invalid, Pending, TimedOut, Unsent, Valid};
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

    /// Whether it counts against its workunit's `max_errors`, and as an error on its worker's record.
    pub fn is_error(self) -> bool {
        self == TaskState::Error
    }

    /// Whether the server has stopped waiting for it, with no answer in hand.
    pub fn has_failed(self) -> bool {
        self.is_error() || matches!(self, TaskState::TimedOut | TaskState::Aborted)
    }

    /// Whether the server still expects an answer.
    pub fn is_outstanding(self) -> bool {
        matches!(self, TaskState::Unsent | TaskState::InProgress)
    }
}

/// Where a task is on its worker, which the server does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// Not sent yet, or over.
    Nowhere,
    Queued,
    Running,
    /// Uploading, or waiting to be reported.
    Finished,
}

#[derive(Debug)]
pub struct Task {
    pub workunit: WorkunitId,
    pub worker: Option<WorkerId>,
    pub state: TaskState,
    pub whereabouts: Whereabouts,
    /// Whether its verdict came from a comparison with another answer.
    pub compared: bool,
    /// Its workunit neither waits for it nor replaces it.
    pub spare: bool,
    /// Whether an event has been scheduled for its deadline.
    pub(in crate::model) watched: bool,
    /// Whether it has ever run. `started_at`, `outcome`, `run_time` and `work` are known from then.
    pub started: bool,
    /// Its worker has yet to download something that it needs.
    pub lacks_input: bool,
    /// Its worker has yet to upload some of its outputs.
    pub(in crate::model) is_uploading: bool,
    /// A script has excused it from its workunit's overhead.
    pub overhead_waived: bool,
    /// Whether its computing has been charged to a [`CpuUse`](crate::model::CpuUse).
    pub(in crate::model) charged: bool,
    pub cores: u32,
    pub sent: Time,
    /// The last instant at which a report is on time.
    pub due: Time,
    pub started_at: Time,
    pub outcome: Outcome,
    /// The time that it takes at the worker's full speed, or took until it was cut short.
    pub run_time: Time,
    /// The part of that which is its workunit's overhead.
    pub(in crate::model) overhead: Time,
    /// How much of its run time it had when it last left its cores or was interrupted.
    pub(in crate::model) progress: Time,
    /// The FLOP that its answer covers: less than the size if it met its time limit.
    pub work: f64,
    pub(in crate::model) carried: Option<Box<Carried>>,
}

/// What a task that has migrated brings from its earlier workers.
#[derive(Debug, Default)]
pub(in crate::model) struct Carried {
    pub flop: f64,
    pub legs: Vec<Leg>,
    /// A checkpoint from a worker that computes wrongly spoils the answer.
    pub wrong: Option<Outcome>,
}

/// The computing that one earlier worker did and saved. It is charged together with the rest of the task.
#[derive(Clone, Copy, Debug)]
pub(in crate::model) struct Leg {
    pub worker: WorkerId,
    pub computing: Time,
    pub cores: u32,
}

impl Task {
    pub(in crate::model) fn new(workunit: WorkunitId, spare: bool) -> Task {
        Task {
            workunit,
            worker: None,
            state: TaskState::Unsent,
            whereabouts: Whereabouts::Nowhere,
            compared: false,
            spare,
            watched: false,
            started: false,
            lacks_input: false,
            is_uploading: false,
            overhead_waived: false,
            charged: false,
            cores: 1,
            sent: Time::NEVER,
            due: Time::NEVER,
            started_at: Time::NEVER,
            outcome: Outcome::Lost,
            run_time: Time::ZERO,
            overhead: Time::ZERO,
            progress: Time::ZERO,
            work: 0.0,
            carried: None,
        }
    }

    pub fn is_queued(&self) -> bool {
        self.whereabouts == Whereabouts::Queued
    }

    /// Whether it is queued or running on a worker.
    pub fn is_held(&self) -> bool {
        matches!(self.whereabouts, Whereabouts::Queued | Whereabouts::Running)
    }

    /// Its run time, with the computing that it brought from earlier workers.
    pub fn cpu_time(&self) -> Time {
        self.run_time + self.carried_time()
    }

    pub(in crate::model) fn legs(&self) -> &[Leg] {
        self.carried.as_ref().map_or(&[], |carried| &carried.legs)
    }

    pub(in crate::model) fn carried_time(&self) -> Time {
        self.legs().iter().fold(Time::ZERO, |sum, leg| sum + leg.computing)
    }

    pub(in crate::model) fn carried_flop(&self) -> f64 {
        self.carried.as_ref().map_or(0.0, |carried| carried.flop)
    }

    /// Whether the server waits for it, though its worker no longer has it.
    pub fn is_lost(&self) -> bool {
        self.state == TaskState::InProgress && self.whereabouts == Whereabouts::Nowhere
    }

    /// Whether the server will wait for it for ever: it is lost, and has no deadline.
    pub(in crate::model) fn is_missing(&self) -> bool {
        self.is_lost() && self.due == Time::NEVER
    }
}
