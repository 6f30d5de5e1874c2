//! What to simulate, already validated. Fields have the names of their scenario keys.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::kernel::Time;
use crate::quantity::Distribution;

/// The most replicas that one workunit may ask for, and the most tasks that it may use in all.
pub const MAX_TASKS_PER_WORKUNIT: u32 = 1000;
/// The most workunits in flight at once, which also limits `initial`.
pub const MAX_OPEN_WORKUNITS: u32 = 50_000_000;
/// The most cores of one worker.
pub const MAX_CORES: u32 = 10_000_000;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// Without it, the run lasts until its work is finished.
    pub duration: Option<Time>,
    /// Workunits created before this time are left out of the metrics. Before `duration`.
    pub warmup: Time,
    /// No workunit arrives after this time.
    pub arrivals_until: Option<Time>,
    pub workers: Vec<GroupSpec>,
    pub workloads: Vec<WorkloadSpec>,
}

impl Spec {
    /// The numbers of a group's workers.
    pub fn members(&self, group: usize) -> Range<u32> {
        let before = |group| self.workers.iter().take(group).map(|group| group.count).sum();
        before(group)..before(group + 1)
    }

    /// The name of every class, in order of first mention.
    pub fn classes(&self) -> IndexSet<String> {
        self.workers.iter().flat_map(|group| &group.class).map(|(name, _)| name.clone()).collect()
    }
}

#[derive(Clone, Debug)]
pub struct GroupSpec {
    pub name: String,
    pub count: u32,
    pub hardware: Hardware,
    /// Class names and their positive weights, from `class: "linux"` or
    /// `class: { "linux": 3, "windows": 7 }`. By default, the one class `"default"`.
    pub class: Vec<(String, f64)>,
    /// After an empty reply, ask again this many seconds later, rather than wait to be offered work.
    pub retry: Option<Distribution>,
    /// Worker `i` of the group follows node `i`, so `count` is at most the number of nodes.
    pub availability: Option<Arc<AvailabilityTrace>>,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each group")]
pub enum Hardware {
    /// `speed` is in FLOPS a core. A draw of `cores` is rounded, and is at least one.
    Drawn { speed: Distribution, cores: Distribution },
    /// The key `hosts`: each worker is one host of a CPU table.
    Table(Arc<Vec<HostKind>>),
}

/// A row of a BOINC CPU table.
#[derive(Clone, Debug, PartialEq)]
pub struct HostKind {
    /// How many hosts the row stands for. Some row has at least one.
    pub count: u64,
    /// The mean number of cores, which may be fractional.
    pub cores: f64,
    /// FLOPS a core, above zero.
    pub speed: f64,
}

/// When each of some real computers was on. Time zero of the trace is time zero of the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AvailabilityTrace {
    /// For each node, the starts and ends of its on periods, in order and not overlapping.
    pub nodes: Vec<Vec<(Time, Time)>>,
    /// Nothing is known after this time, so a run may not last longer.
    pub end: Time,
}

#[derive(Clone, Debug)]
pub struct WorkloadSpec {
    pub name: String,
    /// Workunits that exist at time zero.
    pub initial: u32,
    /// Seconds between later arrivals; the first comes one gap after time zero.
    pub every: Option<Distribution>,
    /// Arrivals stop once there have been this many, `initial` included.
    pub count: Option<u64>,
    /// Arrivals pause while this many tasks, at least one, are unsent.
    pub max_unsent: Option<u32>,
    /// True size in FLOP. Required.
    pub size: Distribution,
    /// The size that schedulers see. By default the mean of `size`.
    pub estimate: Option<f64>,
    /// At least one, which is the default.
    pub quorum: u32,
    /// At least `quorum`, which is the default.
    pub replicas: u32,
    /// Counted from each task's sending. Above zero.
    pub deadline: Option<Time>,
    /// Higher goes first. Zero by default.
    pub priority: i32,
}
