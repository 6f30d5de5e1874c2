//! Workunits that a table lists by when they arrive, or as already in progress at time zero.

use crate::kernel::Time;
use crate::model::{Settings, WorkerId};

/// How some workunits differ from what their workload's keys say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variation {
    /// These multiply the draw of `size`, and the `estimate`.
    pub relative_size: f64,
    pub relative_estimate: f64,
    pub deadline: Option<Time>,
    pub priority: Option<f64>,
    pub quorum: Option<u16>,
    pub replicas: Option<u16>,
    pub max_errors: Option<u16>,
    pub max_successes: Option<u16>,
    pub max_total: Option<u16>,
}

impl Variation {
    pub(in crate::model) fn apply(&self, usual: Settings) -> Settings {
        Settings {
            size: usual.size * self.relative_size,
            estimate: usual.estimate * self.relative_estimate,
            deadline: self.deadline.unwrap_or(usual.deadline),
            priority: self.priority.unwrap_or(usual.priority),
            quorum: self.quorum.map_or(usual.quorum, u32::from),
            replicas: self.replicas.map_or(usual.replicas, u32::from),
            max_errors: self.max_errors.unwrap_or(usual.max_errors),
            max_successes: self.max_successes.unwrap_or(usual.max_successes),
            max_total: self.max_total.unwrap_or(usual.max_total),
            ..usual
        }
    }
}

/// Workunits that are alike and arrive together.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub time: Time,
    pub count: u32,
    /// Deliveries with the same time and number make one batch.
    pub batch: Option<u32>,
    pub variation: Variation,
}

/// The workunits that are open at time zero, with all that has happened to them. Their workers are known by name
/// in a file, and by number in a [`Spec`](super::Spec).
#[derive(Clone, Debug, PartialEq)]
pub struct OpenWork<W = WorkerId> {
    pub batches: Vec<OpenBatch>,
    pub workunits: Vec<OpenWorkunit>,
    pub tasks: Vec<SentTask<W>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenBatch {
    pub name: String,
    /// How many of its workunits had finished before time zero.
    pub finished: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenWorkunit {
    pub age: Time,
    /// An index into [`OpenWork::batches`].
    pub batch: Option<u32>,
    pub variation: Variation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SentTask<W = WorkerId> {
    /// An index into [`OpenWork::workunits`].
    pub workunit: u32,
    pub worker: W,
    pub sent_ago: Time,
    pub state: PastState,
    /// How long ago it left the state of being in progress, if it has.
    pub ended_ago: Time,
    /// From time zero to its deadline. Without it, the deadline is the one that it would be sent with.
    pub time_left: Option<Time>,
    /// The share of its work that is done, if its worker still holds it.
    pub fraction_done: f64,
}

/// What has become of a task that was sent before time zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PastState {
    InProgress,
    /// It has timed out, but its worker still holds it.
    Overdue,
    /// It has an answer, which is as likely to be wrong as any from its worker.
    Pending,
    /// It has an answer that matches no other.
    Mismatched,
    Error,
    TimedOut,
    Aborted,
}

impl PastState {
    pub const NAMES: [(&str, PastState); 7] = [
        ("in_progress", PastState::InProgress),
        ("overdue", PastState::Overdue),
        ("pending", PastState::Pending),
        ("mismatched", PastState::Mismatched),
        ("error", PastState::Error),
        ("timed_out", PastState::TimedOut),
        ("aborted", PastState::Aborted),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}
