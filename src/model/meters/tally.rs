//! What a run measured. Workunits created during the warm-up, and their tasks, are left out.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Bill, Curve, Histogram, IdleCause, Trend};
use crate::kernel::Time;
use crate::model::{BATCH_MILESTONES, NetworkTally, TaskState};

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// When the run stopped.
    pub end: Time,
    /// When the last workunit finished, if none is unfinished or still to arrive.
    pub makespan: Option<Time>,
    /// Why the run stopped with work that could never finish.
    pub stuck: Option<String>,
    pub symptoms: Symptoms,
    /// In the order of the scenario's workloads. Their sum is the whole run.
    pub workloads: Vec<WorkloadTally>,
    /// In the order of the scenario's groups of workers.
    pub groups: Vec<GroupTally>,
    pub network: Option<NetworkTally>,
    /// Scripts' own metrics, in the order declared.
    pub custom: IndexMap<String, CustomMetric>,
    pub ledger: Option<super::Ledger>,
}

/// Diagnostics of a run, which are used for warnings and rankings. They are not reported as metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Symptoms {
    /// Whether some workload's throughput was measured up to its last finish, because its work had run out.
    pub ran_out: bool,
    /// Whether the scenario says when the run ends.
    pub has_duration: bool,
    /// The mean number of available workers that had no task while tasks were unsent, for each cause that occurred.
    pub idle: Vec<(IdleCause, f64)>,
    /// For each workload.
    pub trends: Vec<Trend>,
    /// For each workload.
    pub volumes: Vec<Volume>,
    /// The seconds from the end of the warm-up to the end of the run.
    pub measured_time: f64,
}

/// A workload's work by its size and not by its count: in FLOP over all cores, for the chains created after the warm-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    /// Of every link that is done.
    pub done: f64,
    /// Of the last link of each chain that failed, was surplus or is unfinished.
    pub failed: f64,
    pub surplus: f64,
    pub unfinished: f64,
    /// Of the links that were done after the warm-up, of chains created during it.
    pub inherited: f64,
    /// The share of the time for arrivals in which `max_unsent` held them back. It is 1 if scripts were still
    /// submitting work when that time ended, since there is no telling how much more they would have submitted.
    pub held_back: f64,
}

#[derive(Clone, Debug, Default)]
pub struct WorkloadTally {
    pub tasks: TaskCounts,
    pub cpu: Cpu,
    /// Tasks that timed out, even if they were reported afterwards.
    pub missed_deadlines: u32,
    pub workunits: WorkunitCounts,
    /// Chains done after the warm-up, whenever they were created.
    pub completions: u32,
    /// The time over which those were done: from the end of the warm-up for as long as there was work.
    pub working_time: Time,
    /// Creation to finish, of workunits that are done.
    pub turnaround: Histogram,
    /// Creation to the first start of any task.
    pub wait: Histogram,
    /// Creation of a chain's first workunit to the finish of its last.
    pub chain_turnaround: Histogram,
    pub chains: ChainTally,
    pub batches: BatchTally,
    /// When each batch of the workload's `in_progress` was over, and how many of its chains failed. A merged tally
    /// has none of these.
    pub open_batches: Vec<Option<(Time, u32)>>,
    /// Turnaround over the canonical task's run time.
    pub slowdown: Histogram,
    /// The same with a run time of at least [`Spec::slowdown_bound`](crate::model::Spec). It is at least one.
    pub bounded_slowdown: Histogram,
    pub credit: f64,
    /// The age of each unfinished workunit at the end: a lower bound on its turnaround.
    pub unfinished_age: Histogram,
}

impl WorkloadTally {
    pub fn merge(&mut self, other: &WorkloadTally) {
        self.tasks.merge(&other.tasks);
        self.cpu.merge(&other.cpu);
        self.workunits.merge(&other.workunits);
        self.missed_deadlines += other.missed_deadlines;
        self.completions += other.completions;
        self.working_time = self.working_time.max(other.working_time);
        self.turnaround.merge(&other.turnaround);
        self.wait.merge(&other.wait);
        self.chain_turnaround.merge(&other.chain_turnaround);
        self.chains.merge(&other.chains);
        self.batches.merge(&other.batches);
        self.slowdown.merge(&other.slowdown);
        self.bounded_slowdown.merge(&other.bounded_slowdown);
        self.credit += other.credit;
        self.unfinished_age.merge(&other.unfinished_age);
    }
}

#[derive(Clone, Debug, Default)]
pub struct ChainTally {
    pub created: u32,
    /// Those that are done, and in which some link accepted a wrong answer.
    pub wrong: u32,
    /// Those whose last link failed, or was dropped because its batch had enough.
    pub failed: u32,
    pub surplus: u32,
    pub unfinished_age: Histogram,
}

impl ChainTally {
    pub fn merge(&mut self, other: &ChainTally) {
        self.created += other.created;
        self.wrong += other.wrong;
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
    pub milestones: [Histogram; BATCH_MILESTONES.len()],
    pub unfinished_age: Histogram,
}

impl BatchTally {
    /// The time from creation to the end, of those that are done or failed.
    pub fn ended(&self) -> &Histogram {
        &self.milestones[BATCH_MILESTONES.len() - 1]
    }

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
    pub task_turnaround: Histogram,
    pub credit: f64,
    /// Workers that were ever part of the project, and those of them that left it.
    pub joined: u32,
    pub left: u32,
    /// Workers that held no task at their last request, and either were refused or could take none of the unsent tasks.
    pub starved: u32,
    /// `computing` is the core-seconds spent computing after the warm-up, on any task. `capacity` is the
    /// core-seconds for which the workers were members of the project in that time, whether on or off.
    pub computing: f64,
    pub capacity: f64,
    pub bill: Bill,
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

    /// Moves one task from the count of one state to that of another. A `from` of `None` only adds the task,
    /// and a `to` of `None` only removes it.
    pub(in crate::model) fn shift(&mut self, from: Option<TaskState>, to: Option<TaskState>) {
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

/// The categories into which computing time is divided, by what became of the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuUse {
    /// Valid results that decided their workunit.
    Useful,
    /// The part of those tasks' time that was their workunit's `overhead`.
    Overhead,
    /// Valid results that came after the decision.
    Redundant,
    Invalid,
    Error,
    Lost,
    Aborted,
    /// Progress that an interruption undid. It is counted at once, without waiting for the task to end or be judged.
    Redone,
    /// Writing checkpoints, and restarting from them. It counts at once too.
    Checkpoints,
    /// As the run ended, the task was still running or its answer had not been judged.
    Unsettled,
}

impl CpuUse {
    pub const ALL: [(CpuUse, &'static str); 10] = [
        (CpuUse::Useful, "useful"),
        (CpuUse::Overhead, "overhead"),
        (CpuUse::Redundant, "redundant"),
        (CpuUse::Invalid, "invalid"),
        (CpuUse::Error, "error"),
        (CpuUse::Lost, "lost"),
        (CpuUse::Aborted, "aborted"),
        (CpuUse::Redone, "redone"),
        (CpuUse::Checkpoints, "checkpoints"),
        (CpuUse::Unsettled, "unsettled"),
    ];
}

/// Core time by use, summed exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cpu([u128; CpuUse::ALL.len()]);

impl Cpu {
    pub fn seconds(&self, purpose: CpuUse) -> f64 {
        self.0[purpose as usize] as f64 / 1e6
    }

    /// The share of the settled computing that was not useful, if any has settled.
    pub fn waste(&self) -> Option<f64> {
        let settled = self.0.iter().sum::<u128>() - self.0[CpuUse::Unsettled as usize];
        (settled > 0).then(|| (settled - self.0[CpuUse::Useful as usize]) as f64 / settled as f64)
    }

    /// The share of all computing that is not settled, if there was any.
    pub fn unsettled(&self) -> Option<f64> {
        let all: u128 = self.0.iter().sum();
        (all > 0).then(|| self.0[CpuUse::Unsettled as usize] as f64 / all as f64)
    }

    pub fn merge(&mut self, other: &Cpu) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }

    pub(in crate::model) fn add(&mut self, purpose: CpuUse, time: Time, cores: u32) {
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
    /// Jobs of a file that could not be replayed. They are not among those created.
    pub dropped: u32,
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
        self.dropped += other.dropped;
        self.surplus += other.surplus;
    }
}

#[derive(Clone, Debug)]
pub enum CustomMetric {
    Counter(f64),
    /// Values in order of time.
    Series(Vec<(Time, f64)>),
    Histogram(Histogram),
    Curve(Curve),
}
