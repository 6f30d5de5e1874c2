//! What a run measured. Workunits created during the warm-up, and their tasks, are left out.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;

use super::{BATCH_MILESTONES, Curve, NetworkTally, Samples, TaskState};
use crate::kernel::Time;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// When the run stopped.
    pub end: Time,
    /// The time over which throughput is taken: from the warm-up's end to `duration`, or without
    /// one to the last workunit's finish.
    pub measured: Time,
    /// When the last workunit finished, if none is unfinished or still to arrive.
    pub makespan: Option<Time>,
    /// Why the run stopped with work that could never finish.
    pub stuck: Option<String>,
    /// In the order of [`Spec::workloads`](super::Spec). Their sum is the whole run.
    pub workloads: Vec<WorkloadTally>,
    /// In the order of [`Spec::workers`](super::Spec).
    pub groups: Vec<GroupTally>,
    pub network: Option<NetworkTally>,
    /// Scripts' own metrics, in the order declared.
    pub custom: IndexMap<String, CustomMetric>,
}

#[derive(Clone, Debug, Default)]
pub struct WorkloadTally {
    pub tasks: TaskCounts,
    pub cpu: Cpu,
    pub workunits: WorkunitCounts,
    /// Workunits done after the warm-up, whenever they were created.
    pub completions: u32,
    /// Creation to finish, of workunits that are done.
    pub turnaround: Samples,
    /// Creation to the first start of any task.
    pub wait: Samples,
    /// Creation of a chain's first workunit to the finish of its last.
    pub chain_turnaround: Samples,
    pub chains: ChainTally,
    pub batches: BatchTally,
    /// Turnaround over the canonical task's run time or 10 s, whichever is longer, and at least one.
    pub slowdown: Samples,
    pub credit: f64,
    /// The age of each unfinished workunit at the end: a lower bound on its turnaround.
    pub unfinished_age: Samples,
}

#[derive(Clone, Debug, Default)]
pub struct ChainTally {
    pub created: u32,
    /// Those whose last link failed, or was dropped because its batch had enough.
    pub failed: u32,
    pub surplus: u32,
    pub unfinished_age: Samples,
}

impl ChainTally {
    pub fn merge(&mut self, other: &ChainTally) {
        self.created += other.created;
        self.failed += other.failed;
        self.surplus += other.surplus;
        self.unfinished_age.merge(&other.unfinished_age);
    }
}

#[derive(Clone, Debug, Default)]
pub struct BatchTally {
    pub created: u32,
    /// Those that ended with too few chains done.
    pub failed: u32,
    /// The time from a batch's creation to each of [`BATCH_MILESTONES`], for those that got there.
    pub milestones: [Samples; BATCH_MILESTONES.len()],
    pub unfinished_age: Samples,
}

impl BatchTally {
    pub fn merge(&mut self, other: &BatchTally) {
        self.created += other.created;
        self.failed += other.failed;
        self.milestones.iter_mut().zip(&other.milestones).for_each(|(times, more)| times.merge(more));
        self.unfinished_age.merge(&other.unfinished_age);
    }
}

#[derive(Clone, Debug, Default)]
pub struct GroupTally {
    pub workers: u32,
    pub cores: u64,
    /// FLOPS of all cores together.
    pub speed: f64,
    /// Tasks sent to the group, so none is unsent or cancelled.
    pub tasks: TaskCounts,
    pub cpu: Cpu,
    /// Sending to the return of an answer.
    pub task_turnaround: Samples,
    pub credit: f64,
    /// Workers that were ever part of the project, and those of them that left it.
    pub joined: u32,
    pub left: u32,
    /// Workers that held no task when they last asked, and were refused or passed over all that there was.
    pub starved: u32,
    /// Core-seconds spent computing after the warm-up, on any task, and those that members had to give.
    pub computing: f64,
    pub capacity: f64,
}

/// How many tasks are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskCounts([u32; TaskState::ALL.len()]);

impl TaskCounts {
    pub fn created(&self) -> u32 {
        self.0.iter().sum()
    }

    pub fn sent(&self) -> u32 {
        self.created() - self[TaskState::Unsent] - self[TaskState::Cancelled]
    }

    pub fn merge(&mut self, other: &TaskCounts) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    /// Moves one task; `None` is for one that was not counted here before, or is no longer.
    pub(super) fn shift(&mut self, from: Option<TaskState>, to: Option<TaskState>) {
        if let Some(from) = from {
            self[from] -= 1;
        }
        if let Some(to) = to {
            self[to] += 1;
        }
    }
}

impl Index<TaskState> for TaskCounts {
    type Output = u32;

    fn index(&self, state: TaskState) -> &u32 {
        &self.0[state as usize]
    }
}

impl IndexMut<TaskState> for TaskCounts {
    fn index_mut(&mut self, state: TaskState) -> &mut u32 {
        &mut self.0[state as usize]
    }
}

/// What the computing of a settled task was good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuUse {
    /// Valid results that decided their workunit.
    Useful,
    /// Valid results that came after the decision.
    Redundant,
    Invalid,
    Error,
    Lost,
    Aborted,
    /// Progress that an interruption undid. It counts at once, settled or not.
    Redone,
}

impl CpuUse {
    pub const ALL: [(CpuUse, &'static str); 7] = [
        (CpuUse::Useful, "useful"),
        (CpuUse::Redundant, "redundant"),
        (CpuUse::Invalid, "invalid"),
        (CpuUse::Error, "error"),
        (CpuUse::Lost, "lost"),
        (CpuUse::Aborted, "aborted"),
        (CpuUse::Redone, "redone"),
    ];
}

/// Core time by use, summed exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cpu([u128; CpuUse::ALL.len()]);

impl Cpu {
    pub fn seconds(&self, purpose: CpuUse) -> f64 {
        self.0[purpose as usize] as f64 / 1e6
    }

    /// The share that was not useful, if any task has settled.
    pub fn waste(&self) -> Option<f64> {
        let all: u128 = self.0.iter().sum();
        (all > 0).then(|| (all - self.0[CpuUse::Useful as usize]) as f64 / all as f64)
    }

    pub fn merge(&mut self, other: &Cpu) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }

    pub(super) fn add(&mut self, purpose: CpuUse, time: Time, cores: u32) {
        self.0[purpose as usize] += u128::from(time.micros()) * u128::from(cores);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkunitCounts {
    pub created: u32,
    pub done: u32,
    pub failed: u32,
    /// Those of `done` whose canonical answer is wrong.
    pub wrong: u32,
    /// Those of `failed` that ran past their requested time.
    pub killed: u32,
    /// Dropped because their batch had enough.
    pub surplus: u32,
}

impl WorkunitCounts {
    pub fn unfinished(&self) -> u32 {
        self.created - self.done - self.failed - self.surplus
    }

    pub fn merge(&mut self, other: &WorkunitCounts) {
        self.created += other.created;
        self.done += other.done;
        self.failed += other.failed;
        self.wrong += other.wrong;
        self.killed += other.killed;
        self.surplus += other.surplus;
    }
}

#[derive(Clone, Debug)]
pub enum CustomMetric {
    Counter(f64),
    /// Values in order of time.
    Series(Vec<(Time, f64)>),
    Histogram(Samples),
    Curve(Curve),
}
