//! What to simulate, already validated. Fields have the names of their scenario keys.

mod availability_trace;
mod host_table;
mod jobs;
mod resources;
mod signal;
mod timetable;

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

pub use self::availability_trace::{AvailabilityTrace, Timeline};
pub use self::host_table::{Column, HostTable};
pub use self::jobs::{Job, JobList, NOMINAL_SPEED, Timing};
pub use self::resources::{MAX_WATTS, Owners, PowerUse, Resource, RunningCosts, Supply, Units};
pub use self::signal::Signal;
pub use self::timetable::{Delivery, OpenBatch, OpenWork, OpenWorkunit, PastState, SentTask, Variation};
use crate::kernel::Time;
use crate::model::{Access, DataSpec, Kept, NetworkSpec, SensorSpec};
use crate::quantity::{Dimension, Distribution};

/// The most replicas that one workunit may ask for, and the most tasks that it may use in all.
pub const MAX_TASKS_PER_WORKUNIT: u32 = 1000;
/// The most workunits in flight at once, which also limits `initial`.
pub const MAX_OPEN_WORKUNITS: u32 = 50_000_000;
/// The most cores of one worker.
pub const MAX_CORES: u32 = 10_000_000;
/// The class of the workers of a group that names none.
pub const DEFAULT_CLASS: &str = "default";

#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// Without it, the run lasts until its work is finished.
    pub duration: Option<Time>,
    /// Workunits created before this time are left out of the metrics. Before `duration`.
    pub warmup: Time,
    /// No workunit arrives after this time.
    pub arrivals_until: Option<Time>,
    /// How far into a week, which begins on Monday at midnight, time zero is.
    pub time_of_week: Time,
    /// Schedulers see only this many of the unsent tasks, at least one.
    pub cache: Option<u32>,
    /// Bounded slowdown counts a shorter run as this long, so that tiny jobs do not swamp its mean.
    pub slowdown_bound: Time,
    pub sensor: Option<SensorSpec>,
    pub network: Option<Arc<NetworkSpec>>,
    pub signals: IndexMap<String, Arc<Signal>>,
    pub resources: Vec<Resource>,
    pub workers: Vec<GroupSpec>,
    pub workloads: Vec<WorkloadSpec>,
    /// What the ledger keeps. No scenario key sets it.
    pub rows: Kept,
}

impl Spec {
    /// When arrivals stop, if the scenario measures a stretch between a warm-up and a drain.
    pub fn steady_until(&self) -> Time {
        self.arrivals_until.filter(|_| self.warmup > Time::ZERO).unwrap_or(Time::NEVER)
    }

    /// When a workload's last workunit is expected to arrive, if the scenario shows that.
    pub fn arrivals_end(&self, workload: usize) -> Option<Time> {
        let WorkloadSpec { initial, every, count, batch, .. } = &self.workloads[workload];
        let counted = every.as_ref().zip(*count).map(|(gap, count)| {
            let arrivals = count.saturating_sub((*initial).into()) as f64 / f64::from(batch.unwrap_or(1));
            let (seconds, factor) = (gap.mean() * arrivals, &self.workloads[workload].rate_factor);
            factor.as_ref().map_or(Time::from_seconds(seconds), |it| it.time_to_reach(Time::ZERO, seconds))
        });
        let last_job = self.workloads[workload].replayed_jobs().last().map(|job| job.arrival);
        let last_delivery = self.workloads[workload].deliveries().last().map(|delivery| delivery.time);
        [self.duration, self.arrivals_until, counted, last_job, last_delivery].into_iter().flatten().min()
    }

    /// The workunits that are there from the start, or come from a file.
    pub fn listed_workunits(&self) -> usize {
        self.workloads.iter().map(|spec| spec.listed_workunits() as usize).sum()
    }

    /// The name of a signal that ends before `time`, with its end.
    pub fn signal_ended_by(&self, time: Time) -> Option<(&str, Time)> {
        self.signals.iter().map(|(name, signal)| (name.as_str(), signal.end)).find(|&(_, end)| end < time)
    }

    /// The numbers of a group's workers.
    pub fn members(&self, group: usize) -> Range<u32> {
        let before = |group| self.workers.iter().take(group).map(|group| group.count).sum();
        before(group)..before(group + 1)
    }

    /// Whether some workload asks for cores or time as the jobs of a batch queue do.
    pub fn has_batch_jobs(&self) -> bool {
        self.workloads.iter().any(|workload| {
            let mut jobs = workload.jobs.iter().flat_map(|list| &list.jobs);
            workload.cores.is_some()
                || workload.requested.is_some()
                || jobs.any(|job| job.requested != Time::NEVER)
        })
    }

    /// The name of every class, in order of first mention.
    pub fn classes(&self) -> IndexSet<String> {
        let mut classes = IndexSet::new();
        for group in &self.workers {
            match group.table.as_ref().and_then(|table| table.columns.get("class")).map(|column| &**column) {
                Some(Column::Texts(names, _)) => classes.extend(names.iter().cloned()),
                _ => classes.extend(group.class.iter().map(|(name, _)| name.clone())),
            }
        }
        classes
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
    /// Worker `i` of the group is row `i`, so `count` is at most the number of rows.
    pub table: Option<Arc<HostTable>>,
    /// When a worker joins the project, in seconds. By default at time zero.
    pub joins: Option<Distribution>,
    /// Seconds from its joining to its leaving for good.
    pub lifespan: Option<Distribution>,
    /// Further facts about each worker, for scripts to read.
    pub traits: IndexMap<String, TraitSpec>,
    /// The classes and texts of traits that the scenario names with a weight of zero.
    pub weightless_texts: Vec<String>,
    /// The traits that schedulers may read.
    pub reported: Vec<String>,
    /// For each workload, the factor by which the group's speed is multiplied, or zero if the group does not
    /// run it. An empty list means a factor of one for every workload.
    pub runs: Vec<f64>,
    /// Tasks lose nothing while the worker is busy, only when it goes off.
    pub keep_in_memory: bool,
    /// All the tasks that a worker holds run at once, and share its cores equally.
    pub time_shared: bool,
    /// For each of [`Spec::resources`].
    pub resources: Vec<Option<Supply>>,
    pub owners: Option<Owners>,
    pub costs: RunningCosts,
    pub access: Access,
}

impl GroupSpec {
    /// The factor by which the group's speed is multiplied for a workload, or zero if the group does not run it.
    pub fn speedup(&self, workload: usize) -> f64 {
        self.runs.get(workload).copied().unwrap_or(1.0)
    }

    pub fn can_run(&self, workload: usize) -> bool {
        self.speedup(workload) > 0.0
    }

    /// The most cores that a worker of the group can turn out to have.
    pub fn most_cores(&self) -> u32 {
        let listed = self.table.as_ref().and_then(|table| table.columns.get("cores"));
        let most = match (listed, &self.hardware) {
            (Some(column), _) => {
                (0..self.count as usize).filter_map(|row| column.number(row)).fold(1.0, f64::max)
            }
            (None, Hardware::Drawn { cores, .. }) => cores.bounds().1,
            (None, Hardware::Table(kinds)) => kinds.iter().map(|kind| kind.cores.ceil()).fold(1.0, f64::max),
        };
        (most.round() as u32).clamp(1, MAX_CORES)
    }

    /// The most of a resource that a worker of the group can turn out to have.
    pub fn most_of(&self, resource: usize) -> f64 {
        let name = match &self.resources[resource] {
            None => return 0.0,
            Some(Supply::Drawn(law)) => return law.bounds().1,
            Some(Supply::Column(name)) => name,
        };
        match (self.table.as_ref().and_then(|table| table.numbers(name)), self.traits.get(name)) {
            (Some(values), _) => values.iter().take(self.count as usize).copied().fold(0.0, f64::max),
            (None, Some(TraitSpec::Number(law, _))) => law.bounds().1,
            (None, _) => 0.0,
        }
    }

    /// The dimension of a numeric trait, which is `Some(None)` for plain numbers. It is `None` where that
    /// is not known, as for a trait that is always zero.
    pub fn trait_dimension(&self, name: &str) -> Option<Option<Dimension>> {
        match self.traits.get(name) {
            Some(TraitSpec::Number(law, dimension)) => (law.bounds() != (0.0, 0.0)).then_some(*dimension),
            Some(TraitSpec::Text(_)) => None,
            None => self.table.as_ref()?.dimensions.get(name).copied(),
        }
    }

    /// Whether the scenario or its data name a class or a trait's text that the group's workers were not given.
    pub fn names_unused_text(&self, text: &str) -> bool {
        self.weightless_texts.iter().any(|weightless| weightless == text)
            || self.table.as_ref().is_some_and(|table| table.dropped_texts.contains(text))
    }

    /// Those of `traits`, and then those of the table.
    pub fn trait_names(&self) -> impl Iterator<Item = &str> {
        let listed = self.table.iter().flat_map(|table| table.columns.keys());
        let listed = listed
            .filter(|name| !HostTable::BUILT_IN.contains(&name.as_str()) && !self.traits.contains_key(*name));
        self.traits.keys().chain(listed).map(String::as_str)
    }
}

#[derive(Clone, Debug)]
pub enum TraitSpec {
    /// With the dimension that its unit gives it, if it has one.
    Number(Box<Distribution>, Option<Dimension>),
    /// Distinct texts, with their positive weights.
    Text(Vec<(String, f64)>),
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
    pub priority: f64,
    /// The estimate is the true size times a draw of this, in place of `estimate`.
    pub estimate_factor: Option<Distribution>,
    /// The cores that each task takes. A draw is rounded, and is at least one.
    pub cores: Option<Distribution>,
    /// A task is killed, and its workunit fails, after computing for this long.
    pub requested: Option<Time>,
    /// Added to every task's run time.
    pub overhead: Time,
    /// The computing between checkpoints. Zero loses nothing, and [`Time::NEVER`] everything.
    pub checkpoint: Time,
    /// The time to write each checkpoint, and to resume after an interruption.
    pub checkpoint_cost: Time,
    pub restart_cost: Time,
    /// What each task holds of each of [`Spec::resources`] while it runs.
    pub needs: Vec<Units>,
    /// Multiplies the rate of the arrivals of `every`. It is never negative.
    pub rate_factor: Option<Arc<Signal>>,
    /// A workunit fails with more errors than this.
    pub max_errors: Option<u16>,
    /// It fails with more answers than this and no verdict.
    pub max_successes: Option<u16>,
    /// It fails when it needs more tasks than this, which is at least `replicas`.
    pub max_total: Option<u16>,
    /// Workunits come this many at a time, at least one, as a batch. Jobs that arrive together
    /// are one batch, whatever the number.
    pub batch: Option<u32>,
    /// The workunits to replay, in place of `size` and `cores`.
    pub jobs: Option<Arc<JobList>>,
    /// How many workunits arrive when, in place of `initial`, `every` and `batch`. In order of time, and then of batch.
    pub arrivals: Option<Arc<Vec<Delivery>>>,
    pub in_progress: Option<Arc<OpenWork>>,
    /// Facts about each chain for scripts to read, besides those of its job.
    pub traits: IndexMap<String, TraitSpec>,
    pub data: DataSpec,
}

impl WorkloadSpec {
    /// The workflow of which each arrival is a copy, if it arrives more than the once. `initial` and `count` then
    /// count copies.
    pub fn repeated_workflow(&self) -> Option<&JobList> {
        self.jobs.as_deref().filter(|_| self.every.is_some() || self.initial > 0)
    }

    /// The jobs that arrive at the times that their file gives.
    pub fn replayed_jobs(&self) -> &[Job] {
        self.jobs.as_ref().filter(|_| self.repeated_workflow().is_none()).map_or(&[], |list| &list.jobs)
    }

    /// The workunits that are there from the start, or come from a file at the times that it gives.
    pub fn listed_workunits(&self) -> u64 {
        let each = self.repeated_workflow().map_or(1, |list| list.jobs.len() as u64);
        let delivered: u64 = self.deliveries().iter().map(|delivery| u64::from(delivery.count)).sum();
        let open = self.in_progress.as_ref().map_or(0, |work| work.workunits.len());
        u64::from(self.initial) * each + (self.replayed_jobs().len() + open) as u64 + delivered
    }

    pub fn deliveries(&self) -> &[Delivery] {
        self.arrivals.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn open_batches(&self) -> &[OpenBatch] {
        self.in_progress.as_ref().map_or(&[], |work| &work.batches)
    }

    /// Whether the scenario itself puts any of its workunits in a batch.
    pub fn has_batches(&self) -> bool {
        let is_delivered = self.deliveries().iter().any(|delivery| delivery.batch.is_some());
        self.batch.is_some() || is_delivered || !self.open_batches().is_empty()
    }

    pub fn trait_names(&self) -> impl Iterator<Item = &str> {
        self.traits.keys().chain(self.jobs.iter().flat_map(|list| list.traits.keys())).map(String::as_str)
    }
}
