//! What a run measures, and how it is watched. Nothing here changes the course of a run.

mod bills;
mod curve;
mod final_tally;
mod histogram;
mod idleness;
mod journal;
mod ledger;
mod observer;
mod recording;
mod tally;
mod trend;

pub use self::bills::Bill;
pub use self::curve::{Curve, Moments};
pub use self::histogram::Histogram;
pub use self::idleness::IdleCause;
pub(in crate::model) use self::idleness::IdleSurvey;
pub use self::journal::{Entry, Happening};
pub use self::ledger::{Kept, Ledger, TaskRow, WorkunitRow};
pub(in crate::model) use self::observer::Feed;
pub use self::observer::{Gauges, Observer};
pub(in crate::model) use self::recording::Meters;
pub use self::tally::{
    BatchTally, Cpu, CpuUse, CustomMetric, GroupTally, Symptoms, Tally, TaskCounts, Volume, WorkloadTally,
};
pub use self::trend::{Backlog, Trend};
