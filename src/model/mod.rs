//! Workers, workunits and tasks. The model asks a [`Policy`] for every decision, and does no I/O.
//!
//! Only a function that takes a `policy` can run a script. A method of [`World`] never does: it puts
//! whatever needs a decision on the agenda.

mod collections;
mod dispatch;
mod engine;
mod meters;
mod network;
mod policy;
mod snapshot;
mod spec;
mod work;
mod workers;
mod world;

pub use self::collections::{Arena, Id, ListLayout};
pub use self::dispatch::Obstacle;
pub use self::engine::{Simulation, rehearse, simulate};
pub use self::meters::{
    Backlog, BatchTally, Bill, Cpu, CpuUse, Curve, CustomMetric, Entry, Gauges, GroupTally, Happening,
    Histogram, IdleCause, Kept, Ledger, Moments, Observer, Symptoms, Tally, TaskCounts, TaskRow, Trend,
    Volume, WorkloadTally, WorkunitRow,
};
pub use self::network::{
    Access, DataSpec, FileId, FileSpec, LinkSpec, LinkTally, MAX_SITES, Network, NetworkSpec, NetworkTally,
    SiteId, WorkunitFiles,
};
pub use self::policy::{
    Acceptance, Amount, Choice, Decided, GroupTraits, Heard, Kind, Notice, Policy, Request, Selection,
    Verdict,
};
pub use self::snapshot::{SharedList, Snapshot};
pub use self::spec::{
    AvailabilityTrace, Column, DEFAULT_CLASS, Delivery, GroupSpec, Hardware, HostKind, HostTable, Job,
    JobList, MAX_CORES, MAX_OPEN_WORKUNITS, MAX_TASKS_PER_WORKUNIT, MAX_WATTS, NOMINAL_SPEED, OpenBatch,
    OpenWork, OpenWorkunit, Owners, PastState, PowerUse, Resource, RunningCosts, SentTask, Signal, Spec,
    Supply, Timeline, Timing, TraitSpec, Units, Variation, WorkloadSpec,
};
pub use self::work::{
    BATCH_MILESTONES, Batch, BatchId, ChainState, Failure, KeptApart, Outcome, Settings, Status, Task,
    TaskId, TaskState, TraitValue, Whereabouts, Workunit, WorkunitId,
};
pub use self::workers::{
    Activity, ClassId, Footprint, Foresight, FreeProfile, HeldOrder, History, Outlook, Period, Reading,
    SensorSpec, Stock, Worker, WorkerId, Workers,
};
pub use self::world::World;
