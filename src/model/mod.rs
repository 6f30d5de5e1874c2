//! Workers, workunits and tasks. Asks a [`Policy`] for every decision, and does no I/O.

mod arrivals;
mod availability;
mod client;
mod dispatch;
mod journal;
mod lines;
mod policy;
mod population;
mod run;
mod samples;
mod server;
mod slab;
mod spec;
mod tally;
mod unsent;
mod watchdog;
mod work;
mod worker;
mod world;

pub use journal::{Entry, Gauges, Happening, Observer};
pub use policy::{Decided, GroupTraits, Notice, Outcome, Policy, Request, Verdict};
pub use run::simulate;
pub use samples::Samples;
pub use slab::{Id, Slab};
pub use spec::*;
pub use tally::*;
pub use work::{Place, Settings, Status, Task, TaskId, TaskState, Workunit, WorkunitId};
pub use worker::{Activity, ClassId, Worker, WorkerId};
pub use world::World;
